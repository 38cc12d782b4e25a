import { type ActionRecord, type ActionState, RESULT_LOST, type Repeat } from "../core/action.js";
import type { Projection } from "../core/events.js";
import { hasHappened, isHeld, mayHaveHappened } from "../core/lifecycle.js";
import { isDuplicate, planIdOf } from "../core/plan.js";
import type { Settlement } from "../gate/index.js";
import type { Policy } from "../policy/compile.js";
import { resolveSettings } from "../tools/settings.js";
import { CountersignError, OutcomeUnknownError, ToolError } from "../util/errors.js";
import type { Json } from "../util/json.js";
import type { PastProposal, PastStep } from "./ledger-history.js";
import { faultOf, permissiveTool, type ToolOutline } from "./outlines.js";
import type { ScratchGate, ToolStub } from "./scratch-gate.js";
import { ScratchPlans, verdictOfStep } from "./scratch-plans.js";
import type { Judge, JudgedCall, ReplayVerdict, Ruling } from "./tally.js";

/** Refusals that no policy causes, and whose causes the ledger does not keep. They stand as they were recorded. */
const BEYOND_POLICY = [
  "paused",
  "key_conflict",
  "key_failed",
  "context_failed",
  "preview_failed",
  "tool_disabled",
  "unknown_tool",
  "dry_run",
];

interface LedgerReplayOptions {
  /** Tools from code, whose keys and settings replace the recorded ones. */
  module: readonly ToolOutline[];
  /** Tools of which only the schemas are known. */
  listed: readonly ToolOutline[];
  /** Policies that may have judged the history. */
  policies: readonly Policy[];
}

