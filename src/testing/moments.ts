import type { Handling } from "./relay.js";

/** A place on the way from a proposal to its record. */
export type Point =
  | "before_claim"
  | "after_claim"
  | "before_call"
  | "after_effect"
  | "after_reconcile"
  | "before_record"
  | "after_record";

/**
 * `crash` ends the process. `error` fails the commit or the connection, and the process lives. `freeze` stops it until
 * its lease and timeout have passed. The `late` kinds are the same, with a request that arrives after the lease lapses.
 */
export type FaultKind = "crash" | "error" | "freeze" | "late_crash" | "late_error";

export type Fault = readonly [Point, FaultKind];

/** Each moment's faults are injected in order, in whichever process reaches them. */
export const MOMENTS = {
  no_crash: [],
  before_claim: [["before_claim", "crash"]],
  claim_answer_lost: [["after_claim", "error"]],
  before_call: [["before_call", "crash"]],
  request_lost: [["before_call", "error"]],
  after_effect: [["after_effect", "crash"]],
  answer_lost: [["after_effect", "error"]],
  while_recording: [["before_record", "crash"]],
  record_answer_lost: [["after_record", "error"]],
  after_record: [["after_record", "crash"]],
  late_after_crash: [["before_call", "late_crash"]],
  late_after_error: [["before_call", "late_error"]],
  frozen_before_call: [["after_claim", "freeze"]],
  frozen_after_effect: [["after_effect", "freeze"]],
  during_reconcile: [
    ["after_effect", "crash"],
    ["after_reconcile", "crash"],
  ],
  during_rerun: [
    ["before_call", "crash"],
    ["after_effect", "crash"],
  ],
} as const satisfies Record<string, readonly Fault[]>;

export interface NetworkFault {
  /** What becomes of the first answer after the effect. */
  answer: Handling;
  /** The HTTP status that every later request of the attempt gets. Without it, they reach the service. */
  later?: number;
  /** How many calls run at once. The fault waits until half of them have taken effect. */
  calls?: number;
}

/** These are injected into the tool's own client, through a relay. One with a `later` status needs HTTP. */
export const NETWORK_MOMENTS = {
  reset_after_effect: { answer: "reset" },
  service_dies: { answer: "die" },
  retry_conflict: { answer: "reset", later: 409 },
  retry_throttled: { answer: "reset", later: 429 },
  redirect_fails: { answer: 303, later: 404 },
  next_request_fails: { answer: "pass", later: 400 },
  many_calls: { answer: "reset", later: 429, calls: 8 },
} as const satisfies Record<string, NetworkFault>;

export type Moment = keyof typeof MOMENTS | keyof typeof NETWORK_MOMENTS;
