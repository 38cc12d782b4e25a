import Big from "big.js";
import { ownValue } from "../util/json.js";
import type { ActionRecord, ActionState, Charge } from "./action.js";
import { isAhead } from "./clock.js";
import type { Projection } from "./events.js";
import { isCounted, isHeld } from "./lifecycle.js";
import { type Call, OverBudget } from "./rulebook.js";
import type { Counter, Meter, MeterRecord, WindowEntry, World, Writes } from "./step.js";

/** Whose action it is. */
export type Owner = Pick<ActionState, "session" | "principal">;

export function counterPrefix(meter: MeterRecord): string {
  return `${meter.id}:`;
}

export function counterId(meter: Meter, { session, principal: { tenant, id } }: Owner): string {
  const scope = { global: [], tenant: [tenant], principal: [tenant, id], session: [tenant, session] }[meter.per];
  return counterPrefix(meter) + JSON.stringify(scope);
}

export function callOf({ state: { tool, tier, principal, confidence }, content: { args } }: Projection): Call {
  return { tool, tier, principal, confidence, args };
}

/**
 * Whether the clock has gone back since a rolling limit was counted. Its window then rolled too far and holds charges
 * from the future, so the meter must be replaced, and the new one filled from history.
 */
export function isMeterMisdated({ counters, now }: Pick<World, "counters" | "now">, meter: Meter): boolean {
  const { windowMs, seenAt } = meter;
  if (windowMs === undefined) return false;
  const isCounterAhead = ({ id, since }: Counter): boolean =>
    isAhead(since + windowMs, now) && since > 0 && id.startsWith(counterPrefix(meter));
  return isAhead(seenAt, now) || counters.some(isCounterAhead);
}

/** The counter without the charges that have left its window, and without the given action's own. */
export function counterWithout(
  world: Pick<World, "counters" | "now">,
  meter: Meter,
  id: string,
  own: ActionRecord | undefined,
): Counter {
  const stored = world.counters.find((counter) => counter.id === id);
  const since = Math.max(stored?.since ?? 0, meter.windowMs === undefined ? 0 : world.now - meter.windowMs);
  const gone = [...(stored?.lapsed ?? [])];
  const share = own?.charges.find((charge) => charge.counter === id);
  if (share && (share.at === null || share.at > since)) gone.push(share.amount);
  const total = stored?.total ?? "0";
  if (gone.length === 0) return { id, since, total };
  return { id, since, total: gone.reduce((rest, amount) => rest.minus(amount), new Big(total)).toFixed() };
}

/**
 * The charge that an action owes a meter now, if any. It is reserved from the moment it is held or allowed, and dated
 * when it starts. A failure gives back a sum, but still counts as a call.
 */
export function chargeOwed(
  meter: Meter,
  action: Projection,
  now: number,
  known: Partial<Charge> = {},
): Charge | undefined {
  const { status, startedAt } = action.state;
  const counts = isCounted(status, meter.measure ? "sums" : "calls");
  if (!(meter.onlyHeld ? isHeld(status) : counts) || action.state.undoes !== undefined) return undefined;
  let at: number | null = null;
  if (meter.windowMs !== undefined && startedAt !== undefined && !isHeld(status)) {
    at = known.at ?? (isAhead(startedAt, now) ? now : startedAt);
    if (at <= now - meter.windowMs) return undefined;
  }
  return { counter: counterId(meter, action.state), amount: known.amount ?? amountCharged(meter, action), at };
}

/** An action's amount under each sum, to keep when its arguments are erased. */
export function amountsOf({ meters }: World, action: Projection): Record<string, string> | undefined {
  const sums = meters.flatMap((meter) => (meter.sum === undefined ? [] : [[meter.sum, amountCharged(meter, action)]]));
  return sums.length > 0 && action.state.startedAt !== undefined ? Object.fromEntries(sums) : undefined;
}

/** An erased action's amount under a new meter's sum. In ledger format 1, only its charges record that. */
function erasedAmount({ meters }: World, { sum }: Meter, { state, charges }: ActionRecord): string | undefined {
  if (!state.erased || sum === undefined) return undefined;
  const counters = meters.filter((meter) => meter.sum === sum).map((meter) => counterId(meter, state));
  return ownValue(state.amounts ?? {}, sum) ?? charges.find(({ counter }) => counters.includes(counter))?.amount;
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

type Recharged = { charges: Charge[] } & Required<Pick<Writes, "counters" | "dequeue" | "enqueue">>;

/** Moves every counter from what `world.action` was charged to what `after` owes. Doing it again changes nothing. */
export function recharge(world: World, after: Projection): Recharged {
  const before = world.action;
  const sameCall = before?.state.identity?.call === after.state.identity?.call;
  const sameAttempt = before?.state.startedAt === after.state.startedAt;
  const result: Recharged = { charges: [], counters: [], dequeue: [], enqueue: [] };
  const queue = (entries: WindowEntry[], charge: Charge | undefined): void => {
    if (charge && charge.at !== null)
      entries.push({ counter: charge.counter, amount: charge.amount, at: charge.at, actionId: after.state.id });
  };

  for (const meter of world.meters) {
    const id = counterId(meter, after.state);
    const paid = before?.charges.find((charge) => charge.counter === id);
    const amount = (sameCall ? paid?.amount : undefined) ?? (before && erasedAmount(world, meter, before));
    const owed = chargeOwed(meter, after, world.now, { amount, at: sameAttempt ? paid?.at : null });
    if (owed) result.charges.push(owed);
    if (paid?.amount === owed?.amount && paid?.at === owed?.at) continue;

    const counter = counterWithout(world, meter, id, before);
    if (owed) {
      // A clock that stepped back must not date a charge behind the part of the window that has already rolled.
      if (owed.at !== null) owed.at = Math.max(owed.at, counter.since + 1);
      counter.total = new Big(counter.total).plus(owed.amount).toFixed();
    }
    result.counters.push(counter);
    queue(result.dequeue, paid);
    queue(result.enqueue, owed);
  }
  return result;
}
