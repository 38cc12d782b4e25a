import { type ActionRecord, isWrite, type Preview } from "../../core/action.js";
import { callOf } from "../../core/charges.js";
import { keysToSearch } from "../../core/identity.js";
import { isHeld, isLive, isRunning } from "../../core/lifecycle.js";
import { type Earlier, firstUnended } from "../../core/order.js";
import { type Outcome, outcomeOf, outcomeOfRepeat } from "../../core/outcome.js";
import { isOwnAction } from "../../core/principal.js";
import type { Candidate } from "../../core/related.js";
import type { Step } from "../../core/step.js";
import { settleTimes } from "../../core/steps/lapse.js";
import { type Draft, judgeProposal, type Proposed, refuseProposal } from "../../core/steps/propose.js";
import type { Tool } from "../../tools/define.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import type { Context } from "../context.js";
import { execute, outcomeOfRun } from "../execute/execute.js";
import { recoverAction, runApproved, startApproved } from "../execute/recover.js";
import { isObstacle } from "../execute/tool-calls.js";
import { traceProposal } from "../execute/tracing.js";
import { Transaction } from "../ledger/transaction.js";
import { sweep } from "../maintain/sweep.js";
import { readEarlier } from "../query/earlier.js";
import { waitFrom } from "../query/wait.js";
import type { Proposal } from "../types.js";
import { type Admitted, admit, type Refused } from "./admit.js";
import { addContext, previewFor, subjectOfDraft, termsOf, useCallerTool } from "./terms.js";

/** Every door's call comes through here. `ownTool` serves this call alone, in place of any that the gate has. */
export function propose(gate: Context, proposal: Proposal, ownTool?: Tool): Promise<Outcome> {
  return traceProposal(proposal, async () => {
    // The copy keeps one policy for the whole proposal, whatever is reloaded meanwhile.
    const context = { ...gate };
    const { ledger, policy } = context;
    if (!ledger.policies.isRecorded(policy)) await ledger.policies.record(policy);
    const admitted = await admit(context, proposal, ownTool && useCallerTool(context, proposal, ownTool));
    const { outcome, ending } = await (admitted.refusal
      ? refuse(context, admitted)
      : decide(context, proposal, admitted, ownTool !== undefined));
    if (ending && !proposal.dryRun && (proposal.isConnected?.() ?? true)) ledger.deliveries.note(ending.state);
    return outcome;
  });
}

/** `forecast` records nothing, and its outcome names an action that does not exist. */
type Ahead = "forecast" | "hold";

/**
 * Proposes a call before the actions in its `after` have ended, if that makes a new held action. Otherwise it records and
 * gives nothing: a refusal or a duplicate may rest on what those actions have yet to change, so it must wait its turn.
 */
export async function proposeAhead(gate: Context, proposal: Proposal, ahead: Ahead): Promise<Outcome | undefined> {
  const context = { ...gate };
  await context.ledger.policies.record(context.policy);
  const admitted = await admit(context, proposal);
  admitted.draft.state.aheadOfRun = true;
  return admitted.refusal ? undefined : (await decide(context, proposal, admitted, false, ahead))?.outcome;
}

function onlyIfHeld(step: Step<Proposed>, ahead: Ahead): Step<Round> {
  return (world) => {
    const { value, writes } = step(world);
    if (value.kind === "same" || (value.kind === "recorded" && !isHeld(value.action.state.status)))
      return { value: { kind: "too_early" } };
    return { value, writes: ahead === "hold" ? writes : undefined };
  };
}

type Round = Proposed | { kind: "too_early" };

interface Reply {
  outcome: Outcome;
  /** The action that the outcome tells of, if it is the caller's own. */
  ending?: ActionRecord;
}

