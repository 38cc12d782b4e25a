import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { awaitsWorker } from "../../../src/core/lifecycle.js";
import { isDuplicate } from "../../../src/core/plan.js";
import type { Action } from "../../../src/core/views.js";
import { messageOf } from "../../../src/util/errors.js";
import { codeOf } from "../data/api.js";
import type { Loaded } from "../data/load.js";
import { STATUS_WORDS, type Tone } from "../words.js";
import { Text } from "./text.js";

export function StatusBadge({ action }: { action: Action }): VNode {
  const [label, tone] = STATUS_WORDS[action.status];
  if (isDuplicate(action)) return <span class="badge plain">Already done</span>;
  // The policy may have allowed it, with nobody's approval.
  return <span class={`badge ${tone}`}>{awaitsWorker(action) ? "Unclaimed" : label}</span>;
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "plain" ? undefined : "alert"}>
      {children}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Stands in for data that has not come: it is on its way, or it failed. */
export function Absent({ of: { error, reload } }: { of: Pick<Loaded<unknown>, "error" | "reload"> }): VNode {
  if (error === undefined) {
    return (
      <div class="skeleton" role="status" aria-label="Loading">
        <span />
        <span />
        <span />
      </div>
    );
  }
  const titles: Record<string, string> = { no_answer: "The server cannot be reached", not_found: "Nothing is here" };
  return (
    <Empty title={titles[codeOf(error) ?? ""] ?? "This did not load"}>
      <p role="alert">{codeOf(error) === "no_answer" ? "Check your connection." : <Text>{messageOf(error)}</Text>}</p>
      {codeOf(error) !== "not_found" && (
        <button type="button" onClick={reload}>
          Try again
        </button>
      )}
    </Empty>
  );
}

/** Says that what is on screen is old. Being offline is said once, in the top bar. */
export function NotFresh({ of: { data, error } }: { of: Loaded<unknown> }): VNode | null {
  if (data === undefined || error === undefined || codeOf(error) === "no_answer") return null;
  return (
    <p class="toast" role="alert">
      This may be out of date. <Text>{messageOf(error)}</Text>
    </p>
  );
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Countersign`;
  }, [title]);
}
