import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { clientProgram } from "../support/postgres.js";
import { changed, createFormat1, increment, outsider, storeAt } from "./support.js";

/** A database that opens all that its owner creates to `anon`, as a host with a public API does. */
async function host(scope = "IN SCHEMA public") {
  const name = `t_${randomUUID().slice(0, 8)}`;
  const [owner, anon, second] = ["owner", "anon", "second"].map((role) => `${name}_${role}`);
  const admin = await outsider(ledgerPath());
  await admin([owner, anon, second].map((role) => `CREATE ROLE ${role} LOGIN PASSWORD 'secret'`).join(";"));
  await admin(`CREATE DATABASE ${name} OWNER ${owner}`);
  const superuser = changed(ledgerPath(), { pathname: name, search: "?schema=public" });
  const as = (username) => changed(superuser, { username, password: "secret" });
  const sql = await outsider(as(owner));
  for (const kind of ["TABLES", "SEQUENCES", "FUNCTIONS"]) {
    await sql(`ALTER DEFAULT PRIVILEGES ${scope} GRANT ALL ON ${kind} TO ${anon}`);
  }
  const warnings = [];
  return {
    ...{ owner, anon, second, superuser, as, sql, warnings },
    open: (url = as(owner)) => storeAt(url, { warn: (message) => warnings.push(message) }),
    /** The tables, sequences and functions on which a role has any privilege. */
    async openTo(role) {
      const rows = await sql(
        `SELECT relname AS name FROM pg_class WHERE relnamespace = 'public'::regnamespace AND CASE relkind
          WHEN 'r' THEN has_table_privilege($1, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
          WHEN 'S' THEN has_sequence_privilege($1, oid, 'USAGE, SELECT, UPDATE') END
        UNION ALL SELECT proname FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace AND has_function_privilege($1, oid, 'EXECUTE') ORDER BY 1`,
        [role],
      );
      return rows.map((row) => row.name);
    },
  };
}

async function expectPays(store, amount = 1) {
  const gate = await openGate({ tools: [recordingTool({ tier: 3 }).tool], policy: ALLOW, store });
  expect(await statusesOf(gate, pay(amount))).toEqual(["executed"]);
  expect((await gate.verify()).problems).toEqual([]);
}

test.each(["IN SCHEMA public", ""])("a new ledger is closed, despite default privileges %s", async (scope) => {
  const { owner, anon, second, as, sql, open, openTo, warnings } = await host(scope);
  await sql("CREATE FUNCTION greet() RETURNS int LANGUAGE sql AS 'SELECT 1'");
  await open();
  expect([await openTo(anon), await openTo(second)]).toEqual([["greet"], ["greet"]]);
  await expect(open(as(anon))).rejects.toThrow(/permission denied.*GRANT/);
  expect(warnings).toEqual([expect.stringMatching(`is now closed.*${anon} \\(DELETE, INSERT`)]);
  await expectPays(as(owner));
});

test("where no default privileges apply, the functions are closed and nothing is said", async () => {
  const [url, warn] = [ledgerPath(), vi.fn()];
  await storeAt(url, { warn });
  const isOpen = "SELECT has_function_privilege('public', oid, 'EXECUTE') AS open FROM pg_proc";
  const rows = await (await outsider(url))(`${isOpen} WHERE pronamespace = current_schema()::regnamespace`);
  expect([rows.map(({ open }) => open), warn.mock.calls]).toEqual([[false, false, false], []]);
});

test.each(["its owner", "a superuser"])("migrated by %s, a ledger keeps only the grants made by hand", async (who) => {
  const { owner, anon, second, superuser, as, sql, open, openTo, warnings } = await host();
  await createFormat1(sql, "public");
  await sql(`GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ${second}; CREATE TABLE orders ()`);
  expect(await openTo(anon)).toContain("entries");
  await open(who === "its owner" ? as(owner) : superuser);
  expect(await openTo(anon)).toEqual(["orders"]);
  expect(warnings).toEqual([expect.stringMatching(`closed.*${anon}`), expect.stringMatching(`stays open.*${second}`)]);
  await expectPays(as(second), 1);
  await expectPays(as(owner), 2);
});

test("a second role that had a ledger by default is named, with the statements that let it in for good", async () => {
  const { second, as, sql, open, warnings } = await host();
  await sql(`ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO ${second}`);
  await createFormat1(sql, "public");
  await expect(open(as(second))).rejects.toThrow("Open it as the role that owns it");
  await open();
  await expect(open(as(second))).rejects.toThrow("GRANT");

  const [, privileges, statements] = new RegExp(`${second} \\((.*?)\\).*run: (.*)`).exec(warnings[0]);
  await sql(statements.replace("<privileges>", privileges).replaceAll("<role>", second));
  await open();
  await expectPays(as(second));
  expect(warnings).toHaveLength(1);
});

test("a dump that is restored on such a host is closed as it opens", async () => {
  const [from, to] = [await host(), await host()];
  await increment(await from.open());
  const [file, databaseOf] = [join(scratch(), "dump.sql"), (site) => changed(site.as(site.owner), { search: "" })];
  await clientProgram("pg_dump", "--no-owner", "--no-privileges", "-f", file, databaseOf(from));
  await clientProgram("psql", "-X1", "-v", "ON_ERROR_STOP=1", "-f", file, databaseOf(to));
  expect(await to.openTo(to.anon)).toContain("entries");
  expect(await increment(await to.open())).toBe(2);
  expect([await to.openTo(to.anon), to.warnings]).toEqual([[], [expect.stringContaining(to.anon)]]);
});

test("a member of pg_read_all_data can still read the log", async () => {
  const { owner, second, superuser, as, open } = await host();
  await open();
  await expectPays(as(owner));
  await (await outsider(superuser))(`GRANT pg_read_all_data TO ${second}`);
  expect(await (await open(as(second))).lastEventSeq()).toBe(2);
});
