import Big from "big.js";
import { sameJson, sha256 } from "../util/digest.js";
import { ownValue } from "../util/json.js";
import type { ActionContent, ActionRecord, ActionState, Charge } from "./action.js";
import { isAhead } from "./clock.js";
import { Collection } from "./collection.js";
import type { Projection } from "./events.js";
import { isCounted, isHeld } from "./lifecycle.js";
import { type Call, OverBudget } from "./rulebook.js";
import type { Counter, Meter, MeterRecord, World, Writes } from "./step.js";

/** Whose action it is. */
export type Owner = Pick<ActionState, "session" | "principal">;

export function counterPrefix(meter: MeterRecord): string {
  return `${meter.id}:`;
}

/** By counter, where its meter has `by`: the action that was last charged to it, which tells people what it counts. */
export const LATEST_CHARGED = new Collection<string>("charged/");

/** What divides a meter's counts, within its `per`. */
export interface Division {
  /** The digest of the value of `by`. */
  group?: string;
  period?: string;
}

export function counterId(meter: Meter, owner: Owner, { group, period = "" }: Division = {}): string {
  const { tenant, id } = owner.principal;
  const { per } = meter;
  const scope = per === "global" ? [] : per === "tenant" ? [tenant] : [tenant, per === "session" ? owner.session : id];
  if (group !== undefined) scope.push(group);
  return counterPrefix(meter) + period + JSON.stringify(scope);
}

export function readCounterId(meter: Meter, id: string): Division & { scope: string[] } {
  const listAt = id.indexOf("[");
  const scope: string[] = JSON.parse(id.slice(listAt));
  const group = meter.by === undefined ? undefined : scope.pop();
  return { scope, group, period: id.slice(counterPrefix(meter).length, listAt) || undefined };
}

/** The model chooses the text, so another case, width or spacing must not give it a fresh count. Undefined if blank. */
export function groupOf(text: string): string | undefined {
  const visible = text.replace(/\p{Default_Ignorable_Code_Point}/gu, "").normalize("NFKD");
  const plain = visible
    .toLowerCase()
    .toUpperCase()
    .normalize("NFKD")
    .replace(/[\p{White_Space}\p{Cc}]/gu, "");
  return plain === "" ? undefined : sha256(`countersign.by.1 ${plain}`).slice(-32);
}

export function chargeTo(meter: MeterRecord, { charges }: ActionRecord): Charge | undefined {
  const prefix = counterPrefix(meter);
  return charges.find(({ counter }) => counter.startsWith(prefix));
}

export function callOf({ state, content }: { state: Omit<Call, "args">; content: ActionContent }): Call {
  const { tool, tier, principal, confidence } = state;
  const { args, context } = content;
  return { tool, tier, principal, confidence, args, context };
}

/** The counter that a step will probably read, to load before it runs. With `by`, that takes the call. */
export function likelyCounter(meter: Meter, owner: Owner, now: number, call: Call | undefined): string | undefined {
  const group = call && groupCharged(meter, call);
  if (meter.by !== undefined && group === undefined) return undefined;
  return counterId(meter, owner, { group, period: meter.calendar?.periodAt(now) });
}

/**
 * Whether the clock has gone back since a limit with a window or a period was counted. It then holds charges from
 * the future, so the meter must be replaced, and the new one filled from history.
 */
export function isMeterMisdated({ counters, now }: Pick<World, "counters" | "now">, meter: Meter): boolean {
  const { windowMs, seenAt } = meter;
  if (windowMs === undefined) return meter.period !== undefined && isAhead(seenAt, now);
  const isCounterAhead = ({ id, since }: Counter): boolean =>
    isAhead(since + windowMs, now) && since > 0 && id.startsWith(counterPrefix(meter));
  return isAhead(seenAt, now) || counters.some(isCounterAhead);
}

/** The counter without the charges that have left its window, and without the given action's own. */
export function counterWithout(
  world: Pick<World, "counters" | "now"> & Partial<Pick<World, "requests">>,
  meter: Pick<Meter, "windowMs">,
  id: string,
  own: ActionRecord | undefined,
): Counter {
  world.requests?.counter(id, meter.windowMs);
  const stored = world.counters.find((counter) => counter.id === id);
  const since = Math.max(stored?.since ?? 0, meter.windowMs === undefined ? 0 : world.now - meter.windowMs);
  const lapsed = stored?.lapsed ?? [];
  const share = own?.charges.find((charge) => charge.counter === id);
  const gone = share && (share.at === null || share.at > since) ? [...lapsed, share.amount] : lapsed;
  const total = stored?.total ?? "0";
  if (gone.length === 0) return { id, since, total };
  return { id, since, total: gone.reduce((rest, amount) => rest.minus(amount), new Big(total)).toFixed() };
}

