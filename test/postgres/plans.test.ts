import { expect, test } from "vitest";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { increment, outsider, storeAt } from "./support.js";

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
