import { type Activity, FIRST_VERDICTS } from "../../audit/activity/types.js";
import { calendarFor } from "../../policy/calendar.js";
import { HOUR, MINUTE, SECOND } from "../../util/duration.js";
import { formatTable, numberColumns } from "../output/table.js";

/** The figures of the inbox's Activity page, as blocks of lines. */
export function formatActivity(activity: Activity): string[][] {
  const { rules, tools, observed } = activity;
  const held = [
    formatTable(
      [{ title: "HELD BY" }, ...numberColumns(["held"])],
      rules.map(({ rule, held }) => [rule ?? "(no rule)", held]),
    ),
    formatTable(
      [{ title: "TOOL" }, ...numberColumns(["held", "calls"])],
      tools.map(({ tool, held, calls }) => [tool, held, calls]),
    ),
    ...decisionLines(activity),
  ];
  const letThrough = formatTable(
    [{ title: "WOULD HAVE BEEN" }, { title: "TOOL" }, { title: "RULE" }, ...numberColumns(["calls"])],
    observed.map(({ wouldHave, tool, rule, calls }) => [wouldHave, tool, rule ?? "(no rule)", calls]),
  );
  return [dayTable(activity), ...(rules.length > 0 ? held : []), ...(observed.length > 0 ? [letThrough] : [])];
}

function dayTable({ timeZone, periods, verdicts: totals }: Activity): string[] {
  const { periodAt } = calendarFor("day", timeZone);
  const rows = periods.map(({ since, verdicts }) => ({ day: periodAt(Date.parse(since)), verdicts }));
  if (rows.length > 1) rows.push({ day: "(all)", verdicts: totals });
  return formatTable(
    [{ title: `DAY (${timeZone})` }, ...numberColumns(FIRST_VERDICTS)],
    rows.map(({ day, verdicts }) => [day, ...FIRST_VERDICTS.map((verdict) => verdicts[verdict])]),
  );
}

function decisionLines({ decisions, decisionMs, waits }: Activity): string[][] {
  const counts = Object.entries(decisions).flatMap(([decision, count]) => (count > 0 ? `${count} ${decision}` : []));
  const endings = `Held calls: ${counts.join(", ")}.`;
  if (!decisionMs) return [[endings]];
  return [
    [endings, `Time to decide: median ${formatTime(decisionMs.median)}, p90 ${formatTime(decisionMs.p90)}.`],
    formatTable(
      [{ title: "DECIDED IN" }, ...numberColumns(["calls"])],
      waits.map(({ afterMs, withinMs, calls }) => [
        withinMs === undefined
          ? `over ${formatTime(afterMs)}`
          : `${formatTime(afterMs ?? 0)} to ${formatTime(withinMs)}`,
        calls,
      ]),
    ),
  ];
}

/** Rounded, in one unit. */
export function formatTime(ms: number | undefined): string | undefined {
  if (ms === undefined) return undefined;
  if (ms >= 2 * HOUR) return `${Math.round(ms / HOUR)}h`;
  return ms >= 2 * MINUTE ? `${Math.round(ms / MINUTE)}m` : `${Math.round(ms / SECOND)}s`;
}
