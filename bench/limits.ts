// Each stated limit, with the costliest shapes of input that we know: at a tenth of it, at it, and past it.
// CASE=TEXT runs only the cases whose names hold that text. Each measurement runs this file again, in a child process.
import { spawnSync } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createGate, defineTool, type Outcome, type PolicyData, type Tool } from "countersign";
import { z } from "zod";
import { inScratchFolder } from "./measure.js";
import { peakMegabytes } from "./peak-memory.js";

const MIB = 1024 * 1024;
const HEAP_MB = 256;
const SLOWEST_REFUSAL_MS = 1000;
const LARGEST_REFUSAL_MB = 0.25;

/** The documented defaults. The gate is not told them, so a case fails if they change. */
const LIMITS = {
  argsBytes: 4 * MIB,
  argsDepth: 64,
  argsValues: 100_000,
  previewBytes: 2 * MIB,
  expressionSteps: 1_000_000,
  resultBytes: MIB,
  keptResultBytes: 32 * MIB,
};

interface Case {
  limit: keyof typeof LIMITS;
  shape: string;
  /** The call whose size, in the limit's own unit, is just under `size`. */
  call(size: number): { tool: Partial<Tool>; args?: unknown; policy?: PolicyData };
  /** The outcome within the limit, if it is not `executed`. */
  within?: string;
  /** How many times the limit the last column is. The default is 10. */
  past?: number;
}

const object = (properties: object, rest = {}): object => ({ type: "object", properties, ...rest });
const listOf = (items: object): object => object({ list: { type: "array", items } });
const repeated = (text: string, count: number): string => `${text},`.repeat(Math.floor(count)).slice(0, -1);
const nested = (depth: number): string => "[".repeat(depth) + "]".repeat(depth);
const rows = (bytes: number): object[] =>
  Array.from({ length: Math.floor(bytes / 100) - 1 }, (_, index) => ({
    id: 1_000_000 + index,
    paid: true,
    note: "n".repeat(63),
  }));

const FILTER = { $ref: "#/$defs/filter" };
const branch = (op: string): object =>
  object({ of: { type: "array", items: FILTER }, op: { const: op } }, { required: ["op", "of"] });
const LEAF = object({ equals: { type: "number" } }, { required: ["equals"] });
const FILTER_INPUT = object(
  { filter: FILTER },
  { $defs: { filter: { anyOf: [...["and", "or", "not"].map(branch), LEAF] } } },
);
const ZOD_FILTER: z.ZodType = z.lazy(() =>
  z.union([
    ...["and", "or", "not"].map((op) => z.object({ of: z.array(ZOD_FILTER), op: z.literal(op) })),
    z.object({ equals: z.number() }),
  ]),
);

function filterArgs(depth: number, leaves: string): string {
  const levels = Math.floor((depth - 2) / 2);
  return `{"filter":${'{"op":"not","of":['.repeat(levels)}${leaves}${"]}".repeat(levels)}}`;
}

