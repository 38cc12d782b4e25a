import { MINUTE } from "../util/duration.js";
import { extend } from "../util/json.js";
import { type ActionRecord, type ActionState, isWrite, leaseMsOf } from "./action.js";
import { recharge } from "./charges.js";
import { contradictionEntry } from "./contradiction.js";
import { afterWrite, owesDelivery } from "./delivery.js";
import { type ActionEventBody, type Change, evolve, type Projection, type SealedEvent, seal } from "./events.js";
import { changesResults, factsAreCurrent, factsFrom } from "./facts.js";
import { refIdentity, rejectionIdentities } from "./identity.js";
import { hasHappened, isHeld, isLive, isLiveOrExecuted, mayBecome, type Status } from "./lifecycle.js";
import { MEMENTOS } from "./memento.js";
import type { Session, World, Writes } from "./step.js";

export interface Recorded {
  value: ActionRecord;
  writes: Writes;
}

type NewAction = Pick<ActionState, "id" | "tenant" | "session"> & { salt: string };

/**
 * The one way that an action changes: its event, its row, its session's chain and its charges move together. Without
 * `create`, the change applies to `world.action`.
 */
export function record(world: World, change: Change, create?: NewAction): Recorded {
  const before = world.action;
  const target = create ?? before?.state;
  const salt = create?.salt ?? before?.content.salt;
  if (!target || salt === undefined) throw new Error("A change needs an action.");

  const { id: actionId, tenant, session: id } = target;
  const chain = world.session ?? emptySession(tenant, id);
  if (!mayBecome(before?.state.status, change.state.status))
    throw new Error(`Action ${actionId} cannot go from ${before?.state.status} to ${change.state.status}.`);
  const index = chain.length + 1;
  const place = {
    tenant,
    session: id,
    index,
    prev: chain.head,
    at: world.now,
    actionId,
    isQuiet: world.isQuiet || undefined,
  };
  const event = seal(place, before ? withEndedIndex(change, before.state, index) : change, salt);
  const after = evolve(before, event.body, change.content);
  const { state, content } = after;

  const { charges, counters, dequeue, enqueue, entries } = recharge(world, after);
  const action = { state, content, charges, dueAt: dueAt(state, world.now) };
  const session = sessionAfter(chain, event, before?.state, after);
  const writes: Writes = { action, session, events: [event], counters, dequeue, enqueue, entries };
  if (change.type === "executed" && world.factBook && factsAreCurrent(chain, world.factBook)) {
    const facts = factsFrom(world.factBook, after);
    session.learnt = { digest: world.factBook.digest, at: index };
    writes.dropEntries = facts.dropEntries;
    for (const entry of facts.entries) entries.push(entry);
  }
  if (change.content?.memento !== undefined) entries.push(MEMENTOS.remove(actionId));
  if (change.state.contradiction !== undefined) entries.push(contradictionEntry(state));
  if (change.content?.ref !== undefined) writes.link = [{ identity: refIdentity(change.content.ref), actionId }];
  if (change.type === "rejected") writes.link = rejectionIdentities(state).map((identity) => ({ identity, actionId }));
  return { value: action, writes };
}

function sessionAfter(
  chain: Session,
  { body, hash }: SealedEvent<ActionEventBody>,
  before: ActionState | undefined,
  { state, content }: Projection,
): Session {
  const { index } = body;
  const session = extend(chain, { length: index, head: hash });
  const calls =
    Number(isLiveOrExecuted(state.status)) - Number(before !== undefined && isLiveOrExecuted(before.status));
  if (calls !== 0) session.calls = callsWith(chain, state.tool, calls);
  const held = Number(isHeldWrite(state)) - Number(before !== undefined && isHeldWrite(before));
  if (held !== 0) session.held = (chain.held ?? 0) + held;
  const wrote = body.type === "executed" && isWrite(state.tier);
  if (wrote) Object.assign(session, { lastWriteIndex: index }, afterWrite(chain, state));
  if (wrote && state.plan?.id !== chain.latestPlan?.id)
    session.latestPlan = state.plan && { id: state.plan.id, writeBefore: chain.lastWriteIndex };
  const isWork = (wrote || state.status === "running") && isWrite(state.tier) && state.undoes === undefined;
  if (isWork) session.lastWorkIndex = index;
  if (state.untrusted && (content.preview || SHOWS_OUTPUT.includes(state.status))) session.tainted = true;
  if (changesResults(body)) session.resultsAt = index;
  return session;
}

/** Whether `session.held` counts it. A hold of ledger format 1 has no index, and was never added to that count. */
export function isHeldWrite({ hold, tier, status }: ActionState): boolean {
  return hold?.index !== undefined && hold.approvers.length > 0 && isWrite(tier) && isLive(status);
}

/** A success has its `executedIndex`. Another ending records its place only if a later identical call needs it. */
function withEndedIndex(change: Change, before: ActionState, endedIndex: number): Change {
  const { status, partlyDone } = change.state;
  const isEnding = status !== before.status && !isLive(status) && !hasHappened(status);
  const isAskedFor = isEnding && (partlyDone || owesDelivery({ ...before, status }));
  return isAskedFor ? { ...change, state: { ...change.state, endedIndex } } : change;
}

// The model reads an error's text too, so that taints a session as a result does.
const SHOWS_OUTPUT: Status[] = ["executed", "failed", "unknown"];

export function emptySession(tenant: string, id: string): Session {
  return { tenant, id, length: 0, head: "", lastWriteIndex: 0, calls: [] };
}

/** The session's calls by tool, with one tool's count adjusted. */
export function callsWith(session: Session | undefined, tool: string, adjustment: number): Session["calls"] {
  const calls = session?.calls ?? [];
  if (adjustment === 0) return calls;
  const place = calls.findIndex((each) => each[0] === tool);
  return place === -1
    ? [...calls, [tool, adjustment]]
    : calls.with(place, [tool, (calls[place]?.[1] ?? 0) + adjustment]);
}

/** A read whose process died needs no person. If no gate runs it again within this time, it has failed. */
const ORPHANED_READ_MS = 10 * MINUTE;

function dueAt(state: ActionState, now: number): number | null {
  const { status, tier, hold, updatedAt } = state;
  if (status === "running") return now + leaseMsOf(state);
  if (status === "accepted") return state.acceptedUntil ?? now;
  if (status === "unknown" && !isWrite(tier)) return updatedAt + ORPHANED_READ_MS;
  return isHeld(status) && hold ? hold.expiresAt : null;
}
