// A SQLite ledger of 1,000,000 actions beside one of 10,000, and the memory of the process that fills it. Needs 4 GB.
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Gate } from "countersign";
import { inScratchFolder, median, spread } from "./measure.js";
import { contenderOf, openRefunds, refundOf } from "./refunds.js";

const SMALL = 10_000;
const LARGE = 1_000_000;
const MEMORY_AT = [10_000, 25_000, 50_000, 100_000, LARGE];
const AT_ONCE = 250;
const ROUNDS = 7;
const TIMES_A_ROUND = 40;

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");

let nextId = 0;

/** Every action is a real proposal. The small ledger is a backup taken on the way. */
async function fill(large: string, small: string): Promise<void> {
  const gate = await openRefunds(large);
  const { act } = contenderOf(gate);
  const memory: Record<number, object> = {};
  for (const actions of MEMORY_AT) {
    while (nextId < actions) await Promise.all(Array.from({ length: AT_ONCE }, () => act(nextId++)));
    collectGarbage();
    const { heapUsed, rss } = process.memoryUsage();
    memory[actions] = { "heap, MB": Number((heapUsed / 1e6).toFixed(1)), "resident, MB": Math.round(rss / 1e6) };
    if (actions === SMALL) await gate.backup(small);
  }
  await gate.close();
  console.log("Memory after each number of actions, and a garbage collection.");
  console.table(memory);
}

/** Each prepares one operation, and gives the part of it that is timed. */
const OPERATIONS: Record<string, (gate: Gate, store: string) => Promise<() => Promise<unknown>>> = {
  propose: async (gate) => () => contenderOf(gate).act(nextId++),
  async approve(gate) {
    const { actionId } = await gate.propose({ ...refundOf(nextId++), hold: true });
    return () => gate.approve(actionId, { by: "lead" });
  },
  "list the newest": async (gate) => () => gate.list({ order: "newest" }),
  "list what is pending": async (gate) => () => gate.list({ status: "pending", order: "expiry" }),
  "list a session": async (gate) => () => gate.list({ session: "s7" }),
  "open and close": async (_gate, store) => async () => (await openRefunds(store)).close(),
};

export function run(): Promise<void> {
  return inScratchFolder(async (folder) => {
    const stores = [join(folder, "small.db"), join(folder, "large.db")];
    await fill(stores[1], stores[0]);
    const gates = await Promise.all(stores.map(openRefunds));
    for (const gate of gates) {
      // A backup opens paused.
      await gate.resume({ by: "bench" });
      for (let n = 0; n < 100; n += 1) await gate.propose({ ...refundOf(nextId++), hold: true });
    }

    const table: Record<string, object> = {};
    for (const [name, prepare] of Object.entries(OPERATIONS)) {
      const meanMs = async (place: number): Promise<number> => {
        let total = 0;
        for (let time = 0; time < TIMES_A_ROUND; time += 1) {
          const operation = await prepare(gates[place], stores[place]);
          const start = performance.now();
          await operation();
          total += performance.now() - start;
        }
        return total / TIMES_A_ROUND;
      };
      const rounds: number[][] = [];
      while (rounds.length <= ROUNDS) rounds.push([await meanMs(0), await meanMs(1)]);
      const warm = rounds.slice(1);
      const [small, large] = [0, 1].map((place) => Number(median(warm.map((each) => each[place])).toFixed(2)));
      table[name] = {
        "10,000, ms": small,
        "1,000,000, ms": large,
        ratio: spread(warm.map(([a, b]) => b / a)),
        aim: 1.5,
      };
    }
    await Promise.all(gates.map((gate) => gate.close()));
    console.table(table);
  });
}
