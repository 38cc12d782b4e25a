import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pay } from "../support/calls.js";
import { startCli } from "../support/cli.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";

// Holds the backup at its last step, when the partial file is whole, for as long as the test needs.
const STALL = `
  import fs from "node:fs/promises";
  import { syncBuiltinESMExports } from "node:module";
  fs.link = () => new Promise(() => setInterval(() => console.log("stalled"), 20));
  syncBuiltinESMExports();`;

async function interruptedBackup(signal) {
  const [store, cwd] = [ledgerPath(), scratch()];
  const gate = await openGate({ tools: [recordingTool().tool], store });
  await gate.propose(pay());
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(STALL)}` };
  const { child, done, shown } = startCli(["backup", "copy.db", "--store", store], { cwd, env });
  await shown("stalled");
  expect(readdirSync(cwd)).toEqual([expect.stringMatching(/^copy\.db\..*\.partial$/)]);
  child.kill(signal);
  await done;
  expect(child.signalCode).toBe(signal);
  return { gate, cwd };
}

test.each(["SIGINT", "SIGTERM"])("%s in a backup leaves no file", async (signal) => {
  expect(readdirSync((await interruptedBackup(signal)).cwd)).toEqual([]);
});

test("what a killed backup left goes at the next backup to that path, and nothing else does", async () => {
  const { gate, cwd } = await interruptedBackup("SIGKILL");
  const [partial] = readdirSync(cwd);
  const others = ["copy.db.1.partial", `other-${partial}`];
  for (const name of [...others, `${partial}-journal`]) writeFileSync(join(cwd, name), "");
  await gate.backup(join(cwd, "copy.db"));
  expect(readdirSync(cwd).sort()).toEqual(["copy.db", ...others]);
});

test("of two backups to one path at once, one is written whole and the other is refused", async () => {
  const gate = await openGate({ tools: [recordingTool().tool], store: ledgerPath() });
  await gate.propose(pay());
  const folder = scratch();
  const store = join(folder, "copy.db");
  const endings = await Promise.allSettled([gate.backup(store), gate.backup(store)]);
  expect(endings.map(({ reason }) => reason?.code).sort()).toEqual(["invalid_file", undefined]);
  expect(readdirSync(folder)).toEqual(["copy.db"]);
  expect(await (await openGate({ store })).verify()).toMatchObject({ ok: true, actions: 1 });
});
