import Big from "big.js";
import { formatDuration } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { clip, sentence } from "../util/text.js";
import type { Explanation } from "./action.js";
import { counterId, counterWithout, type Owner, UNMEASURED } from "./charges.js";
import { MOST_UPCOMING } from "./requests.js";
import { type Call, type Limit, OverBudget, type Situation, type Work } from "./rulebook.js";
import type { Meter, World } from "./step.js";
import type { Finding } from "./verdict.js";
import { iso } from "./views.js";

type LimitState = Explanation["limits"][number];

/** With `claimed`, the amounts that held actions have only reserved are left out. */
export type Beside = "reserved" | "claimed";

/** One call under one limit. Amounts are exact decimals. */
interface Reading {
  amount: string;
  max: string;
  group: string | undefined;
}

/** The state of each limit that covers the call, and those that it would pass. One that cannot be worked out denies. */
export function applyLimits(
  world: World,
  limits: readonly Limit[],
  call: Call & Owner,
  { beside, work, situation }: { beside: Beside; work: Work; situation(): Situation },
): { findings: Finding[]; states: LimitState[] } {
  const findings: Finding[] = [];
  const states: LimitState[] = [];
  for (const limit of limits) {
    const { name, then, reason, approvers, readsContext } = limit;
    const meter = world.meters.find(({ key }) => key === limit.meterKey);
    if (!meter) continue;
    const reading = read(limit, call, work, situation);
    if (!reading) continue;
    if ("failure" in reading) {
      findings.push(reading.failure);
      if (reading.isOverBudget) break;
      continue;
    }

    const { amount, max, group } = reading;
    const { used, carriedOver, counter } = countBeside(world, limit, meter, call, group, beside);
    const { per, windowMs, period, timeZone, by } = meter;
    const window = windowMs === undefined ? undefined : formatDuration(windowMs);
    const fromContext = readsContext || undefined;
    const state: LimitState = { name, per, max, used, amount, window, period, timeZone, by, fromContext };
    states.push(state);
    if (new Big(used).plus(amount).lte(max)) continue;

    if (reason && readsContext) state.reason = sentence(reason(situation(), "people"));
    const sentences = [
      readsContext ? `The limit "${name}" has no room for this call.` : describeLimit(state, meter),
      new Big(used).gte(UNMEASURED) && FILLED_BY_UNMEASURED,
      then === "deny" && describeRoom(world, meter, counter, state, carriedOver),
      reason && sentence(reason(situation(), "model")),
    ];
    findings.push({ name, then, approvers, code: "limit", detail: sentences.filter(Boolean).join(" ") });
  }
  return { findings, states };
}

/** Undefined if the limit's `when` leaves the call out. */
function read(
  limit: Limit,
  call: Call,
  work: Work,
  situation: () => Situation,
): Reading | { failure: Finding; isOverBudget: boolean } | undefined {
  const { name, definition } = limit;
  let part: "when" | "by" | "sum" | "max" = "when";
  try {
    if (limit.applies?.(call, work) === false) return undefined;
    part = "by";
    const group = limit.group?.(call, work);
    part = "sum";
    const amount = limit.measure?.(call, work) ?? "1";
    part = "max";
    return { group, amount, max: limit.maxFor?.(situation(), work) ?? limit.max };
  } catch (error) {
    const { by, sum } = definition;
    const task = {
      when: "tell whether it applies",
      by: `count by ${by}`,
      sum: `count ${sum}`,
      max: "work out its maximum",
    };
    const code = part === "when" || part === "by" ? "rule_error" : "invalid_amount";
    const wording = wordError(`The limit "${name}" cannot ${task[part]}`, error, limit.readsContext);
    return { failure: { name, then: "deny", code, ...wording }, isOverBudget: error instanceof OverBudget };
  }
}

/** An error may quote a value, so the model is not told the cause where that could be from the context. */
export function wordError(what: string, error: unknown, readsContext: boolean): Pick<Finding, "detail" | "forPeople"> {
  const whole = sentence(`${what}: ${clip(messageOf(error), 300)}`);
  return readsContext ? { detail: `${what}.`, forPeople: whole } : { detail: whole };
}

/** What other actions have used. `carriedOver` is the part that would count in the next period too. */
function countBeside(
  world: World,
  limit: Limit,
  meter: Meter,
  owner: Owner,
  group: string | undefined,
  beside: Beside,
): { used: string; carriedOver: string; counter: string } {
  const counter = counterId(meter, owner, { group, period: meter.calendar?.periodAt(world.now) });
  const { total } = counterWithout(world, meter, counter, world.action);
  // A period's counter leaves out what is held, and any other includes it.
  const needsHeld = beside === (meter.calendar ? "reserved" : "claimed");
  const heldMeter = needsHeld ? world.meters.find(({ key }) => key === limit.heldMeterKey) : undefined;
  if (!heldMeter) return { used: total, carriedOver: "0", counter };
  const held = counterWithout(world, heldMeter, counterId(heldMeter, owner, { group }), world.action).total;
  return meter.calendar
    ? { used: new Big(total).plus(held).toFixed(), carriedOver: held, counter }
    : { used: new Big(total).minus(held).toFixed(), carriedOver: "0", counter };
}

const FILLED_BY_UNMEASURED =
  "It counts as full, since an earlier call's sum takes more than bounds.expressionSteps allows.";

function describeLimit({ name, max, used, per, window, period, by }: LimitState, { sum }: Meter): string {
  const what = sum === undefined ? `${max} ${max === "1" ? "call" : "calls"}` : `a total of ${max}`;
  const scopes = [per === "global" ? [] : per, by ?? []].flat();
  const scope = scopes.length === 0 ? "overall" : `per ${scopes.join(" and ")}`;
  const time = window ? ` in any ${window}` : period ? ` in a calendar ${period}` : "";
  const left = new Big(max).minus(used);
  // What is left of a global limit would tell one tenant about the others.
  const rest = sum !== undefined && per !== "global" && left.gt(0) ? `only ${left.toFixed()} is left` : undefined;
  return `The limit "${name}" allows ${what} ${scope}${time}, and ${rest ?? "this call would pass it"}.`;
}

const FILLED_BY_HELD = "There will be no room while the calls that are held still wait.";

/** When the call would fit, if nothing more is spent. Undefined for a limit that time does not renew. */
function describeRoom(
  { now, requests, action }: World,
  { calendar, windowMs }: Meter,
  counter: string,
  { max, used, amount }: LimitState,
  carriedOver: string,
): string | undefined {
  if (!calendar && windowMs === undefined) return undefined;
  const spare = new Big(max).minus(amount);
  if (spare.lt(0)) return "This call alone is over it, so waiting will not help.";
  if (calendar)
    return spare.lt(carriedOver) ? FILLED_BY_HELD : `There will be room at ${iso(calendar.nextAfter(now))}.`;

  const upcoming = requests.upcoming(counter, now - (windowMs ?? 0));
  let rest = new Big(used);
  let time = now;
  for (const entry of upcoming) {
    time = entry.at + (windowMs ?? 0);
    if (time <= now || entry.actionId === action?.state.id) continue;
    rest = rest.minus(entry.amount);
    if (rest.lte(spare)) return `There will be room at ${iso(time)}.`;
  }
  return upcoming.length < MOST_UPCOMING ? FILLED_BY_HELD : `There will be no room before ${iso(time)}.`;
}
