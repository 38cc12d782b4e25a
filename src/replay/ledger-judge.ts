import type { ActionRecord } from "../core/action.js";
import type { Projection } from "../core/events.js";
import { isHeld } from "../core/lifecycle.js";
import { planIdOf } from "../core/plan.js";
import { CountersignError } from "../util/errors.js";
import type { PastProposal, PastStep } from "./ledger-history.js";
import { faultOf } from "./outlines.js";
import { recordedVerdict, settlementOf, standInFor, verdictOfStep } from "./recorded-action.js";
import { type Definitions, OWN_HOLD, RecordedTools } from "./recorded-tools.js";
import type { ScratchGate } from "./scratch-gate.js";
import { ScratchPlans } from "./scratch-plans.js";
import type { Judge, JudgedCall, Ruling } from "./tally.js";

/** Judges a ledger's proposals again, at their own times. A held one ends as it really did, and when it did. */
export function ledgerJudge(scratch: ScratchGate, definitions: Definitions): Judge<PastStep> {
  /** The scratch ids of the actions that a later step will decide or undo. */
  const awaited = new Map<string, string>();
  const tools = new RecordedTools(definitions);
  const plans = new ScratchPlans(scratch);
  return replay;

  async function* replay(step: PastStep): AsyncGenerator<JudgedCall> {
    if (step.type === "planned") return yield* judgePlan(step.at, step.steps);
    const { id, session, tool } = step.action.state;
    if (step.type !== "proposed" && !awaited.has(id)) return;
    scratch.setClock(step.at);
    // A proposal is judged by the context that it had then, and its claim by the one that was read last.
    const removeTool = addToolOf(step.type === "proposed" ? step.proposed : step.action);
    try {
      if (step.type !== "proposed") return await follow(step);
      const ruling = await judge(step.proposed, step.action);
      const recorded = recordedVerdict(step.proposed.state);
      yield { conversation: session, call: step.call, tool, ...ruling, action: id, recorded };
    } finally {
      removeTool();
    }
  }

  /** Returns a function that removes it. */
  function addToolOf(action: Projection): () => void {
    const { plan, external, code, tenant, session } = action.state;
    const outline = tools.outlineFor(action);
    if (plan) return scratch.addExternalTool(outline, { tenant, session });
    if (external) return scratch.addExternalTool(outline);
    // The name of a tool that never existed can be any text.
    const isMissing = code === "unknown_tool" && faultOf(outline) !== undefined;
    return scratch.addTools(isMissing ? [] : [outline]);
  }

  async function* judgePlan(at: number, steps: PastProposal[]): AsyncGenerator<JudgedCall> {
    scratch.setClock(at);
    const proposals = steps.map(({ proposed }) => proposed);
    const { session, principal, onBehalfOf, callId, plan } = (proposals[0] as Projection).state;
    const calls = proposals.map((each) => ({
      tool: each.state.tool,
      args: tools.argsOf(each),
      confidence: each.state.confidence,
    }));
    const judged = proposals.some(({ state }) => tools.standsAsRecorded(state))
      ? []
      : await plans.propose(
          { session, principal, onBehalfOf, callId, steps: calls, onFailure: plan?.onFailure },
          proposals.map((each) => tools.outlineFor(each)),
          steps.map(({ action }) => tools.editedArgsOf(action)),
        );
    for (const [position, { action, proposed, call }] of steps.entries()) {
      const { id, tool } = action.state;
      const recorded = verdictOfStep(proposed.state);
      const { ruling = { verdict: recorded }, heldId } = judged[position] ?? {};
      if (heldId !== undefined && proposed.state.hold) awaited.set(id, heldId);
      else if (heldId !== undefined) {
        // It never ran at the time, so no later event will start it.
        const removeTool = addToolOf(proposed);
        await start(heldId, action, { status: "executed" }).finally(removeTool);
      }
      yield { conversation: session, call, tool, ...ruling, action: id, recorded };
    }
  }

  async function judge(proposed: Projection, action: ActionRecord): Promise<Ruling> {
    const { id, session, tool, principal, callId, confidence, identity, status } = proposed.state;
    if (tools.standsAsRecorded(proposed.state)) return { verdict: recordedVerdict(proposed.state) };

    const stub = standInFor(action);
    const holdIfAllowed = proposed.state.ownHold === "if_allowed" ? OWN_HOLD : undefined;
    const call = { session, tool, args: tools.argsOf(proposed), principal, callId, confidence, holdIfAllowed };
    const earlier = proposed.state.after?.flatMap((each) => awaited.get(each) ?? []);
    const after = earlier?.length ? earlier : undefined;
    const proposal = { ...call, after, requestKey: identity?.request, dryRun: status === "previewed" };
    const { ruling, outcome } = await scratch.propose(proposal, stub);
    if (proposal.dryRun) return ruling;
    const isWaiting = outcome.status === "pending" && status === "pending";
    if (outcome.status === "pending" && !isWaiting) await scratch.approve(outcome.actionId, stub);
    const awaitsWorker = outcome.external && ruling.verdict !== "duplicate" && isHeld(outcome.status);
    // It was refused at the time, so no worker ever came for it.
    if (awaitsWorker && !isHeld(status)) await scratch.work(outcome.actionId, { status: "executed" });
    const awaitsTurn = after && ruling.verdict !== "duplicate" && isHeld(outcome.status);
    if (isWaiting || awaitsWorker || awaitsTurn || action.state.status === "undone") awaited.set(id, outcome.actionId);
    return ruling;
  }

  async function follow({ type, action }: PastStep): Promise<void> {
    const { gate } = scratch;
    const id = awaited.get(action.state.id) ?? "";
    if (type === "undone" || action.state.status !== "undone") awaited.delete(action.state.id);
    const by = "stand-in-operator";
    try {
      if (type === "undone") await gate.undo(id, { by, dryRun: false });
      else if (!isHeld((await gate.get(id)).status)) return;
      else if (type === "rejected") await scratch.reject(id);
      else if (type !== "started") await gate.cancel(id, { by });
      else await start(id, action);
    } catch (error) {
      // This policy may refuse the approver's edit, or may never have run what was undone.
      const code = error instanceof CountersignError ? error.code : undefined;
      if (code === "edit_refused") await gate.cancel(id, { by });
      else if (code !== "not_undoable") throw error;
    } finally {
      // A call that only collected an outcome left no action, so each one in the history is a new call.
      await scratch.deliver(id);
    }
  }

  async function start(id: string, action: ActionRecord, ending = settlementOf(action)): Promise<void> {
    const planId = planIdOf(id);
    if (planId) await plans.approve(planId);
    if ((await scratch.gate.get(id)).status === "pending")
      await scratch.approve(id, standInFor(action), tools.editedArgsOf(action));
    if (action.state.external || planId) await scratch.work(id, ending);
    else if (action.state.after) await scratch.start(id, standInFor(action));
  }
}
