import { type ActionRecord, isWrite, type Preview } from "../core/action.js";
import { keysToSearch } from "../core/identity.js";
import { type Outcome, outcomeOf, outcomeOfRepeat } from "../core/outcome.js";
import { type Draft, judgeProposal, type Proposed, refuseProposal } from "../core/steps/propose.js";
import { sentence } from "../core/text.js";
import { type Admitted, admit, type TurnedAway } from "./admit.js";
import type { Context } from "./context.js";
import { contractOf } from "./contract.js";
import { execute, outcomeOfRun } from "./execute.js";
import type { Subject } from "./ledger.js";
import { recoverAction, waitRecovering } from "./recover.js";
import { sweep } from "./sweep.js";
import { isObstacle, previewOf } from "./tool-calls.js";
import { traceProposal } from "./tracing.js";
import type { Proposal } from "./types.js";

/** The one door. */
export function propose(context: Context, proposal: Proposal): Promise<Outcome> {
  // The copy keeps one policy for the whole proposal, whatever is reloaded meanwhile.
  return traceProposal(proposal, () => decide({ ...context }, proposal));
}

async function decide(context: Context, proposal: Proposal): Promise<Outcome> {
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
      minConfidence: tool.settings.minConfidence,
      spotCheck,
      repeatWindowMs: policy.repeatWindowMs ?? proposal.repeatWindowMs,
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
        const given = await previewOf(tool, { ...draft, principal: draft.state.principal }, value);
        if (isObstacle(given)) return refuse(context, { draft, refusal: { status: "denied", ...given } });
        preview = given;
        break;
      }
      case "same": {
        const outcome = await answerBy(context, proposed.action, draft);
        if (outcome) return outcome;
        break;
      }
      case "recorded": {
        if (proposed.action.state.status !== "running") return outcomeOf(proposed.action);
        const run = await execute(context, proposed.action, tool, value);
        return outcomeOfRun(run.action.state.status === "unknown" ? await recoverAction(context, run.action) : run);
      }
    }
  }
}

function reasonsToAsk({ tool }: Admitted, { hold }: Proposal): string[] {
  const reasons = [tool.definition.hold?.(), hold === true ? "The caller asked for a person." : hold];
  return reasons.flatMap((reason) => (reason ? sentence(reason.toWellFormed()) : []));
}

// A read may run again, so losing its claim in a power cut costs nothing. Its result still waits for the disk.
function isClaim(proposed: Proposed): boolean {
  return proposed.kind === "recorded" && proposed.action.state.status === "running";
}

/** What an earlier action says of the call. Undefined if it has failed or was an inverse that ended: judge the call afresh. */
async function answerBy(context: Context, seen: ActionRecord, draft: Draft): Promise<Outcome | undefined> {
  const earlier = await waitRecovering(context, seen, (status) => status === "running");
  const { status, undoes } = earlier.state;
  const answers = undoes === undefined ? status !== "failed" : status === "unknown";
  if (answers) return outcomeOfRepeat(earlier, draft.state.principal);
  context.work.requireOpen();
  return undefined;
}

async function refuse(context: Context, { draft, refusal, candidate }: TurnedAway): Promise<Outcome> {
  const step = refuseProposal(draft, refusal, candidate);
  const identities = candidate && keysToSearch(candidate.keys);
  for (;;) {
    const { kind, action } = await context.ledger.run(subjectOf(draft), step, { identities });
    const outcome = kind === "recorded" ? outcomeOf(action) : await answerBy(context, action, draft);
    if (outcome) return outcome;
  }
}

function subjectOf({ tenant, session, state: { tool, principal } }: Draft): Subject {
  return { tenant, session, tool, principal };
}
