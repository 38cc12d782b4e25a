// The time and peak memory of the commands that read the whole log, on 100,000 events and on a million, on both stores.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { grow } from "./grow.js";
import { inScratchFolder } from "./measure.js";
import { LARGE } from "./options.js";
import { STORES } from "./stores.js";

const SIZES = [LARGE / 10, LARGE];
const EVENTS_PER_ACTION = 2;
const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

const REPORTER = `
  import { writeSync } from "node:fs";
  import { peakMegabytes } from "${new URL("peak-memory.js", import.meta.url)}";
  process.on("exit", () => {
    const { user, system } = process.cpuUsage();
    writeSync(3, JSON.stringify({ megabytes: peakMegabytes(), cpuSeconds: (user + system) / 1e6 }));
  });`;

interface Cost {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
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

const COMMANDS: Record<string, string[]> = {
  verify: ["verify", "--json"],
  seal: ["seal", "--key", "key", "--out", "seal.json"],
  "verify --seal": ["verify", "--json", "--seal", "seal.json", "--key", "key.pub"],
  log: ["log"],
  "log --json": ["log", "--json"],
  "log --csv": ["log", "--csv"],
  "log --at": ["log", "--at", "now"],
};

/** The cost of each command, in order. */
function measure(folder: string, store: string, events: number): Cost[] {
  rmSync(join(folder, "seal.json"), { force: true });
  return Object.values(COMMANDS).map((args) => {
    const verifies = args[0] === "verify";
    const { printed, ...cost } = command(folder, [...args, "--store", store], verifies ? "pipe" : "ignore");
    if (verifies && JSON.parse(printed).events !== events) throw new Error(`Expected ${events} events: ${printed}`);
    return cost;
  });
}

function compared(small: Cost, large: Cost): object {
  const tenths = (value: number): number => Number(value.toFixed(1));
  return {
    [`${SIZES[0]} events, s`]: tenths(small.seconds),
    [`${SIZES[1]} events, s`]: tenths(large.seconds),
    ratio: tenths(large.seconds / small.seconds),
    "CPU ratio": tenths(large.cpuSeconds / small.cpuSeconds),
    "peak MB": `${Math.round(small.megabytes)} and ${Math.round(large.megabytes)}`,
  };
}

export function run(): Promise<void> {
  return inScratchFolder(async (folder) => {
    command(folder, ["seal", "--new-key", "key"], "ignore");
    const bySize: Cost[][][] = [];
    for (const events of SIZES) {
      await grow("large", events / EVENTS_PER_ACTION);
      bySize.push(STORES.map(({ location }) => measure(folder, location("large"), events)));
    }
    for (const [place, { title }] of STORES.entries()) {
      const [small, large] = bySize.map((byStore) => byStore[place]);
      const rows = Object.keys(COMMANDS).map((name, index) => [name, compared(small[index], large[index])]);
      console.log(`${title}. One run each, with start-up. The processor time and memory are the command's own.`);
      console.table(Object.fromEntries(rows));
    }
  });
}
