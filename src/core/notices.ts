import type { Approvers } from "./action.js";
import { isForAnyone, neededNow } from "./approvers.js";
import { type ActionEventBody, type EventBody, grantIn, type Projection } from "./events.js";
import type { Status } from "./lifecycle.js";
import type { PlanPlace } from "./plan.js";
import { iso } from "./views.js";

export const NOTICE_TYPES = ["held", "decided", "expired", "unknown", "contradicted", "granted", "revoked"] as const;

/** A change that a person may want to hear of. It quotes no argument, preview or result. */
export interface Notice {
  /** The same every time that this change is announced. */
  id: string;
  type: (typeof NOTICE_TYPES)[number];
  at: string;
  actionId: string;
  /** What the change left the action as. */
  status: Status;
  tool: string;
  tenant: string;
  session: string;
  principal: string;
  /** The action is a step of this plan. A plan that is held or decided as a whole gives one notice, for its first such step. */
  plan?: PlanPlace;
  onBehalfOf?: string;
  /** With `held`, unless any one approver will do: who is asked now. Each stage is announced as it opens. */
  needs?: Approvers[];
  /** Who decided, granted or revoked. */
  by?: string;
  /** The grant that was made or revoked, or that decided. */
  grant?: string;
  expiresAt?: string;
}

/** What an event announces, if anything. */
export function noticeOf({ body, hash }: { body: EventBody; hash: string }, action?: Projection): Notice | undefined {
  if (body.actionId === undefined || body.isQuiet || !action) return undefined;
  const { status, contradiction, votes = [] } = body.state;
  const { tool, principal, onBehalfOf, hold, plan } = action.state;
  const type = contradiction ? "contradicted" : typeOf(body);
  if (!type) return undefined;
  const grant = grantIn(body);
  const { actionId, tenant, session, by } = body;
  const { approvers = [] } = body.state.hold ?? hold ?? {};
  return {
    id: hash,
    type,
    at: iso(body.at),
    actionId,
    status,
    tool,
    tenant,
    session,
    principal: principal.id,
    ...(plan && { plan }),
    ...(onBehalfOf !== undefined && { onBehalfOf }),
    ...(type === "held" && !isForAnyone(approvers) && { needs: neededNow(approvers, votes) }),
    ...(type === "decided" && { by }),
    ...(grant !== undefined && { grant, by: votes[0]?.by ?? by }),
    ...(type === "held" && hold && { expiresAt: iso(hold.expiresAt) }),
  };
}

function typeOf({ type: event, state: { status, endedBy, hold, votes } }: ActionEventBody): Notice["type"] | undefined {
  if (event === "granted" || event === "revoked") return event;
  // An external action that is allowed starts as `approved`, and nobody has decided it.
  if (event === "redated" || (event === "proposed" && status === "approved" && !votes?.length)) return undefined;
  if (event === "expired" || event === "unknown") return event;
  if (status === "approved" || endedBy !== undefined) return "decided";
  return status === "pending" && (event !== "voted" || hold) ? "held" : undefined;
}
