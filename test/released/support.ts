import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import pg from "pg";
import { inject, onTestFinished, vi } from "vitest";
import { scratch } from "../support/gates.js";

/** Set in the project that runs the suite on PostgreSQL. */
export const POSTGRES = inject("postgres");

export const FIXTURES = join(import.meta.dirname, "format-1");

/** A file that was saved with the fixture of the store under test. */
export function fixtureText(name) {
  return readFileSync(join(FIXTURES, POSTGRES ? "postgres" : "sqlite", name), "utf8");
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 20 });
}

export async function queryPostgres(url, sql) {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

/** The location of a new copy of the ledger that the release wrote. Nothing has opened it yet. */
export async function copyOfFixture() {
  if (!POSTGRES) {
    const path = join(scratch(), "ledger.db");
    copyFileSync(join(FIXTURES, "sqlite/ledger.db"), path);
    return path;
  }
  // The dump's functions name their schema, so each copy needs a database of its own.
  const database = `t_${randomUUID().replaceAll("-", "")}`;
  await queryPostgres(POSTGRES, `CREATE DATABASE ${database}`);
  const url = new URL(database, POSTGRES).href;
  await queryPostgres(url, fixtureText("ledger.sql"));
  return url;
}

/** A receiver on loopback for the webhook `on-call`. `env` leads a policy to it. */
export async function startReceiver() {
  const messages = [];
  const server = createServer(async (request, response) => {
    const { type, data } = await json(request);
    messages.push({ id: request.headers["webhook-id"], type, actionId: data.actionId });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const env = {
    ON_CALL_URL: `http://127.0.0.1:${server.address().port}`,
    ON_CALL_SECRET: `whsec_${btoa(randomUUID())}`,
  };
  return { messages, env };
}
