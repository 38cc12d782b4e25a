// The time and peak memory of the commands that read the whole log, on 100,000 events and on a million.
// The ledgers need 3 GB.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createGate, defineTool } from "countersign";
import { z } from "zod";
import { inScratchFolder } from "./measure.js";

const SIZES = [100_000, 1_000_000];
const EVENTS_PER_ACTION = 2;
const ACTIONS_PER_SESSION = 20;
const AT_ONCE = 500;
const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

// On Linux, a child's `maxRSS` starts at its parent's size. VmHWM is its own.
const REPORTER = `
  import { existsSync, readFileSync, writeSync } from "node:fs";
  process.on("exit", () => {
    const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    const peakKiB = Number(/VmHWM:\\s*(\\d+)/.exec(status)?.[1] ?? maxRSS);
    writeSync(3, JSON.stringify({ megabytes: (peakKiB * 1024) / 1e6, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 }));
  });`;

interface Cost {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
}

/** Every event comes from a real proposal. The smaller ledger is a backup taken on the way to the larger. */
async function buildLedgers(folder: string): Promise<void> {
  const tool = defineTool({
    name: "write",
    input: z.object({ id: z.number(), text: z.string() }),
    tier: 2,
    execute: ({ id }) => ({ saved: id }),
  });
  const building = mkdtempSync(join(folder, "building-"));
  const gate = await createGate({ tools: [tool], store: join(building, "ledger.db") });
  const act = async (id: number): Promise<void> => {
    const session = `s${Math.floor(id / ACTIONS_PER_SESSION)}`;
    const { status, message } = await gate.propose({ session, tool: "write", args: { id, text: `Note number ${id}` } });
    if (status !== "executed") throw new Error(message);
  };
  let next = 0;
  for (const events of SIZES) {
    while (next < events / EVENTS_PER_ACTION) await Promise.all(Array.from({ length: AT_ONCE }, () => act(next++)));
    await gate.backup(join(folder, `${events}.db`));
  }
  await gate.close();
  rmSync(building, { recursive: true });
}

/** Runs the built command in a process of its own, and discards its output unless that is asked for. */
function command(folder: string, args: string[], stdout: "pipe" | "ignore"): Cost & { printed: string } {
  const start = performance.now();
  const { status, output } = spawnSync(
    process.execPath,
    ["--import", `data:text/javascript,${encodeURIComponent(REPORTER)}`, CLI, ...args],
    { cwd: folder, encoding: "utf8", stdio: ["ignore", stdout, "pipe", "pipe"] },
  );
  if (status !== 0) throw new Error(`countersign ${args.join(" ")} failed: ${output[2]}`);
  return { seconds: (performance.now() - start) / 1000, ...JSON.parse(output[3] ?? ""), printed: output[1] };
}

const COMMANDS: Record<string, (events: number) => string[]> = {
  verify: () => ["verify", "--json"],
  seal: (events) => ["seal", "--key", "key", "--out", `${events}.json`],
  "verify --seal": (events) => ["verify", "--json", "--seal", `${events}.json`, "--key", "key.pub"],
  log: () => ["log"],
  "log --json": () => ["log", "--json"],
  "log --csv": () => ["log", "--csv"],
  "log --at": () => ["log", "--at", "now"],
};

function measure(folder: string, args: string[], events: number): Cost {
  const verifies = args[0] === "verify";
  const { printed, ...cost } = command(folder, [...args, "--store", `${events}.db`], verifies ? "pipe" : "ignore");
  // A backup has one more event, which pauses it.
  if (verifies && JSON.parse(printed).events !== events + 1) throw new Error(`Expected ${events} events: ${printed}`);
  return cost;
}

export function run(): Promise<void> {
  return inScratchFolder(async (folder) => {
    await buildLedgers(folder);
    command(folder, ["seal", "--new-key", "key"], "ignore");
    const tenths = (value: number): number => Number(value.toFixed(1));
    const table: Record<string, object> = {};
    for (const [name, argsFor] of Object.entries(COMMANDS)) {
      const [small, large] = SIZES.map((events) => measure(folder, argsFor(events), events));
      table[name] = {
        "100k, s": tenths(small.seconds),
        "1M, s": tenths(large.seconds),
        ratio: tenths(large.seconds / small.seconds),
        "CPU ratio": tenths(large.cpuSeconds / small.cpuSeconds),
        "100k, peak MB": Math.round(small.megabytes),
        "1M, peak MB": Math.round(large.megabytes),
      };
    }
    console.log("One run each, with start-up.");
    console.table(table);
  });
}