/** What an earlier charge for the same call has already established. */
type Known = Partial<Pick<Charge, "amount" | "at">> & Division & { applies?: boolean };

/**
 * The charge that an action owes a meter now, if any. It is reserved from the moment it is held or allowed, and dated
 * when it starts. A failure gives back a sum, but still counts as a call. A held action belongs to no period yet, so only
 * the meter of held actions has its reservation.
 */
export function chargeOwed(meter: Meter, action: Projection, now: number, known: Known = {}): Charge | undefined {
  const { status, startedAt, updatedAt, undoes, conditions, groups } = action.state;
  const { windowMs, calendar, when, by } = meter;
  const counts = isCounted(status, meter.measure ? "sums" : "calls") && !(calendar && isHeld(status));
  if (!(meter.onlyHeld ? isHeld(status) : counts) || undoes !== undefined) return undefined;
  const dated = (time: number): number => (isAhead(time, now) ? now : time);
  let at: number | null = null;
  if (windowMs !== undefined && startedAt !== undefined && !isHeld(status)) {
    at = known.at ?? dated(startedAt);
    if (at <= now - windowMs) return undefined;
  }
  const period = known.period ?? calendar?.periodAt(dated(startedAt ?? updatedAt));
  if (calendar && period && !known.period && period < calendar.periodAt(now)) return undefined;

  if (when !== undefined && !(known.applies ?? ownValue(conditions ?? {}, when) ?? isCovered(meter, action)))
    return undefined;
  const group =
    by === undefined ? undefined : (known.group ?? ownValue(groups ?? {}, by) ?? groupCharged(meter, callOf(action)));
  if (by !== undefined && group === undefined) return undefined;
  const counter = counterId(meter, action.state, { group, period });
  return { counter, amount: known.amount ?? amountCharged(meter, action), at };
}

