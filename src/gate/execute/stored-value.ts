import type { ActionRecord } from "../../core/action.js";
import { MEMENTOS } from "../../core/memento.js";
import { rereadArguments } from "../../tools/arguments/read.js";
import { asFormat1Json } from "../../tools/arguments/recorded-form.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { sameJson } from "../../util/digest.js";
import { type Json, keeps } from "../../util/json.js";
import type { Context } from "../context.js";
import { authenticity } from "../query/history.js";

/** What `execute` received for a stored action, to pass to `reconcile` or `undo`; or why that cannot be had. */
export async function storedValue(
  context: Context,
  action: ActionRecord,
  tool: GatedTool,
): Promise<{ value: unknown; fault?: undefined } | { fault: string }> {
  if ((await authenticity(context, action)) === "altered") return { fault: "its stored record was altered" };
  const reader = tool.readerFor(action.state.tenant);
  if ("fault" in reader) return { fault: "its tool is disabled" };
  const read = await rereadArguments(action.content, reader);
  if (read.problems && read.forbidden) return { fault: "a path in its arguments now leads where it may not" };
  const { args, input } = action.content;
  // A JSON Schema transforms nothing, so whatever defaults it fills in today, the tool received the stored arguments.
  if (!read.problems && !reader.schema.standard && keeps(read.args, args)) return { value: structuredClone(args) };
  if (read.problems || !(sameJson(read.args, args) || sameJson(asFormat1Json(read.value, input ?? args), args))) {
    return { fault: "its tool's schema no longer reads its arguments as it did" };
  }
  return { value: read.value };
}

/** The memento recorded with the action's success, or else the one stored before its process died. */
export async function mementoOf({ ledger }: Context, { state, content }: ActionRecord): Promise<Json | undefined> {
  if (content.memento !== undefined) return content.memento;
  return ledger.entries.update([MEMENTOS.key(state.id)], (loaded) => ({ value: MEMENTOS.read(loaded, state.id) }));
}
