import type { Status } from "../../core/lifecycle.js";
import type { WouldHave } from "../../core/observe.js";
import type { Action, LedgerEvent } from "../../core/views.js";
import type { Time } from "../../util/time.js";

export interface GetPlanOptions {
  /** Adds `actions`: each step as an approver sees it. */
  details?: boolean | undefined;
  /** Unmasks sensitive arguments in those. */
  reveal?: boolean | undefined;
}

export interface WaitOptions {
  /** The default is no limit. */
  timeoutMs?: number;
  /** Aborting it rejects the promise. */
  signal?: AbortSignal;
  /** @internal Whether the outcome will reach the action's proposer. The default is that it will, unless that is remote. */
  isConnected?(): boolean;
}

export interface ActionFilter {
  /** @internal Gives only the first matching step of each plan, so that a plan is one entry. `search` and `at` turn it off. */
  foldPlans?: boolean | undefined;
  status?: Status | readonly Status[] | undefined;
  session?: string | undefined;
  tenant?: string | undefined;
  tool?: string | undefined;
  /** The id of whoever proposed it. */
  principal?: string | undefined;
  /** Its `onBehalfOf`, or else its principal. A page may be short and not the last. */
  requester?: string | undefined;
  /** The `ref` that its tool gave to `ctx.defer`. It is stored once that tool has returned. `undefined` is refused. */
  ref?: string;
  /** Only those that observe mode let through, and that would have met one of these. */
  wouldHave?: WouldHave | readonly WouldHave[] | undefined;
  /**
   * An action's id, or words that are all in its names, people, arguments, summary, reason, note or result. Text in
   * quotes must be there whole. Masked values never match. A page may be short and not the last.
   */
  search?: string | undefined;
  /** The default is `oldest` first. `expiry` is for held actions: the soonest to expire comes first. */
  order?: "oldest" | "newest" | "expiry" | undefined;
  /** The default is 100, and the most is 1,000. */
  limit?: number | undefined;
  /** From the page before. Follow it until it is null, since a page of large actions ends early. */
  cursor?: string | null | undefined;
  /** The actions as they stood at that time, rebuilt from the log. */
  at?: Time | undefined;
}

export interface ActionPage {
  actions: Action[];
  /** Null on the last page. */
  cursor: string | null;
}

export interface EventFilter {
  actionId?: string | undefined;
  session?: string | undefined;
  tenant?: string | undefined;
  tool?: string | undefined;
  principal?: string | undefined;
  /** The status that the event left its action in. */
  status?: Status | readonly Status[] | undefined;
  /** From this time on. */
  since?: Time | undefined;
  /** Up to and including this time. Text such as `2030-01-31` includes that whole day, in UTC. */
  until?: Time | undefined;
  /** Waits for new events, until `signal` aborts or the gate closes. */
  follow?: boolean | undefined;
  signal?: AbortSignal | undefined;
  /** Only events whose `seq` is greater. */
  after?: number | undefined;
  limit?: number | undefined;
}

/** Await it for a list, or use `for await` to stream. Oldest first. */
export type Events = PromiseLike<LedgerEvent[]> & AsyncIterable<LedgerEvent>;
