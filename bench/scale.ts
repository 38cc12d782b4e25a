// A SQLite ledger of 1,000,000 actions beside one of 10,000, and the memory of the process that fills it. Needs 4 GB.
// Before that, how long the work that reads a whole ledger holds up the event loop.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createGate, defineTool, type Gate } from "countersign";
import { connect, loadDriver } from "../dist/store/sqlite/driver.js";
import { inScratchFolder, longestStall, median, spread } from "./measure.js";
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

const SEED_ACTIONS = 1000;
/** These come first, and call the tool `rare`. */
const RARE_ACTIONS = 25;
const COPIES = 199;

const TOOLS = ["common", "rare"].map((name) =>
  defineTool({ name, tier: 2, input: { type: "object" }, execute: () => 1 }),
);

/** 200,000 actions: real ones, and copies of their rows under other ids. The copies' hashes do not verify. */
export async function makeCopiedLedger(store: string): Promise<void> {
  const gate = await createGate({ tools: TOOLS, policy: {}, store });
  for (let id = 0; id < SEED_ACTIONS; id += 1) {
    if (id === RARE_ACTIONS) await sleep(5);
    await gate.propose({ ...refundOf(id), tool: id < RARE_ACTIONS ? "rare" : "common" });
  }
  await gate.close();
  await loadDriver();
  const renamed = (json: string, key = "session"): string =>
    `replace(replace(${json}, '"act_', '"act_' || n), '"${key}":"', '"${key}":"' || n)`;
  const copies = `(WITH RECURSIVE c(n) AS (SELECT 101 UNION ALL SELECT n + 1 FROM c LIMIT ${COPIES}) SELECT n FROM c)`;
  connect(store)
    .exec(`
      PRAGMA journal_mode = OFF;
      INSERT INTO actions SELECT NULL, 'act_' || n || substr(id, 5), tenant, n || session, tool, principal, status, due_at,
        ${renamed("state")}, charges, content FROM ${copies} CROSS JOIN actions;
      INSERT INTO events SELECT NULL, tenant, n || session, 'act_' || n || substr(action, 5), hash, ${renamed("body")}, content
        FROM ${copies} CROSS JOIN events;
      INSERT INTO sessions SELECT n || id, tenant, ${renamed("state", "id")} FROM ${copies} CROSS JOIN sessions`)
    .close();
}

export async function measureStalls(store: string): Promise<void> {
  const gate = await createGate({ tools: TOOLS, policy: {}, store });
  const [firstCommon] = (await gate.list({ tool: "common", limit: 1 })).actions;
  const work: Record<string, () => Promise<unknown>> = {
    "list an agent's actions": () => gate.list({ principal: "new-agent", tenant: "default" }),
    "the same, for 8 agents at once": () => Promise.all([..."abcdefgh"].map((principal) => gate.list({ principal }))),
    "list 1,000": () => gate.list({ limit: 1000 }),
    search: () => gate.list({ search: "no such text" }),
    "list as of a time": () => gate.list({ at: new Date(), limit: 1000 }),
    "a new limit on none": () => gate.reload({ limits: [{ tool: "unused", max: 1, per: "tenant" }] }),
    "prune none": () => gate.prune({ before: new Date(0), by: "bench" }),
    "a new limit on 5,000": () => gate.reload({ limits: [{ tool: "rare", max: 1e6, per: "tenant", window: "24h" }] }),
    "prune 5,000": () => gate.prune({ before: firstCommon.createdAt, by: "bench" }),
    report: () => gate.report(),
  };
  const table: Record<string, object> = {};
  for (const [name, each] of Object.entries(work)) table[name] = await longestStall(each);
  await gate.close();
  console.log("The longest stall of the event loop, at 200,000 actions.");
  console.table(table);
}

export function run(): Promise<void> {
  return inScratchFolder(async (folder) => {
    await makeCopiedLedger(join(folder, "copied.db"));
    await measureStalls(join(folder, "copied.db"));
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
      };
    }
    await Promise.all(gates.map((gate) => gate.close()));
    console.table(table);
  });
}
