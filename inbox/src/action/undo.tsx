import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isWrite } from "../../../src/core/action.js";
import type { Outcome } from "../../../src/core/outcome.js";
import type { Action } from "../../../src/core/views.js";
import { messageOf } from "../../../src/util/errors.js";
import { actionPath, may, post } from "../data/api.js";
import { announce } from "../data/live.js";
import { useLoad } from "../data/load.js";
import { Dialog } from "../parts/dialog.js";
import { Subject } from "../parts/subject.js";
import { Code, Text } from "../parts/text.js";

interface UndoProps {
  action: Action;
  /** Says nothing to someone who may not undo. */
  isQuiet?: boolean;
}

export function UndoButton({ action, isQuiet }: UndoProps): VNode | null {
  if (action.status !== "executed" || !isWrite(action.tier)) return null;
  if (may("undo")) return <CheckedUndo action={action} />;
  return isQuiet ? null : <span class="hint">Undo takes an admin.</span>;
}

/** A dry run says whether to offer it. */
function CheckedUndo({ action }: UndoProps): VNode {
  const path = actionPath(action.id, "/undo");
  const [isOpen, setOpen] = useState(false);
  const { data, error } = useLoad(path, {
    on: ({ type, tool }) => type === "paused" || type === "resumed" || tool === `undo:${action.tool}`,
    read: () => post<Outcome>(path, { dryRun: true }),
  });
  const isPossible = !error && data?.status === "previewed";
  const refusal = error ? messageOf(error).replace(`Action ${action.id}`, "It") : data && describeInverse(data);

  async function run(): Promise<void> {
    const inverse = await post<Outcome>(path);
    if (!["executed", "duplicate", "accepted"].includes(inverse.status)) throw new Error(describeInverse(inverse));
    announce();
    setOpen(false);
  }

  return (
    <>
      {isPossible && (
        <button type="button" onClick={() => setOpen(true)}>
          Undo
        </button>
      )}
      {!isPossible && refusal && (
        <span class="hint">
          <Text most={200}>{refusal}</Text>
        </span>
      )}
      {isOpen && (
        <Dialog
          title="Undo this action?"
          confirm={{ label: "Undo", isDangerous: true, run }}
          obstacle={isPossible ? undefined : refusal || undefined}
          onClose={() => setOpen(false)}
        >
          <Subject action={action} />
          <p>
            The inverse of <Code>{action.tool}</Code> runs now, and is recorded as an action of its own.
          </p>
        </Dialog>
      )}
    </>
  );
}

function describeInverse({ status, code, message }: Outcome): string {
  if (code === "paused") return "It cannot be undone while the gate is paused.";
  if (status === "running") return "Its undo is running now.";
  if (status === "accepted") return "Its undo is under way. It stands until the outside system confirms that.";
  if (status === "unknown") return "It is not known whether the undo took effect. Resolve that under Unknown.";
  return status === "previewed" ? "The policy only previews writes, so nothing was undone." : message;
}
