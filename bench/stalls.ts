// How long the work that reads a whole ledger holds up the event loop, at 200,000 actions, on both stores.
import { setTimeout as sleep } from "node:timers/promises";
import { createGate, defineTool } from "countersign";
import { longestStall } from "./measure.js";
import { LARGE } from "./options.js";
import { refundOf } from "./refunds.js";
import { type BenchStore, STORES } from "./stores.js";

const SEED_ACTIONS = 1000;
/** These come first, and call the tool `rare`. */
const RARE_ACTIONS = 25;
const COPIES = Math.max(Math.round(LARGE / 5 / SEED_ACTIONS) - 1, 1);

const TOOLS = ["common", "rare"].map((name) =>
  defineTool({ name, tier: 2, input: { type: "object" }, execute: () => 1 }),
);

/** Real actions, and copies of their rows under other ids. The copies' hashes do not verify. */
async function makeCopiedLedger({ location, execute, inBulk }: BenchStore): Promise<void> {
  const gate = await createGate({ tools: TOOLS, policy: {}, store: location("copied") });
  for (let id = 0; id < SEED_ACTIONS; id += 1) {
    if (id === RARE_ACTIONS) await sleep(5);
    await gate.propose({ ...refundOf(id), tool: id < RARE_ACTIONS ? "rare" : "common" });
  }
  await gate.close();
  const renamed = (json: string, key = "session"): string =>
    `replace(replace(${json}, '"act_', '"act_' || n), '"${key}":"', '"${key}":"' || n)`;
  const copies = `(WITH RECURSIVE c(n) AS (SELECT 101 UNION ALL SELECT n + 1 FROM c WHERE n < ${100 + COPIES}) SELECT n FROM c) c`;
  // The stores' sessions have different columns, so those are copied whole.
  const sql = `
    INSERT INTO actions (id, tenant, session, tool, principal, status, due_at, state, charges, content)
      SELECT 'act_' || n || substr(id, 5), tenant, n || session, tool, principal, status, due_at, ${renamed("state")},
        charges, content FROM ${copies} CROSS JOIN actions ORDER BY n, seq;
    INSERT INTO events (tenant, session, action, hash, body, content)
      SELECT tenant, n || session, 'act_' || n || substr(action, 5), hash, ${renamed("body")}, content
      FROM ${copies} CROSS JOIN events ORDER BY n, seq;
    CREATE TEMP TABLE copied AS SELECT * FROM ${copies} CROSS JOIN sessions;
    UPDATE copied SET id = n || id, state = ${renamed("state", "id")};
    ALTER TABLE copied DROP COLUMN n;
    INSERT INTO sessions SELECT * FROM copied`;
  await inBulk("copied", () => execute("copied", sql));
}

async function measure({ title, location }: BenchStore): Promise<void> {
  const gate = await createGate({ tools: TOOLS, policy: {}, store: location("copied") });
  const [firstCommon] = (await gate.list({ tool: "common", limit: 1 })).actions;
  const rare = RARE_ACTIONS * (COPIES + 1);
  const work: Record<string, () => Promise<unknown>> = {
    "list an agent's actions": () => gate.list({ principal: "new-agent", tenant: "default" }),
    "the same, for 8 agents at once": () => Promise.all([..."abcdefgh"].map((principal) => gate.list({ principal }))),
    "list 1,000": () => gate.list({ limit: 1000 }),
    search: () => gate.list({ search: "no such text" }),
    "list as of a time": () => gate.list({ at: new Date(), limit: 1000 }),
    "a new limit on none": () => gate.reload({ limits: [{ tool: "unused", max: 1, per: "tenant" }] }),
    "prune none": () => gate.prune({ before: new Date(0), by: "bench" }),
    [`a new limit on ${rare}`]: () =>
      gate.reload({ limits: [{ tool: "rare", max: 1e6, per: "tenant", window: "24h" }] }),
    [`prune ${rare}`]: () => gate.prune({ before: firstCommon.createdAt, by: "bench" }),
    report: () => gate.report(),
  };
  const table: Record<string, object> = {};
  for (const [name, each] of Object.entries(work)) table[name] = await longestStall(each);
  await gate.close();
  console.log(`${title}: the longest stall of the event loop, at ${SEED_ACTIONS * (COPIES + 1)} actions.`);
  console.table(table);
}

export async function run(): Promise<void> {
  await Promise.all(STORES.map(makeCopiedLedger));
  for (const store of STORES) await measure(store);
}
