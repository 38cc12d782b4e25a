import { once } from "node:events";
import { createServer } from "node:http";
import { Kysely, PostgresDialect } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { defineTool, OutcomeUnknownError, ToolError } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { transactional } from "../../src/transactional/index.js";
import { newActionId } from "../../src/util/ids.js";
import { eventually } from "../recovery/support.js";
import { ALLOW, pay, tally } from "../support/calls.js";
import { ledgerPath, openGate } from "../support/gates.js";
import { startProgram } from "../support/processes.js";
import { deferred, HOUR } from "../support/time.js";
import { poolerTo } from "./pooler.js";
import { poolAt } from "./pools.js";
import { changed, outsider, relayTo, schemaOf } from "./support.js";

/** A text that is sent only with the work's commit. */
const COMMIT = "excluded.result";
/** For an attempt that only its timeout can end. */
const BRIEF = { timeout: 1500 };
const POLICY = { ...ALLOW, recovery: { attempts: 10 } };

/** An application with a table of payments, whose pool goes through a relay. */
async function application({ store, via = (url) => url, ...options } = {}) {
  const url = ledgerPath();
  const [sql, relay, table] = [await outsider(url), await relayTo(url), `public.payments_${schemaOf(url)}`];
  await sql(`CREATE TABLE ${table} (action text, amount int CHECK (amount > 0))`);
  const pool = poolAt(await via(relay.url), options);
  const insertion = (actionId, amount = 1) => `INSERT INTO ${table} VALUES ('${actionId}', ${amount})`;
  const insert = async ({ amount }, { client, actionId }) => {
    await client.query(insertion(actionId, amount));
    return { paid: amount };
  };
  const gateFor = (work, fields = {}, settings = {}) => {
    const input = z.object({ to: z.string(), amount: z.number() });
    const tools = [defineTool({ name: "pay", tier: 3, input, ...transactional(pool, work), ...fields })];
    return openGate({ tools, policy: POLICY, store: store === "pool" ? pool : url, onWarning() {}, ...settings });
  };
  /** Pays with a first attempt that is brief, and is then ruled out. The second has all the time that it needs. */
  async function payAtSecondAttempt(work) {
    const clock = fakeClock();
    const gate = await gateFor(work, BRIEF, { clock, background: false });
    // Opening a connection may take only half of the timeout.
    (await pool.connect()).release();
    const { actionId } = await gate.propose(pay(1));
    await gate.reload({ ...POLICY, tools: { pay: { timeout: "1m" } } });
    clock.advance("1m");
    await eventually(() => gate.wait(actionId)).toMatchObject({ status: "executed" });
    return { gate, actionId };
  }
  const rows = async () => (await sql(`SELECT action FROM ${table}`)).map(({ action }) => action);
  const look = async (actionId) => (await transactional(pool, insert).reconcile({}, { actionId })).status;
  return { url, sql, relay, table, pool, insertion, insert, gateFor, payAtSecondAttempt, rows, look };
}

const kyselyOn = (client) => new Kysely({ dialect: new PostgresDialect({ pool: { connect: async () => client } }) });
const executed = (gate, id) => eventually(async () => (await gate.get(id)).status).toBe("executed");

test.each([1, 3])("Kysely's writes commit together, on a pool of %i that the ledger shares", async (max) => {
  const options = "-c default_transaction_isolation=serializable -c search_path=nowhere";
  const { table, pool, gateFor, rows } = await application({ store: "pool", max, options });
  const gate = await gateFor(async ({ amount }, { client, actionId }) => {
    const payments = kyselyOn(client).insertInto(table);
    await payments.values({ action: actionId, amount: 1 }).execute();
    // Work that also reads from the pool finds a connection, however many calls are under way.
    if (max > 1) await pool.query("SELECT 1");
    return payments.values({ action: actionId, amount }).returning("amount").executeTakeFirstOrThrow();
  });
  const outcomes = await Promise.all([...Array(12).keys()].map((n) => gate.propose(pay(n, { session: `s${n}` }))));
  expect([tally(outcomes), outcomes[5].result]).toEqual([{ failed: 1, executed: 11 }, { amount: 5 }]);
  expect(outcomes[0].message).toContain("violates check constraint");
  expect((await rows()).sort()).toEqual(
    outcomes
      .slice(1)
      .flatMap(({ actionId }) => [actionId, actionId])
      .sort(),
  );
  const left = "SELECT current_setting('statement_timeout') AS timeout, (SELECT count(*) FROM pg_cursors) AS cursors";
  expect((await pool.query(left)).rows).toEqual([{ timeout: "0", cursors: "0" }]);
});

