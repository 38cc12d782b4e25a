import type { Explanation } from "../../core/action.js";
import { describeApprovers, stillNeeded } from "../../core/approvers.js";
import { isHeld } from "../../core/lifecycle.js";
import type { PauseScope } from "../../core/pause.js";
import type { Action } from "../../core/views.js";
import type { PauseView } from "../../gate/index.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../util/duration.js";
import { escapeText, toJson } from "../../util/escape.js";
import { isObject, type Json } from "../../util/json.js";
import type { Field } from "./fields.js";

/** Everything about an action, with nothing clipped. The arguments come late, to stay in view above a question. */
export function describeAction(action: Action, now = Date.now()): Field[] {
  const { id, status, code, tool, tier, principal, session, tenant, preview, expiresAt } = action;
  return [
    ["Action", id],
    ["Tool", `${tool} (tier ${tier}${action.external ? ", external" : ""})`],
    ["Status", code ? `${status} (${code})` : status],
    ["Partly done", action.partlyDone ? "It may have done some of its work before it failed." : undefined],
    ["Contradicted", action.contradiction],
    ["Plan", action.plan && `${action.plan.id}, step ${action.plan.position + 1} of ${action.plan.size}`],
    ["Repeats", action.repeats],
    ["Undoes", action.undoes],
    ["Undone by", action.undoneBy],
    ["Proposed", `by ${principal.id} at ${action.createdAt}`],
    ["On behalf of", action.onBehalfOf],
    ["Session", `${session} (tenant ${tenant})`],
    ["Attempts", action.attempts > 0 ? `${action.attempts}, last started at ${action.startedAt}` : undefined],
    ["Claimed by", action.claimedBy],
    ["Ref", action.ref],
    ["Result due", action.acceptedUntil],
    ["May land", action.quietAt && `until ${action.quietAt}. Only then can it be ruled out.`],
    ["Erased", action.erased ? "Its arguments, result and other content were pruned." : undefined],
    [isHeld(status) ? "Held because" : "Detail", action.detail],
    ["Context error", action.explanation?.contextError],
    ["Would have", describeObserved(action)],
    ["Rules", describeRules(action)],
    ["Limits", action.explanation?.limits.map(describeLimit).map(escapeText).join("\n")],
    ["Context", indented(action.context)],
    ["Model says", action.reason && `${toJson(action.reason)} (the model's own reason, unverified)`],
    ["Confidence", action.confidence === undefined ? undefined : `${action.confidence} (the model's own)`],
    ["Model's args", action.edited && !action.erased ? indented(action.proposedArgs) : undefined],
    [
      "Repairs",
      action.repairs
        ?.map(({ path, repair, more }) => `${path || "arguments"}${more ? ` and ${more} more` : ""}: ${repair}`)
        .join(", "),
    ],
    ["Preview", preview?.summary],
    ...describeDetails(preview?.details),
    ["Relies on", indented(preview?.basis)],
    ["Unreadable", action.rawArgs],
    [action.edited ? "Edited args" : "Arguments", action.erased ? undefined : indented(action.args)],
    ["Edit form", action.status === "pending" ? indented(action.input) : undefined],
    ["Votes", action.votes.map(describeVote).join("\n")],
    ["Grants made", action.grants?.join(", ")],
    ["Needs", status === "pending" ? describeNeeded(action) : undefined],
    ["Ended by", action.endedBy],
    ["Settled by", action.settledBy],
    ["Note", action.note],
    ["Policy", describePolicy({ digest: action.policy, version: action.policyVersion })],
    ["Claim policy", action.claimPolicy && describePolicy(action.claimPolicy)],
    ["Digest", action.digest],
    ["Expires", expiresAt && isHeld(status) ? `${expiresAt} (in ${timeLeft(expiresAt, now)})` : undefined],
    ["Expired", status === "expired" ? expiresAt : undefined],
    ["Result", indented(action.result)],
  ];
}

