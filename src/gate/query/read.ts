import type { ActionRecord } from "../../core/action.js";
import { CONTRADICTED } from "../../core/contradiction.js";
import { replayUntil } from "../../core/events.js";
import { refIdentity } from "../../core/identity.js";
import { requesterOf } from "../../core/people.js";
import { type Action, iso, viewAction } from "../../core/views.js";
import type { ListedAction } from "../../store/store.js";
import { environmentHider } from "../../util/environment.js";
import { CountersignError } from "../../util/errors.js";
import type { Hider } from "../../util/hider.js";
import { toMillis } from "../../util/time.js";
import type { Context } from "../context.js";
import { current, sweep } from "../maintain/sweep.js";
import type { ActionFilter, ActionPage, Gate, Time } from "../types.js";
import { eventsOf } from "./history.js";
import { idIn, matcherFor } from "./search.js";

export async function getAction(
  context: Context,
  id: string,
  { reveal, at }: { reveal?: boolean; at?: Time },
): Promise<Action> {
  const action = await current(context, await context.ledger.findInTurn(id));
  if (at === undefined) return viewAction(action, reveal, environmentHider());
  const past = replayUntil(await eventsOf(context, id), toMillis(at));
  if (!past) throw new CountersignError("not_found", `Action ${id} did not exist yet at ${iso(toMillis(at))}.`);
  return viewAction(past, reveal, environmentHider());
}

const MOST_CONTRADICTED = 100;

export async function listContradicted({ ledger }: Context, tenant: string | undefined): Promise<Action[]> {
  const hider = environmentHider();
  const actions: Action[] = [];
  for await (const [id, listed] of ledger.entries.list(CONTRADICTED)) {
    if (tenant !== undefined && listed.tenant !== tenant) continue;
    const action = await ledger.find(id);
    if (actions.push(viewAction(action, false, hider)) === MOST_CONTRADICTED) break;
  }
  return actions;
}

const ROWS_PER_READ = 250;
/** A search looks at no more than this many actions for one page. */
const MOST_SCANNED = 5000;
/** A page ends early once its JSON is this long. A full page of large arguments would not fit in one string. */
const MOST_PAGE_CHARACTERS = 32 * 1024 * 1024;

/** The server lists for people who have several tenants. */
type WideFilter = ActionFilter & { tenants?: readonly string[] };

/** `narrowView` leaves out what the reader may not see, before a search looks at it. */
export async function listActions(
  context: Context,
  filter: WideFilter,
  mostCharacters = MOST_PAGE_CHARACTERS,
  narrowView = (action: Action): Action => action,
): Promise<ActionPage> {
  await sweep(context);
  const { limit = 100, order, search, requester } = filter;
  const matches = search === undefined ? undefined : matcherFor(search);
  const hider = environmentHider();
  const actions: Action[] = [];
  let cursor: string | null = null;
  let scanned = 0;
  let characters = 0;
  const named = await namedBy(context, filter);
  // One row more than the page tells whether another follows.
  const rows = named ? rowsAmong(named, filter) : rowsOf(context, filter, limit + 1);
  for await (const row of rows) {
    const whole = await viewIfMatching(context, row, filter, hider);
    const action = whole && narrowView(whole);
    if (action && (matches?.(action) ?? true)) {
      if (actions.length === limit || characters >= mostCharacters) return { actions, cursor };
      actions.push(action);
      characters += JSON.stringify(action).length;
    }
    cursor = order === "expiry" ? `${row.seq}.${row.action.dueAt}` : String(row.seq);
    if ((search ?? requester) !== undefined && ++scanned === MOST_SCANNED) return { actions, cursor };
  }
  return { actions, cursor: null };
}

/** Every action that matches, a page at a time. */
export async function* everyAction(gate: Pick<Gate, "list">, filter: ActionFilter): AsyncGenerator<Action> {
  let cursor: string | null = null;
  do {
    const page: ActionPage = await gate.list({ ...filter, cursor });
    yield* page.actions;
    cursor = page.cursor;
  } while (cursor !== null);
}

async function* rowsOf(
  { ledger }: Context,
  {
    status,
    tenant,
    tenants,
    session,
    tool,
    principal,
    order,
    cursor,
    at,
    requester,
    search,
    wouldHave,
    foldPlans,
  }: WideFilter,
  wanted: number,
): AsyncGenerator<ListedAction> {
  const statuses = at === undefined ? status && [status].flat() : undefined;
  const limit = (at ?? search ?? requester) === undefined ? Math.min(wanted, ROWS_PER_READ) : ROWS_PER_READ;
  let [after, afterDueAt] = cursor?.split(".").map(Number) ?? [];
  for (;;) {
    const rows = await ledger.store.actions({
      statuses,
      tenant,
      tenants,
      session,
      tool,
      principal,
      wouldHave: at === undefined ? wouldHave && [wouldHave].flat() : undefined,
      foldPlans: foldPlans && at === undefined && search === undefined,
      withEvents: at !== undefined,
      order,
      after,
      afterDueAt,
      limit,
    });
    if (rows.length === 0) return;
    yield* rows;
    after = rows.at(-1)?.seq;
    afterDueAt = rows.at(-1)?.action.dueAt ?? undefined;
  }
}

/** The few actions that a `ref`, or a search for a whole id, leads straight to. The newest comes first. */
async function namedBy(
  { ledger: { store } }: Context,
  { ref, search }: WideFilter,
): Promise<ActionRecord[] | undefined> {
  if (ref !== undefined) {
    return store.transact({ identities: [refIdentity(ref)] }, ({ matches }) => ({
      value: matches.map(({ action }) => action),
    }));
  }
  const id = idIn(search);
  if (id === undefined) return undefined;
  const action = await store.action(id);
  return action ? [action] : [];
}

/** Filters and orders them as a store would. A row's `seq` is its place among them. */
function rowsAmong(
  newestFirst: ActionRecord[],
  { tenant, tenants, session, tool, principal, order, cursor }: WideFilter,
): ListedAction[] {
  const fits = ({ state, dueAt }: ActionRecord): boolean =>
    (tenants?.includes(state.tenant) ?? true) &&
    (tenant ?? state.tenant) === state.tenant &&
    (session ?? state.session) === state.session &&
    (tool ?? state.tool) === state.tool &&
    (principal ?? state.principal.id) === state.principal.id &&
    (order !== "expiry" || dueAt !== null);
  const actions = (order === "newest" ? newestFirst : newestFirst.toReversed()).filter(fits);
  if (order === "expiry") actions.sort((left, right) => (left.dueAt ?? 0) - (right.dueAt ?? 0));
  return actions.map((action, index) => ({ seq: index + 1, action })).slice(Number.parseInt(cursor ?? "0", 10));
}

async function viewIfMatching(
  context: Context,
  { action: now, events }: ListedAction,
  filter: ActionFilter,
  hider: Hider,
): Promise<Action | undefined> {
  const { at, status, wouldHave } = filter;
  if (filter.requester !== undefined && filter.requester !== requesterOf(now.state)) return undefined;
  if (at !== undefined && now.state.createdAt > toMillis(at)) return undefined;
  const action = at === undefined ? now : replayUntil(events ?? (await eventsOf(context, now.state.id)), toMillis(at));
  if (!action || (status !== undefined && ![status].flat().includes(action.state.status))) return undefined;
  if (wouldHave !== undefined && ![wouldHave].flat().some((each) => each === action.state.wouldHave)) return undefined;
  return viewAction(action, false, hider);
}