const ENDED = "ended its transaction";
const ignore = () => {};

test.each([
  ["throws", "timed out", () => Promise.reject(new Error("It timed out."))],
  ["refuses", "No funds", () => Promise.reject(new ToolError("No funds."))],
  ["returns an error", "No funds", () => new Error("No funds.")],
  ["swallows an error", "the work went on", (client) => client.query("SELECT 1/0").catch(ignore)],
  ["commits", ENDED, (client) => client.query("COMMIT")],
  ["commits, and writes on", ENDED, (client, more) => client.query("COMMIT").catch(() => client.query(more))],
  ["rolls back, and writes on", ENDED, (client, more) => client.query("ROLLBACK").then(() => client.query(more))],
  ["begins again", ENDED, (client, more) => client.query(`ROLLBACK AND CHAIN; ${more}`)],
  [
    "uses Kysely's transaction",
    ENDED,
    (client) =>
      kyselyOn(client)
        .transaction()
        .execute(async () => {}),
  ],
  ["loses its connection", "terminating", (client) => client.query("SELECT pg_terminate_backend(pg_backend_pid())")],
  [
    "breaks a deferred constraint",
    "duplicate key",
    (client) => client.query("CREATE TEMP TABLE t (n int UNIQUE INITIALLY DEFERRED); INSERT INTO t VALUES (1), (1)"),
  ],
])("work that %s has failed, and leaves nothing", async (_name, words, go) => {
  const { insert, insertion, gateFor, rows, look } = await application({ max: 1 });
  const gate = await gateFor(async (args, ctx) => {
    const result = await insert(args, ctx);
    return args.amount === 1 ? go(ctx.client, insertion("stray")) : result;
  });
  const [failed, next] = [await gate.propose(pay(1)), await gate.propose(pay(2))];
  expect(failed).toMatchObject({ status: "failed", message: expect.stringContaining(words) });
  expect([await rows(), await look(failed.actionId)]).toEqual([[next.actionId], "not_executed"]);
});

test("work may use savepoints and another role, and its client serves nobody afterwards", async () => {
  const { url, sql, insert, gateFor, rows } = await application();
  await sql(`CREATE ROLE ${schemaOf(url)}`);
  const clients = [];
  const gate = await gateFor(async (args, ctx) => {
    clients.push(ctx.client);
    await insert(args, ctx);
    await ctx.client.query("SAVEPOINT s; SELECT 1/0").catch(() => ctx.client.query("ROLLBACK TO s; SELECT 1"));
    await ctx.client.query(`SET LOCAL ROLE ${schemaOf(url)}`);
  });
  const { status, actionId } = await gate.propose(pay(1));
  expect([status, await rows()]).toEqual(["executed", [actionId]]);
  expect(() => clients[0].query("SELECT 1")).toThrow("after its work had returned");
});

describe("what a transaction cannot take back is left to a person", () => {
  async function service() {
    const server = createServer((_request, response) => response.end()).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    return `http://127.0.0.1:${server.address().port}/charge`;
  }
  const post = async () => void (await fetch(await service(), { method: "POST" }));

  test.each([
    ["a request", {}, "unknown", post],
    ["a harmless request", { harmless: ["127.0.0.1/charge"] }, "failed", post],
    ["a read", {}, "failed", async () => fetch(await service())],
    ["its own doubt", {}, "unknown", () => Promise.reject(new OutcomeUnknownError("The mail may be sent."))],
    ["a write after a rollback", {}, "unknown", (client, more) => client.query(`ROLLBACK; ${more}`)],
    ["a commit of its own", {}, "unknown", (client, more) => client.query(`ROLLBACK; BEGIN; ${more}; COMMIT; BEGIN`)],
  ])("%s, and then an error", async (_name, fields, status, go) => {
    const { url, insertion, gateFor } = await application({ max: 1 });
    const work = async (_args, { client }) => {
      await go(client, insertion("stray"));
      await client.query("SELECT 1/0");
    };
    const outcome = await (await gateFor(work, fields)).propose(pay(1));
    // Another process must find the doubt too.
    const found = await transactional(poolAt(url), work).reconcile({}, outcome);
    expect([outcome.status, found.status]).toEqual([status, status === "failed" ? "not_executed" : "unknown"]);
  });

  test.each([1, 10])("a request is on record while its work still runs, on a pool of %i", async (max) => {
    const { sql, insert, gateFor } = await application({ max });
    const gate = await gateFor(async (args, ctx) => {
      await post();
      const marks = () => sql("SELECT kind FROM countersign_tools.receipts WHERE action = $1", [ctx.actionId]);
      await eventually(marks).toEqual([{ kind: "in_doubt" }]);
      return insert(args, ctx);
    });
    expect((await gate.propose(pay(1))).status).toBe("executed");
  });
});

