import Big from "big.js";
import type { Scope } from "../../core/action.js";
import { counterId, counterPrefix, counterWithout } from "../../core/charges.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import type { Limit } from "../../core/rulebook.js";
import type { Meter } from "../../core/step.js";
import { formatDuration } from "../../util/duration.js";
import { merge } from "../../util/json.js";
import type { Context } from "../context.js";

export interface LimitFilter {
  /** With `session` or `principal`, the default is `default`. Otherwise, every tenant. */
  tenant?: string;
  /** A limit per session shows its use only for a session that is named. */
  session?: string;
  principal?: string;
  /** Only the limits that cover this tool. */
  tool?: string;
}

/** Amounts are exact decimals. */
export interface LimitView {
  name: string;
  tools: string[];
  per: Scope;
  max: string;
  /** Absent where calls are counted. */
  sum?: string;
  window?: string;
  then: "ask" | "deny";
  /** The most used first, out of at most 1,000. What is held counts as used. */
  usage: { tenant?: string; principal?: string; session?: string; used: string; left: string }[];
}

const MOST_COUNTERS = 1000;

export async function viewLimits(context: Context, filter: LimitFilter): Promise<LimitView[]> {
  const { policy, ledger } = context;
  const meters = await ledger.meters.ensure(policy);
  const views = policy.limits.flatMap((limit) => {
    const meter = meters.find(({ key }) => key === limit.meterKey);
    return meter && (filter.tool === undefined || meter.covers(filter.tool))
      ? [viewLimit(context, limit, meter, filter)]
      : [];
  });
  const found = await Promise.all(views);
  return ledger.meters.areCurrent(policy) ? found : viewLimits(context, filter);
}

async function viewLimit(context: Context, limit: Limit, meter: Meter, filter: LimitFilter): Promise<LimitView> {
  const {
    name,
    max,
    then,
    definition: { tools, per, sum, windowMs },
  } = limit;
  const ids = await counterIdsFor(context, meter, filter);
  const needs = { counters: ids.map((id) => ({ id, windowMs })) };
  const counters = await context.ledger.store.transact(needs, (snapshot, now) => {
    const world = { ...snapshot, now };
    context.ledger.meters.findMisdated(context.policy, world);
    return { value: ids.map((id) => counterWithout(world, meter, id, undefined)) };
  });
  const usage = counters
    .sort((left, right) => new Big(right.total).cmp(left.total))
    .map(({ id, total: used }) => {
      const [tenant, owner]: (string | undefined)[] = JSON.parse(id.slice(counterPrefix(meter).length));
      const left = new Big(max).minus(used);
      return {
        ...(tenant && { tenant }),
        ...(owner && { [per]: owner }),
        used,
        left: left.gt(0) ? left.toFixed() : "0",
      };
    });
  const window = windowMs === undefined ? undefined : formatDuration(windowMs);
  return merge<LimitView>({ name, tools, per, max, then, usage }, { sum, window });
}

async function counterIdsFor({ ledger }: Context, meter: Meter, filter: LimitFilter): Promise<string[]> {
  const { session, principal, tenant = (session ?? principal) === undefined ? undefined : DEFAULT_TENANT } = filter;
  const isNamed = { global: "", tenant, principal, session }[meter.per] !== undefined;
  const owner = { session: session ?? "", principal: { id: principal ?? "", tenant: tenant ?? "", roles: [] } };
  if (isNamed) return [counterId(meter, owner)];
  if (meter.per === "session") return [];
  const ofTenant = tenant === undefined ? "" : `[${JSON.stringify(tenant)},`;
  return ledger.store.counterIds(counterPrefix(meter) + ofTenant, MOST_COUNTERS);
}