/** What each meter's expressions make of an action, to keep when its arguments are erased. */
export function measuresOf(
  { meters }: World,
  action: Projection,
): Pick<ActionState, "amounts" | "conditions" | "groups"> {
  if (action.state.startedAt === undefined) return {};
  const byExpression = <Value>(
    part: "sum" | "when" | "by",
    measure: (meter: Meter) => Value | undefined,
  ): Record<string, Value> | undefined => {
    const entries = meters.flatMap((meter) => {
      const value = meter[part] === undefined ? undefined : measure(meter);
      return value === undefined ? [] : [[meter[part], value]];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return {
    amounts: byExpression("sum", (meter) => amountCharged(meter, action)),
    conditions: byExpression("when", (meter) => isCovered(meter, action)),
    groups: byExpression("by", (meter) => groupCharged(meter, callOf(action))),
  };
}

/** An erased action's amount under a new meter's sum. In ledger format 1, only its charges record that. */
function erasedAmount({ meters }: World, { sum }: Meter, action: ActionRecord): string | undefined {
  if (!action.state.erased || sum === undefined) return undefined;
  const alike = meters.flatMap((meter) => (meter.sum === sum && chargeTo(meter, action)) || []);
  return ownValue(action.state.amounts ?? {}, sum) ?? alike[0]?.amount;
}

/** The charge for a sum that took too much work. It could be any amount, so it fills the limit while it counts. */
export const UNMEASURED = new Big("1e60").toFixed();

// A gate refuses what its own limits cannot measure, so errors come only from history and other policies' actions.
function amountCharged(meter: Meter, action: Projection): string {
  try {
    return meter.measure?.(callOf(action)) ?? "1";
  } catch (error) {
    return error instanceof OverBudget ? UNMEASURED : "0";
  }
}

/** An action that cannot be shown to lie outside a limit is counted by it. */
function isCovered(meter: Meter, action: Projection): boolean {
  try {
    return meter.applies?.(callOf(action)) ?? true;
  } catch {
    return true;
  }
}

function groupCharged(meter: Meter, call: Call): string | undefined {
  try {
    return meter.group?.(call);
  } catch {
    return undefined;
  }
}

function hasSameContext(before: Projection | undefined, after: Projection): boolean {
  const [was, is] = [before?.content.context, after.content.context];
  return was === is || after.state.erased === true || sameJson(was ?? {}, is ?? {});
}

/** A grant has no meter, since it counts only the calls that it approved. */
export function grantCounters(id: string): { calls: string; sums: string } {
  return { calls: `grant:${id}:calls`, sums: `grant:${id}:sums` };
}

/** A grant is charged as a limit is, for as long as its vote stands. */
function grantCharges(action: Projection | undefined): Charge[] {
  const grant = action?.state.votes?.[0]?.grant;
  if (!action || !grant) return [];
  const counters = grantCounters(grant.id);
  const amounts = { calls: "1", sums: grant.amount };
  return (["calls", "sums"] as const).flatMap((by) => {
    const amount = amounts[by];
    return amount !== undefined && isCounted(action.state.status, by)
      ? { counter: counters[by], amount, at: null }
      : [];
  });
}

type Recharged = { charges: Charge[] } & Required<Pick<Writes, "counters" | "dequeue" | "enqueue" | "entries">>;

/** Moves every counter from what `world.action` was charged to what `after` owes. Doing it again changes nothing. */
export function recharge(world: World, after: Projection): Recharged {
  const result: Recharged = { charges: [], counters: [], dequeue: [], enqueue: [], entries: [] };
  for (const meter of world.meters) rechargeMeter(world, meter, after, result);
  if (after.state.votes) rechargeGrant(world, after, result);
  return result;
}

function rechargeMeter(world: World, meter: Meter, after: Projection, result: Recharged): void {
  const before = world.action;
  const paid = before && chargeTo(meter, before);
  const owed = chargeOwed(meter, after, world.now, before && knownFrom(world, meter, before, paid, after));
  if (owed) result.charges.push(owed);
  if (paid?.counter === owed?.counter && paid?.amount === owed?.amount && paid?.at === owed?.at) return;

  const actionId = after.state.id;
  if (paid && paid.counter !== owed?.counter) result.counters.push(counterWithout(world, meter, paid.counter, before));
  if (paid && paid.at !== null) result.dequeue.push({ ...paid, at: paid.at, actionId });
  if (!owed) return;
  const { counter, amount } = owed;
  const { total, since } = counterWithout(world, meter, counter, before);
  result.counters.push({ id: counter, since, total: new Big(total).plus(amount).toFixed() });
  if (meter.by !== undefined && counter !== paid?.counter) result.entries.push(LATEST_CHARGED.put(counter, actionId));
  if (owed.at === null) return;
  // A clock that stepped back must not date a charge behind the part of the window that has already rolled.
  owed.at = Math.max(owed.at, since + 1);
  result.enqueue.push({ counter, amount, at: owed.at, actionId });
}

/** What an action has `paid` still holds for as long as it is the same call, or the same attempt. */
function knownFrom(
  world: World,
  meter: Meter,
  before: ActionRecord,
  paid: Charge | undefined,
  after: Projection,
): Known {
  const isSameCall = before.state.identity?.call === after.state.identity?.call && hasSameContext(before, after);
  const isSameAttempt = before.state.startedAt === after.state.startedAt;
  const division = paid && (meter.by ?? meter.period) ? readCounterId(meter, paid.counter) : undefined;
  const ofCall = isSameCall ? paid : undefined;
  return {
    amount: ofCall?.amount ?? erasedAmount(world, meter, before),
    group: ofCall && division?.group,
    applies: ofCall && true,
    at: isSameAttempt ? paid?.at : undefined,
    period: isSameAttempt ? division?.period : undefined,
  };
}

function rechargeGrant(world: World, after: Projection, result: Recharged): void {
  const [paid, owed] = [grantCharges(world.action), grantCharges(after)];
  result.charges.push(...owed);
  for (const { counter: id, amount } of [...paid, ...owed]) {
    const [wasPaid, isOwed] = [paid, owed].map((charges) => charges.some(({ counter }) => counter === id));
    if (wasPaid === isOwed) continue;
    const counter = counterWithout(world, {}, id, world.action);
    result.counters.push(isOwed ? { ...counter, total: new Big(counter.total).plus(amount).toFixed() } : counter);
  }
}
