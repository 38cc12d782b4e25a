// Commands that only read, on the ledger that the release wrote.
import { generateKeyPairSync } from "node:crypto";
import { statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, inject, test } from "vitest";
import { runCli } from "../support/cli.js";
import { filesIn } from "../support/files.js";
import { scratch } from "../support/gates.js";
import { releasedPackage } from "../support/released.js";
import { contentsOf, copyOfFixture, FIXTURES, notes, openReleased } from "./support.js";

const POSTGRES = inject("postgres");

test.skipIf(POSTGRES)("no reading command changes a SQLite file, and the release opens its backup", async (context) => {
  const release = releasedPackage(context);
  const [store, cwd] = [await copyOfFixture(), scratch()];
  const { privateKey } = generateKeyPairSync("ed25519");
  writeFileSync(join(cwd, "key.pem"), privateKey.export({ type: "pkcs8", format: "pem" }));
  const tools = JSON.stringify(join(FIXTURES, "tools.js"));
  writeFileSync(join(cwd, "tools.mjs"), `import { shopTools } from ${tools}; export default shopTools({});`);
  const limits = [{ name: "new", tool: "wire", max: 3 }];
  writeFileSync(join(cwd, "countersign.yaml"), JSON.stringify({ name: "shop", store, module: "./tools.mjs", limits }));
  const before = filesIn(dirname(store));

  for (const command of [
    "verify",
    "seal --key key.pem",
    "backup copy.db",
    "log --at now",
    "export",
    "policy",
    `show ${notes.ids.running}`,
    "pending",
    "report",
    "pauses",
    "token list",
    "grant list",
    "run --list",
    "replay --ledger",
    "learn --ledger",
    "prune --session chat --dry-run",
    `undo ${notes.ids.undoable} --dry-run`,
  ]) {
    const { code, stderr } = await runCli(command.split(" "), { cwd });
    expect(code, `${command}: ${stderr}`).toBe(0);
    expect(filesIn(dirname(store)), command).toEqual(before);
  }

  // The release would leave a mark on, and its own log would then be taken for another ledger's.
  expect(statSync(join(cwd, "copy.db")).size % 512).toBe(0);
  const wayBack = await openReleased(release, { store: join(cwd, "copy.db") });
  expect(await wayBack.verify()).toMatchObject({ ok: true });
  expect(await wayBack.pauses()).toContainEqual(expect.objectContaining({ by: "countersign:restore" }));
});

test.runIf(POSTGRES)("a reading command reads a PostgreSQL ledger as it is, or says why it cannot", async () => {
  const [store, cwd] = [await copyOfFixture(), scratch()];
  const before = await contentsOf(store);
  const run = (...args) => runCli([...args, "--store", store], { cwd });
  expect(await run("verify")).toMatchObject({ code: 0 });
  expect((await run("log")).stdout).toContain(notes.ids.running);
  expect(await run("backup", "copy.db")).toMatchObject({ code: 2, stderr: expect.stringContaining("older format 1") });
  expect(await contentsOf(store)).toEqual(before);
});
