import { randomUUID } from "node:crypto";
import pg from "pg";
import { expect, inject, onTestFinished, test } from "vitest";
import { z } from "zod";
import { defineTool, ToolError } from "../../src/index.js";
import { crashTest, faultRelay } from "../../src/testing/index.js";
import { outsider } from "./support.js";

const ignore = () => {};

/** Each gives `use(work)`, which lends `work` a connection, and may give a `reset` for the kit. */
const CONNECTIONS = {
  "a pool"(connectionString) {
    const pool = new pg.Pool({ connectionString }).on("error", ignore);
    pool.on("connect", (client) => client.on("error", ignore));
    onTestFinished(() => pool.end());
    const use = async (work) => {
      const client = await pool.connect();
      return work(client).finally(() => client.release());
    };
    return { use };
  },
  "one connection"(connectionString) {
    let client = null;
    onTestFinished(() => client.end());
    const reset = async () => {
      await client?.end();
      client = new pg.Client({ connectionString }).on("error", ignore);
      await client.connect();
    };
    return { use: (work) => work(client), reset };
  },
};

const COMMITS = {
  autocommit: (client, insert) => client.query(insert),
  async "an explicit COMMIT"(client, insert) {
    for (const statement of ["BEGIN", insert, "COMMIT"]) await client.query(statement);
  },
};

/** Crashes a tool that inserts a row. `guard` stands around its write, as a tool's own error handling does. */
async function crashInsert(connection, commit, guard = (write) => write()) {
  const table = `refunds_${randomUUID().replaceAll("-", "")}`;
  const sql = await outsider(inject("postgres"));
  await sql(`CREATE TABLE ${table} (order_id text, action_id text)`);
  const relay = await faultRelay(inject("postgres"));
  onTestFinished(() => relay.close());
  const { use, reset } = CONNECTIONS[connection](relay.url);
  const tool = defineTool({
    name: "refund",
    tier: 2,
    input: z.object({ order: z.string() }),
    key: ({ order }) => order,
    async execute({ order }, { actionId }) {
      const insert = { text: `INSERT INTO ${table} VALUES ($1, $2)`, values: [order, actionId] };
      await guard(() => use((client) => COMMITS[commit](client, insert)));
    },
    async reconcile(_args, { actionId }) {
      const found = await use((client) => client.query(`SELECT FROM ${table} WHERE action_id = $1`, [actionId]));
      return { status: found.rowCount > 0 ? "executed" : "not_executed" };
    },
  });
  const { moments, summary } = await crashTest({
    tool,
    args: (run) => ({ order: `A${run}` }),
    countEffects: async ({ order }) => (await sql(`SELECT FROM ${table} WHERE order_id = $1`, [order])).length,
    reset,
    relay,
  });
  const notOnce = moments.filter(({ verdict }) => verdict !== "once");
  expect(moments.slice(16).map(({ moment }) => moment)).toEqual(["reset_after_effect", "service_dies"]);
  return { summary, notOnce: notOnce.map(({ moment, verdict, effects }) => [moment, verdict, effects]) };
}

const atBothCuts = (verdict, effects) => [
  ["reset_after_effect", verdict, effects],
  ["service_dies", verdict, effects],
];

test.each(Object.keys(COMMITS))("a sound tool on a pool, with %s, writes one row", async (commit) => {
  const { notOnce, summary } = await crashInsert("a pool", commit);
  expect(notOnce, summary).toEqual([]);
});

test.each(Object.keys(COMMITS))(
  "on one connection, with %s, the cut leaves reconcile unable to ask",
  async (commit) => {
    const { notOnce, summary } = await crashInsert("one connection", commit);
    expect(notOnce).toEqual(atBothCuts("stuck", 1));
    expect(summary).toMatch(/^service_dies +stuck .*reconcile failed: .*not queryable\.?$/m);
  },
);

const callsAllErrorsRefusals = (write) =>
  write().catch((cause) => Promise.reject(new ToolError("The refund failed.", { cause })));

test.each([
  ["a pool", "autocommit", atBothCuts("ran_twice", 2)],
  ["a pool", "an explicit COMMIT", atBothCuts("ran_twice", 2)],
  ["one connection", "autocommit", atBothCuts("false_failure", 1)],
])("a tool that wraps every error in ToolError is caught, on %s with %s", async (connection, commit, caught) => {
  expect((await crashInsert(connection, commit, callsAllErrorsRefusals)).notOnce).toEqual(caught);
});

test("a tool that writes again after any error is caught", async () => {
  const { notOnce } = await crashInsert("a pool", "autocommit", (write) => write().catch(write));
  expect(notOnce).toEqual(atBothCuts("ran_twice", 2));
});
