import Big from "big.js";
import type { Period, Scope } from "../../core/action.js";
import { counterId, counterPrefix, counterWithout, groupOf, readCounterId } from "../../core/charges.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import type { Limit } from "../../core/rulebook.js";
import type { Counter, Meter } from "../../core/step.js";
import { iso } from "../../core/views.js";
import { formatDuration } from "../../util/duration.js";
import { merge } from "../../util/json.js";
import type { Context } from "../context.js";
import { countedValueReader } from "./counted-value.js";

export interface LimitFilter {
  /** With `session` or `principal`, the default is `default`. Otherwise, every tenant. */
  tenant?: string;
  /** A limit per session shows its use only for a session that is named. */
  session?: string;
  principal?: string;
  /** Only the limits that cover this tool. */
  tool?: string;
  /** For limits that have `by`: only the count of this value. */
  by?: string;
}

/** Amounts are exact decimals. */
export interface LimitView {
  name: string;
  tools: string[];
  per: Scope;
  /** If `computed`, this is the expression. */
  max: string;
  computed?: boolean;
  when?: string;
  by?: string;
  /** Absent where calls are counted. */
  sum?: string;
  window?: string;
  period?: Period;
  timeZone?: string;
  /** When the next period starts. */
  resetsAt?: string;
  then: "ask" | "deny";
  /** Present if it only observes, by its own setting or the policy's. */
  enforce?: false;
  /**
   * The 1,000 most used, in that order. What is held counts as used. There is no `left` under a computed maximum.
   * Under `by`, the first 100 name the latest action that they counted, and its value unless that is sensitive or pruned.
   */
  usage: {
    tenant?: string;
    principal?: string;
    session?: string;
    by?: string;
    actionId?: string;
    used: string;
    left?: string;
  }[];
}

const MOST_COUNTERS = 1000;
/** Naming a value takes reading an action. */
const MOST_NAMED = 100;

export async function viewLimits(context: Context, filter: LimitFilter): Promise<LimitView[]> {
  const { policy, ledger } = context;
  const meters = await ledger.meters.ensure(policy);
  const views = policy.limits.flatMap((limit) => {
    const meter = meters.find(({ key }) => key === limit.meterKey);
    return meter && (filter.tool === undefined || meter.covers(filter.tool))
      ? [viewLimit(context, limit, meter, meters, filter)]
      : [];
  });
  const found = await Promise.all(views);
  return ledger.meters.areCurrent(policy) ? found : viewLimits(context, filter);
}

async function viewLimit(
  context: Context,
  limit: Limit,
  meter: Meter,
  meters: readonly Meter[],
  filter: LimitFilter,
): Promise<LimitView> {
  const { name, max, maxFor, then } = limit;
  const { tools, per, sum, when, by, windowMs, period, timeZone, calendar } = meter;
  const now = context.ledger.store.now();
  // A period's counters leave out what is held.
  const parts = meters.filter((each) => each === meter || (calendar && each.key === limit.heldMeterKey));
  const totals = new Map<string, { used: Big; counter: string }>();
  for (const part of parts) {
    for await (const { id, total } of countersOf(context, part, filter, part.calendar?.periodAt(now))) {
      const timeless = counterPrefix(meter) + id.slice(id.indexOf("["));
      const other = totals.get(timeless);
      const counter = other && total === "0" ? other.counter : id;
      totals.set(timeless, { used: new Big(total).plus(other?.used ?? 0), counter });
    }
  }
  const mostUsed = [...totals]
    .filter(([, { used }]) => by === undefined || filter.by !== undefined || used.gt(0))
    .sort(([, left], [, right]) => right.used.cmp(left.used))
    .slice(0, MOST_COUNTERS);
  const readValue = by === undefined ? undefined : countedValueReader(context, by);
  const usage = await Promise.all(
    mostUsed.map(async ([id, { used, counter }], rank) => {
      const { scope, group } = readCounterId(meter, id);
      const [tenant, owner] = scope;
      return {
        ...(tenant && { tenant }),
        ...(owner && { [per]: owner }),
        ...(rank < MOST_NAMED && (await readValue?.(counter, group))),
        used: used.toFixed(),
        ...(!maxFor && { left: used.lt(max) ? new Big(max).minus(used).toFixed() : "0" }),
      };
    }),
  );
  const { enforce, unenforced } = context.policy;
  const window = windowMs === undefined ? undefined : formatDuration(windowMs);
  const resetsAt = calendar && iso(calendar.nextAfter(now));
  return merge<LimitView>(
    { name, tools, per, max, then, usage },
    {
      computed: maxFor && true,
      when,
      by,
      sum,
      window,
      period,
      timeZone,
      resetsAt,
      enforce: enforce && !unenforced.includes(name) ? undefined : false,
    },
  );
}

async function* countersOf(
  context: Context,
  meter: Meter,
  filter: LimitFilter,
  period?: string,
): AsyncIterable<Counter> {
  for await (const ids of counterIdsFor(context, meter, filter, period)) yield* await readCounters(context, meter, ids);
}

async function readCounters({ ledger, policy }: Context, meter: Meter, ids: string[]): Promise<Counter[]> {
  const needs = { counters: ids.map((id) => ({ id, windowMs: meter.windowMs })) };
  const world = await ledger.store.transact(needs, ({ counters }, now) => ({ value: { counters, now } }));
  ledger.meters.noteMisdated(ledger.meters.findMisdated(policy, world));
  return ids.map((id) => counterWithout(world, meter, id, undefined));
}

/** In pages. Which are the most used is known only once all have been read. */
async function* counterIdsFor(
  { ledger }: Context,
  meter: Meter,
  filter: LimitFilter,
  period = "",
): AsyncIterable<string[]> {
  const { session, principal, tenant = (session ?? principal) === undefined ? undefined : DEFAULT_TENANT } = filter;
  const group = meter.by === undefined || filter.by === undefined ? undefined : (groupOf(filter.by) ?? "");
  const scope = { global: [], tenant: [tenant], principal: [tenant, principal], session: [tenant, session] }[meter.per];
  const named = scope.filter((part) => part !== undefined);
  if (named.length === scope.length && (meter.by === undefined || group !== undefined)) {
    const owner = { session: session ?? "", principal: { id: principal ?? "", tenant: tenant ?? "", roles: [] } };
    yield [counterId(meter, owner, { group, period })];
    return;
  }
  if (meter.per === "session" && session === undefined) return;
  const start = `${counterPrefix(meter)}${period}[${named.map((part) => `${JSON.stringify(part)},`).join("")}`;
  let ids: string[] = [];
  do {
    ids = await ledger.store.counterIds(start, MOST_COUNTERS, ids.at(-1));
    yield group === undefined ? ids : ids.filter((id) => readCounterId(meter, id).group === group);
  } while (ids.length === MOST_COUNTERS);
}
