import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect, loadDriver } from "../../src/store/sqlite/driver.js";
import { folderWith, project } from "./support.js";

await loadDriver();

const SECRET = "ann@example.com";
const SEALED = ["verify", "--seal", "seal.json", "--key", "key.pub"];

/** Two sessions, each with one executed action. */
async function ledger() {
  const folder = await project({ policy: "rules: [{ then: allow }]", tool: { tier: 3 } });
  const id = await folder.hold({ to: SECRET, amount: 1 });
  await folder.hold({ to: "bo", amount: 2 }, { session: "other" });
  const at = (name) => join(folder.cwd, name);
  return {
    ...folder,
    id,
    at,
    alter(sql) {
      const database = connect(at(".countersign/ledger.db"));
      database.exec(sql);
      database.close();
    },
    async seal(key = "key", out = "seal.json") {
      await folder.cli(["seal", "--new-key", key]);
      return folder.cli(["seal", "--key", key, "--out", out]);
    },
  };
}

describe("verify and seal", () => {
  test("an edited action is named, and is not sealed", async () => {
    const { cli, json, id, at, alter, seal } = await ledger();
    expect(await json(["verify"])).toMatchObject({ ok: true, events: 4, actions: 2 });
    alter(`UPDATE events SET content = replace(content, '${SECRET}', 'eve')`);
    expect(await cli(["verify"])).toMatchObject({ code: 1, stdout: expect.stringContaining(id) });
    expect([(await seal()).code, existsSync(at("seal.json"))]).toEqual([1, false]);
  });

  test("only a seal notices a removed session, and only the key notices a forged seal", async () => {
    const { cli, alter, seal } = await ledger();
    await seal();
    expect(await cli(SEALED)).toMatchObject({ code: 0, stderr: "" });
    alter(`PRAGMA foreign_keys = OFF; DELETE FROM events WHERE session = 'other';
      DELETE FROM actions WHERE session = 'other'; DELETE FROM sessions WHERE id = 'other'`);
    expect(await cli(["verify"])).toMatchObject({ code: 0, stderr: expect.stringContaining("cannot notice") });
    expect(await cli(SEALED)).toMatchObject({ code: 1, stdout: expect.stringContaining('session "other"') });

    await seal("second", "forged.json");
    const unchecked = await cli(["verify", "--seal", "forged.json", "--json"]);
    expect(unchecked).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("--seal needs --key") });
    expect((await cli(["verify", "--seal", "forged.json", "--key", "key.pub"])).code).toBe(1);
  });

  test("no key or seal is replaced, and the private key is its owner's alone", async () => {
    const { cli, at, seal } = await ledger();
    await seal();
    const files = () => ["key", "key.pub", "seal.json"].map((name) => readFileSync(at(name), "utf8"));
    const before = files();
    writeFileSync(at("half.pub"), "mine");
    for (const args of [
      ["--new-key", "key"],
      ["--new-key", "half"],
      ["--key", "key", "--out", "key"],
      ["--key", "key", "--out", "seal.json"],
    ]) {
      expect(await cli(["seal", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining("exists") });
    }
    expect([files(), existsSync(at("half"))]).toEqual([before, false]);
    expect(statSync(at("key")).mode & 0o077).toBe(0);
  });

  test("reads a seal that a shell saved as UTF-16, and names a file that is not what it should be", async () => {
    const { cli, at } = await ledger();
    await cli(["seal", "--new-key", "key"]);
    const { stdout } = await cli(["seal", "--key", "key"]);
    writeFileSync(at("seal.json"), `\ufeff${stdout}\r\n`, "utf16le");
    expect((await cli(SEALED)).code).toBe(0);

    expect((await cli(["seal", "--key", "key.pub"])).stderr).toMatch(/^key\.pub: .*Ed25519 private key/);
    expect((await cli(["verify", "--seal", "key", "--key", "key.pub"])).stderr).toMatch(/^key: It is not a seal/);
    expect((await cli(["verify", "--seal", ""])).code).toBe(2);
  });

  test("a missing ledger does not verify", async () => {
    expect(await folderWith().cli(["verify"])).toMatchObject({ code: 2, stdout: "" });
  });
});

describe("prune", () => {
  test("erases from the files, and leaves a log that verifies and blocks the duplicate", async () => {
    const { cli, json, id, at, propose, hold, seal } = await ledger();
    await hold({ to: "cy", amount: 3 }, { hold: true });
    await seal();
    expect(await json(["prune", "--session", "chat", "--yes"])).toEqual({ erased: 1, kept: 1, dryRun: false });

    const { stdout } = await cli(["show", id]);
    expect(stdout).toMatch(/^Erased /m);
    expect(stdout).not.toMatch(/^Arguments /m);
    expect((await cli(SEALED)).code).toBe(0);
    expect((await propose({ to: SECRET, amount: 1 })).status).toBe("duplicate");
    for (const file of ["ledger.db", "ledger.db-wal"]) {
      expect(readFileSync(at(`.countersign/${file}`)).includes(SECRET), file).toBe(false);
    }
  });

  test("a slip erases nothing", async () => {
    const { gate, cli, id } = await ledger();
    for (const [args, code, said] of [
      [["--before", "now"], 2, "To erase the content of 2 actions"],
      [["--before", "now", "--yes", "--dry-run"], 0, "Would erase the content of 2 actions"],
      [["--yes"], 2, "Say what to erase"],
      [["--before", "now", "--session", "", "--yes"], 2, "session"],
      [["--before", "6m", "--yes"], 2, "m is minutes"],
      [["--before", "2999-01-01", "--yes"], 2, "in the future"],
      [["--before", "30d", "--yes"], 0, "Erased the content of 0 actions"],
    ]) {
      const { stdout, stderr, code: exit } = await cli(["prune", ...args]);
      expect([exit, stdout + stderr]).toEqual([code, expect.stringContaining(said)]);
    }
    expect((await gate.get(id)).args.to).toBe(SECRET);
  });
});

test("backup copies a ledger in use, and replaces no file", async () => {
  const { cli, json, hold } = await ledger();
  expect((await cli(["backup", "copies/one.db"])).code).toBe(0);
  await hold({ to: "cy", amount: 3 });
  expect(await cli(["backup", "copies/one.db"])).toMatchObject({ code: 2, stderr: expect.stringContaining("exists") });
  expect(await json(["verify", "--store", "copies/one.db"])).toMatchObject({ ok: true, actions: 2 });
});
