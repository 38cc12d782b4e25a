import { cancelRun, listRuns } from "../../agent/runs.js";
import type { RunSummary } from "../../agent/types.js";
import type { Gate } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import type { Context } from "../context.js";
import { voterOf } from "../decision.js";
import { EXIT } from "../exit.js";
import { withLedger } from "../ledger.js";
import { note, print, printJson } from "../output/print.js";
import { type Cell, type Column, fittedTable } from "../output/table.js";
import type { RunFlags } from "./flags.js";

const COLUMNS: readonly Column[] = [
  { title: "ID", most: Infinity },
  { title: "STATUS" },
  { title: "STEPS", align: "right" },
  { title: "UPDATED" },
  { title: "MODEL", most: 32 },
  { title: "TASK", most: 60 },
];

export async function list(context: Context, { session }: RunFlags): Promise<void> {
  const runs = await withLedger(context, "read", (gate) => listRuns(gate, { session }));
  if (context.json) return printJson({ runs: runs ?? [] });
  if (runs?.length === 0) note("There are no runs.");
  if (!runs?.length) return;
  await print(fittedTable(COLUMNS, runs.map(rowOf)));
}

function rowOf({ runId, status, code, steps, updatedAt, model, title }: RunSummary): Cell[] {
  return [runId, code ? `${status} (${code})` : status, steps, updatedAt.replace(/\.\d+/, ""), model, title];
}

export async function cancel(context: Context, runId: string, flags: RunFlags): Promise<void> {
  const { by } = voterOf(flags);
  const result = await withRun(context, runId, (gate) => cancelRun(gate, runId, { by }));
  const cancelled = result.code === "cancelled";
  if (!cancelled) process.exitCode = EXIT.failed;
  await (context.json ? printJson(result) : print(cancelled ? `Cancelled ${runId}.` : `${runId} had already ended.`));
}

/** Calls `use` with a gate that has no tools, on a ledger that must exist already. */
export async function withRun<T extends object>(
  context: Context,
  runId: string,
  use: (gate: Gate) => Promise<T>,
): Promise<T> {
  const value = await withLedger(context, "write", use);
  if (!value) throw new CountersignError("not_found", `There is no run ${runId}.`);
  return value;
}
