import { describeApprovers } from "../../core/approvers.js";
import { type ChangedCall, DIRECTIONS } from "../../replay/changes.js";
import type { ReplaySummary, Ruling } from "../../replay/tally.js";
import { count } from "../../util/text.js";
import { formatTable } from "../output/table.js";
import { headlineOf } from "./summary.js";

interface Comparison extends Record<ChangedCall["change"], number> {
  /** The two policies' files. */
  old: string;
  new: string;
  changes: ChangedCall[];
}

export function compare(files: Pick<Comparison, "old" | "new">, changes: ChangedCall[]): Comparison {
  const [looser = 0, stricter = 0, other = 0] = byDirection(changes).map(({ length }) => length);
  return { ...files, looser, stricter, other, changes };
}

export function formatComparison(
  summary: ReplaySummary,
  comparison: Comparison,
  { oldVersion, version }: Partial<Record<"oldVersion" | "version", string>>,
): string[] {
  const { changes, looser, stricter, other } = comparison;
  const named = (file: string, label?: string): string => (label === undefined ? file : `${file} (version ${label})`);
  const heading = [
    `Old policy: ${named(comparison.old, oldVersion)}`,
    `New policy: ${named(comparison.new, version)}`,
    headlineOf(summary),
  ];
  if (changes.length === 0) return [...heading, "No verdict changes."];

  const fromLedger = changes.some(({ action }) => action !== undefined);
  const titles = ["CHANGE", ...(fromLedger ? ["SESSION", "ACTION"] : ["CONVERSATION", "CALL"]), "TOOL", "OLD", "NEW"];
  const rows = byDirection(changes)
    .flat()
    .map((each) => [
      each.change,
      each.conversation,
      each.action ?? each.call,
      each.tool,
      describeRuling(each.old),
      describeRuling(each.new),
    ]);
  const totals = `${looser} looser, ${stricter} stricter${other > 0 ? `, ${other} other` : ""}`;
  return [
    ...heading,
    "",
    ...formatTable(
      titles.map((title) => ({ title, most: 64 })),
      rows,
    ),
    "",
    `The new policy changes ${count(changes.length, "verdict")}: ${totals}.`,
  ];
}

function byDirection(changes: readonly ChangedCall[]): ChangedCall[][] {
  return DIRECTIONS.map((direction) => changes.filter(({ change }) => change === direction));
}

function describeRuling({ verdict, rule, approvers, self }: Ruling): string {
  const whom = `${approvers ? ` of ${describeApprovers(approvers)}` : ""}${self ? ", the proposer too" : ""}`;
  return `${verdict}${whom}${rule === undefined ? "" : ` (${rule})`}`;
}
