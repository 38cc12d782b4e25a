import type { LoadedPolicy } from "../../policy/load.js";
import { noVerdicts, type ReplaySummary, totalOf, VERDICTS, type VerdictCounts } from "../../replay/tally.js";
import { count } from "../../util/text.js";
import { formatTable, numberColumns } from "../output/table.js";

export function describeWork({ calls, conversations }: Pick<ReplaySummary, "calls" | "conversations">): string {
  return `${count(calls, "call")} in ${count(conversations, "conversation")}`;
}

export function headlineOf(summary: ReplaySummary): string {
  const { calls, conversations, broken, skipped } = summary;
  if (skipped === undefined) {
    return `Judged ${describeWork(summary)}.${broken > 0 ? ` Skipped ${count(broken, "broken row")}.` : ""}`;
  }
  const work = `${count(calls, "call")} in ${count(conversations, "session")} of the ledger`;
  return `Judged ${work}.${skipped > 0 ? ` Skipped ${count(skipped, "action")}.` : ""}`;
}

export function formatSummary(summary: ReplaySummary, { policy }: LoadedPolicy): string[] {
  const { verdicts, byTool, byRule, differing } = summary;
  const heading = [...(policy.version === undefined ? [] : [`Policy version: ${policy.version}`]), headlineOf(summary)];
  if (summary.calls === 0) return heading;

  // A rule that decided nothing is worth seeing too: it may be misspelt.
  const idle = [...policy.rules, ...policy.limits].filter(({ name }) => !Object.hasOwn(byRule, name));
  const unruled = { ...verdicts };
  for (const counts of Object.values(byRule)) for (const verdict of VERDICTS) unruled[verdict] -= counts[verdict];
  return [
    ...heading,
    ...(differing === undefined ? [] : [`${count(differing, "call")} had another verdict at the time.`]),
    "",
    ...table("TOOL", [...busiestFirst(byTool), ["(all)", verdicts]]),
    "",
    ...table("RULE", [
      ...busiestFirst(byRule),
      ...idle.map(({ name }): Row => [name, noVerdicts()]),
      ["(no rule)", unruled],
    ]),
  ];
}

type Row = [name: string, counts: VerdictCounts];

function busiestFirst(groups: Record<string, VerdictCounts>): Row[] {
  return Object.entries(groups).sort(([a, left], [b, right]) => totalOf(right) - totalOf(left) || (a < b ? -1 : 1));
}

function table(title: string, rows: readonly Row[]): string[] {
  return formatTable(
    [{ title, most: 64 }, ...numberColumns(["calls", ...VERDICTS])],
    rows.map(([name, counts]) => [name || "(no name)", totalOf(counts), ...VERDICTS.map((verdict) => counts[verdict])]),
  );
}
