import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../cli/support.js";
import { CLI, runCli, startCli, startProcess } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { ROOT, skipWithout } from "../support/shared.js";
import { KEY, mockProvider } from "./mock-server.js";
import { pay } from "./support.js";

const env = { OPENAI_API_KEY: KEY };

const TOOLS = `
import { appendFileSync } from "node:fs";
export default [{
  name: "pay",
  tier: 3,
  input: { type: "object", properties: { to: { type: "string" }, amount: { type: "number" } } },
  execute({ amount }) {
    console.log("A tool's log is no part of the result.");
    appendFileSync("paid", amount + " ");
  },
}];`;

async function project(script, policy = "") {
  const rules = "rules: [{ tool: pay, when: args.amount <= 100, then: allow }]";
  const { cwd } = folderWith({
    "tools.mjs": TOOLS,
    paid: "",
    "countersign.yaml": `module: ./tools.mjs\n${rules}\n${policy}`,
  });
  const mock = await mockProvider("openai", script);
  const cli = (...args) => runCli(args, { cwd, env });
  async function json(...args) {
    const { code, stdout, stderr } = await cli(...args, "--json");
    return { exit: code, stderr, ...JSON.parse(stdout || "{}") };
  }
  const start = (...args) => startCli(args, { cwd, env });
  return { cwd, mock, cli, json, start, paid: () => readFileSync(join(cwd, "paid"), "utf8") };
}

test("a run without a key says which to set, and leaves no ledger", async () => {
  const { cwd, cli } = folderWith({ "countersign.yaml": "" });
  const ended = await cli(["run", "Hi.", "--model", "openai:x"], { env: { OPENAI_API_KEY: undefined } });
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining("Set OPENAI_API_KEY") });
  expect(readdirSync(cwd)).toEqual(["countersign.yaml"]);
});

test("a run pauses, is listed, and is resumed by another process once its call is approved", async () => {
  const { mock, cli, json, paid } = await project([
    { text: "Paying.", calls: [pay(1), pay(200)] },
    "Paid\tAnn. 👨‍👩‍👧‍👦👨‍👩‍👧\u001b[2J",
  ]);
  const paused = await json("run", "Pay Ann.", ...mock.flags, "--system", "Be brief.");
  expect(paused).toMatchObject({ exit: 0, status: "paused", text: "", pending: [expect.stringMatching(/^act_/)] });
  expect(paused.stderr).toContain(`countersign run --resume ${paused.runId}`);
  expect((await cli("run", "--list")).stdout).toMatch(new RegExp(`${paused.runId} +paused +1 .*Pay Ann`));

  await cli("approve", paused.pending[0]);
  const resumed = await cli("run", "--resume", paused.runId);
  expect(resumed).toMatchObject({ code: 0, stdout: "Paid\tAnn. 👨‍👩‍👧‍👦👨‍👩‍👧\\u001b[2J\n" });
  expect(resumed.stderr).toContain('pay {"to":"ann","amount":200}: executed');
  expect([paid(), mock.requests.length]).toEqual(["1 200 ", 2]);
  expect((await cli("run", "--resume", paused.runId)).stdout).toBe(resumed.stdout);
});

test("a run leaves another run's approved action alone, and --cancel cancels it", async () => {
  const { mock, cli, json, start, paid } = await project([
    { calls: [pay(200)] },
    { status: 429, headers: { "retry-after": "1" } },
    "Hi.",
  ]);
  const { runId, pending } = await json("run", "Pay.", ...mock.flags);
  await cli("approve", pending[0]);
  await start("run", "Greet.", ...mock.flags, "--mode", "read_only").done;
  expect(await json("show", pending[0])).toMatchObject({ status: "approved" });
  expect(await json("run", "--cancel", runId)).toMatchObject({ exit: 0, status: "failed", code: "cancelled" });
  expect([(await json("show", pending[0])).status, paid()]).toEqual(["cancelled", ""]);
});

test("--workspace adds the file tools, and it and --mode still hold on --resume", async () => {
  const write = (path) => ({ tool: "write_file", args: { path, content: "hi" } });
  const { cwd, mock, json } = await project(
    [{ calls: [write("a.txt")] }, { calls: [write("b.txt"), write("../c.txt")] }, "Done."],
    "mode: full",
  );
  mkdirSync(join(cwd, "work"));
  const { runId, ...limited } = await json(
    "run",
    "Write.",
    ...mock.flags,
    "--workspace",
    "work",
    "--mode",
    "workspace",
    "--max-steps",
    "1",
  );
  expect(limited).toMatchObject({
    exit: 1,
    status: "step_limit",
    stderr: expect.stringContaining("higher --max-steps"),
  });
  expect(await json("run", "--resume", runId, "--mode", "full")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("--mode is fixed"),
  });
  expect(await json("run", "--resume", runId, "--max-steps", "5")).toMatchObject({ exit: 0, status: "done" });
  expect([readdirSync(join(cwd, "work")), existsSync(join(cwd, "c.txt"))]).toEqual([["a.txt", "b.txt"], false]);
});

