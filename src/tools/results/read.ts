import type { ActionContent, OutcomeCode, Preview } from "../../core/action.js";
import type { AttemptEnding } from "../../core/steps/settle.js";
import type { Schema } from "../../schema/compile.js";
import { sha256 } from "../../util/digest.js";
import { messageOf } from "../../util/errors.js";
import { formatPath, isObject, type Json } from "../../util/json.js";
import { countValues } from "../../util/strict-json.js";
import { clip } from "../../util/text.js";
import { fromExactText, toExactText } from "./exact.js";
import { CycleError, revivedResult, TooLargeError, toJson } from "./json.js";

export interface Success {
  /** For the ledger. */
  ending: AttemptEnding;
  /** For the caller, where the ledger keeps only its start. */
  whole?: Json;
}

/** How much of a result the ledger keeps. */
export interface Keeping {
  maxBytes: number;
  /** A write's result may be the only record of what it did, so it is kept even where it is withheld. */
  isWrite?: boolean;
  hasUndo?: boolean;
}

/** What becomes of a tool's return value. Whatever is wrong with it, the action has executed. Never throws. */
export async function readResult(returned: unknown, output: Schema | undefined, keeping: Keeping): Promise<Success> {
  let result: Json | undefined;
  try {
    const checked = output && (await output.validate(output.standard ? returned : toJson(returned)));
    if (checked?.problems) {
      // A validator's message may quote the result, so only the places are named.
      const places = [...new Set(checked.problems.map(({ path }) => formatPath(path) || "its top level"))];
      const why = `it breaks the tool's output schema at ${clip(places.join(", "), 300)}`;
      return withheld("invalid_output", why, returned, keeping);
    }
    result = toJson(checked ? checked.value : returned);
    if (result === undefined) return { ending: { status: "executed" } };
    const stub = stubOf(result, keeping);
    if (stub) return { ending: { status: "executed", code: "result_truncated", result: stub }, whole: result };
  } catch (error) {
    const why = `it cannot be written as JSON (${clip(messageOf(error), 200)})`;
    return withheld("unstorable_result", why, returned, keeping);
  }
  const exact = keeping.hasUndo ? exactOf(returned, keeping) : undefined;
  const isNeeded = exact !== undefined && exact !== exactOf(revivedResult(result), keeping);
  return { ending: { status: "executed", result, exactResult: isNeeded ? exact : undefined } };
}

/** The ending of an action whose result the model must not get. */
export function withheld(code: OutcomeCode, why: string, returned: unknown, keeping: Keeping): Success {
  const detail = `Its result is withheld, because ${why}. Do not run it again.`;
  const ending: AttemptEnding = { status: "executed", code, detail };
  if (!keeping.isWrite || returned === undefined) return { ending };
  return { ending: { ...ending, result: forPeople(returned, keeping), exactResult: exactOf(returned, keeping) } };
}

function forPeople(returned: unknown, keeping: Keeping, cutsCycles = false): Json | undefined {
  try {
    const result = toJson(returned, Infinity, cutsCycles);
    return result === undefined ? undefined : (stubOf(result, keeping) ?? result);
  } catch (error) {
    return error instanceof CycleError ? forPeople(returned, keeping, true) : undefined;
  }
}

/** What stands for a result that is too large to keep. */
function stubOf(result: Json, { maxBytes }: Keeping): Json | undefined {
  const text = JSON.stringify(result);
  const bytes = Buffer.byteLength(text);
  if (bytes <= maxBytes) return undefined;
  const length = Math.min(maxBytes, 65_536);
  const start = Buffer.from(text.slice(0, length)).subarray(0, length).toString();
  return { truncated: true, bytes, sha256: sha256(text), start };
}

function exactOf(returned: unknown, { maxBytes }: Keeping): string | undefined {
  try {
    const text = toExactText(returned);
    // Its marks take room that the result as JSON does not.
    return Buffer.byteLength(text) <= 2 * maxBytes ? text : undefined;
  } catch {
    return undefined;
  }
}

/** What `execute` gave, for `undo`. */
export function returnedValue({ result, exactResult }: ActionContent): unknown {
  return exactResult ? fromExactText(exactResult) : revivedResult(result);
}

/** A preview may hold one value for each so many bytes of its limit. Small values cost far more memory than their text. */
const PREVIEW_BYTES_PER_VALUE = 8;

/** Throws if the tool's preview is neither text nor `{ summary }`, or is over the limit. */
export function readPreview(returned: unknown, mostBytes: number): Preview {
  const mostValues = Math.ceil(mostBytes / PREVIEW_BYTES_PER_VALUE);
  const overLimit = (limit: string): Error =>
    new Error(`it is over the limit of ${limit}. Have the tool show less, or raise bounds.previewBytes`);
  let preview: Preview;
  try {
    preview = previewIn(toJson(typeof returned === "string" ? { summary: returned } : returned, mostValues));
  } catch (error) {
    throw error instanceof TooLargeError ? overLimit(`${mostValues} values`) : error;
  }
  if (Buffer.byteLength(JSON.stringify(preview)) > mostBytes) throw overLimit(`${mostBytes} bytes`);
  return preview;
}

/** The limit on the next preview of an action. One that was held with a preview past the limit must still be able to run. */
export function previewLimit(previewBytes: number, shown: Preview | null | undefined): number {
  const isPast =
    shown &&
    (Buffer.byteLength(JSON.stringify(shown)) > previewBytes ||
      countValues(shown) > previewBytes / PREVIEW_BYTES_PER_VALUE);
  return isPast ? Infinity : previewBytes;
}

function previewIn(preview: Json | undefined): Preview {
  if (!isObject(preview) || typeof preview.summary !== "string") {
    throw new Error("a preview must be text, or an object with a summary");
  }
  const { summary, details, basis, forModel } = preview;
  return {
    summary,
    ...(details !== undefined && { details }),
    ...(basis !== undefined && { basis }),
    ...(typeof forModel === "string" && { forModel }),
  };
}
