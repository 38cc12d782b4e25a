import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import pg from "pg";
import { expect, inject, onTestFinished, vi } from "vitest";
import { connect, loadDriver } from "../../src/store/sqlite/driver.js";
import { fakeClock } from "../../src/testing/index.js";
import { openGate, scratch } from "../support/gates.js";
import { shopTools } from "./format-1/tools.js";

await loadDriver();

/** Set in the project that runs the suite on PostgreSQL. */
const POSTGRES = inject("postgres");

/** The frozen ledger of a format, on the store under test. */
export function fixtureOf(format) {
  const folder = join(import.meta.dirname, `format-${format}`);
  const textOf = (name) => readFileSync(join(folder, POSTGRES ? "postgres" : "sqlite", name), "utf8");
  // Its writer's notes, and what its release showed of it.
  const [notes, shown, seal] = ["notes.json", "shown.json", "seal.json"].map((name) => JSON.parse(textOf(name)));

  /** The location of a new copy of the ledger. Nothing has opened it yet. */
  async function copyOfFixture() {
    if (!POSTGRES) {
      const path = join(scratch(), "ledger.db");
      copyFileSync(join(folder, "sqlite/ledger.db"), path);
      return path;
    }
    // The dump's functions name their schema, so each copy needs a database of its own.
    const database = `t_${randomUUID().replaceAll("-", "")}`;
    await queryPostgres(POSTGRES, `CREATE DATABASE ${database}`);
    const url = new URL(database, POSTGRES).href;
    await queryPostgres(url, textOf("ledger.sql"));
    return url;
  }

  /** Opens a copy at the moment when its release left it. `effects` lists what the tools do, and `found` answers `reconcile`. */
  async function openShop(store) {
    const [clock, effects, found] = [fakeClock(notes.now), [], new Map()];
    const tools = shopTools({
      act(tool, args, { idempotencyKey }) {
        effects.push({ tool, args, idempotencyKey });
        return { receipt: "new" };
      },
      find: (idempotencyKey) => found.get(idempotencyKey) ?? { status: "unknown" },
    });
    const policy = join(folder, "countersign.yaml");
    const gate = await openGate({ policy, store: store ?? (await copyOfFixture()), clock, tools });
    return { gate, clock, effects, found };
  }

  async function expectSealHolds(gate) {
    const publicKey = readFileSync(join(folder, "public-key.pem"), "utf8");
    expect(await gate.verify({ seal, publicKey })).toMatchObject({ ok: true });
  }

  return { folder, notes, shown, copyOfFixture, openShop, expectSealHolds };
}

export const { folder: FIXTURES, notes, shown, copyOfFixture, openShop, expectSealHolds } = fixtureOf(1);

export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 20 });
}

async function queryPostgres(url, sql) {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

/** A ledger's format and every row of its tables, read without a gate. */
export async function contentsOf(store) {
  const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
  const tables = {};
  if (POSTGRES) {
    const schema = new URL(store).searchParams.get("schema") ?? "countersign";
    const select = async (sql) => (await queryPostgres(store, sql)).rows;
    for (const { tablename } of await select(`SELECT tablename FROM pg_tables WHERE schemaname = '${schema}'`)) {
      const filter = tablename === "settings" ? "WHERE name <> 'format'" : "";
      tables[tablename] = sorted(await select(`SELECT * FROM ${schema}.${tablename} ${filter}`));
    }
    const [{ value }] = await select(`SELECT value FROM ${schema}.settings WHERE name = 'format'`);
    return { format: Number(value), tables };
  }
  const database = connect(store);
  try {
    database.pragma("busy_timeout = 60000");
    for (const name of database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all()) {
      tables[name] = sorted(database.prepare(`SELECT * FROM ${name}`).all());
    }
    return { format: database.pragma("user_version", { simple: true }), tables };
  } finally {
    database.close();
  }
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

export function importFrom(release, file) {
  return import(pathToFileURL(join(release, "dist", file)).href);
}

export async function openReleased(release, options) {
  const { createGate } = await importFrom(release, "index.js");
  const gate = await createGate(options);
  onTestFinished(() => gate.close());
  return gate;
}
