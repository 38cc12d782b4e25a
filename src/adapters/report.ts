import type { Outcome } from "../core/outcome.js";

/** What the model is told when a call gives no result, or when the result alone would mislead. */
export type Report = { status: Outcome["status"]; actionId: string; message: string; result?: Outcome["result"] };

export interface GateAnswer {
  outcome: Outcome;
  /** Present if the action has executed and its result can be had. */
  output?: { value: unknown };
  /** Whether the result needs no report beside it: it is this call's own, for the arguments that the model gave. */
  isPlain: boolean;
}

/** Stands in for a result that the framework's history lacks. It claims nothing about how the call ended. */
export const UNANSWERED =
  "No result yet: the run paused for an approval before this call was answered. Do not report it as done. " +
  "Make the same call again to learn how it stands.";

export function reportOf({ status, actionId, message, result }: Outcome): Report {
  return { status, actionId, message, ...(result !== undefined && { result }) };
}

/** A call through the gate gave no result. The message is the report for the model, as JSON. */
export class OutcomeError extends Error {
  override readonly name = "OutcomeError";
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(JSON.stringify(reportOf(outcome)));
    this.outcome = outcome;
  }
}