test("undo and rollback take back a run's file writes, given its --workspace", async () => {
  const write = (path) => ({ tool: "write_file", args: { path, content: "new" } });
  const { cwd } = folderWith({ "a.txt": "old" });
  const mock = await mockProvider("openai", [{ calls: [write("a.txt"), write("b.txt")] }, "Done."]);
  const options = { cwd: folderWith({ "package.json": "{}" }).cwd, env };
  const json = async (...args) => JSON.parse((await runCli([...args, "--workspace", cwd, "--json"], options)).stdout);
  const { runId } = await json("run", "Write.", ...mock.flags);
  expect(await runCli(["rollback", "--session", runId], options)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--workspace"),
  });
  const { steps } = await json("rollback", "--session", runId, "--dry-run");
  expect(await json("undo", steps[0].actionId)).toMatchObject({ status: "executed" });
  expect(await json("rollback", "--session", runId)).toMatchObject({ ok: true });
  expect([readdirSync(cwd), readFileSync(join(cwd, "a.txt"), "utf8")]).toEqual([["a.txt"], "old"]);
});

test.each([
  ["SIGINT", 130],
  ["SIGKILL", null],
])("after %s in the middle of a turn, the run is resumed", async (signal, exitCode) => {
  const { mock, json, start, paid } = await project([
    { calls: [pay(1)] },
    { text: "Halfway", cut: 3, next: "hang" },
    "Paid.",
  ]);
  const { child, shown, done } = start("run", "Pay.", ...mock.flags);
  await shown("Halfway");
  child.kill(signal);
  const { code, stderr } = await done;
  expect(code).toBe(exitCode);
  expect(await json("run", "--resume", /run_\w+/.exec(stderr)[0])).toMatchObject({
    status: "done",
    text: "Paid.",
    steps: 2,
  });
  expect(paid()).toBe("1 ");
});

test("at a terminal each held call is asked for, only yes approves, and stdout stays one JSON value", async (context) => {
  const version = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout ?? "";
  skipWithout(context, "util-linux's script", version.includes("util-linux"));
  const { cwd, mock, paid } = await project([{ calls: [pay(200), pay(300), pay(400)] }]);
  const command = `exec "$NODE" "$CLI" run Pay. ${mock.flags.join(" ")} --json > out.json`;
  const terminal = startProcess("script", ["-qec", command, "/dev/null"], {
    cwd,
    env: { ...env, NODE: process.execPath, CLI, SHELL: "/bin/sh" },
  });
  for (const [amount, answer] of [
    [200, "y"],
    [300, "n"],
    [400, ""],
  ]) {
    await terminal.shown(`"amount": ${amount}`);
    await terminal.shown("Enter to skip: ");
    terminal.type(`${answer}\r`);
  }
  expect((await terminal.done).code).toBe(0);
  expect(JSON.parse(readFileSync(join(cwd, "out.json"), "utf8"))).toMatchObject({ status: "paused" });
  expect(paid()).toBe("200 ");
});

test("a refused task and bad usage name their causes, and cost no request", async () => {
  const { mock, json } = await project([]);
  expect(await json("run", "<script>", ...mock.flags)).toMatchObject({
    exit: 1,
    status: "failed",
    code: "input_refused",
  });
  for (const [args, exit, cause] of [
    [["Pay."], 2, "--model"],
    [["Pay.", "--resume", "run_1"], 2, "cannot be given"],
    [["--resume", "run_1"], 1, "no run"],
    [["Pay.", ...mock.flags, "--workspace", ""], 2, "must not be empty"],
  ]) {
    expect(await json("run", ...args)).toEqual({ exit, stderr: expect.stringContaining(cause) });
  }
  expect(mock.requests).toEqual([]);
});

test("without the SDKs, the types need none, and a run names the one that it lacks", async () => {
  const cwd = scratch();
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  mkdirSync(join(cwd, "node_modules"));
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    if (!["@anthropic-ai", "openai", "@google"].includes(name))
      symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name), "junction");
  }
  const node = (...args) => startProcess(process.execPath, args, { cwd, env }).done;
  for (const [provider, sdk] of [
    ["anthropic", "@anthropic-ai/sdk"],
    ["openai", "openai"],
    ["gemini", "@google/genai"],
  ]) {
    const ended = await node(
      "dist/cli/main.js",
      "run",
      "Hi.",
      "--model",
      `${provider}:x`,
      "--base-url",
      "http://127.0.0.1:1",
    );
    expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining(`npm install ${sdk}\n`) });
  }
  const { stdout } = await node(
    "node_modules/typescript/bin/tsc",
    "--noEmit",
    "--module",
    "nodenext",
    "--types",
    "node",
    "dist/agent/index.d.ts",
  );
  expect(stdout).not.toMatch(/anthropic|openai|genai/);
});

test("the policy's MCP servers give tools, and a held call to one outlives the process", async () => {
  const folder = scratch();
  const server = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
  const policy = `mode: full\nmcpServers: ${JSON.stringify({ files: { command: process.execPath, args: [server, folder] } })}`;
  const path = join(folder, "a.txt");
  const calls = [
    { tool: "write_file", args: { path, content: "one\ntwo" } },
    { tool: "read_text_file", args: { path } },
  ];
  const { mock, cli, json } = await project([{ calls }, "Done."], `${policy}\ntools: { write_file: { tier: 4 } }`);
  const { runId, pending } = await json("run", "Write.", ...mock.flags, "--workspace", folder);
  expect(existsSync(path)).toBe(false);
  await cli("approve", pending[0]);
  expect(await json("run", "--resume", runId)).toMatchObject({ exit: 0, status: "done" });
  expect(mock.resultsIn()[1]).toBe("read_text_file ran.\none\ntwo");
});
