import { percent } from "../../audit/report/suggest.js";
import type { Band, Decisions, Report, Threshold, ToolReport } from "../../audit/report/types.js";
import { type Cell, formatTable, numberColumns } from "../output/table.js";
import { formatActivity, formatTime } from "./activity.js";

const COUNTS = ["held", "approved", "edited", "rejected", "expired", "cancelled", "pending"] as const;

/** Left out where all are zero, to keep the table narrow. */
const RARE: readonly string[] = ["expired", "cancelled", "pending"];

const THRESHOLD_TITLES = ["threshold", "calls", "share", "reviewed", "wrong", "unsampled", "error rate"];

export function formatReport({ tools, level, activity }: Report): string[] {
  const byTool = tools.flatMap((tool) => [
    [`${tool.tool}: ${tool.held} held, ${tool.unseen} ran unseen`],
    tool.held > 0 ? decisionTable(tool) : [],
    tool.thresholds.length > 0 ? thresholdTable(tool.thresholds, level) : [],
    tool.suggestion.message.split(/(?<=\.) /),
  ]);
  return [...formatActivity(activity), ...byTool].flatMap((lines, index) =>
    index === 0 || lines.length === 0 ? lines : ["", ...lines],
  );
}

function decisionTable(tool: ToolReport): string[] {
  const counts = COUNTS.filter((name) => tool[name] > 0 || !RARE.includes(name));
  const row = (rule: string, band: string, decisions: Decisions): Cell[] => [
    rule,
    band,
    ...counts.map((name) => decisions[name]),
    formatTime(decisions.decisionMs?.median),
    formatTime(decisions.decisionMs?.p90),
    decisions.fields.map(({ field, count }) => `${field} ${count}`).join(", "),
  ];
  const rows = tool.rules.flatMap(({ rule, bands }) =>
    bands.map((each) => row(rule ?? "(no rule)", formatBand(each.band), each)),
  );
  return formatTable(
    [
      { title: "RULE" },
      { title: "CONFIDENCE" },
      ...numberColumns([...counts, "median", "p90"]),
      { title: "CORRECTED" },
    ],
    rows.length > 1 ? [...rows, row("(all)", "", tool)] : rows,
  );
}

function thresholdTable(thresholds: readonly Threshold[], level: number): string[] {
  return formatTable(
    numberColumns([...THRESHOLD_TITLES, `${percent(level)} interval`]),
    thresholds.map(({ minConfidence, calls, share, reviewed, wrong, unsampled, errorRate, interval }) => [
      minConfidence,
      calls,
      percent(share),
      reviewed,
      wrong,
      unsampled,
      errorRate === null ? "unknown" : percent(errorRate),
      `${percent(interval.low)} to ${percent(interval.high)}`,
    ]),
  );
}

function formatBand(band: Band | null): string {
  return band ? `${band.from} to ${band.to}` : "(none)";
}
