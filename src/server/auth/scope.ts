// Which tenants, actions and events a caller may ask about.
import { requesterOf } from "../../core/people.js";
import { stepId } from "../../core/plan.js";
import { isPlanId } from "../../core/plan-call.js";
import type { LedgerEvent } from "../../core/views.js";
import type { PauseView } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import { badField, forbiddenField, type Refusal } from "../problem.js";
import type { ServerState } from "../state.js";
import type { Caller } from "./token-store.js";

/** A caller sees its tenants' actions, and an agent only those that it proposed. */
function sees(caller: Caller, tenant: string, principal: string): boolean {
  return hasTenant(caller, tenant) && (caller.kind !== "agent" || caller.id === principal);
}

export function hasTenant({ tenants }: Caller, tenant: string): boolean {
  return tenants === "all" || tenants.includes(tenant);
}

/** An action or a plan that the caller may not see is answered exactly as one that does not exist. */
export async function requireVisible({ services }: ServerState, caller: Caller, id: string): Promise<void> {
  const kind = isPlanId(id) ? "plan" : "action";
  const actionId = kind === "plan" ? stepId(id, 0) : id;
  const action = /^\w{1,100}$/.test(id) ? await services.ledger.actionHead(actionId) : undefined;
  if (action && sees(caller, action.tenant, action.principal)) {
    if (caller.kind !== "requester") return;
    const whole = await services.ledger.action(actionId);
    if (whole && requesterOf(whole.state) === caller.id) return;
  }
  const advice = `Give the whole id, with a token that may see the ${kind}.`;
  throw new CountersignError("not_found", `There is no ${kind} ${clip(JSON.stringify(id), 100)}. ${advice}`);
}

/** The tenants that a request is about, as a filter. It is empty only for a caller who has them all. */
export interface TenantScope {
  tenant?: string;
  /** In place of `tenant`, when there are several. */
  tenants?: readonly string[];
}

export function scopeFor(caller: Caller, asked?: string): TenantScope {
  if (asked !== undefined && !hasTenant(caller, asked)) throw notOwn("tenant");
  const tenant = asked ?? caller.tenant;
  return tenant !== undefined || caller.tenants === "all" ? { tenant } : { tenants: caller.tenants };
}

/** For a request that takes one tenant or all of them. Undefined stands for all. */
export function tenantFor(caller: Caller, asked: string | undefined): string | undefined {
  const { tenant, tenants } = scopeFor(caller, asked);
  if (tenants) throw badField("tenant", "must be given, since you have several");
  return tenant;
}

/** Calls `read` for each tenant that the request is about, or once with undefined if it is about all. */
export async function readByTenant<T>(
  caller: Caller,
  asked: string | undefined,
  read: (tenant: string | undefined) => Promise<T>,
): Promise<T[]> {
  const { tenant, tenants = [tenant] } = scopeFor(caller, asked);
  const answers: T[] = [];
  for (const each of tenants) answers.push(await read(each));
  return answers;
}

/** The filter, narrowed to what the caller may see. */
export function narrow<Filter extends { tenant?: string; principal?: string }>(
  caller: Caller,
  filter: Filter,
): Filter & TenantScope {
  const principal = caller.kind === "agent" ? caller.id : filter.principal;
  if ((filter.principal ?? principal) !== principal) throw notOwn("principal");
  return { ...filter, ...scopeFor(caller, filter.tenant), principal };
}

/** The same for a list of actions, where a requester sees only those that were proposed for them. */
export function narrowActions<Filter extends { tenant?: string; principal?: string; requester?: string }>(
  caller: Caller,
  filter: Filter,
): Filter & TenantScope {
  const requester = caller.kind === "requester" ? caller.id : filter.requester;
  if ((filter.requester ?? requester) !== requester) throw notOwn("requester");
  return { ...narrow(caller, filter), requester };
}

function notOwn(field: string): Refusal {
  return forbiddenField(field, "must be your own, or be left out");
}

/** A pause that names no tenant covers them all, so each may see it. */
export function isInScope({ tenant, tenants }: TenantScope, { tenant: owner }: LedgerEvent | PauseView): boolean {
  return owner === undefined || (tenants ? tenants.includes(owner) : owner === (tenant ?? owner));
}
