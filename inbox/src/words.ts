import type { Tier } from "../../src/core/action.js";
import type { Status } from "../../src/core/lifecycle.js";
import type { Action } from "../../src/core/views.js";
import type { LimitView } from "../../src/gate/query/limits.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/util/duration.js";
import { clip, count } from "../../src/util/text.js";

export type Tone = "plain" | "waiting" | "good" | "bad" | "doubt";

export const STATUS_WORDS: Record<Status, [label: string, tone: Tone]> = {
  pending: ["Waiting", "waiting"],
  approved: ["Approved", "waiting"],
  running: ["Running", "waiting"],
  accepted: ["Under way", "waiting"],
  executed: ["Executed", "good"],
  unknown: ["Unknown", "doubt"],
  failed: ["Failed", "bad"],
  rejected: ["Rejected", "bad"],
  denied: ["Denied", "bad"],
  invalid: ["Invalid", "bad"],
  expired: ["Expired", "plain"],
  cancelled: ["Cancelled", "plain"],
  undone: ["Undone", "plain"],
  previewed: ["Dry run", "plain"],
};

export const TIER_WORDS: Record<Tier, string> = {
  1: "Only reads",
  2: "Makes a local change",
  3: "Reaches the outside world",
  4: "Irreversible",
};

export const HIDDEN_USE = "Its use is shared by all tenants, so it is hidden from each.";

/** The tool's own preview, or else the call in brief. */
export function titleOf({ preview, tool, args }: Action): string {
  if (preview?.summary.trim()) return preview.summary;
  const pairs = Object.entries(args).slice(0, 4);
  const brief = pairs.map(([key, value]) => `${key}: ${clip(JSON.stringify(value), 60)}`).join(", ");
  return `${tool}${brief && ` (${brief}${Object.keys(args).length > pairs.length ? ", …" : ""})`}`;
}

/** For any of its steps. */
export function titleOfPlan({ plan }: Action): string {
  return plan?.title?.trim() || `A plan of ${count(plan?.size ?? 0, "step")}`;
}

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 20 });

/** An exact decimal keeps its digits. Text that is no number, such as a mask, stays as it is. */
export function formatAmount(amount: string | number): string {
  return Number.isNaN(Number(amount)) ? String(amount) : NUMBER.format(amount as number);
}

export function formatPercent(share: number): string {
  return `${Number((share * 100).toFixed(1))}%`;
}

/** Rounded down, in one unit. */
export function formatSpan(ms: number): string {
  if (ms >= 2 * DAY) return `${Math.floor(ms / DAY)} days`;
  if (ms >= 2 * HOUR) return `${Math.floor(ms / HOUR)} h`;
  return ms >= MINUTE ? `${Math.floor(ms / MINUTE)} min` : `${Math.floor(Math.max(ms, 0) / SECOND)} s`;
}

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function formatMoment(at: string): string {
  return MOMENT.format(new Date(at));
}

export function describeScope(limit: Pick<LimitView, "per" | "by" | "window" | "period" | "timeZone">): string {
  const { per, by, window, period, timeZone = "UTC" } = limit;
  const scopes = [per === "global" ? [] : per, by ?? []].flat();
  const time = window ? `, in any ${window}` : period ? `, in a calendar ${period} (${timeZone})` : "";
  return `${scopes.length === 0 ? "overall" : `per ${scopes.join(" and ")}`}${time}`;
}

/** Rounded up, so that "within" is true of it. */
export function formatWait(ms: number): string {
  if (ms > 2 * DAY) return `${Math.ceil((10 * ms) / DAY) / 10} days`;
  if (ms >= 2 * HOUR) return `${Math.ceil((10 * ms) / HOUR) / 10} h`;
  return ms >= MINUTE ? `${Math.ceil(ms / MINUTE)} min` : `${Math.max(Math.ceil(ms / SECOND), 1)} s`;
}
