import type { ActionState } from "../../core/action.js";
import type { ActionEventBody } from "../../core/events.js";
import { isDuplicate } from "../../core/plan.js";
import { timeRange } from "../../policy/time-range.js";
import { pages, type StatePage, type Store } from "../../store/store.js";
import { HOUR } from "../../util/duration.js";
import { firstActionIdAt } from "../../util/ids.js";
import { entry } from "../report/tally.js";
import { type Summary, summaryFromLog, summaryFromState } from "./summary.js";
import type { CallFilter } from "./types.js";

const ROWS_PER_READ = 1000;
const LOGS_PER_READ = 100;
/** An id is made when a proposal arrives, and the action is dated when it is recorded, which is after its preview. */
const ID_LEAD_MS = HOUR;

export interface Reading {
  /** Only the calls that come after the one with this id. */
  after?: string;
  signal?: AbortSignal;
}

/**
 * The calls that a filter chooses, newest first, a page at a time. The figures and their lists both come from here.
 * Ids start with their time, so their index finds a period, and the rest of the ledger is never read.
 */
export async function* chosenCalls(
  store: Store,
  filter: CallFilter,
  { after, signal }: Reading,
): AsyncGenerator<Summary[]> {
  const { tenant, tenants, tool } = filter;
  if (tenants?.length === 0) return;
  const { since, until } = timeRange(filter);
  const oldestId = firstActionIdAt(since - ID_LEAD_MS);
  const now = store.now();
  let below: string | undefined = after ?? firstActionIdAt(until + ID_LEAD_MS);
  while (below !== undefined && below > oldestId) {
    signal?.throwIfAborted();
    const page: StatePage = await store.actionStates({ tenant, tenants, tool, below, limit: ROWS_PER_READ });
    // A duplicate call makes no action and is not counted, so neither is a plan's duplicate step.
    const states = page.states.filter(
      (each) => each.createdAt >= since && each.createdAt <= until && !isDuplicate(each),
    );
    yield (await summarise(store, states, now)).filter((call) => isChosen(call, filter));
    below = page.lastId;
  }
}

async function summarise(store: Store, states: ActionState[], now: number): Promise<Summary[]> {
  const plain = states.map((state) => summaryFromState(state, now));
  const ids = states.filter((_, index) => !plain[index]).map(({ id }) => id);
  const logs = new Map<string, ActionEventBody[]>();
  while (ids.length > 0) {
    const some = ids.splice(0, LOGS_PER_READ);
    for await (const rows of pages((page) => store.eventBodies(some, page))) {
      for (const { body } of rows) entry(logs, body.actionId, () => []).push(body);
    }
  }
  return states.map((state, index) => plain[index] ?? summaryFromLog(state, logs.get(state.id) ?? [], now));
}

function isChosen(call: Summary, { verdict, rule, decision, wouldHave, afterMs, withinMs }: CallFilter): boolean {
  return (
    (verdict === undefined || call.verdict === verdict) &&
    (rule === undefined || (wouldHave ? call.observedRule : call.rule) === rule) &&
    (decision === undefined || call.decision === decision) &&
    (wouldHave === undefined || call.wouldHave === wouldHave) &&
    (afterMs === undefined || (call.decisionMs ?? -Infinity) > afterMs) &&
    (withinMs === undefined || (call.decisionMs ?? Infinity) <= withinMs)
  );
}
