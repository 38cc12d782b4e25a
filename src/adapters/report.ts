import { isDone } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";

/** What the model is told when a call gives no result, or when the result alone would mislead. */
export type Report = { status: Outcome["status"]; actionId: string; message: string; result?: Outcome["result"] };

export interface GateAnswer {
  outcome: Outcome;
  /** Present if the action has executed and its result can be had. */
  output?: { value: unknown };
  /** Whether the result needs no report beside it: it is this call's own, for the arguments that the model gave. */
  isPlain: boolean;
  /** It ran with other arguments than the model gave. */
  isEdited?: boolean;
  /** What the tool threw, if it did so in this very call. */
  thrown?: unknown;
}

/** Stands in for a result that the framework's history lacks. It claims nothing about how the call ended. */
export const UNANSWERED =
  "No result yet: the run paused for an approval before this call was answered. Do not report it as done. " +
  "Make the same call again to learn how it stands.";

export function reportOf({ status, actionId, message, result }: Outcome): Report {
  return { status, actionId, message, ...(result !== undefined && { result }) };
}

/** A report for a person, where a framework makes the tool's output its final answer. */
export function inWords(outcome: Outcome, result: unknown): string {
  // Its first sentence says what became of the call. The rest is for a model.
  if (!isDone(outcome)) return outcome.message.replace(/(?<=\.) .*/s, "");
  if (result === undefined) return outcome.message;
  return `${outcome.message}\n\n${typeof result === "string" ? result : JSON.stringify(result)}`;
}

/** A call did not execute, or may not have. The message is the model's report, and `cause` is what the tool threw. */
export class OutcomeError extends Error {
  override readonly name = "OutcomeError";
  readonly outcome: Outcome;

  constructor(outcome: Outcome, cause?: unknown) {
    super(JSON.stringify(reportOf(outcome)), cause === undefined ? undefined : { cause });
    this.outcome = outcome;
  }
}
