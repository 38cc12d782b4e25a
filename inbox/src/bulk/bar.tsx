import type { VNode } from "preact";
import { offline } from "../data/api.js";
import type { Verb } from "./batch.js";
import { myBatch, summarise } from "./dialogs.js";
import type { Selection } from "./selection.js";

interface BarProps {
  selection: Selection;
  onOpen(dialog: Verb | "results"): void;
}

/** It is always there, at one height, so that ticking a row moves no row. */
export function BulkBar({ selection: { count, isAll, toggleAll }, onOpen }: BarProps): VNode {
  const last = myBatch();
  return (
    <div class="bulk-bar">
      <label class="choice">
        <input
          type="checkbox"
          aria-label="Select all on this page"
          data-key="*"
          checked={isAll}
          indeterminate={count > 0 && !isAll}
          onChange={toggleAll}
        />
        <span role="status">{count > 0 ? `${count} selected` : "Select all"}</span>
      </label>
      {last && (count === 0 || last.isRunning) ? (
        <button type="button" class="link" data-key="b" onClick={() => onOpen("results")}>
          {summarise(last)}
        </button>
      ) : (
        count > 0 && (
          <div class="buttons">
            <button type="button" data-key="n" disabled={offline.value} onClick={() => onOpen("reject")}>
              Reject {count}
            </button>
            <button
              type="button"
              class="primary"
              data-key="b"
              disabled={offline.value}
              onClick={() => onOpen("approve")}
            >
              Approve {count}
            </button>
          </div>
        )
      )}
    </div>
  );
}
