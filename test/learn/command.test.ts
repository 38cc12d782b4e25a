import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { chat, folderWith, jsonLines } from "../replay/support.js";
import { runCli } from "../support/cli.js";
import { openGate } from "../support/gates.js";
import { times } from "./support.js";

const LOG = times(6, (n) => chat(n, [["pay", { amount: n }]]));

it("prints a policy that passes a strict check, and exits 1 for a broken row", async () => {
  const cwd = folderWith({ log: `${jsonLines(LOG)}{"cut` });
  const { code, stdout, stderr } = await runCli(["learn", "log"], { cwd });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("log:7: the row is cut off") });
  writeFileSync(join(cwd, "countersign.yaml"), stdout);
  const checked = await runCli(["check", "--strict"], { cwd });
  expect(checked).toMatchObject({ code: 0, stdout: expect.stringContaining("is valid: 2 rules, 1 limit") });
});

it("learns from the ledger, and says which of the policy's tests no longer pass", async () => {
  const policy = { tools: { pay: { tier: 2 } }, tests: [{ tool: "pay", args: { amount: 900 }, expect: "allowed" }] };
  const cwd = folderWith({ "countersign.yaml": { ...policy, store: "ledger.db" } });
  const tools = [{ name: "pay", input: { type: "object" }, execute: () => "paid" }];
  const gate = await openGate({ tools, policy, store: join(cwd, "ledger.db") });
  for (const n of LOG.keys()) await gate.propose({ session: `s${n}`, tool: "pay", args: { amount: n } });
  const { code, stdout } = await runCli(["learn", "--ledger", "--json"], { cwd });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ sessions: 6, calls: 6, findings: [expect.stringContaining("was asked")] });
});

it("names the version that it adds to, as replay does", async () => {
  const cwd = folderWith({ log: LOG, "countersign.yaml": { version: "b" }, old: { version: "a" } });
  expect((await runCli(["learn", "log"], { cwd })).stderr).toContain("adds to version b.");
  const { stdout } = await runCli(["replay", "log", "--against", "old"], { cwd });
  expect(stdout).toMatch(/^Old policy: .*old \(version a\)\nNew policy: .* \(version b\)\n/);
});

it("prints nothing and fails if no call went well", async () => {
  const { code, stdout, stderr } = await runCli(["learn", "log", "--error-pattern", "ok"], {
    cwd: folderWith({ log: LOG }),
  });
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain("nothing to learn from");
});

it("reads a log that is larger than its heap, in which no value comes twice", async () => {
  const log = times(5000, (n) => {
    const text = `${n} `.padEnd(5000, "x");
    return chat(n, [
      ["get", { id: `A${n}` }, text],
      ["pay", { id: `A${n}`, amount: n, type: text, [text.slice(0, 20)]: n }],
    ]);
  });
  const env = { NODE_OPTIONS: "--max-old-space-size=32" };
  const { code, stdout } = await runCli(["learn", "log"], { cwd: folderWith({ log }), env });
  expect(code).toBe(0);
  expect(stdout).toContain("from 10000 calls in 5000 sessions");
});
