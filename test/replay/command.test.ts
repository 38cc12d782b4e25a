import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { runCli } from "../support/cli.js";
import { chat, folderWith, jsonLines, replay } from "./support.js";

const LOG = [chat("a", [["get"], ["pay", { to: "Zoë" }]]), chat("b", [["get"]])];
const POLICY = `
tools: { get: { tier: 1 } }
rules:
  - { name: no-payments, tool: pay, when: "args.to == 'Zoë'", then: deny }
  - { name: idle, tool: other, then: deny }
`;
const run = (files, args) => runCli(["replay", ...args], { cwd: folderWith(files) });

it("prints a table by tool and a table by rule", async () => {
  const { code, stdout } = await run({ "countersign.yaml": POLICY, "log.jsonl": LOG }, ["log.jsonl"]);
  expect(code).toBe(0);
  expect(stdout).toBe(`Judged 3 calls in 2 conversations.

TOOL   CALLS  ALLOWED  ASKED  DENIED  INVALID  DUPLICATE
get        2        2      0       0        0          0
pay        1        0      0       1        0          0
(all)      3        2      0       1        0          0

RULE         CALLS  ALLOWED  ASKED  DENIED  INVALID  DUPLICATE
no-payments      1        0      0       1        0          0
idle             0        0      0       0        0          0
(no rule)        2        2      0       0        0          0
`);
});

it("reads a pretty-printed UTF-16 array with a byte-order mark and CRLF like clean lines", async () => {
  const saved = Buffer.from(`\ufeff${JSON.stringify(LOG, null, 4).replaceAll("\n", "\r\n")}`, "utf16le");
  const { code, verdicts } = await replay({ "countersign.yaml": POLICY, "log.jsonl": saved });
  expect({ code, verdicts }).toEqual({ code: 0, verdicts: ["allowed", "denied", "allowed"] });
});

it("reports each broken row by line, goes on, and exits 1", async () => {
  const text = `{"messages": [{"role": "us\n\n${jsonLines([LOG[0], { id: "empty" }, LOG[1]])}`;
  const { code, stderr, summary } = await replay({ "log.jsonl": text });
  expect(code).toBe(1);
  expect(stderr).toContain("log.jsonl:1: the row is cut off");
  expect(stderr).toContain('log.jsonl:4: the row has no "messages".');
  expect(summary).toMatchObject({ conversations: 2, calls: 3, broken: 2 });
});

it.each([
  ["\n", "log.jsonl is empty."],
  ['{"messages":[{"role":"user","content":"Hi"}]}', "log.jsonl has no tool calls."],
])("fails if it judges nothing in %j", async (text, why) => {
  const { code, stderr } = await run({ "log.jsonl": text }, ["log.jsonl"]);
  expect(code).toBe(1);
  expect(stderr).toContain(`${why}\nNo call was judged`);
});

it("refuses a row over 32 MiB, and goes on", async () => {
  const { stderr, summary } = await replay({ "log.jsonl": [chat("big", [["get", {}, "x".repeat(2 ** 25)]]), LOG[1]] });
  expect(stderr).toContain("log.jsonl:1: the row is over the limit of 33554432 bytes.");
  expect(summary).toMatchObject({ conversations: 1, broken: 1 });
});

it("escapes a model's text on both streams", async () => {
  const text = `${jsonLines([chat("a", [["\u001b[2Jpay\u202e"]])])}{\u009b31m\u202e}\n`;
  const { stdout, stderr } = await run({ "log.jsonl": text }, ["log.jsonl"]);
  expect(stdout).toContain(String.raw`\u001b[2Jpay\u202e`);
  expect(stderr).toContain(String.raw`\u009b31m\u202e`);
});

it("shows progress on stderr", async () => {
  const log = Array.from({ length: 100 }, (_, id) => chat(id, Array(50).fill(["get"])));
  const { stderr } = await replay({ "countersign.yaml": POLICY, "log.jsonl": log });
  expect(stderr).toContain("Replaying: 5000 calls in 100 conversations, 100% read");
});

it.each([
  [["absent.jsonl"], "Cannot read absent.jsonl: there is no such file."],
  [["."], "Cannot read .: it is a folder."],
  [["--error-pattern", "("], "Invalid regular expression"],
  [["--error-pattern", ""], "would match every result"],
  [["--tools", "log.jsonl"], 'log.jsonl:1: a tool has no "name".'],
  [["--tools", "empty.json"], "empty.json defines no tools."],
  [["--calls", "absent/calls.jsonl"], "Cannot write absent/calls.jsonl"],
])("exits 2 with no result for %j", async (args, message) => {
  const { code, stdout, stderr } = await run({ "log.jsonl": LOG, "empty.json": "[]" }, ["log.jsonl", ...args]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(message);
});

const KEPT = {
  "log.jsonl": LOG,
  "countersign.yaml": { store: "ledger.db", mcpServers: "mcp.json" },
  "mcp.json": { mcpServers: {} },
  "ledger.db": "kept",
  "ledger.db-wal": "commits that are not yet in the main file",
};

it.each(Object.keys(KEPT))("does not let --calls overwrite %s", async (name) => {
  const cwd = folderWith(KEPT);
  const before = readFileSync(join(cwd, name), "utf8");
  const { code } = await runCli(["replay", "log.jsonl", "--calls", `./${name}`], { cwd });
  expect(code).toBe(2);
  expect(readFileSync(join(cwd, name), "utf8")).toBe(before);
});
