import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { chat, folderWith, replay } from "./support.js";

const policyOf = (allowUpTo, denyOver, settings) => ({
  tools: { pay: { tier: 3, ...settings } },
  rules: [
    { name: "small", tool: "pay", when: `args.n <= ${allowUpTo}`, then: "allow" },
    { name: "huge", tool: "pay", when: `args.n > ${denyOver}`, then: "deny" },
  ],
});
const LOG = chat(
  "c",
  [5, 50, 500].map((n) => ["pay", { n }]),
);
const against = (old, current) =>
  replay({ "log.jsonl": LOG, "old.yaml": old, "countersign.yaml": current }, ["log.jsonl", "--against", "old.yaml"]);

test("a looser verdict under the configured policy exits 1", async () => {
  const { code, summary, calls } = await against(policyOf(10, 1000), policyOf(100, 100));
  expect(code).toBe(1);
  expect(summary).toMatchObject({
    old: "old.yaml",
    new: "countersign.yaml",
    calls: 3,
    looser: 1,
    stricter: 1,
    other: 0,
  });
  const call = { conversation: "c", tool: "pay", old: { verdict: "asked" } };
  expect(summary.changes).toEqual([
    { ...call, call: 1, change: "looser", new: { verdict: "allowed", rule: "small" } },
    { ...call, call: 2, change: "stricter", new: { verdict: "denied", rule: "huge" } },
  ]);
  expect(calls[1]).toMatchObject({ verdict: "allowed", old: { verdict: "asked" } });
});

const asking = (approvers, approval) => ({
  approval,
  rules: [{ name: "big", when: "args.n > 100", then: "ask", approvers }],
});

test.each([
  ["a role is removed", asking({ role: "finance" }), asking(undefined)],
  ["a quorum is lowered", asking({ quorum: 3 }), asking({ quorum: 2 })],
  ["the rule that named a role is removed", asking({ role: "finance" }), { name: "default" }],
])("it is looser when %s, and stricter the other way round", async (_, strict, loose) => {
  expect(await against(strict, loose)).toMatchObject({ code: 1, summary: { looser: 1, stricter: 0 } });
  expect(await against(loose, strict)).toMatchObject({ code: 0, summary: { looser: 0, stricter: 1 } });
});

test("another role, or leave to approve one's own call, is looser, and the table says who is asked", async () => {
  expect(await against(asking(), asking(undefined, { self: true }))).toMatchObject({ code: 1, summary: { looser: 3 } });
  const { cwd } = await against(asking({ role: "finance", quorum: 2 }), asking({ role: "support", quorum: 2 }));
  expect(await runCli(["replay", "log.jsonl", "--against", "old.yaml"], { cwd })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /looser .* asked of 2 people with the role finance \(big\) +asked of 2 people with the role support/,
    ),
  });
});

test("from denied to asked is looser, and the other way round is not", async () => {
  expect(await against(policyOf(10, 100), policyOf(10, 1000))).toMatchObject({ code: 1, summary: { looser: 1 } });
  expect(await against(policyOf(10, 1000), policyOf(10, 100))).toMatchObject({ code: 0, summary: { stricter: 1 } });
});

test("spot checks change nothing, and the end of a dry run gets a note", async () => {
  const { code, summary, stderr } = await against(
    { ...policyOf(10, 100, { spotCheck: 1 }), dryRun: true },
    policyOf(10, 100),
  );
  expect([code, summary.changes]).toEqual([0, []]);
  expect(stderr).toContain("The old policy only previews writes");
});

test("the old policy's paths start where the new one's do", async () => {
  const policy = { module: "./tools.mjs" };
  const tools = 'export default [{ name: "put", tier: 2, paths: ["p"], input: { type: "object" }, execute() {} }];';
  const cwd = folderWith({ "countersign.yaml": policy, "tools.mjs": tools });
  writeFileSync(join(cwd, "log.jsonl"), JSON.stringify(chat("c", [["put", { p: join(cwd, "workspace/a") }]])));
  mkdirSync(join(cwd, "saved"));
  writeFileSync(join(cwd, "saved/old.yaml"), JSON.stringify(policy));
  const { code, stdout } = await runCli(["replay", "log.jsonl", "--against", "saved/old.yaml", "--json"], { cwd });
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { verdicts: { allowed: 1 }, changes: [] }]);
});

test("--now sets the time of every call", async () => {
  const policy = { rules: [{ when: "now == date('2001-02-03')", then: "deny" }] };
  const { verdicts } = await replay({ "log.jsonl": LOG, "countersign.yaml": policy }, [
    "log.jsonl",
    "--now",
    "2001-02-03",
  ]);
  expect(verdicts).toEqual(["denied", "denied", "denied"]);
});

test.each([
  [[], "or pass --ledger"],
  [["log.jsonl", "--ledger"], "not both"],
  [["--ledger"], "There is no ledger"],
  [["--ledger", "--error-pattern", "x"], "cannot be used with"],
  [["log.jsonl", "--against", "old.yaml"], "no countersign.yaml to compare"],
  [["log.jsonl", "--config", "old.yaml", "--against", "absent.yaml"], "Cannot read absent.yaml"],
  [["log.jsonl", "--config", "new.yaml", "--against", "old.yaml", "--calls", "old.yaml"], "would overwrite old.yaml"],
])("%j is bad usage", async (args, message) => {
  const cwd = folderWith({ "log.jsonl": LOG, "old.yaml": {}, "new.yaml": {} });
  expect(await runCli(["replay", ...args], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