const CASES: Case[] = [
  {
    limit: "argsBytes",
    shape: "one text",
    call: (size) => ({ tool: {}, args: `{"text":"${"a".repeat(size - 16)}"}` }),
  },
  {
    limit: "argsBytes",
    shape: "one secret, quoted in the result",
    call: (size) => ({
      tool: { sensitive: ["text"], execute: (args) => args },
      args: `{"text":"${Array.from({ length: size / 8 - 2 }, (_, index) => 10_000_000 + index).join("")}"}`,
    }),
  },
  {
    limit: "argsDepth",
    shape: "a recursive union",
    call: (size) => ({ tool: { input: FILTER_INPUT }, args: filterArgs(size, '{"equals":1}') }),
  },
  {
    limit: "argsDepth",
    shape: "the same, with a wrong leaf",
    within: "invalid",
    call: (size) => ({ tool: { input: FILTER_INPUT }, args: filterArgs(size, '{"equals":true}') }),
  },
  {
    limit: "argsDepth",
    shape: "the same, in zod",
    within: "invalid",
    call: (size) => ({ tool: { input: z.object({ filter: ZOD_FILTER }) }, args: filterArgs(size, '{"equals":true}') }),
  },
  {
    limit: "argsValues",
    shape: "numbers to repair",
    call: (size) => ({ tool: { input: listOf({ type: "number" }) }, args: `{"list":[${repeated('"1"', size - 2)}]}` }),
  },
  {
    limit: "argsValues",
    shape: "the same, in zod",
    call: (size) => ({
      tool: { input: z.object({ list: z.array(z.number()) }) },
      args: `{"list":[${repeated('"1"', size - 2)}]}`,
    }),
  },
  {
    limit: "argsValues",
    shape: "keys",
    past: 3.4,
    call: (size) => ({
      tool: { input: { type: "object", additionalProperties: { type: "number" } } },
      args: `{${Array.from({ length: size - 1 }, (_, index) => `"k${index}":1`)}}`,
    }),
  },
  {
    limit: "argsValues",
    shape: "lists 60 deep",
    past: 20,
    call: (size) => ({ tool: {}, args: `{"list":[${repeated(nested(60), (size - 2) / 60)}]}` }),
  },
  {
    limit: "argsValues",
    shape: "wrong leaves of a deep union",
    within: "invalid",
    past: 4,
    call: (size) => ({
      tool: { input: FILTER_INPUT },
      args: filterArgs(64, repeated('{"equals":true}', size / 2 - 50)),
    }),
  },
  {
    limit: "argsValues",
    shape: "secrets",
    past: 3,
    call: (size) => ({
      tool: { sensitive: ["list"], preview: () => "Store them" },
      policy: { rules: [{ then: "ask" }] },
      args: `{"list":[${Array.from({ length: size - 2 }, (_, index) => `"key-${index}"`)}]}`,
    }),
    within: "pending",
  },
  {
    limit: "previewBytes",
    shape: "one text",
    within: "pending",
    past: 20,
    call: (size) => ({ tool: { tier: 4, preview: () => "a".repeat(size - 16) } }),
  },
  {
    limit: "previewBytes",
    shape: "lists 60 deep",
    within: "pending",
    past: 4,
    call: (size) => {
      const details = JSON.parse(`[${repeated(nested(60), size / 8 / 60 - 1)}]`);
      return { tool: { tier: 4, preview: () => ({ summary: "Lists", details }) } };
    },
  },
  {
    limit: "expressionSteps",
    shape: "a pass for each item",
    // The work is about two steps for each pair of items.
    call: (size) => ruledBy("args.list.exists(a, a > args.list.sum())", Math.sqrt(size / 2.2)),
  },
  {
    limit: "resultBytes",
    shape: "rows",
    call: (size) => returning(rows(size), { tier: 1 }),
  },
  {
    limit: "resultBytes",
    shape: "lists 400 deep",
    past: 2,
    call: (size) => returning(JSON.parse(`[${repeated(nested(400), size / 801 - 1)}]`), { tier: 1 }),
  },
  {
    limit: "resultBytes",
    shape: "keys",
    past: 4,
    call: (size) =>
      returning(Object.fromEntries(Array.from({ length: size / 13 - 1 }, (_, n) => [`k${1_000_000 + n}`, 1])), {
        tier: 1,
      }),
  },
  {
    limit: "keptResultBytes",
    shape: "one text",
    past: 1.25,
    call: (size) => returning("a".repeat(size - 2), { undo: () => {} }),
  },
  {
    limit: "keptResultBytes",
    shape: "rows",
    past: 1.25,
    call: (size) => returning(rows(size), { undo: () => {} }),
  },
];

function ruledBy(when: string, items: number): ReturnType<Case["call"]> {
  return { tool: {}, policy: { rules: [{ when, then: "ask" }] }, args: `{"list":[${repeated("1", items)}]}` };
}

function returning(result: unknown, fields: Partial<Tool>): ReturnType<Case["call"]> {
  return { tool: { ...fields, execute: () => result } };
}

