// Who must approve, in which order, and whose votes count. The inbox shares this file.
import type { ActionState, Approvers, Vote } from "./action.js";

type Counted = Pick<Vote, "roles" | "requester">;

/** One step of an approval. It takes no vote until those before it are done. */
export interface Stage {
  approvers: Approvers[];
  status: "done" | "open" | "waiting";
  /** Whose votes count for it. */
  votes: string[];
}

/**
 * The smallest list that implies every one of the given demands, merged by stage. `undefined` is a reason to ask that
 * names nobody: any one approver meets it, and the requester does not.
 */
export function combineApprovers(demands: readonly (Approvers | undefined)[]): Approvers[] {
  const named = byStage(demands.filter((demand) => demand !== undefined));
  // The requester has one vote, so only their first stage can be met.
  const confirmsAt = named.findIndex((stage) => stage.some(({ requester }) => requester));
  const stages = named
    .map((stage, index) => [...(index === confirmsAt ? [REQUESTER] : []), ...strongest(staffOf(stage))])
    .filter((stage) => stage.length > 0);
  const needsAnyone = stages.length === 0 || (demands.includes(undefined) && staffOf(stages.flat()).length === 0);
  if (needsAnyone) stages.push([{ quorum: 1 }]);
  return stages.flatMap((each, stage) => each.map((demand) => (stage === 0 ? demand : { ...demand, stage })));
}

const REQUESTER: Approvers = { requester: true, quorum: 1 };

function strongest(demands: readonly Approvers[]): Approvers[] {
  const byRole = new Map<string | undefined, number>();
  for (const { role, quorum } of demands) byRole.set(role, Math.max(quorum, byRole.get(role) ?? 0));
  const named = [...byRole].flatMap(([role, quorum]) => (role === undefined ? [] : [{ role, quorum }]));
  const anyone = byRole.get(undefined) ?? 0;
  return anyone === 0 || named.some(({ quorum }) => quorum >= anyone) ? named : [...named, { quorum: anyone }];
}

function byStage(demands: readonly Approvers[]): Approvers[][] {
  const positions = [...new Set(demands.map(({ stage = 0 }) => stage))].sort((left, right) => left - right);
  return positions.map((position) => demands.filter(({ stage = 0 }) => stage === position));
}

/** The demands that are not for the requester. */
export function staffOf(approvers: readonly Approvers[]): Approvers[] {
  return approvers.filter(({ requester }) => !requester);
}

/** Whether such a vote would meet any of the demands. The requester's meets no other, whatever their roles. */
export function canVote(approvers: readonly Approvers[], roles: readonly string[], asRequester = false): boolean {
  return approvers.some(({ role, requester = false }) =>
    requester || asRequester ? requester === asRequester : role === undefined || roles.includes(role),
  );
}

/** Rejecting and resolving take a role of any stage. Where only the requester is asked, or nobody, they take none. */
export function canRule(approvers: readonly Approvers[], roles: readonly string[]): boolean {
  return staffOf(approvers).length === 0 || canVote(approvers, roles);
}

/** Takes the votes in the order that they were cast. Each counts for the stage that was open, or for nothing. */
export function tally<Cast extends Counted>(
  approvers: readonly Approvers[],
  votes: readonly Cast[],
): { approvers: Approvers[]; needed: Approvers[]; votes: Cast[] }[] {
  const stages = byStage(approvers).map((each) => ({ approvers: each, needed: each, votes: [] as Cast[] }));
  for (const vote of votes) {
    const open = stages.find(({ needed }) => needed.length > 0);
    const meets = (demand: Approvers): boolean => canVote([demand], vote.roles, vote.requester);
    if (!open?.needed.some(meets)) continue;
    open.votes.push(vote);
    open.needed = open.needed
      .map((demand) => (meets(demand) ? { ...demand, quorum: demand.quorum - 1 } : demand))
      .filter(({ quorum }) => quorum > 0);
  }
  return stages;
}

/** The demands that the votes leave unmet, in every stage, each with the number of people still needed. */
export function stillNeeded(approvers: readonly Approvers[], votes: readonly Counted[]): Approvers[] {
  return tally(approvers, votes).flatMap(({ needed }) => needed);
}

/** The same for an action, by its own hold and votes. */
export function stillNeededFor({ hold, votes = [] }: Pick<ActionState, "hold" | "votes">): Approvers[] {
  return stillNeeded(hold?.approvers ?? [], votes);
}

/** The demands that the votes leave unmet in the open stage. */
export function neededNow(approvers: readonly Approvers[], votes: readonly Counted[]): Approvers[] {
  return byStage(stillNeeded(approvers, votes))[0] ?? [];
}

/** Whether an approver with these roles would leave fewer people to be found. */
export function wouldHelp(
  approvers: readonly Approvers[],
  votes: readonly Counted[],
  roles: readonly string[],
): boolean {
  return canVote(strongest(staffOf(neededNow(approvers, votes))), roles);
}

export function stagesOf(approvers: readonly Approvers[], votes: readonly Vote[]): Stage[] {
  const stages = tally(approvers, votes);
  const open = stages.findIndex(({ needed }) => needed.length > 0);
  return stages.map((stage, index) => ({
    approvers: stage.approvers,
    status: stage.needed.length === 0 ? "done" : index === open ? "open" : "waiting",
    votes: stage.votes.map(({ by }) => by),
  }));
}

/** Whether one vote by anybody settles it. */
export function isForAnyone(approvers: readonly Approvers[]): boolean {
  return approvers.every(({ role, quorum, requester, stage }) => !role && quorum === 1 && !requester && !stage);
}

export function describeApprovers(approvers: readonly Approvers[]): string {
  return byStage(approvers).map(describeStage).join(", then ");
}

/** Someone with a role also counts as anyone, so the two numbers are not to be added. */
function describeStage(stage: readonly Approvers[]): string {
  const staff = strongest(staffOf(stage));
  const anyone = staff.find(({ role }) => role === undefined);
  const people = ({ quorum }: Approvers): string => `${quorum} ${quorum === 1 ? "person" : "people"}`;
  const named = staff
    .filter((demand) => demand !== anyone)
    .map((demand) => `${anyone ? demand.quorum : people(demand)} with the role ${demand.role}`)
    .join(" and ");
  const confirmation = stage.some(({ requester }) => requester) && "the requester's confirmation";
  return [confirmation, anyone ? `${people(anyone)}${named && `, including ${named}`}` : named]
    .filter(Boolean)
    .join(" and ");
}