describe("one row, with no person", () => {
  test("when the answer to the commit is lost", async () => {
    const { relay, insert, gateFor, rows } = await application();
    void relay.catch(COMMIT).then(({ deliver }) => deliver().then(relay.cutAll));
    const work = async (args, ctx) => ({ ...(await insert(args, ctx)), at: new Date(0) });
    const outcome = await (await gateFor(work, { output: z.object({ at: z.date() }) })).propose(pay(1));
    expect(outcome).toMatchObject({
      status: "executed",
      code: "reconciled",
      result: { at: "1970-01-01T00:00:00.000Z" },
    });
    expect(await rows()).toEqual([outcome.actionId]);
  });

  test("behind PgBouncer, which answers with an error when it loses the server after the commit", async (context) => {
    const { relay, insert, gateFor, rows } = await application({ via: (url) => poolerTo(context, url) });
    const gate = await gateFor(insert);
    const outcomes = await Promise.all([0, 1, 2, 3].map((n) => gate.propose(pay(n, { session: `s${n}` }))));
    expect(tally(outcomes)).toEqual({ failed: 1, executed: 3 });

    void relay.catch(COMMIT).then(({ deliver, cutClient }) => deliver().then(cutClient));
    expect(await gate.propose(pay(4))).toMatchObject({ status: "executed", code: "reconciled", result: { paid: 4 } });
    expect(await rows()).toHaveLength(4);
  });

  test("when reconcile looks while the commit is still on its way", async () => {
    const { relay, insert, gateFor, rows } = await application();
    const gate = await gateFor(insert);
    const caught = relay.catch(COMMIT);
    void caught.then(({ cutClient }) => cutClient());
    const { status, actionId } = await gate.propose(pay(1));
    expect([status, await rows()]).toEqual(["unknown", []]);
    await (await caught).deliver();
    await executed(gate, actionId);
    expect([await rows(), (await gate.get(actionId)).attempts]).toEqual([[actionId], 1]);
  });

  test("when reconcile looks at an open transaction, it does not rule it out", async () => {
    const { insert, gateFor, look } = await application();
    const gate = await gateFor(async (args, ctx) => insert(args, ctx).then(() => look(ctx.actionId)));
    expect((await gate.propose(pay(1))).result).toBe("unknown");
  });

  test.each([
    ["the commit is lost", ({ cutClient, cutServer }) => [cutClient(), cutServer()]],
    ["the server is never told that the connection is gone", ({ cutClient }) => cutClient()],
    ["the connection goes silent", () => {}],
  ])("when %s", async (_name, fault) => {
    const { relay, insert, payAtSecondAttempt, rows } = await application();
    void relay.catch(COMMIT).then(fault);
    const { gate, actionId } = await payAtSecondAttempt(insert);
    expect([await rows(), await gate.contradictions()]).toEqual([[actionId], []]);
  });

  test("when the work hangs past its timeout, and then goes on", async () => {
    const { insert, payAtSecondAttempt, rows } = await application({ store: "pool", max: 1 });
    const woken = deferred();
    const { gate, actionId } = await payAtSecondAttempt(async (args, ctx) => {
      if (ctx.timeoutMs === BRIEF.timeout) await woken.promise;
      return insert(args, ctx);
    });
    woken.resolve();
    await gate.close();
    expect(await rows()).toEqual([actionId]);
  });

  test("when its process is killed, at each step", async () => {
    const { url, relay, table, insert, gateFor, rows } = await application();
    const moments = [
      ["DECLARE countersign_guard", false],
      [`INSERT INTO ${table}`, true],
      [COMMIT, false],
      [COMMIT, true],
    ];
    for (const [index, [text, isDelivered]] of moments.entries()) {
      const caught = relay.catch(text);
      const { child, ended } = startProgram(`
        import pg from "pg";
        import { transactional } from "countersign/postgres";
        const work = ({ amount }, { client, actionId }) => client.query("INSERT INTO ${table} VALUES ($1, $2)", [actionId, amount]);
        const pool = new pg.Pool({ connectionString: "${relay.url}" });
        const tools = [defineTool({ name: "pay", tier: 3, input: { type: "object" }, ...transactional(pool, work) })];
        const gate = await createGate({ tools, policy: ${JSON.stringify(POLICY)}, store: "${url}", background: false });
        await gate.propose(${JSON.stringify(pay(index + 1))});`);
      const { deliver, cutServer } = await caught;
      if (isDelivered) await deliver();
      child.kill("SIGKILL");
      await ended.then(cutServer);
    }
    const gate = await gateFor(insert, {}, { clock: { now: () => Date.now() + HOUR } });
    const ids = (await gate.list()).actions.map(({ id }) => id);
    for (const id of ids) await executed(gate, id);
    expect([ids.length, (await rows()).sort(), (await gate.verify()).ok]).toEqual([4, ids.sort(), true]);
  });

  test("when an action that has committed is run again, as from a restored ledger", async () => {
    const { pool, insert, rows } = await application();
    const { execute } = transactional(pool, insert);
    const context = {
      actionId: newActionId(Date.now()),
      salt: "s",
      timeoutMs: 60_000,
      signal: new AbortController().signal,
    };
    const both = await Promise.allSettled([execute({ amount: 1 }, context), execute({ amount: 1 }, context)]);
    expect(both.filter(({ reason }) => reason instanceof OutcomeUnknownError)).toHaveLength(1);
    expect(await rows()).toEqual([context.actionId]);
  });
});

