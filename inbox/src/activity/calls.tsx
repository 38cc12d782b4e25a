// The list behind a figure.
import type { ComponentChildren, VNode } from "preact";
import type { Activity, CallFilter } from "../../../src/audit/activity/types.js";
import type { LedgerEvent } from "../../../src/core/views.js";
import { get, type Query, withQuery } from "../data/api.js";
import { useLoad } from "../data/load.js";
import { linkTo, type Place } from "../data/place.js";
import type { Listing } from "../list/listings.js";
import { ListPage } from "../list/page.js";
import { Text } from "../parts/text.js";
import { countCalls, DECISION_WORDS, describeWait, NO_RULE, VERDICT_WORDS, WOULD_HAVE_WORDS } from "./words.js";

const CALLS: Listing = {
  section: "calls",
  title: "Calls",
  lead: "Newest first",
  order: "newest",
  empty: ["No call fits", "These calls may have been decided since the figure was counted."],
};

const DECIDING = ["voted", "edited", "rejected", "cancelled", "expired"];

/** `days` is the period to go back to. */
export function linkToCalls(
  { since, until, rule, afterMs, withinMs, tenants: _, ...names }: CallFilter,
  days?: string,
): string {
  const [from, to] = [since, until].map((time) => time && new Date(time).toISOString());
  const waits = { afterMs: afterMs?.toString(), withinMs: withinMs?.toString() };
  const byRule = rule === null ? { noRule: "true" } : { rule };
  return linkTo("calls", undefined, { ...names, ...byRule, ...waits, since: from, until: to, days });
}

export function CallsPage({ here }: { here: Place }): VNode {
  const { tenant, tool, since, until, verdict, rule, noRule, decision, afterMs, withinMs, wouldHave, days } =
    here.query;
  const filter: Query = { tenant, tool, since, until, verdict, rule, noRule, decision, afterMs, withinMs, wouldHave };
  // Only what people do with held calls can change which calls fit.
  const canChange = Boolean(decision ?? afterMs ?? withinMs);
  const on = ({ type }: LedgerEvent): boolean => canChange && DECIDING.includes(type);
  const counted = useLoad<Activity>(withQuery("v1/activity", filter), { isOnce: !canChange, on, read: get });
  const header = (
    <div class="chosen">
      <p>
        <strong role="status">{counted.data && countCalls(counted.data.calls)}</strong>
        {describe(here.query).map((part, index) => (
          <span key={index} class="chip">
            {part}
          </span>
        ))}
      </p>
      <a href={linkTo("activity", undefined, { days, tenant })}>Back to Activity</a>
    </div>
  );
  return <ListPage listing={CALLS} here={here} source={{ route: "v1/activity/actions", filter, header, on }} />;
}

const RANGE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The filter in words. The address may have been typed, so any part of it may be wrong. */
function describe(query: Record<string, string>): ComponentChildren[] {
  const wordFor = (words: Record<string, string>, key = ""): string | undefined =>
    Object.hasOwn(words, key) ? words[key] : undefined;
  const named = (label: string, name?: string) => name && <Text most={100}>{`${label} ${name}`}</Text>;
  const [afterMs, withinMs] = [query.afterMs, query.withinMs].map((ms) => (ms ? Number(ms) : undefined));
  const [since, until] = [Date.parse(query.since ?? ""), Date.parse(query.until ?? "")];
  return [
    wordFor(VERDICT_WORDS, query.verdict),
    wordFor(WOULD_HAVE_WORDS, query.wouldHave),
    wordFor(DECISION_WORDS, query.decision),
    (afterMs ?? withinMs) !== undefined && `Decided in ${describeWait({ afterMs, withinMs }).toLowerCase()}`,
    query.noRule ? NO_RULE : named("Rule", query.rule),
    named("Tool", query.tool),
    named("Tenant", query.tenant),
    since <= until && RANGE.formatRange(since, until),
  ].filter(Boolean);
}
