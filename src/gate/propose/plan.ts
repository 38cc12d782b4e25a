import type { ActionRecord } from "../../core/action.js";
import { callOf } from "../../core/charges.js";
import { keysToSearch, planIdentity, underCallId } from "../../core/identity.js";
import { isLive } from "../../core/lifecycle.js";
import { stepId } from "../../core/plan.js";
import type { PlanOutcome } from "../../core/plan-outcome.js";
import { createMasker } from "../../core/sensitive.js";
import { settleTimes } from "../../core/steps/lapse.js";
import {
  judgePlan,
  type PlanProposed,
  type PlanProposing,
  type StepProposal,
  wasRefused,
} from "../../core/steps/propose-plan.js";
import { inGroups } from "../../store/group-commit.js";
import type { AnyTool } from "../../tools/define.js";
import { CountersignError } from "../../util/errors.js";
import { newActionId } from "../../util/ids.js";
import { clip } from "../../util/text.js";
import type { Context } from "../context.js";
import { carryOn, noteDelivered } from "../execute/plan.js";
import { isObstacle, type Obstacle } from "../execute/tool-calls.js";
import { Transaction } from "../ledger/transaction.js";
import { sweep } from "../maintain/sweep.js";
import { currentSteps, viewPlan } from "../query/plan.js";
import type { PlanProposal, Proposal } from "../types.js";
import { type Admitted, admit, type Refused } from "./admit.js";
import { addContext, previewFor, subjectOfDraft, termsOf, useCallerTool } from "./terms.js";

/** What a door brings for one step. */
export interface OwnStep {
  /** Serves the step, in place of any tool that the gate has. */
  tool?: AnyTool;
  /** Why its tool cannot be a step, such as "it has guardrails". */
  barred?: string;
}

/** What a call of `propose_plan` needs beyond a plan. */
interface CallTerms extends Pick<PlanProposing, "hold" | "holdIfAllowed" | "dryRun" | "collects"> {
  /** By position. */
  own?: readonly OwnStep[];
}

/** What a dry run finds. */
interface Forecast {
  planId: string;
  verdict: "allow" | "ask";
}

const NO_DRY_RUN = { code: "dry_run", detail: "The policy only previews writes, so propose each call alone." } as const;

export function proposePlan(
  gate: Context,
  plan: PlanProposal,
  terms: Pick<CallTerms, "own"> & { dryRun?: undefined },
): Promise<PlanOutcome>;
export function proposePlan(gate: Context, plan: PlanProposal, terms: CallTerms): Promise<PlanOutcome | Forecast>;
export async function proposePlan(
  gate: Context,
  plan: PlanProposal,
  terms: CallTerms,
): Promise<PlanOutcome | Forecast> {
  // The copy keeps one policy for the whole plan, whatever is reloaded meanwhile.
  const context = { ...gate };
  await context.ledger.policies.record(context.policy);
  const decided = await decide(context, plan, await admitSteps(context, plan, terms.own ?? []), terms);
  if ("verdict" in decided) return decided;
  const view = (steps: ActionRecord[]): Promise<PlanOutcome> =>
    viewPlan(context, steps, decided.isRepeat && !steps.some(({ state }) => isLive(state.status)));
  if (terms.dryRun) return view(decided.steps);
  // Each step is claimed under the policy of its own moment, and with the tools that came with this call.
  const running: Context = Object.assign(Object.create(gate), { resolvers: context.resolvers });
  const steps = await carryOn(running, decided.steps);
  if (plan.isConnected?.() ?? true) noteDelivered(context, steps);
  return view(steps);
}

/** A step as a call of its own. The plan's `callId` goes to the first. */
function proposalOf(plan: PlanProposal, position: number): Proposal {
  const { steps, title: _title, onFailure: _onFailure, resumed: _resumed, callId, ...shared } = plan;
  return { tool: "", ...steps[position], ...shared, callId: position === 0 ? callId : undefined };
}

async function admitSteps(
  context: Context,
  plan: PlanProposal,
  own: readonly OwnStep[],
): Promise<(Admitted | Refused)[]> {
  const { argsBytes } = context.policy.bounds;
  const id = newActionId(context.ledger.store.now()).replace("act_", "plan_");
  const { onFailure = "stop", steps } = plan;
  const admitted: (Admitted | Refused)[] = [];
  let bytes = 0;
  for (const position of steps.keys()) {
    const [proposal, { tool: ownTool, barred } = {}] = [proposalOf(plan, position), own[position]];
    // A barred tool reads the step, so that the same plan is still found. The copy keeps it from running any.
    const step = await admit(
      context,
      proposal,
      ownTool && useCallerTool(barred ? { ...context } : context, proposal, ownTool),
    );
    step.draft.id = stepId(id, position);
    if (step.candidate) step.candidate.id = step.draft.id;
    step.draft.state.plan = { id, position, size: steps.length, onFailure };
    const detail = `It cannot be a step of a plan, because ${barred}. Leave it out.`;
    admitted.push(barred ? { ...step, refusal: { status: "denied", code: "tool_disabled", detail } } : step);
    bytes += Buffer.byteLength(JSON.stringify([step.draft.content.args, step.draft.content.context]));
    if (bytes > argsBytes) {
      const message = `proposePlan: the steps' arguments together are over the limit of ${argsBytes} bytes (bounds.argsBytes). Split the plan.`;
      throw new CountersignError("too_large", message);
    }
  }
  const mask = maskerOfAll(admitted);
  const title = mask(plan.title ?? undefined);
  for (const { draft } of admitted) {
    draft.content.planTitle = title && clip(title, 200);
    draft.content.reason = mask(draft.content.reason);
  }
  return admitted;
}

