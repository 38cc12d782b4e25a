import type { ActionRecord, ActionState } from "../../core/action.js";
import { keepMemento, MEMENTOS } from "../../core/memento.js";
import { messageOf, ToolError } from "../../util/errors.js";
import type { Json } from "../../util/json.js";
import type { Ledger } from "../ledger/ledger.js";

/** Resolves once the memento is durable. Otherwise it throws a refusal, since the tool has changed nothing yet. */
export async function storeMemento(ledger: Ledger, state: ActionState, memento: Json): Promise<void> {
  const isKept = await ledger.run(state, keepMemento(state.attempt ?? 1, memento)).catch((error: unknown) => {
    throw new ToolError(`Nothing was changed, because the ledger could not keep a copy for undo: ${messageOf(error)}`);
  });
  if (!isKept) throw new ToolError("Nothing was changed, because this attempt had been given up on.");
}

/** The one recorded with the action's success, or else the one stored before its process died. */
export async function mementoOf({ entries }: Ledger, { state, content }: ActionRecord): Promise<Json | undefined> {
  if (content.memento !== undefined) return content.memento;
  return entries.update([MEMENTOS.key(state.id)], (loaded) => ({ value: MEMENTOS.read(loaded, state.id) }));
}
