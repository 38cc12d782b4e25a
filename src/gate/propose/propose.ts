import { type ActionRecord, isWrite, type Preview } from "../../core/action.js";
import { keysToSearch } from "../../core/identity.js";
import { type Outcome, outcomeOf, outcomeOfRepeat } from "../../core/outcome.js";
import { isOwnAction } from "../../core/principal.js";
import type { Candidate } from "../../core/related.js";
import { type Draft, judgeProposal, type Proposed, refuseProposal } from "../../core/steps/propose.js";
import { sentence } from "../../util/text.js";
import { contractOf } from "../approve/contract.js";
import type { Context } from "../context.js";
import { execute, outcomeOfRun } from "../execute/execute.js";
import { recoverAction, waitRecovering } from "../execute/recover.js";
import { isObstacle, previewOf } from "../execute/tool-calls.js";
import { traceProposal } from "../execute/tracing.js";
import type { Subject } from "../ledger.js";
import { sweep } from "../maintain/sweep.js";
import type { Proposal } from "../types.js";
import { type Admitted, admit, type TurnedAway } from "./admit.js";
import { readablePaths } from "./readable.js";

/** The one door. */
export function propose(context: Context, proposal: Proposal): Promise<Outcome> {
  // The copy keeps one policy for the whole proposal, whatever is reloaded meanwhile.
  return traceProposal(proposal, async () => {
    const { outcome, ending } = await decide({ ...context }, proposal);
    if (ending && !proposal.dryRun && (proposal.isConnected?.() ?? true)) context.ledger.deliveries.note(ending.state);
    return outcome;
  });
}

interface Answer {
  outcome: Outcome;
  /** The action that the outcome tells of, if it is the caller's own. */
  ending?: ActionRecord;
}

async function decide(context: Context, proposal: Proposal): Promise<Answer> {
  const admitted = await admit(context, proposal);
  if (admitted.refusal) return refuse(context, admitted);
  const { ledger, policy, leaseMs } = context;
  const { draft, candidate, tool, value } = admitted;
  const dryRun = proposal.dryRun ?? (policy.dryRun && isWrite(draft.state.tier));
  const asks = reasonsToAsk(admitted, proposal);
  const spotCheck = context.spotChecks && !dryRun ? tool.settings.spotCheck : undefined;
  const documents = () => ({ contract: contractOf(admitted.reader, tool), policy: policy.document });
  const options = {
    identities: keysToSearch(candidate.keys),
    rulebook: policy,
    lazyIf: isWrite(draft.state.tier) ? undefined : isClaim,
  };

  let preview: Preview | null | undefined = tool.definition.preview ? undefined : null;
  let swept = false;
  for (;;) {
    const step = judgeProposal({
      draft,
      candidate,
      rulebook: policy,
      leaseMs,
      timeoutMs: tool.settings.timeoutMs,
      dryRun,
      asks,
      caution: tool.definition.caution?.(value),
      minConfidence: tool.settings.minConfidence,
      spotCheck,
      preview,
      documents,
      swept,
    });
    const proposed = await ledger.run(subjectOf(draft), step, options);
    switch (proposed.kind) {
      case "needs_sweep":
        await sweep(context);
        swept = true;
        break;
      case "needs_preview": {
        const caller = { ...draft, ...draft.state };
        const given = await previewOf(tool, caller, value, {
          readable: (paths) => readablePaths(context, caller, paths),
        });
        if (isObstacle(given)) return refuse(context, { draft, refusal: { status: "denied", ...given } });
        preview = given;
        break;
      }
      case "same": {
        const answer = await answerBy(context, proposed.action, draft, candidate);
        if (answer) return answer;
        break;
      }
      case "recorded": {
        if (proposed.action.state.status !== "running") return { outcome: outcomeOf(proposed.action) };
        const run = await execute(context, proposed.action, tool, value);
        const settled = run.action.state.status === "unknown" ? await recoverAction(context, run.action) : run;
        return { outcome: outcomeOfRun(settled), ending: settled.action };
      }
    }
  }
}

function reasonsToAsk({ tool, value }: Admitted, { hold }: Proposal): string[] {
  const reasons = [tool.definition.hold?.(value), hold === true ? "The caller asked for a person." : hold];
  return reasons.flatMap((reason) => (reason ? sentence(reason.toWellFormed()) : []));
}

// A read may run again, so losing its claim in a power cut costs nothing. Its result still waits for the disk.
function isClaim(proposed: Proposed): boolean {
  return proposed.kind === "recorded" && proposed.action.state.status === "running";
}

/** What an earlier action says of the call. Undefined if it ended meanwhile in a way that frees the call: judge it afresh. */
async function answerBy(
  context: Context,
  seen: ActionRecord,
  draft: Draft,
  candidate?: Candidate,
): Promise<Answer | undefined> {
  const earlier = await waitRecovering(context, seen, (status) => status === "running");
  const { state } = earlier;
  const hasFailedSince = state.status === "failed" && seen.state.status !== "failed";
  if (state.undoes === undefined ? hasFailedSince : state.status !== "unknown") {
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

async function refuse(context: Context, { draft, refusal, candidate }: TurnedAway): Promise<Answer> {
  const step = refuseProposal(draft, refusal, candidate);
  const identities = candidate && keysToSearch(candidate.keys);
  for (;;) {
    const { kind, action } = await context.ledger.run(subjectOf(draft), step, { identities });
    if (kind === "recorded") return { outcome: outcomeOf(action) };
    const answer = await answerBy(context, action, draft, candidate);
    if (answer) return answer;
  }
}

function subjectOf({ tenant, session, state: { tool, principal } }: Draft): Subject {
  return { tenant, session, tool, principal };
}
