import { sameJson } from "../../util/digest.js";
import { type ActionState, approvalDigest, type OutcomeCode, type Tier, type Vote } from "../action.js";
import { stillNeeded } from "../approvers.js";
import { editorSawBasis, hasSameBasis, isOwnBasis } from "../basis.js";
import { callOf } from "../charges.js";
import type { Change } from "../events.js";
import { grantStillHolds } from "../grants.js";
import { needsNoVote } from "../order.js";
import { isProposer, isSamePerson } from "../people.js";
import type { Rulebook } from "../rulebook.js";
import type { Warning } from "../same-action.js";
import { subjectOf, type World } from "../step.js";
import { heldAgain, type Judgement } from "../verdict.js";
import { asksAnew, lastShown, type Revision } from "./edit.js";

const UNSTEADY_PREVIEW =
  "Its preview has changed again since it was approved a second time. Give the tool's preview a basis, which names " +
  "only the state that an approver relies on.";

/** What becomes of an action whose approval does not cover what would now run. Undefined if it does. */
export function reopenOrDeny(
  world: World,
  revision: Revision,
  judgement: Judgement & Pick<Warning, "repeats">,
  rulebook: Rulebook,
  tier: Tier,
): Change | undefined {
  const action = subjectOf(world);
  const { state, content } = action;
  const { approval } = rulebook;
  const fresh = revision.content;
  const { hold, reopenings = 0 } = state;
  const newRepeat = judgement.repeats === state.repeats ? undefined : judgement.repeats;
  const askAgain = (code: OutcomeCode, detail: string, more?: Partial<ActionState>): Change => {
    if (!hold) return denial({ code, detail });
    const version = { ...more, repeats: newRepeat, reopenings: reopenings + 1 };
    const digest = approvalDigest({ ...state, ...version }, { ...content, ...fresh });
    // An action that was allowed has had no approvers until now.
    const asked = hold.approvers.length > 0 ? undefined : heldAgain(hold, judgement, world.now);
    return {
      type: "reopened",
      state: { ...version, status: "pending", code, votes: [], digest, ...(asked && { hold: asked }) },
      content: { ...fresh, detail: newRepeat ? `${detail} ${judgement.detail}` : detail },
    };
  };

  if (!sameJson(fresh.args, content.args))
    return askAgain("edit_changed", "The tool's schema now gives other arguments.");
  if (newRepeat) return askAgain("edit_changed", "With its tool loaded, it turns out to be a repeat.");
  const { verdict, explanation } = judgement;
  if (needsNoVote(state) && verdict.decision === "ask" && fresh.preview && !content.preview)
    return askAgain("approvers_changed", `The policy now asks a person about it. ${judgement.detail}`, { verdict });
  if (state.unchecked && !editorSawBasis(lastShown(action), fresh))
    return askAgain("basis_changed", "Its preview rests on something that the editor was not shown.");
  if (!state.unchecked && !hasSameBasis(content.preview, fresh.preview)) {
    const previewChanged = isOwnBasis(fresh.preview) || undefined;
    if (previewChanged && state.previewChanged) return denial({ code: "preview_unsteady", detail: UNSTEADY_PREVIEW });
    return askAgain("basis_changed", "What the approval relied on has changed since.", { previewChanged });
  }

  if (!hold) {
    const detail = `The policy now asks a person about it. ${judgement.detail}`;
    return verdict.decision === "ask" ? denial({ code: "approvers_changed", detail }) : undefined;
  }
  const held = verdict.decision === "ask" ? heldAgain(hold, judgement, world.now) : hold;
  if (hold.approvers.length > 0 && asksAnew(action, revision, judgement)) {
    const detail = `Its context has changed since it was approved. ${judgement.detail}`;
    return askAgain("basis_changed", detail, { verdict, hold: held });
  }
  if (state.votes?.[0]?.grant) {
    const call = { ...callOf(action), tier, context: fresh.context ?? content.context };
    if (!grantStillHolds(world, rulebook, action, call, judgement)) {
      const detail = `The grant that approved it no longer does. ${judgement.detail ?? ""}`.trim();
      return askAgain("grant_ended", detail, { hold: held, ...(verdict.decision === "ask" && { verdict }) });
    }
  }
  const votes = countedVotes(state, approval.self);
  if (stillNeeded(held.approvers, votes).length === 0) return undefined;
  const why = hold.approvers.length > 0 ? "Its votes no longer suffice." : "The policy now asks a person about it.";
  const detail = `${why} ${judgement.detail ?? ""}`.trim();
  return {
    type: "reopened",
    state: {
      status: "pending",
      code: "approvers_changed",
      reopenings,
      verdict,
      votes,
      hold: { ...held, self: approval.self },
    },
    content: { detail, explanation, preview: fresh.preview },
  };
}

export function denial({ code, detail, verdict, explanation }: Partial<Judgement>): Change {
  return { type: "denied", state: { status: "denied", code, verdict }, content: { detail, explanation } };
}

/** One vote for each person. Whoever asked for the action may confirm it, and approve it only if the policy allows that. */
function countedVotes(state: ActionState, self: boolean): Vote[] {
  const { votes = [] } = state;
  return votes.filter(
    ({ by, requester }, index) =>
      votes.findIndex((vote) => isSamePerson(vote.by, by)) === index && (self || requester || !isProposer(state, by)),
  );
}
