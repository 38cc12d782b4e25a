// The Activity page's reads on a week of 100,000 actions, on both stores, and how long they hold up the event loop.
import { join } from "node:path";
import { createGate, defineTool, type Gate, type PolicyData } from "countersign";
import { createToken, serve } from "countersign/server";
import pg from "pg";
import { connect, loadDriver } from "../dist/store/sqlite/driver.js";
import { POSTGRES_BIN, startPostgres } from "../test/support/postgres.js";
import { inScratchFolder, longestStall, median } from "./measure.js";

const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;
const SEED_ACTIONS = 500;
const COPIES = 199;
const ROUNDS = 3;

const tools = ["look", "refund"].map((name) =>
  defineTool({ name, tier: name === "look" ? 1 : 3, input: { type: "object" }, execute: () => ({ ok: true }) }),
);

const policy: PolicyData = {
  rules: [
    { name: "small", tool: "refund", when: "args.amount < 50", then: "allow" },
    { name: "large", tool: "refund", when: "args.amount >= 85", then: "ask" },
    { name: "huge", tool: "refund", when: "args.amount >= 96", then: "deny" },
  ],
};

/** Real calls, spread over a week. About one in five is held, and one in ten of those is edited. */
async function seed(store: string, start: number): Promise<void> {
  let time = start;
  const gate = await createGate({ tools, policy, store, clock: { now: () => time }, background: false });
  for (let n = 0; n < SEED_ACTIONS; n += 1) {
    time = start + Math.floor((n * WEEK) / SEED_ACTIONS);
    const args = { orderId: `order-${n}`, amount: (n * 37) % 100 };
    const call = { session: `chat-${Math.floor(n / 10)}`, callId: `call_${n}`, args };
    const { status, actionId } = await gate.propose({ ...call, tool: n % 5 < 2 ? "refund" : "look" });
    if (status !== "pending") continue;
    time += (1 + (n % 15)) * MINUTE;
    if (n % 7 === 0) await gate.reject(actionId, { by: "lead" });
    else await gate.approve(actionId, { by: "lead", args: n % 9 === 0 ? { ...args, amount: 1 } : undefined });
  }
  await gate.close();
}

/**
 * Copies of the rows under other ids, which keep their times. Their hashes do not verify. Of the held actions' events,
 * the page reads only those of an edit, so no others are copied.
 */
function copying(prefix: string): string {
  const copies = `(WITH RECURSIVE c(n) AS (SELECT 101 UNION ALL SELECT n + 1 FROM c WHERE n < ${100 + COPIES}) SELECT n FROM c) c`;
  const renamed = (id: string): string => `substr(${id}, 1, 25) || 'x' || n`;
  return `
    INSERT INTO ${prefix}events (tenant, session, action, hash, body, content)
      SELECT tenant, n || session, ${renamed("action")}, hash, replace(body, action, ${renamed("action")}), content
      FROM ${prefix}events CROSS JOIN ${copies}
      WHERE action IN (SELECT id FROM ${prefix}actions WHERE state = '' OR state LIKE '%proposedCall%') ORDER BY seq;
    INSERT INTO ${prefix}actions (id, tenant, session, tool, principal, status, due_at, state, charges, content)
      SELECT ${renamed("id")}, tenant, n || session, tool, principal, status, due_at,
        replace(state, id, ${renamed("id")}), charges, content
      FROM ${prefix}actions CROSS JOIN ${copies}`;
}

async function measure(title: string, gate: Gate, start: number): Promise<void> {
  const server = await serve(gate, { port: 0 });
  const { token } = await createToken(gate, { id: "bench", kind: "approver" });
  const get = async (path: string): Promise<unknown> => {
    const url = `${server.url}/v1/${path}&since=${new Date(start).toISOString()}`;
    const response = await fetch(url, { headers: { authorization: `Bearer ${token}` } });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  const page = (): Promise<unknown> => get("activity?timeZone=Europe/Berlin");
  const { calls, verdicts, decisions } = (await page()) as Awaited<ReturnType<Gate["report"]>>["activity"];
  console.log(`${title}: ${calls} calls, ${verdicts.held} held, ${decisions.edited} edited. Medians of ${ROUNDS}.`);

  const table: Record<string, object> = {};
  const work = {
    "the page's figures": page,
    "a common figure's list": () => get("activity/actions?verdict=held&limit=50"),
    "a list that searches the week": () => get("activity/actions?decision=cancelled&limit=50"),
  };
  for (const [name, each] of Object.entries(work)) {
    const rounds: Record<string, number>[] = [];
    while (rounds.length < ROUNDS) rounds.push(await longestStall(each));
    const summaryOf = (key: string): number =>
      (key.startsWith("longest") ? (all: number[]) => Math.max(...all) : median)(rounds.map((round) => round[key]));
    table[name] = Object.fromEntries(Object.keys(rounds[0]).map((key) => [key, summaryOf(key)]));
  }
  console.table(table);

  let [isReading, proposals, slowest] = [true, 0, 0];
  const reading = page().finally(() => {
    isReading = false;
  });
  while (isReading) {
    const before = performance.now();
    await gate.propose({ session: "live", tool: "refund", args: { orderId: proposals++, amount: 1 } });
    slowest = Math.max(slowest, performance.now() - before);
  }
  await reading;
  console.log(`While the figures were read, the slowest of ${proposals} proposals took ${Math.round(slowest)} ms.`);
  await server.close();
  await gate.close();
}

export async function run(): Promise<void> {
  const start = Date.now() - WEEK;
  await inScratchFolder(async (folder) => {
    const store = join(folder, "week.db");
    await seed(store, start);
    await loadDriver();
    connect(store).exec(copying("")).close();
    await measure("SQLite", await createGate({ tools, policy, store }), start);
  });

  if (!POSTGRES_BIN) return console.log("Skipped: PostgreSQL's server is not installed.");
  const server = await startPostgres();
  try {
    const store = `${server.url}?schema=week`;
    await seed(store, start);
    const client = new pg.Client({ connectionString: server.url });
    await client.connect();
    await client.query(copying("week.")).finally(() => client.end());
    await measure("PostgreSQL", await createGate({ tools, policy, store }), start);
  } finally {
    server.remove();
  }
}
