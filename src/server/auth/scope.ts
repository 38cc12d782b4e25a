import { RESULT_WITHHELD } from "../../core/action.js";
import { previewForModel } from "../../core/outcome.js";
import type { Action, LedgerEvent } from "../../core/views.js";
import type { LimitView, PauseView } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import { badFields } from "../problem.js";
import type { ServerState } from "../state.js";
import type { TokenInfo } from "./token-store.js";

/** A token sees its tenant's actions, and an agent's only those that it proposed. */
function sees(caller: TokenInfo, tenant: string | undefined, principal: string | undefined): boolean {
  return (caller.tenant ?? tenant) === tenant && (caller.kind !== "agent" || caller.id === principal);
}

/** An action that the caller may not see is answered exactly as one that does not exist. */
export async function requireVisible({ services }: ServerState, caller: TokenInfo, id: string): Promise<void> {
  const action = /^\w{1,100}$/.test(id) ? await services.ledger.actionHead(id) : undefined;
  if (action && sees(caller, action.tenant, action.principal)) return;
  const advice = "Give the whole id, with a token that may see the action.";
  throw new CountersignError("not_found", `There is no action ${clip(JSON.stringify(id), 100)}. ${advice}`);
}

/** The tenant that a request is about. Undefined stands for all, which only a token with no tenant can get. */
export function tenantFor(caller: TokenInfo, asked: string | undefined): string | undefined {
  return own("tenant", caller.tenant, asked);
}

/** The filter, held to what the caller may see. */
export function narrow<Filter extends { tenant?: string; principal?: string }>(
  caller: TokenInfo,
  filter: Filter,
): Filter {
  const principal = own("principal", caller.kind === "agent" ? caller.id : undefined, filter.principal);
  return { ...filter, tenant: tenantFor(caller, filter.tenant), principal };
}

function own(field: string, bound: string | undefined, asked: string | undefined): string | undefined {
  if (bound === undefined || asked === undefined || asked === bound) return bound ?? asked;
  throw badFields([{ path: [field], message: "must be the token's own, or be left out" }], 403, "forbidden");
}

/** A pause that names no tenant covers them all, so each may see it. */
export function concerns(tenant: string | undefined, subject: LedgerEvent | PauseView): boolean {
  return tenant === undefined || subject.tenant === undefined || subject.tenant === tenant;
}

/** The use of a `global` limit is the sum of every tenant's, so it is hidden from each. */
export function limitsFor(caller: TokenInfo, limits: LimitView[]): LimitView[] {
  return limits.map((limit) =>
    limit.per === "global" && caller.tenant !== undefined ? { ...limit, usage: [] } : limit,
  );
}

/** For the same reason, a tenant's view of an action or an event explains no `global` limit. */
export function viewFor<View extends Action | LedgerEvent>(caller: TokenInfo, whole: View): View {
  const view = caller.kind === "agent" ? viewForAgent(whole) : whole;
  const { explanation } = view;
  if (!explanation || caller.tenant === undefined) return view;
  return { ...view, explanation: { ...explanation, limits: explanation.limits.filter(({ per }) => per !== "global") } };
}

/** An agent is shown no more of a result or a preview than an outcome would carry. */
function viewForAgent<View extends Action | LedgerEvent>(view: View): View {
  const result = RESULT_WITHHELD.includes(view.code ?? "") ? undefined : view.result;
  return { ...view, result, preview: view.preview && previewForModel(view.preview) };
}
