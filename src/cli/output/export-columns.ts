import type { ExportedAction } from "../../audit/export.js";
import type { LocalTime } from "../local-time.js";
import type { Columns } from "./listing.js";

/** The columns of `export`'s CSV, in order. Add new ones at the end, since spreadsheets refer to them by place. */
export function exportColumns(clock: LocalTime): Columns<ExportedAction> {
  const local = (time: string | undefined): string | undefined => time && clock.format(time);
  const listed = (items: string[]): string | undefined => (items.length > 0 ? items.join(", ") : undefined);
  return {
    id: ({ id }) => id,
    proposedAt: ({ createdAt }) => local(createdAt),
    tool: ({ tool }) => tool,
    status: ({ status }) => status,
    code: ({ code }) => code,
    args: ({ args, erased }) => (erased ? undefined : args),
    result: ({ result }) => result,
    startedAt: ({ startedAt }) => local(startedAt),
    tenant: ({ tenant }) => tenant,
    session: ({ session }) => session,
    proposedBy: ({ principal, undoAskedBy }) => undoAskedBy ?? principal.id,
    onBehalfOf: ({ onBehalfOf }) => onBehalfOf,
    reason: ({ reason }) => reason,
    confidence: ({ confidence }) => confidence,
    proposedArgs: ({ proposedArgs, edited, erased }) => (edited && !erased ? proposedArgs : undefined),
    verdict: ({ verdict }) => verdict?.decision,
    rule: ({ verdict }) => verdict?.rule,
    detail: ({ detail }) => detail,
    wouldHave: ({ wouldHave }) => wouldHave,
    wouldHaveRule: ({ observed }) => observed?.rule,
    approvedBy: ({ votes }) => listed(votes.map(({ by }) => by)),
    approverRoles: ({ votes }) => listed([...new Set(votes.flatMap(({ roles }) => roles))]),
    approvedAt: ({ votes }) => listed(votes.map(({ at }) => clock.format(at))),
    approvedThroughGrant: ({ votes }) => votes[0]?.grant,
    grantsMade: ({ grants = [] }) => listed(grants),
    endedBy: ({ endedBy }) => endedBy,
    note: ({ note }) => note,
    shownSummary: ({ decision }) => decision?.shown.preview?.summary,
    shown: ({ decision, erased }) => (erased ? undefined : decision?.shown),
    policyVersion: ({ policyVersion }) => policyVersion,
    policy: ({ policy }) => policy,
    claimPolicyVersion: ({ claimPolicy }) => claimPolicy?.version,
    claimPolicy: ({ claimPolicy }) => claimPolicy?.digest,
    undoes: ({ undoes }) => undoes,
    undoneBy: ({ undoneBy }) => undoneBy,
    contradiction: ({ contradiction }) => contradiction,
    erased: ({ erased }) => erased,
    plan: ({ plan }) => plan?.id,
    planPosition: ({ plan }) => plan?.position,
    planTitle: ({ plan }) => plan?.title,
    context: ({ context }) => context,
  };
}
