// A tool's own connection to PostgreSQL, which watching cannot see.
import { randomUUID } from "node:crypto";
import pg from "pg";
import { expect, inject, test } from "vitest";
import { expectDoubt, expectPlainFailure, gateFor, TIERS } from "../clients/support.js";
import { freePort } from "../support/postgres.js";
import { changed, outsider, relayTo } from "./support.js";

async function query(connectionString, sql, values) {
  const client = new pg.Client({ connectionString }).on("error", () => {});
  await client.connect();
  return client.query(sql, values).finally(() => client.end());
}

/** A table whose first INSERT commits, and then loses its connection. */
async function orders() {
  const url = inject("postgres");
  const [sql, relay, table] = [await outsider(url), await relayTo(url), `orders_${randomUUID().slice(0, 8)}`];
  await sql(`CREATE TABLE ${table} (reference text)`);
  const rows = [];
  // With no parameters, the statement and its commit are one message.
  const insert = async (_args, { idempotencyKey }) => {
    const statement = `INSERT INTO ${table} VALUES (${pg.escapeLiteral(idempotencyKey)})`;
    await query(relay.url, statement).finally(async () => rows.splice(0, Infinity, ...(await sql(`TABLE ${table}`))));
  };
  const reconcile = async (_args, { idempotencyKey }) => {
    const { rowCount } = await query(relay.url, `SELECT FROM ${table} WHERE reference = $1`, [idempotencyKey]);
    return { status: rowCount > 0 ? "executed" : "not_executed" };
  };
  void relay.catch("INSERT").then(async ({ deliver, cutClient, cutServer }) => {
    await deliver();
    cutClient();
    cutServer();
  });
  return { rows, insert, reconcile };
}

test.each(TIERS)("at tier %i, with key and reconcile, a cut after the commit leaves one row", async (tier) => {
  const { rows, insert, reconcile } = await orders();
  const { propose } = await gateFor(tier, insert, { key: ({ to }) => to, reconcile });
  const [first, again] = [await propose(), await propose()];
  expect([first.code, again.status, rows]).toEqual(["reconciled", "duplicate", [{ reference: first.actionId }]]);
});

test.each(TIERS)("at tier %i, with neither, it is doubt", async (tier) => {
  const { rows, insert } = await orders();
  expect(await expectDoubt(await gateFor(tier, insert), rows)).toContain("Connection terminated unexpectedly");
});

test.each(TIERS)("at tier %i, a closed port is a failure", async (tier) => {
  const url = changed(inject("postgres"), { port: await freePort() });
  await expectPlainFailure(await gateFor(tier, () => query(url, "SELECT"), { key: ({ to }) => to }));
});
