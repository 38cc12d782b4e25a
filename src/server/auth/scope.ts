import { RESULT_WITHHELD } from "../../core/action.js";
import { previewForModel } from "../../core/outcome.js";
import { requesterOf } from "../../core/people.js";
import { stepId } from "../../core/plan.js";
import type { Action, LedgerEvent } from "../../core/views.js";
import type { LimitView, PauseView } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import { badFields, type Refusal } from "../problem.js";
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
  const kind = id.startsWith("plan_") ? "plan" : "action";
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

/** For what is about one tenant, or all of them, for which it gives undefined. */
export function tenantFor(caller: Caller, asked: string | undefined): string | undefined {
  const { tenant, tenants } = scopeFor(caller, asked);
  if (tenants) throw badFields([{ path: ["tenant"], message: "must be given, since you have several" }]);
  return tenant;
}

/** Makes a read that takes one tenant, or undefined for all, for each that the request is about. */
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

/** The filter, held to what the caller may see. */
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
  return badFields([{ path: [field], message: "must be your own, or be left out" }], 403, "forbidden");
}

/** A pause that names no tenant covers them all, so each may see it. */
export function concerns({ tenant, tenants }: TenantScope, { tenant: owner }: LedgerEvent | PauseView): boolean {
  return owner === undefined || (tenants ? tenants.includes(owner) : owner === (tenant ?? owner));
}

/** The use of a `global` limit is the sum of every tenant's, so it is hidden from each. */
export function limitsFor(caller: Caller, limits: LimitView[]): LimitView[] {
  return limits.map((limit) => (limit.per === "global" && caller.tenants !== "all" ? { ...limit, usage: [] } : limit));
}

/** For the same reason, a tenant's view of an action or an event explains no `global` limit. */
export function viewFor<View extends Action | LedgerEvent>(caller: Caller, whole: View): View {
  const view = caller.kind === "agent" || caller.kind === "requester" ? viewForAgent(whole) : whole;
  // How much of a limit is used would tell one customer about the others.
  if (caller.kind === "requester") return { ...view, explanation: undefined };
  const { explanation } = view;
  if (!explanation || caller.tenants === "all") return view;
  return { ...view, explanation: { ...explanation, limits: explanation.limits.filter(({ per }) => per !== "global") } };
}

/** An agent or a requester is shown no more of a result or a preview than an outcome would carry, and nothing of the context. */
function viewForAgent<View extends Action | LedgerEvent>(view: View): View {
  const result = RESULT_WITHHELD.includes(view.code ?? "") ? undefined : view.result;
  const explanation = view.explanation && {
    rules: view.explanation.rules.map((rule) => (rule.fromContext ? { name: rule.name, then: rule.then } : rule)),
    limits: view.explanation.limits.filter(({ fromContext }) => !fromContext),
  };
  // A grant's terms would tell the model how to stay inside them.
  const grant = "grant" in view && view.grant ? { grant: { ...view.grant, covers: undefined } } : undefined;
  return {
    ...view,
    ...grant,
    result,
    explanation,
    context: undefined,
    preview: view.preview && previewForModel(view.preview),
  };
}
