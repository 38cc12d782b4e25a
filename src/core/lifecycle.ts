// The one table of statuses. It imports nothing, so the client and the inbox share it.

export type Status =
  | "invalid"
  | "denied"
  | "previewed"
  | "pending"
  | "approved"
  | "rejected"
  | "expired"
  | "cancelled"
  | "running"
  | "accepted"
  | "executed"
  | "failed"
  | "unknown"
  | "undone";

type OutcomeStatus = Status | "duplicate" | "partial";

interface Row {
  /** All but `ended` are live: the action keeps its content and blocks its duplicates. */
  phase: "held" | "running" | "deferred" | "in_doubt" | "ended";
  /** Whether its tool took effect. */
  effect: "none" | "possible" | "happened";
  /** Which limits count it. */
  counted: "no" | "calls" | "calls_and_sums";
  needsPerson?: true;
  /** The other statuses that it may take. */
  next: Status[];
}

/** A success or an acceptance is recorded however late it comes. */
const LATE: Status[] = ["executed", "accepted"];

// biome-ignore format: a table
const LIFECYCLE: Record<Status, Row> = {
  invalid:   { phase: "ended",    effect: "none",     counted: "no",             next: [] },
  denied:    { phase: "ended",    effect: "none",     counted: "no",             next: LATE },
  previewed: { phase: "ended",    effect: "none",     counted: "no",             next: [] },
  pending:   { phase: "held",     effect: "none",     counted: "calls_and_sums", needsPerson: true,
               next: ["approved", "rejected", "cancelled", "expired", ...LATE] },
  approved:  { phase: "held",     effect: "none",     counted: "calls_and_sums",
               next: ["running", "pending", "denied", "rejected", "cancelled", "expired", ...LATE] },
  rejected:  { phase: "ended",    effect: "none",     counted: "no",             next: LATE },
  expired:   { phase: "ended",    effect: "none",     counted: "no",             next: LATE },
  cancelled: { phase: "ended",    effect: "none",     counted: "no",             next: LATE },
  running:   { phase: "running",  effect: "possible", counted: "calls_and_sums",
               next: ["executed", "failed", "unknown", "accepted"] },
  accepted:  { phase: "deferred", effect: "possible", counted: "calls_and_sums", next: ["executed", "failed", "unknown"] },
  executed:  { phase: "ended",    effect: "happened", counted: "calls_and_sums", next: ["undone"] },
  failed:    { phase: "ended",    effect: "none",     counted: "calls",          next: LATE },
  unknown:   { phase: "in_doubt", effect: "possible", counted: "calls_and_sums", needsPerson: true,
               next: ["executed", "failed", "accepted", "running", "pending", "denied", "expired"] },
  undone:    { phase: "ended",    effect: "happened", counted: "calls_and_sums", next: [] },
};

/** What a new action may start as. Only a step of a plan starts as `cancelled`. */
const FIRST: Status[] = ["invalid", "denied", "previewed", "pending", "approved", "running", "cancelled"];

export const STATUSES = Object.keys(LIFECYCLE) as [Status, ...Status[]];

/** An event may also leave the status as it is. */
export function mayBecome(from: Status | undefined, to: Status): boolean {
  return from === to || (from ? LIFECYCLE[from].next : FIRST).includes(to);
}

export function isCounted(status: Status, by: "calls" | "sums"): boolean {
  return [by, "calls_and_sums"].includes(LIFECYCLE[status].counted);
}

/** Makes a predicate on statuses. It also takes an outcome's `duplicate` and `partial`, for which it is false. */
function test(passes: (row: Row, status: Status) => boolean): (status: OutcomeStatus) => boolean {
  const passing = new Set<string>(STATUSES.filter((status) => passes(LIFECYCLE[status], status)));
  return (status) => passing.has(status);
}

export const isHeld = test(({ phase }) => phase === "held");
export const isRunning = test(({ phase }) => phase === "running");
/** It will end by itself or by a vote, so a caller may wait for it. */
export const isUnderWay = test(({ phase }) => phase === "held" || phase === "running");
export const isLive = test(({ phase }) => phase !== "ended");
/** It has happened and was not undone, may have happened, or may yet. */
export const isLiveOrExecuted = test(({ phase }, status) => phase !== "ended" || status === "executed");
export const hasHappened = test(({ effect }) => effect === "happened");
export const mayHaveHappened = test(({ effect }) => effect !== "none");
/** It has happened or may have, and was not undone. */
export const mayBeInEffect = test(({ effect }, status) => effect !== "none" && status !== "undone");
export const needsPerson = test((row) => row.needsPerson === true);

/** Whether an outcome says that the call's work is done, by this call or an earlier one. */
export function isDone(outcome: { status: OutcomeStatus } | undefined): boolean {
  return outcome?.status === "executed" || outcome?.status === "duplicate";
}

/** Whether it is approved, and only its caller can start it. Takes an outcome, or an action's state. */
export function awaitsWorker({ status, external }: { status: OutcomeStatus; external?: boolean }): boolean {
  return status === "approved" && external === true;
}