/** One loop: each round loads, decides and appends, or else finds out what the next round needs. */
function decide(context: Context, proposal: Proposal, admitted: Admitted, hasOwnTool: boolean): Promise<Reply>;
function decide(
  context: Context,
  proposal: Proposal,
  admitted: Admitted,
  hasOwnTool: false,
  ahead: Ahead,
): Promise<Reply | undefined>;
async function decide(
  context: Context,
  proposal: Proposal,
  admitted: Admitted,
  hasOwnTool: boolean,
  ahead?: Ahead,
): Promise<Reply | undefined> {
  const { ledger, policy } = context;
  const { draft, candidate, tool, value } = admitted;
  const terms = termsOf(context, proposal, admitted);
  const earlier = draft.state.after ? await readEarlier(context, draft.state) : [];
  const transaction = new Transaction<Round>(ledger, subjectOfDraft(draft), {
    identities: keysToSearch(candidate.keys),
    rulebook: policy,
    call: () => callOf(draft),
    lazyIf: isWrite(draft.state.tier) ? undefined : isClaim,
  });

  let preview: Preview | null | undefined = tool.definition.preview && ahead !== "forecast" ? undefined : null;
  let swept = false;
  let contextFailure = tool.definition.context && (await addContext(admitted));
  // No timer will run an approved twin. A door that brings its own tool chooses the moment itself, by waiting.
  let mayStartTwin = !context.background && !terms.dryRun && !hasOwnTool;
  for (;;) {
    const step = judgeProposal(Object.assign(terms, { earlier, contextFailure, preview, swept }));
    const proposed = (await transaction.attempt(ahead ? onlyIfHeld(step, ahead) : step))?.value;
    switch (proposed?.kind) {
      case undefined:
        break;
      case "too_early":
        return undefined;
      case "needs_sweep":
        await sweep(context);
        swept = true;
        break;
      case "needs_redating":
        await ledger.run(proposed.action.state, settleTimes);
        break;
      case "needs_preview": {
        const given = await previewFor(context, admitted);
        if (isObstacle(given))
          return ahead ? undefined : refuse(context, { draft, refusal: { status: "denied", ...given } });
        preview = given;
        break;
      }
      case "same": {
        if (mayStartTwin && proposed.action.state.status === "approved") {
          mayStartTwin = false;
          await startApproved(context, proposed.action);
          break;
        }
        const reply = await replyFrom(context, proposed.action, draft, candidate);
        if (reply) return reply;
        // The call has waited for another, which may have changed what the application knows.
        contextFailure = await addContext(admitted);
        break;
      }
      case "recorded": {
        if (!ahead && startsAtOnce(proposed.action, earlier)) return runGranted(context, proposed.action, tool);
        if (proposed.action.state.status !== "running") return { outcome: outcomeOf(proposed.action) };
        const run = await execute(context, proposed.action, tool, value);
        const settled = run.action.state.status === "unknown" ? await recoverAction(context, run.action) : run;
        return { outcome: outcomeOfRun(settled), ending: settled.action };
      }
    }
  }
}

/** Whether a grant has approved it, and it waits for no worker and no earlier action. */
function startsAtOnce({ state }: ActionRecord, earlier: readonly Earlier[]): boolean {
  return Boolean(state.votes?.length) && !state.external && !firstUnended(state, earlier);
}

/** It goes through every check that follows a person's vote. Another gate may win the claim. */
async function runGranted(context: Context, approved: ActionRecord, tool: GatedTool): Promise<Reply> {
  const run = await runApproved(context, approved, tool);
  const action = await waitFrom(context, run.action, isRunning, { recover: false });
  return { outcome: outcomeOfRun({ ...run, action }), ending: action };
}

// A read may run again, so losing its claim in a power cut costs nothing. Its result still waits for the disk.
function isClaim(proposed: Round): boolean {
  return proposed.kind === "recorded" && proposed.action.state.status === "running";
}

/** The outcome that an earlier action gives this call. Undefined if that one has just failed, so judge this one afresh. */
async function replyFrom(
  context: Context,
  seen: ActionRecord,
  draft: Draft,
  candidate?: Candidate,
): Promise<Reply | undefined> {
  // A worker may take any time over its claim, and may be this very caller.
  const earlier = seen.state.external ? seen : await waitFrom(context, seen, isRunning);
  const { state } = earlier;
  const hasFailedSince = state.status === "failed" && seen.state.status !== "failed";
  if (state.undoes === undefined ? hasFailedSince : !isLive(state.status)) {
    context.work.requireOpen();
    return undefined;
  }
  const asker = { principal: draft.state.principal, session: draft.session };
  const isOwn = state.session === draft.session && isOwnAction(state, asker);
  const isThisCall = isOwn && candidate?.resumed && state.callId !== undefined && state.callId === draft.state.callId;
  return {
    outcome: isThisCall ? outcomeOf(earlier) : outcomeOfRepeat(earlier, asker),
    ending: isOwn ? earlier : undefined,
  };
}

export async function refuse(context: Context, { draft, refusal, candidate }: Refused): Promise<Reply> {
  const step = refuseProposal(draft, refusal, candidate);
  const identities = candidate && keysToSearch(candidate.keys);
  for (;;) {
    const answered = await context.ledger.run(subjectOfDraft(draft), step, { identities });
    if (answered.kind === "recorded") return { outcome: outcomeOf(answered.action) };
    const reply = await replyFrom(context, answered.action, draft, candidate);
    if (reply) return reply;
  }
}