describe("receipts", () => {
  test("show no result, and old ones are deleted without ruling their actions out", async () => {
    const first = await application();
    const { actionId } = await (await first.gateFor(() => "a private result")).propose(pay(1));
    const [{ result }] = await first.sql("SELECT result FROM countersign_tools.receipts WHERE action = $1", [actionId]);
    expect(`${result} ${Buffer.from(result, "base64")}`).not.toContain("private");
    const erased = await transactional(first.pool, ignore).reconcile({}, { actionId, salt: "" });
    expect(erased).toEqual({ status: "executed", result: undefined });

    const old = newActionId(Date.now() - 31 * 86_400_000);
    await first.sql("INSERT INTO countersign_tools.receipts VALUES ($1, 'committed', '', now() - interval '31d')", [
      old,
    ]);
    expect(await first.look(old)).toBe("executed");
    const { gateFor, insert, look } = await application();
    await (await gateFor(insert)).propose(pay(1));
    expect([await look(old), await look(actionId)]).toEqual(["unknown", "executed"]);
  });

  test("need a schema, which a role without one is told, and are then created once", async () => {
    const name = schemaOf(ledgerPath());
    const admin = await outsider(ledgerPath());
    await admin(`CREATE ROLE ${name} LOGIN PASSWORD 'secret'`).then(() => admin(`CREATE DATABASE ${name}`));
    const url = changed(ledgerPath(), { pathname: name });
    const fields = transactional(poolAt(changed(url, { username: name, password: "secret" })), () => 1);
    const gate = await openGate({
      tools: [defineTool({ name: "pay", tier: 2, input: { type: "object" }, ...fields })],
    });
    const message = expect.stringContaining("CREATE SCHEMA countersign_tools AUTHORIZATION");
    expect(await gate.propose(pay(0))).toMatchObject({ status: "failed", message });
    await (await outsider(url))(`CREATE SCHEMA countersign_tools AUTHORIZATION ${name}`);
    expect(tally(await Promise.all([1, 2, 3, 4].map((n) => gate.propose(pay(n)))))).toEqual({ executed: 4 });
  });
});

test("a pool that is full or closed fails the call by name, and what is no pool is refused", async () => {
  const { url, pool, insert, gateFor, rows } = await application({ max: 1 });
  const gate = await gateFor(insert, BRIEF);
  const failure = (words) => ({ status: "failed", message: expect.stringContaining(words) });
  const held = await pool.connect();
  expect(await gate.propose(pay(1))).toMatchObject(failure("pool is full"));
  held.release();
  await pool.end();
  expect([await gate.propose(pay(2)), await rows()]).toMatchObject([failure("pool is closed"), []]);
  expect(() => transactional(url, insert)).toThrow("takes a pg.Pool");
});
