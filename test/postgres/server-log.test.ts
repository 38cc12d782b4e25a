// What a server with its default log settings shows of the values that it is sent.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { moveLedger } from "../../src/store/move.js";
import { ALLOW, pay } from "../support/calls.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { freshLedger, POSTGRES_BIN, startPostgres } from "../support/postgres.js";
import { increment, outsider, storeAt, untilBlocked } from "./support.js";

const server = POSTGRES_BIN && (await startPostgres({ fsync: "off", track_activity_query_size: "64kB" }));
afterAll(() => server?.remove());

const SECRET = "4242-secret";

/** Returns a function that checks what the server has logged since: the fault, and no secret. */
function watchLog() {
  const read = () => readFileSync(join(server.folder, "log"), "utf8");
  const start = read().length;
  return (fault) => {
    expect(read().slice(start)).toContain(fault);
    expect(read().slice(start)).not.toContain(SECRET);
  };
}

async function ledger(timeouts) {
  const url = freshLedger(server.url);
  return { url, store: await storeAt(url, timeouts), sql: await outsider(url), expectLogged: watchLog() };
}

const write = (store, writes) => store.transact({}, () => ({ value: undefined, writes }));
const keep = (store) => write(store, { entries: [{ key: "k", text: SECRET }] });

test.each([
  ["a write", keep],
  ["a load", (store) => increment(store, SECRET)],
])("%s that waits for a lock shows no value, and logs none when it gives up", async (_, step) => {
  const { url, store, sql, expectLogged } = await ledger();
  const hasty = await storeAt(url, { waitMs: 200 });
  await sql("BEGIN; LOCK entries");
  await expect(step(hasty)).rejects.toMatchObject({ code: "store_busy" });
  expectLogged("lock timeout");

  const waiting = step(store);
  await untilBlocked(url);
  expect(await server.query("SELECT query FROM pg_stat_activity")).not.toContain(SECRET);
  await sql("COMMIT");
  await waiting;
});

test.each([
  ["a check", "ALTER TABLE entries ADD CHECK (key <> 'k')", "violates check constraint"],
  ["a missing value", "ALTER TABLE entries ADD extra text NOT NULL", "violates not-null constraint"],
  ["a unique index", "CREATE UNIQUE INDEX ON entries (text)", "violates unique constraint"],
  ["a cast", "CREATE INDEX ON entries ((text::int))", "SQLSTATE 22P02"],
])("a row that fails on %s is not quoted", async (name, change, fault) => {
  const { store, sql, expectLogged } = await ledger();
  if (name === "a unique index") await write(store, { entries: [{ key: "other", text: SECRET }] });
  await sql(change);
  const error = await keep(store).catch((error) => error);
  expect(error).toMatchObject({ code: "store_failed", message: expect.not.stringContaining(SECRET) });
  expectLogged(fault);
});

test.each(["load", "save"])("JSON that %s cannot read is not quoted", async (name) => {
  const { sql, expectLogged } = await ledger();
  await expect(sql(`SELECT ${name}($1)`, [`{"card":"${SECRET}",}`])).rejects.toMatchObject({ code: "22P02" });
  expectLogged("ERROR");
});

test("a row that migrate cannot copy is not quoted", async () => {
  const { url, sql, expectLogged } = await ledger();
  const path = join(scratch(), "ledger.db");
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool], policy: ALLOW, store: path });
  await gate.propose(pay(1, { to: SECRET }));
  await sql("ALTER TABLE events ADD CHECK (content IS NULL)");
  // The server cuts each value of a failing row short, so the secret is put where it would show.
  await sql("ALTER TABLE events ADD extra text GENERATED ALWAYS AS (substring(content FROM '4242-.{6}')) STORED");
  await expect(moveLedger(path, url)).rejects.toThrow("violates check constraint");
  expectLogged("violates check constraint");
});