/** The title and any step's reason may quote any step's secrets. Those of a refused step are not known, so no text is kept. */
function maskerOfAll(steps: (Admitted | Refused)[]): (text: string | undefined) => string | undefined {
  if (steps.some(({ draft, refusal }) => refusal && (draft.state.sensitive || refusal.code === "unknown_tool")))
    return () => undefined;
  const maskers = steps.map(({ draft: { state, content } }) =>
    createMasker(state.sensitive, [content.args, content.input]),
  );
  const masked = new Map<string, string>();
  return (text) => {
    if (!text) return undefined;
    if (!masked.has(text))
      masked.set(
        text,
        maskers.reduce((rest, masker) => masker.quoted(rest), text),
      );
    return masked.get(text);
  };
}

/** As for one call: each round loads, decides and appends, or else finds out what the next round needs. */
async function decide(
  context: Context,
  plan: PlanProposal,
  admitted: (Admitted | Refused)[],
  { hold, holdIfAllowed, dryRun, collects }: CallTerms,
): Promise<{ steps: ActionRecord[]; isRepeat?: boolean } | Forecast> {
  const { ledger, policy } = context;
  const { draft: first } = admitted[0] as Admitted | Refused;
  // Where the policy stops the plan anyway, `judgePlan` does not apply the hold. A replay under another policy must.
  if (hold) for (const { draft } of admitted) draft.state.ownHold = "always";
  const steps = await inGroups([...admitted.entries()], async ([position, step]): Promise<StepProposal> => {
    if (step.refusal) return step;
    const terms = termsOf(context, proposalOf(plan, position), step);
    if (terms.dryRun) return { ...step, refusal: { status: "denied", ...NO_DRY_RUN } };
    const preview = step.tool.definition.preview ? undefined : null;
    return { ...terms, contextFailure: await addContext(step), preview, earlier: [], swept: false };
  });
  const candidates = admitted.flatMap(({ candidate }) => candidate ?? []);
  const calls = candidates.map(({ sent, identity }) => sent ?? identity.given ?? identity.call);
  const identity = calls.length === steps.length ? planIdentity({ ...first, ...first.state }, calls) : undefined;
  const callKey = identity && first.state.callId && underCallId(identity, first.state.callId);
  const stepKeys = candidates.flatMap(({ keys }) => keysToSearch(keys));
  const identities = [...new Set([identity ?? [], callKey ?? [], stepKeys].flat())];
  const transaction = new Transaction<PlanProposed>(ledger, subjectOfDraft(first), {
    identities,
    rulebook: policy,
    plan: { calls: steps.map(({ draft }) => callOf(draft)) },
  });

  let earlier: ActionRecord[] | undefined;
  for (;;) {
    const judge = judgePlan({ steps, identity, callKey, earlier, collects, hold, holdIfAllowed, dryRun });
    const proposed = (await transaction.attempt(judge))?.value;
    switch (proposed?.kind) {
      case undefined:
        break;
      case "needs_sweep":
        await sweep(context);
        for (const step of steps) if ("swept" in step) step.swept = true;
        break;
      case "needs_redating":
        await ledger.run(proposed.action.state, settleTimes);
        break;
      case "needs_previews":
        await addPreviews(context, steps, admitted, proposed.positions);
        break;
      case "needs_earlier": {
        const { callId, plan: place } = proposed.first.state;
        earlier = await currentSteps(context, place?.id ?? "");
        if (plan.resumed && callId !== undefined && callId === first.state.callId) return { steps: earlier };
        break;
      }
      case "same":
        return { steps: proposed.steps, isRepeat: true };
      case "recorded": {
        if (!dryRun || wasRefused(proposed.steps)) return proposed;
        const asks = proposed.steps.some(({ state }) => state.status === "pending");
        return { planId: first.state.plan?.id ?? "", verdict: asks ? "ask" : "allow" };
      }
    }
  }
}

/** A step whose preview fails is refused. So is the one whose preview takes the plan's past their bound. */
async function addPreviews(
  context: Context,
  steps: StepProposal[],
  admitted: (Admitted | Refused)[],
  positions: number[],
): Promise<void> {
  const { previewBytes } = context.policy.bounds;
  const detail = `The plan's previews together are over the limit of ${previewBytes} bytes (bounds.previewBytes). Split the plan.`;
  const tooLarge: Obstacle = { code: "preview_failed", detail };
  let bytes = 0;
  await inGroups(positions, async (position) => {
    const step = steps[position] as StepProposal;
    const given = bytes > previewBytes ? null : await previewFor(context, admitted[position] as Admitted);
    bytes += Buffer.byteLength(JSON.stringify(given));
    const preview = given && bytes > previewBytes ? tooLarge : given;
    steps[position] = isObstacle(preview)
      ? { draft: step.draft, refusal: { status: "denied", ...preview } }
      : { ...step, preview };
  });
}
