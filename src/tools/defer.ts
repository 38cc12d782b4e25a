import type { Deferral } from "../core/steps/settle.js";
import { parseDuration } from "../util/duration.js";
import { messageOf, OutcomeUnknownError } from "../util/errors.js";
import { name } from "../util/fields.js";
import { duration, parseInput, strictObject } from "../util/problems.js";

export interface DeferOptions {
  /** How long the result may take, such as `"3d"`. After that the action is `unknown`. */
  within: string;
  /** The outside system's name for the work, by which `list({ ref })` finds the action. */
  ref?: string | undefined;
}

/** What `ctx.defer` gives, for the tool to return. */
export interface Deferred {
  readonly "countersign.deferred": true;
}

export const DEFERRED: Deferred = Object.freeze({ "countersign.deferred": true });

const deferOptions = strictObject({ within: duration, ref: name.optional() });

/** By now the outside system has the work, so a mistake in the options leaves the action in doubt. */
export function readDeferral(options: DeferOptions): Deferral {
  try {
    const { within, ref } = parseInput(deferOptions, options, "defer");
    return { withinMs: parseDuration(within) ?? 0, ref };
  } catch (cause) {
    throw new OutcomeUnknownError(messageOf(cause), { cause });
  }
}
