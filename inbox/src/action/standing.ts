// Where an action stands, and what the person who is signed in can do about it. The server decides what is allowed.
import type { Approvers, OutcomeCode } from "../../../src/core/action.js";
import { canRule, canVote, describeApprovers, neededNow, stillNeeded, wouldHelp } from "../../../src/core/approvers.js";
import { isProposer, isSamePerson, requesterOf } from "../../../src/core/people.js";
import { isDuplicate } from "../../../src/core/plan.js";
import type { Action } from "../../../src/core/views.js";
import { may, signedIn } from "../data/api.js";

export function isMe(name: string | undefined): boolean {
  return name !== undefined && isSamePerson(name, signedIn.value?.id ?? "");
}

function isProposedByMe(action: Action): boolean {
  return isProposer(action, signedIn.value?.id ?? "");
}

function myRoles(): string[] {
  return signedIn.value?.roles ?? [];
}

/** Whether the action asks for this person's confirmation as its requester. Their vote then meets nothing else. */
export function isMineToConfirm(action: Action): boolean {
  return requesterOf(action) === signedIn.value?.id && canVote(action.approvers ?? [], [], true);
}

/** A vote that lacks one of the roles that its voter now has may be cast again. */
function hasVoted({ votes }: Action): boolean {
  return votes.some(
    ({ by, roles, requester }) => isMe(by) && (requester || myRoles().every((role) => roles.includes(role))),
  );
}

function hasRoleToRule({ approvers = [] }: Action): boolean {
  return canRule(approvers, myRoles());
}

export function mayReject(action: Action): boolean {
  return may("reject") && (hasRoleToRule(action) || requesterOf(action) === signedIn.value?.id);
}

function isOwnToResolve(action: Action): boolean {
  return !signedIn.value?.selfApproval && isProposedByMe(action);
}

export function mayResolve(action: Action): boolean {
  return may("resolve") && hasRoleToRule(action) && !isOwnToResolve(action);
}

function isOwnProposal(action: Action): boolean {
  return !action.selfApproval && !isMineToConfirm(action) && isProposedByMe(action);
}

/** Whether they have a part in some stage, which an edit takes. */
export function isVoter(action: Action): boolean {
  return isMineToConfirm(action) || (!isOwnProposal(action) && canVote(action.approvers ?? [], myRoles()));
}

export function neededAfterMyVote(action: Action): Approvers[] {
  const mine = { roles: myRoles(), requester: isMineToConfirm(action) };
  return stillNeeded(action.approvers ?? [], [...action.votes.filter(({ by }) => !isMe(by)), mine]);
}

/** The stages, from 0, that this person has a part in. */
function myStages(action: Action): number[] {
  const asRequester = isMineToConfirm(action);
  return (action.stages ?? []).flatMap(({ approvers }, at) => (canVote(approvers, myRoles(), asRequester) ? at : []));
}

/** Whether an edit, which starts the stages again, comes before this person's turn. */
export function isOfLaterStage(action: Action): boolean {
  return (myStages(action)[0] ?? 0) > 0;
}

/** Why this person's vote would bring a pending action no nearer to running, if so. */
export function whyNoVote(action: Action): string | undefined {
  const { approvers = [], votes } = action;
  const who = describeApprovers(stillNeeded(approvers, votes));
  if (hasVoted(action)) return `Your approval is recorded. It still needs ${who}.`;
  if (isOwnProposal(action)) return `You asked for this, so you cannot approve it. It needs ${who}.`;
  if (!may("approve") || !isVoter(action)) return `You cannot decide this. It needs ${who}.`;
  const helps = isMineToConfirm(action)
    ? canVote(neededNow(approvers, votes), [], true)
    : wouldHelp(approvers, votes, myRoles());
  if (helps) return undefined;
  return myStages(action).some((at) => action.stages?.[at]?.status === "waiting")
    ? `It is not your turn yet. It first needs ${describeApprovers(neededNow(approvers, votes))}.`
    : `Your approval would add nothing now. It needs ${who}.`;
}

const BY_POLICY = "The policy denied it";

const DENIALS: Partial<Record<OutcomeCode, string>> = {
  rule: BY_POLICY,
  not_allowed: BY_POLICY,
  limit: "It was over a limit",
  paused: "It was refused during a pause",
  preview_failed: "Its tool could not make a preview",
  preview_unsteady: "Its preview kept changing",
  context_failed: "Its tool could not read the context",
  rule_error: "A rule could not be evaluated",
  unknown_tool: "There is no such tool",
};

function describeDoubt(action: Action): string {
  const { code, approvers = [] } = action;
  const doubt =
    code === "not_executed"
      ? "Its tool found that it has not taken effect, but it still may."
      : "It may have happened.";
  if (!may("resolve")) return doubt;
  if (mayResolve(action)) return `${doubt} Check the outside system, then say what you found.`;
  if (isOwnToResolve(action)) return `${doubt} You asked for this, so someone else must say what became of it.`;
  const roles = [...new Set(approvers.flatMap(({ role }) => role ?? []))];
  return `${doubt} Saying what became of it takes the role ${roles.join(" or ")}.`;
}

export function describeStanding(action: Action): string {
  const { status, endedBy, code } = action;
  const foundBy = code === "resolved" ? `, as found by ${endedBy}` : "";
  const granter = action.votes.find(({ grant }) => grant)?.by;
  const onGrant = granter ? `, on a grant by ${granter}` : "";
  const words: Record<Action["status"], string> = {
    pending: action.awaitsPlan
      ? "It is decided with its plan. Rejecting it leaves it out."
      : (whyNoVote(action) ?? "Nothing runs until it is approved."),
    approved: action.external
      ? "It has not run. It may, once a worker claims it."
      : action.plan
        ? "It runs in its turn, once the steps before it have ended."
        : "Approved. It runs once a gate that has the tool is up and not paused.",
    accepted: "It is not done yet. The outside system has it, and the gate cannot stop it.",
    running: action.external ? "A worker has claimed it, and has not reported yet." : "It is running now.",
    executed: `Done. It ran${foundBy || onGrant}.`,
    failed: action.partlyDone ? "It failed, and its work may be partly done." : `It did not take effect${foundBy}.`,
    unknown: describeDoubt(action),
    rejected: `Rejected by ${endedBy}. It did not run.`,
    cancelled: isDuplicate(action)
      ? "An earlier action already did this, so it did not run again."
      : `${endedBy ? `Cancelled by ${endedBy}.` : (action.detail ?? "It was cancelled.")} It did not run.`,
    expired: "It expired, and did not run.",
    denied: `${(code && DENIALS[code]) || "The gate refused it"}. It did not run.`,
    invalid: "Its arguments were invalid. It did not run.",
    previewed: "This was a dry run. Nothing ran.",
    undone: "It ran, and was later undone.",
  };
  return action.contradiction && may("acknowledge")
    ? "Check the outside system, then acknowledge the contradiction."
    : words[status];
}