export function describeNeeded({ approvers = [], votes }: Action): string {
  return describeApprovers(stillNeeded(approvers, votes));
}

function describeObserved({ wouldHave, observed }: Action): string | undefined {
  if (!wouldHave) return undefined;
  const rule = observed?.rule === undefined ? "" : ` by "${observed.rule}"`;
  return `been ${wouldHave === "duplicate" ? "a duplicate" : wouldHave}${rule}. ${observed?.detail ?? ""}`.trim();
}

/** `countersign policy` takes either part. */
export function describePolicy({ digest, version }: { digest: string; version?: string }): string {
  return version === undefined ? digest.slice(0, 12) : `${version} (${digest.slice(0, 12)})`;
}

export const ONLY_OBSERVED = ", not enforced";

/** Without an explanation, as after a prune, only the names are known. */
function describeRules({ explanation, verdict }: Action): string | undefined {
  if (!explanation) return verdict?.matched.join(", ");
  const lines = explanation.rules.map(
    ({ name, then, reason, enforce }) =>
      `${name} (${then}${enforce === false ? ONLY_OBSERVED : ""})${reason ? `: ${reason}` : ""}`,
  );
  return lines.map(escapeText).join("\n");
}

function describeLimit(limit: Explanation["limits"][number]): string {
  const { name, per, max, used, amount, window, period, timeZone = "UTC", by, reason, enforce } = limit;
  const scopes = [per === "global" ? [] : per, by ?? []].flat();
  const time = window ? ` in ${window}` : period ? ` in the ${period} (${timeZone})` : "";
  const scope = `${scopes.length === 0 ? "in all" : `per ${scopes.join(" and ")}`}${time}`;
  const label = enforce === false ? `${name}${ONLY_OBSERVED}` : name;
  return `${label}: ${used} of ${max} ${scope} was used, and this call adds ${amount}${reason ? `. ${reason}` : ""}`;
}

function describeVote({ by, roles, at, requester, grant }: Action["votes"][number]): string {
  if (grant) return `${by}, through the grant ${grant}, at ${at}`;
  if (requester) return `${by} confirmed at ${at}`;
  return `${by}${roles.length > 0 ? ` (${roles.join(", ")})` : ""} at ${at}`;
}

function indented(value: Json | undefined): string | undefined {
  return value === undefined ? undefined : toJson(value, 2);
}

/** Text, such as a letter, and a `diff` read best in their own lines. */
export function describeDetails(details: Json | undefined): Field[] {
  if (typeof details === "string") return [["Details", details]];
  if (!isObject(details) || typeof details.diff !== "string") return [["Details", indented(details)]];
  const { diff, ...rest } = details;
  return [
    ["Details", Object.keys(rest).length > 0 ? indented(rest) : undefined],
    ["Diff", diff.replace(/\n$/, "")],
  ];
}

export function describeScope({ tenant, tool }: PauseScope): string {
  if (tool === undefined) return tenant === undefined ? "everything" : `tenant ${tenant}`;
  return tenant === undefined ? `tool ${tool}` : `tool ${tool} of tenant ${tenant}`;
}

export function describePauses(pauses: readonly PauseView[]): string[] {
  return pauses.map(
    ({ by, at, reason, ...scope }) =>
      `Paused: ${describeScope(scope)}, by ${by} at ${at}${reason ? `: ${reason}` : ""}`,
  );
}

/** Rounded down, in one unit. */
export function timeLeft(until: string, now = Date.now()): string {
  const left = Math.max(Date.parse(until) - now, 0);
  if (left >= 2 * DAY) return `${Math.floor(left / DAY)}d`;
  if (left >= 2 * HOUR) return `${Math.floor(left / HOUR)}h`;
  return left >= 2 * MINUTE ? `${Math.floor(left / MINUTE)}m` : `${Math.floor(left / SECOND)}s`;
}