/** What the reference says of a call past each limit. */
function isDocumented({ limit }: Case, { status, code, message }: Measured): boolean {
  if (limit.startsWith("args")) return status === "invalid" && message.includes(`the limit of ${LIMITS[limit]} `);
  if (limit === "previewBytes") return status === "denied" && message.includes("bounds.previewBytes");
  if (limit === "expressionSteps") return status === "denied" && code === "rule_error";
  return status === "executed" && code === "result_truncated";
}

interface Measured extends Pick<Outcome, "status" | "code" | "message"> {
  ms: number;
  peakMb: number;
  ledgerMb: number;
}

async function measure({ limit, call }: Case, share: number, folder: string): Promise<Measured> {
  const { tool: fields, args = {}, policy = {} } = call(Math.floor(LIMITS[limit] * share));
  const tool = defineTool({ name: "work", input: { type: "object" }, tier: 2, execute: () => "Done", ...fields });
  const store = join(folder, "ledger.db");
  await (await createGate({ store, policy })).close();
  const emptyBytes = statSync(store).size;
  const gate = await createGate({ tools: [tool], store, policy });
  // Compiles the schema.
  gate.declarations("mcp");
  const before = process.cpuUsage();
  const { status, message, actionId } = await gate.propose({ session: "s", tool: "work", args });
  const { code } = await gate.get(actionId);
  const { user, system } = process.cpuUsage(before);
  await gate.close();
  return {
    status,
    code,
    message: message.slice(0, 500),
    ms: (user + system) / 1000,
    peakMb: peakMegabytes(),
    ledgerMb: (statSync(store).size - emptyBytes) / MIB,
  };
}

function faultIn(each: Case, share: number, measured: Measured): string | undefined {
  const { status, code, message, ms, ledgerMb } = measured;
  const isRight =
    share > 1
      ? isDocumented(each, measured)
      : status === (each.within ?? "executed") && code !== "result_truncated" && !message.includes("the limit of");
  if (!isRight) return `it was ${status} (${code}): ${message}`;
  if (share <= 1) return undefined;
  if (status !== "executed" && ms > SLOWEST_REFUSAL_MS) return `its refusal took ${Math.round(ms)} ms`;
  return ledgerMb > LARGEST_REFUSAL_MB ? `it stored ${ledgerMb.toFixed(1)} MB` : undefined;
}

export async function run(): Promise<void> {
  const faults: string[] = [];
  const table: Record<string, object> = {};
  await inScratchFolder(async (scratch) => {
    for (const [index, each] of CASES.entries()) {
      const name = `${each.limit}: ${each.shape}`;
      if (!name.includes(process.env.CASE ?? "")) continue;
      const past = each.past ?? 10;
      const [tenth, at, beyond] = [0.1, 1, past].map((share) => {
        const folder = join(scratch, `${index}-${share}`);
        mkdirSync(folder);
        const jiti = fileURLToPath(new URL("../node_modules/jiti/lib/jiti-cli.mjs", import.meta.url));
        const args = [`--max-old-space-size=${HEAP_MB}`, jiti, fileURLToPath(import.meta.url), index, share, folder];
        const child = spawnSync(process.execPath, args.map(String), { encoding: "utf8", timeout: 120_000 });
        const measured: Measured | undefined = child.status === 0 ? JSON.parse(child.stdout) : undefined;
        const fault = measured ? faultIn(each, share, measured) : `it died: ${child.signal ?? child.stderr}`;
        if (fault) faults.push(`${name}, at ${share} times the limit: ${fault}`);
        return measured ? `${Math.round(measured.ms)} ms, ${Math.round(measured.peakMb)} MB` : "died";
      });
      table[name] = { "a tenth": tenth, "at the limit": at, "past it": beyond, by: `${past}×` };
    }
  });
  console.log(`Processor time of one call, and peak resident memory, with the heap capped at ${HEAP_MB} MB.`);
  console.table(table);
  if (faults.length > 0) throw new Error(faults.join("\n"));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [index, share, folder] = process.argv.slice(2);
  console.log(JSON.stringify(await measure(CASES[Number(index)], Number(share), folder)));
}
