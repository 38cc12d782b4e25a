import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Contender {
  /** Does one durable action. No id is given twice. */
  act(id: number): Promise<void>;
  close(): Promise<void>;
}

let nextId = 0;

/** Actions a second, with `concurrency` of them under way at a time. */
export async function rate(contender: Contender, concurrency: number, durationMs: number): Promise<number> {
  const start = performance.now();
  const first = nextId;
  const loop = async (): Promise<void> => {
    while (performance.now() - start < durationMs) await contender.act(nextId++);
  };
  await Promise.all(Array.from({ length: concurrency }, loop));
  return ((nextId - first) * 1000) / (performance.now() - start);
}

export function median(values: number[]): number {
  return values.toSorted((left, right) => left - right)[Math.floor(values.length / 2)];
}

/** A folder that is removed when `use` ends. */
export async function inScratchFolder(use: (folder: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  try {
    await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** `0.52 (0.48 to 0.61)`: the median, the lowest and the highest. */
export function spread(values: number[]): string {
  const [middle, lowest, highest] = [median(values), Math.min(...values), Math.max(...values)].map((n) => n.toFixed(2));
  return `${middle} (${lowest} to ${highest})`;
}

/** The longest gap between the ticks of a timer. The processor time in a gap leaves out the disk and other processes. */
export async function longestStall(work: () => Promise<unknown>): Promise<Record<string, number>> {
  const start = performance.now();
  const firstUsage = process.cpuUsage();
  let [wall, cpu, lastTick, lastUsage] = [0, 0, start, firstUsage];
  const tick = (): void => {
    const { user, system } = process.cpuUsage(lastUsage);
    [wall, cpu] = [Math.max(wall, performance.now() - lastTick), Math.max(cpu, (user + system) / 1000)];
    [lastTick, lastUsage] = [performance.now(), process.cpuUsage()];
  };
  const timer = setInterval(tick, 1);
  await work().finally(() => clearInterval(timer));
  tick();
  const { user, system } = process.cpuUsage(firstUsage);
  const [total, used, stall, busy] = [lastTick - start, (user + system) / 1000, wall, cpu].map(Math.round);
  return {
    "in all, ms": total,
    "processor, ms": used,
    "longest stall, ms": stall,
    "longest on the processor, ms": busy,
  };
}

const ROUNDS = 7;
const ROUND_MS = 1000;
const WARM_UP_MS = 3000;

export interface Rival extends Contender {
  name: string;
}

/** Prints the gate beside its rivals, and closes them all. Rounds are interleaved, so that load moves all alike. */
export async function compare(title: string, concurrency: number, gate: Contender, rivals: Rival[]): Promise<void> {
  const contenders = [gate, ...rivals];
  const round = async (durationMs: number): Promise<number[]> => {
    const rates: number[] = [];
    for (const contender of contenders) rates.push(await rate(contender, concurrency, durationMs));
    return rates;
  };
  await round(WARM_UP_MS);
  const rounds: number[][] = [];
  while (rounds.length < ROUNDS) rounds.push(await round(ROUND_MS));
  for (const contender of contenders) await contender.close();

  const rateOf = (place: number): number => Math.round(median(rounds.map((rates) => rates[place])));
  const rows = rivals.map(({ name }, index) => [
    name,
    {
      "actions/s": rateOf(index + 1),
      "gate ÷ this": spread(rounds.map((rates) => rates[0] / rates[index + 1])),
    },
  ]);
  console.log(
    `${title}, ${concurrency === 1 ? "one at a time" : `${concurrency} at once`}. Medians of ${ROUNDS} rounds.`,
  );
  console.table({ gate: { "actions/s": rateOf(0) }, ...Object.fromEntries(rows) });
}
