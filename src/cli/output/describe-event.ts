import type { Action, LedgerEvent } from "../../core/views.js";
import { describePolicy, describeScope, ONLY_OBSERVED } from "./describe.js";
import { formatCell, pad } from "./table.js";

/** One line of an action's history. */
export function describeEvent(event: LedgerEvent): string {
  return `${event.at}  ${describeChange(event)}${describeCause(event, Infinity)}`;
}

/** One line of the whole log. It is streamed, so its columns have fixed widths. */
export function describeLogEvent(event: LedgerEvent): string {
  const { seq, at, actionId } = event;
  const place = actionId === undefined ? formatCell(describeScope(event), 120) : describePlace(actionId, event);
  return `${pad(String(seq), 6, "right")}  ${at}  ${place}  ${describeChange(event)}${describeCause(event, 80)}`;
}

/** One line of a streamed list of actions. */
export function describeLogAction(action: Action): string {
  const { id, updatedAt, status, code } = action;
  return `${updatedAt}  ${describePlace(id, action)}  ${status}${code ? ` (${code})` : ""}`;
}

function describePlace(id: string, { session, tool }: { session?: string; tool?: string }): string {
  return `${id}  ${pad(formatCell(session, 16), 16)}  ${pad(formatCell(tool, 24), 24)}`;
}

function describeChange({ type, status, code, by, grant }: LedgerEvent): string {
  if (grant && type === "proposed") return `proposed -> approved by ${grant.by}, through ${grant.id}`;
  if (grant) return `${type} ${grant.id} by ${by}`;
  return `${type}${by ? ` by ${by}` : ""}${!status || status === type ? "" : ` -> ${status}`}${code ? ` (${code})` : ""}`;
}

function describeCause({ note, detail, policy, grant }: LedgerEvent, most: number): string {
  if (policy) return `: ${policy.name} is now ${describePolicy(policy)}${policy.enforce ? "" : ONLY_OBSERVED}`;
  const cause = grant?.covers ?? note ?? detail;
  return cause ? `: ${formatCell(cause, most)}` : "";
}