/** Judges a ledger's proposals again, at their own times. A held one ends as it really did, and when it did. */
export function ledgerJudge(scratch: ScratchGate, { module, listed, policies }: LedgerReplayOptions): Judge<PastStep> {
  /** The scratch ids of the actions that a later step will decide or undo. */
  const awaited = new Map<string, string>();
  const plans = new ScratchPlans(scratch);
  return replay;

  async function* replay(step: PastStep): AsyncGenerator<JudgedCall> {
    if (step.type === "planned") return yield* judgePlan(step.at, step.steps);
    const { id, session, tool } = step.action.state;
    if (step.type !== "proposed" && !awaited.has(id)) return;
    scratch.setClock(step.at);
    const { state, content } = step.type === "proposed" ? step.proposed : step.action;
    // A proposal is judged by the context that it had then, and its claim by the one that was read last.
    const outline = outlineWithContext({ state, content });
    // The name of a tool that never existed can be any text.
    const isMissing = state.code === "unknown_tool" && faultOf(outline) !== undefined;
    const removeTool = state.plan
      ? scratch.addExternalTool(outline, { tenant: state.tenant, session })
      : state.external
        ? scratch.addExternalTool(outline)
        : scratch.addTools(isMissing ? [] : [outline]);
    try {
      if (step.type !== "proposed") return await follow(step);
      const ruling = await judge(step.proposed, step.action);
      yield { conversation: session, call: step.call, tool, ...ruling, action: id, recorded: recordedVerdict(state) };
    } finally {
      removeTool();
    }
  }

  async function* judgePlan(at: number, steps: PastProposal[]): AsyncGenerator<JudgedCall> {
    scratch.setClock(at);
    const proposals = steps.map(({ proposed }) => proposed);
    const { session, principal, onBehalfOf, callId, plan } = (proposals[0] as Projection).state;
    const calls = proposals.map((each) => ({
      tool: each.state.tool,
      args: argsOf(each),
      confidence: each.state.confidence,
    }));
    const judged = proposals.some(({ state }) => standsAsRecorded(state))
      ? []
      : await plans.propose(
          { session, principal, onBehalfOf, callId, steps: calls, onFailure: plan?.onFailure },
          proposals.map(outlineWithContext),
          steps.map(({ action }) => action.content.proposedArgs && argsOf(action)),
        );
    const wasRefused = !proposals.some(({ state }) => state.hold);
    for (const [position, { action, proposed, call }] of steps.entries()) {
      const { id, tool, tenant } = action.state;
      const recorded = verdictOfStep(proposed.state);
      const { ruling = { verdict: recorded }, heldId } = judged[position] ?? {};
      if (heldId !== undefined && proposed.state.hold && !wasRefused) awaited.set(id, heldId);
      else if (heldId !== undefined) {
        // It never ran at the time, so no later event will start it.
        const removeTool = scratch.addExternalTool(outlineWithContext(proposed), { tenant, session });
        await start(heldId, action, { status: "executed" }).finally(removeTool);
      }
      yield { conversation: session, call, tool, ...ruling, action: id, recorded };
    }
  }

  function standsAsRecorded({ tool, status, code, sensitive }: ActionState): boolean {
    const cannotBeReread = status === "invalid" && (sensitive !== undefined || !outlineNamed(tool));
    return cannotBeReread || BEYOND_POLICY.includes(code ?? "");
  }

  function outlineWithContext({ state, content: { context } }: Projection): ToolOutline {
    return { ...outlineFor(state), ...(context && { context: () => context }) };
  }

  async function judge(proposed: Projection, action: ActionRecord): Promise<Ruling> {
    const { id, session, tool, principal, callId, confidence, identity, status } = proposed.state;
    if (standsAsRecorded(proposed.state)) return { verdict: recordedVerdict(proposed.state) };

    const stub = standInFor(action);
    const call = { session, tool, args: argsOf(proposed), principal, callId, confidence };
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
      await scratch.approve(id, standInFor(action), action.content.proposedArgs && argsOf(action));
    if (action.state.external || planId) await scratch.work(id, ending);
    else if (action.state.after) await scratch.start(id, standInFor(action));
  }

  /** A tool with a schema gets the original input. One without gets the recorded arguments. */
  function argsOf({ state, content: { rawArgs, input, args } }: Projection): Json {
    return rawArgs ?? (outlineNamed(state.tool) && input ? input : args);
  }

  function outlineNamed(tool: string): ToolOutline | undefined {
    return module.find(({ name }) => name === tool) ?? listed.find(({ name }) => name === tool);
  }

  function outlineFor(state: ActionState): ToolOutline {
    const { tool, tier, untrusted, identity } = state;
    const key = identity?.key;
    const described = outlineNamed(tool);
    if (described && module.includes(described)) return described;
    // The recorded tier may have come from a policy, so any entry replaces it, unless code must have declared it.
    const policy = policies.find(({ digest }) => digest === state.policy);
    const isDeclared = policy && resolveSettings({ hints: { tier } }, policy.settingsFor(tool)).tier !== tier;
    return {
      ...(described ?? permissiveTool(tool)),
      tier: isDeclared ? tier : undefined,
      hints: { tier, untrusted, repeat: (identity ?? state.plan) && repeatShownBy(state) },
      key: key === undefined ? undefined : () => key,
    };
  }
}

/** The `repeat` that makes of an admitted action what its code's own did, or would have done by enforcing. */
function repeatShownBy({ repeats, wouldHave, observed, status, code }: ActionState): Repeat {
  if (wouldHave === "duplicate" || isDuplicate({ status, code })) return "block";
  return repeats || observed?.repeats ? "ask" : "allow";
}

function standInFor({ state: { status, code, tier, partlyDone }, content }: ActionRecord): ToolStub {
  return () => {
    if (status === "failed" && partlyDone && tier === 2) throw new Error("It failed, and may be partly done.");
    if (status === "failed") throw new ToolError("It failed.");
    if (status === "unknown" || status === "accepted") throw new OutcomeUnknownError("Its ending is not known.");
    return RESULT_LOST.includes(code ?? "") ? undefined : content.result;
  };
}

function settlementOf({ state: { status, code }, content }: ActionRecord): Pick<Settlement, "status" | "result"> {
  if (!hasHappened(status)) return { status: mayHaveHappened(status) ? "unknown" : "failed" };
  return { status: "executed", result: RESULT_LOST.includes(code ?? "") ? undefined : content.result };
}

function recordedVerdict({ status, verdict }: ActionState): ReplayVerdict {
  if (status === "denied" || status === "invalid") return status;
  return verdict?.decision === "ask" && verdict.rule !== "spotCheck" ? "asked" : "allowed";
}
