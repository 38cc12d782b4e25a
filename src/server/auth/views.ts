// What each kind of caller is shown of the things in its scope.
import { RESULT_WITHHELD } from "../../core/action.js";
import { previewForModel } from "../../core/outcome.js";
import type { Action, LedgerEvent } from "../../core/views.js";
import type { LimitView } from "../../gate/index.js";
import type { Caller } from "./token-store.js";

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

/** Whether an action's sensitive arguments are shown to this caller as they are. */
export function seesSensitive({ kind }: Caller): boolean {
  return kind === "approver" || kind === "admin";
}
