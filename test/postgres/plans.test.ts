import { expect, test } from "vitest";
import { postgresReads } from "../../src/store/postgres/queries.js";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { increment, outsider, schemaOf, storeAt } from "./support.js";

const WRITES = ["changed", "erase", "unlink", "roll", "dequeue", "dropCounters", "dropEntries", "deleted"];
const READS = ["identities", "sessions", "counters", "entries", "prefixes"];
const EXPECTED = ["expectedSessions", "expectedCounters"];
const TABLES = ["actions", "events", "sessions", "identities", "counters", "window_entries", "entries"];

test("plans that were made for a tiny ledger walk no table once it has grown", async () => {
  const store = ledgerPath();
  const policy = { limits: [{ tool: "pay", max: 1000, per: "session", window: "1h" }] };
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool], policy, store });
  const [direct, sql] = [await storeAt(store), await outsider(store)];
  const grow = (n) => Promise.all([gate.propose(pay(n, { session: `s${n}` })), increment(direct, `key ${n}`)]);
  const row = {
    id: "x",
    key: "x",
    identity: "x",
    actionId: "x",
    counter: "x",
    tenant: "x",
    at: 1,
    low: "8",
    high: "9",
  };
  const listsOf = (names) => Object.fromEntries(names.map((name) => [name, [row]]));
  async function rowsRead() {
    await sql("BEGIN");
    const count = "SELECT sum(pg_stat_get_xact_tuples_fetched(oid) + pg_stat_get_xact_tuples_returned(oid))::int AS n";
    const ofLedger = `FROM pg_class WHERE relnamespace = current_schema()::regnamespace`;
    const [before] = await sql(`${count} ${ofLedger}`);
    await sql("SELECT FROM load($1)", [{ ...listsOf(READS), actions: ["x"], locks: [], lockMs: 0, idleMs: 0 }]);
    await sql("SELECT save($1), log_end()", [{ ...listsOf(WRITES), writer: "test", number: 1 }]);
    const guess = { ...listsOf(EXPECTED), unusedIdentities: ["x"], time: 1, now: 1, follows: 1, writer: "test" };
    const [{ settings }] = await sql("SELECT jsonb_object_agg(name, value) AS settings FROM settings");
    const whole = {
      ...guess,
      expectedActions: [],
      expectedSettings: settings,
      number: 1,
      locks: [],
      lockMs: 0,
      idleMs: 0,
    };
    for (const [message, saved] of [
      [whole, true],
      [{ ...whole, expectedActions: [row] }, false],
    ])
      expect(await sql("SELECT save($1) AS saved", [message])).toEqual([{ saved }]);
    const [after] = await sql(`${count} ${ofLedger}`);
    await sql("ROLLBACK");
    return after.n - before.n;
  }

  await grow(0);
  await sql(`VACUUM ANALYZE ${TABLES}`);
  await rowsRead();
  await Promise.all(Array.from({ length: 200 }, (_, n) => grow(n + 1)));
  // The first walk over the index of deadlines marks those that have gone.
  await expect.poll(rowsRead, { timeout: 60_000 }).toSatisfy((rows) => rows > 0 && rows < 70);
});

test("a page of actions reads few rows, though the server has no statistics", async () => {
  const store = ledgerPath();
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool], store });
  const sql = await outsider(store);
  await sql("ALTER TABLE actions SET (autovacuum_enabled = off)");
  await Promise.all(
    Array.from({ length: 400 }, (_, n) =>
      gate.propose(pay(n, { principal: { id: "bot", tenant: n % 2 ? "acme" : "default" } })),
    ),
  );
  const count =
    "SELECT (seq_tup_read + idx_tup_fetch)::int AS n FROM pg_stat_xact_user_tables WHERE relid = 'actions'::regclass";
  let rowsRead = 0;
  const run = async (statements) => {
    await sql("BEGIN");
    const [before] = await sql(count);
    for (const statement of statements) await sql(statement.sql, statement.values);
    rowsRead = (await sql(count))[0].n - before.n;
    await sql("ROLLBACK");
    return [];
  };
  const reads = postgresReads(schemaOf(store), (query) => query(run));
  for (const filter of [{ tool: "pay" }, { statuses: ["executed"] }, { tenant: "default" }, { tenant: "acme" }]) {
    await reads.actions({ ...filter, order: "newest", limit: 10 });
    expect(rowsRead, JSON.stringify(filter)).toSatisfy((rows) => rows >= 10 && rows < 40);
  }
});
