import { sameJson } from "../../util/digest.js";
import { CountersignError } from "../../util/errors.js";
import { type ActionContent, type ActionRecord, type ActionState, approvalDigest } from "../action.js";
import { editorSawBasis } from "../basis.js";
import { callOf } from "../charges.js";
import type { Projection } from "../events.js";
import { withNote } from "../notes.js";
import { atItsTurn } from "../order.js";
import { record } from "../record.js";
import type { Candidate } from "../related.js";
import type { Rulebook } from "../rulebook.js";
import { fileCandidate, findPrecedent, type Warning } from "../same-action.js";
import { withCarriedSecrets } from "../sensitive.js";
import { type Step, subjectOf, type World } from "../step.js";
import { heldAgain, type Judgement, judge, judgeCall } from "../verdict.js";
import { unlessExpired } from "./lapse.js";
import {
  type Ballot,
  hasVoted,
  isInTurn,
  notPending,
  requireDigest,
  requireVoter,
  staleDigest,
  statusWithVotes,
  vote,
  voteFor,
} from "./vote.js";

/** New arguments for a held action, already past the schema. */
export interface Revision {
  candidate: Candidate;
  /** It has a `context` only if the tool has just read one. */
  content: Required<Pick<ActionContent, "args" | "input" | "preview">> &
    Pick<ActionContent, "context" | "callerContext">;
}

export interface Edit extends Revision {
  /** The digest of the version that the edit was made from. */
  basedOn: string | undefined;
  /** False where the tool is not loaded, so that only its stored JSON Schema was applied. */
  checked: boolean;
  /** False if the schema changed a value that the approver gave: they have not seen what would run. */
  asGiven: boolean;
  /** The steps of its plan, if it has one. */
  steps: readonly ActionState[];
}

/** Replaces the arguments and voids earlier votes. It counts as the editor's vote, if they saw the result and are of its first stage. */
export function edit(ballot: Ballot, change: Edit, rulebook: Rulebook): Step<ActionRecord> {
  return unlessExpired((world, action) => {
    const { state, content } = action;
    const { identity } = change.candidate;
    if (identity.call === state.identity?.call) {
      if (!change.asGiven && state.status === "pending" && !hasVoted(state, ballot.by)) {
        throw editRefused("The schema turns it back into the arguments as they stand.");
      }
      // Nothing to change. A second click on one edit still names the digest from before it.
      return vote(hasVoted(state, ballot.by) ? { ...ballot, digest: undefined } : ballot)(world);
    }
    if (state.status !== "pending" || !state.hold) throw notPending(state);
    requireVoter(state, ballot);
    requireDigest(state, ballot);
    if (change.basedOn !== state.digest) throw staleDigest(state);

    const judgement = judgeRevision(atItsTurn(world, change.steps), change, rulebook);
    const { verdict, detail, explanation, repeats } = judgement;
    if (verdict.decision === "deny") throw editRefused(detail ?? "");

    const digest = approvalDigest(state, { ...content, ...change.content });
    const unseen = asksAnew(action, change, { verdict, explanation })
      ? "Its context now gives another reason to ask"
      : whatIsUnseen(action, change, repeats);
    const hold = heldAgain(state.hold, judgement, world.now);
    const afresh = { ...state, hold, digest, votes: [] };
    const votes = !unseen && isInTurn(afresh, ballot) ? [voteFor(afresh, ballot, world.now)] : [];
    const edited = record(world, {
      type: "edited",
      by: ballot.by,
      state: {
        status: statusWithVotes({ ...afresh, votes }),
        code: null,
        identity,
        proposedCall: state.proposedCall ?? state.identity?.call,
        proposedGiven: state.proposedCall === undefined ? state.identity?.given : undefined,
        unchecked: !change.checked,
        sensitive: withCarriedSecrets(state.sensitive, change.content),
        repeats: repeats ?? (state.repeats && null),
        digest,
        verdict,
        hold,
        votes,
      },
      content: {
        ...change.content,
        proposedArgs: content.proposedArgs ?? content.args,
        detail: unseen ? `${detail} ${unseen}, so it needs a vote as it now stands.` : detail,
        explanation,
        ...(withNote(content, ballot, digest) ?? (content.note ? { note: "" } : {})),
      },
    });
    Object.assign(edited.writes, fileCandidate(world, change.candidate));
    return edited;
  });
}

export function changesContext({ content }: ActionRecord, { content: { context } }: Revision): boolean {
  return context !== undefined && !sameJson(context, content.context ?? null);
}

/** Whether the context has changed, and a rule or limit asks that did not when the approvers looked. */
export function asksAnew(
  action: ActionRecord,
  revision: Revision,
  { verdict, explanation }: Pick<Judgement, "verdict" | "explanation">,
): boolean {
  const allows = (name: string): boolean =>
    explanation?.rules.some((rule) => rule.name === name && rule.then === "allow") ?? false;
  const isNew = (name: string): boolean => !action.state.verdict?.matched.includes(name) && !allows(name);
  return changesContext(action, revision) && verdict.matched.some(isNew);
}

/** Why the editor has not seen all that would run, if so. Without the tool, the basis is looked at only at the claim. */
function whatIsUnseen({ state, content }: ActionRecord, change: Edit, repeats: string | undefined): string | undefined {
  if (!change.asGiven) return "The schema changed a value of the edit";
  if (repeats !== undefined && repeats !== state.repeats) return "The edit makes it a repeat";
  const hasSeen = !change.checked || editorSawBasis(lastShown({ state, content }), change.content);
  return hasSeen ? undefined : "Its preview now rests on something that the editor was not shown";
}

/** After an edit without the tool, the latest real preview is taken to be that of the model's own arguments. */
export function lastShown({ state, content }: Projection): Pick<ActionContent, "args" | "preview"> {
  return state.unchecked ? { preview: content.preview, args: content.proposedArgs ?? content.args } : content;
}

/** The same-action check, rules and limits, for `world.action` with other arguments. The verdict is never `allow`. */
export function judgeRevision(
  world: World,
  { candidate, content }: Revision,
  rulebook: Rulebook,
): Judgement & Pick<Warning, "repeats"> {
  const action = subjectOf(world);
  const { args, context = action.content.context } = content;
  const call = { ...callOf(action), session: action.state.session, args, context };
  const precedent = findPrecedent(world, candidate, rulebook);
  if (precedent.kind === "new") {
    const { warning } = precedent;
    const detail = warning ? `An approver edited it. ${warning.detail}` : "An approver edited it.";
    return { ...judgeCall(world, rulebook, call, [{ then: "ask", detail }]), repeats: warning?.repeats };
  }
  if (precedent.kind === "conflict")
    return judge(call, [{ then: "deny", code: "key_conflict", detail: precedent.detail }]);
  const { id, status } = precedent.action.state;
  return judge(call, [{ then: "deny", code: "same_action", detail: `It would repeat action ${id} (${status}).` }]);
}

export function editRefused(detail: string): CountersignError {
  return new CountersignError("edit_refused", `The edit was refused, and the action stays as it was. ${detail}`);
}
