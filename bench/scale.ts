// Everyday operations on a ledger of 1,000,000 actions, beside one of 10,000, on both stores. Needs 6 GB.
import type { Gate } from "countersign";
import { grow } from "./grow.js";
import { median, spread } from "./measure.js";
import { LARGE, SMALL } from "./options.js";
import { contenderOf, openRefunds, refundOf } from "./refunds.js";
import { type BenchStore, STORES } from "./stores.js";

const PENDING = 100;
const ROUNDS = 7;
const TIMES_A_ROUND = 40;

let nextId = LARGE;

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

async function measure({ title, location }: BenchStore): Promise<void> {
  const stores = [location("small"), location("large")];
  const gates = await Promise.all(stores.map(openRefunds));
  for (const gate of gates) {
    for (let n = 0; n < PENDING; n += 1) await gate.propose({ ...refundOf(nextId++), hold: true });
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
      [`${SMALL} actions, ms`]: small,
      [`${LARGE} actions, ms`]: large,
      ratio: spread(warm.map(([a, b]) => b / a)),
    };
  }
  await Promise.all(gates.map((gate) => gate.close()));
  console.log(`${title}, with ${PENDING} actions pending. Medians of ${ROUNDS} rounds.`);
  console.table(table);
}

export async function run(): Promise<void> {
  await grow("small", SMALL);
  await grow("large", LARGE);
  for (const store of STORES) await measure(store);
}
