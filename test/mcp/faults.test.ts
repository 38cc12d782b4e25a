import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createFixture } from "../conformance/fixture.js";
import { ALLOW } from "../support/calls.js";
import { CLI, startCli } from "../support/cli.js";
import { eventually, gatewayClient, listen, openProject, project, textOf } from "./support.js";

const open = (policy = {}, ...flags) =>
  project(({ bank }) => ({ mcpServers: { bank: bank(...flags) }, ...ALLOW, ...policy }));

test.each(["pay", "jot"])(
  "a server that exits after the write %s: unknown, never resent, and restarted",
  async (tool) => {
    const made = project(({ bank }) => ({ mcpServers: { a: bank(), b: bank() }, mcp: { prefix: true }, ...ALLOW }));
    const { gate, propose, warnings } = await openProject(made);
    const lost = await propose(`a__${tool}`, { how: "exit" });
    expect(lost).toMatchObject({
      status: "unknown",
      message: expect.stringMatching(/"a" exited with code 1.*Do not repeat/),
    });
    expect((await propose("b__balance")).status).toBe("executed");
    expect((await propose("a__balance")).status).toBe("executed");
    await gate.recover();
    expect(await propose(`a__${tool}`, { how: "exit" })).toMatchObject({ status: "unknown", actionId: lost.actionId });
    expect(made.effects()).toEqual([tool, "balance", "balance"]);
    expect(warnings).toEqual(['The MCP server "a" exited with code 1. Trying again in 250ms.']);
  },
);

test("a write that times out is unknown, and the server is told to stop", async () => {
  const made = open({ tools: { pay: { timeout: "2s" } } });
  const { propose } = await openProject(made);
  expect(await propose("pay", { how: "hang" })).toMatchObject({ status: "unknown", code: "timeout" });
  expect((await propose("pay", { how: "hang" })).status).toBe("unknown");
  await eventually(() => expect(made.effects("cancelled")).toHaveLength(1));
  expect(made.effects()).toEqual(["pay"]);
});

test("a server's error reaches the client whole, and for a write with a word on what became of it", async () => {
  const made = open({}, "noisy");
  const { call } = await gatewayClient(made, { door: "http" });
  const refusal = { content: [{ type: "text", text: "No funds." }], structuredContent: { short: 5 }, isError: true };
  expect(await call("balance", { how: "refuse" })).toEqual(refusal);
  const rejection = { code: -32602, message: "Bad account.", data: { field: "to" } };
  await expect(call("balance", { how: "reject" })).rejects.toMatchObject(rejection);

  const note = { type: "text", text: expect.stringContaining("may be partly done") };
  expect(await call("pay", { how: "refuse" })).toMatchObject({ ...refusal, content: [...refusal.content, note] });
  const broken = call("jot", { how: "break" });
  await expect(broken).rejects.toMatchObject({ code: -32603, message: expect.stringMatching(/partly done.*Oops/) });
  for (const [how, said] of Object.entries({
    reject: "Bad account.",
    break: "Oops.",
    garble: "no usable answer",
    defer: 'has "task" and no content',
  }))
    expect(textOf(await call("pay", { how }))).toMatch(new RegExp(`It is not known whether.*${said}`));
  await expect(call("pya")).rejects.toMatchObject({ code: -32602 });
  const { actions } = await (await made.observer()).list({ order: "oldest" });
  const expected = [...Array(4).fill("failed"), ...Array(4).fill("unknown"), "denied"];
  expect(actions.map(({ status }) => status)).toEqual(expected);
});

test("a server that is down is tried ever more rarely, fails its calls unsent, and joins when it is up", async () => {
  const made = open();
  const down = join(made.folder, "down");
  writeFileSync(down, "");
  const { servers, propose, warnings } = await openProject(made);
  await eventually(() => expect(warnings.length).toBeGreaterThan(1));
  const said = 'The MCP server "bank" did not start: it exited with code 3. It said: Error: the vault is locked.';
  expect(warnings.slice(0, 2)).toEqual([`${said} Trying again in 250ms.`, `${said} Trying again in 500ms.`]);
  rmSync(down);
  await eventually(() => expect(servers.tools).toEqual(["balance", "pay", "jot"]));

  writeFileSync(down, "");
  expect((await propose("balance", { how: "exit" })).status).toBe("failed");
  expect(await propose("pay")).toMatchObject({ status: "failed", message: expect.stringContaining("was not sent") });
  expect(made.effects()).toEqual(["balance"]);
});

test("an action that is approved while its server is down waits for it", async () => {
  const made = open({ rules: [] });
  const { gate, propose, warnings } = await openProject(made);
  const { actionId } = await propose("pay");
  writeFileSync(join(made.folder, "down"), "");
  await propose("balance", { how: "exit" });
  await eventually(() => expect(warnings).not.toEqual([]));
  expect((await gate.approve(actionId, { by: "lead" })).status).toBe("approved");
  rmSync(join(made.folder, "down"));
  expect((await gate.wait(actionId)).status).toBe("executed");
});

test.each([false, true])(
  "an HTTP server that goes away in a write, and comes back (legacy: %s)",
  async (legacyOnly) => {
    let fixture = createFixture({ legacyOnly });
    let calls = 0;
    let breaks = false;
    const { url, close } = await listen(async (request) => {
      const isCall = (await request.clone().text()).includes('"tools/call"');
      if (isCall && breaks) {
        calls += 1;
        return new Response(": working\n\n", { headers: { "content-type": "text/event-stream" } });
      }
      return fixture(request);
    });
    onTestFinished(close);
    const { propose } = await openProject(project({ mcpServers: { remote: { url } }, ...ALLOW }));

    // A new fixture has forgotten every session.
    fixture = createFixture({ legacyOnly });
    expect((await propose("test_simple_text")).status).toBe("executed");
    breaks = true;
    expect(await propose("test_image_content")).toMatchObject({ status: "unknown", code: "tool_error" });
    breaks = false;
    expect((await propose("test_audio_content")).status).toBe("executed");
    expect(calls).toBe(1);
  },
);

test("a fault of the configuration stops the start, names each server, and leaves stdout empty", async () => {
  for (const [mcpServers, message] of [
    [
      () => ({ lost: { command: "no-such-program" } }),
      /"lost" cannot start: its command "no-such-program" was not found/,
    ],
    [
      () => ({ keyed: { url: "http://127.0.0.1/$\u007bUNSET_KEY}" } }),
      /"keyed" needs the environment variable UNSET_KEY/,
    ],
    [({ bank }) => ({ one: bank(), two: bank() }), /"one" has a tool named "pay", and so has the server "two".*prefix/],
  ]) {
    const { code, stdout, stderr } = await project((made) => ({ mcpServers: mcpServers(made) })).cli("mcp");
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toMatch(message);
  }
});

test("a gateway that its own policy starts refuses to start another", async () => {
  const made = project();
  const config = join(made.folder, "other.yaml");
  const itself = { command: "sh", args: ["-c", '"$0" "$1" mcp --config "$2"', process.execPath, CLI, config] };
  writeFileSync(config, JSON.stringify({ store: ":memory:", mcpServers: { itself } }));
  const { warnings } = await openProject({ config });
  await eventually(() => expect(warnings.join()).toContain("start a gateway for the same policy"));
});

test("a bad tool is left out alone, and a cursor that never advances is an error", async () => {
  const made = open();
  const broken = { type: "object", properties: { a: { $ref: "#/nowhere" } } };
  const changes = { jot: { inputSchema: broken }, odd: { inputSchema: [] }, "a b": {}, pay: { outputSchema: broken } };
  writeFileSync(join(made.folder, "tools.json"), JSON.stringify(changes));
  const { servers, warnings } = await openProject(made);
  expect(servers.tools).toEqual(["balance", "pay"]);
  expect(warnings).toEqual([
    expect.stringMatching(/"bank" has a tool, "pay", that is offered without its output schema/),
    expect.stringMatching(/"bank" has a tool, "jot", that is left out: its input schema cannot compile/),
    expect.stringMatching(/"bank" has a tool, "odd", that is left out: its inputSchema/),
    expect.stringMatching(/"bank" has a tool, "a b", that is left out/),
  ]);
  expect((await openProject(open({}, "stuck"))).warnings[0]).toMatch(/"bank".*cursor for tools\/list never ends/);
});

test("a server gets its own variables, and not the gateway's", async () => {
  process.env.GATEWAY_SECRET = "s3cret";
  onTestFinished(() => void delete process.env.GATEWAY_SECRET);
  const made = project(({ bank }) => ({ mcpServers: { bank: { ...bank(), env: { KEY: "$GATEWAY_SECRET" } } } }));
  const env = JSON.parse(textOf((await (await openProject(made)).propose("balance", { how: "env" })).result));
  expect([env.KEY, env.GATEWAY_SECRET]).toEqual(["s3cret", undefined]);
});

function isAlive(pid) {
  return /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);
}

test.each(["end of input", "SIGTERM", "SIGKILL"])(
  "after %s no process is left, and stdout holds only protocol",
  async (how) => {
    const made = open({ module: "./tools.js" }, "stubborn", "noisy");
    const module = `
      import { execSync } from "node:child_process";
      import { writeSync } from "node:fs";
      console.log("loading");
      function execute() {
        process.stdout.write("run\\n");
        writeSync(1, "half a line");
        execSync("cat; echo child", { stdio: "inherit" });
        process.send?.("ready");
        return process.pid;
      }
      export default [{ name: "shout", tier: 1, input: { type: "object" }, execute }];`;
    writeFileSync(join(made.folder, "tools.js"), module);
    const { child, done, shown, type } = startCli(["mcp", "--config", made.config]);
    const request = (id, params) => type(`${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params })}\n`);
    type("not json\n");
    request(1, { name: "shout" });
    await shown('"id":1');
    const pids = made.effects("pids");
    expect(pids.map(isAlive)).toEqual([true, true]);

    if (how === "SIGTERM") {
      request(2, { name: "pay", arguments: { how: "hang" } });
      await eventually(() => expect(made.effects()).toEqual(["pay"]));
    }
    if (how === "end of input") child.stdin.end();
    else child.kill(how);
    const { code, stdout, stderr } = await done;
    expect(code).toBe(how === "SIGKILL" ? null : 0);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).id),
    ).toEqual([1]);
    expect(stderr).toMatch(/loading.*run.*half a line.*child/s);
    const gateway = JSON.parse(stdout).result.content[0].text;
    await eventually(() => expect([...pids, gateway].map(isAlive)).toEqual([false, false, false]));
    if (how === "SIGTERM")
      expect((await (await made.observer()).list({ tool: "pay" })).actions[0].status).toBe("unknown");
  },
);

test.each(["end of input", "SIGTERM"])(
  "after %s nothing new is claimed, even for a call already taken",
  async (how) => {
    const made = open({ module: "./tools.js" });
    // Its schema's check lasts until the gateway has stopped listening.
    const module = `
    import { appendFileSync } from "node:fs";
    const stopped = new Promise((resolve) => {
      process.on("SIGTERM", resolve).on("message", ({ protocol }) => protocol === null && resolve());
    }).then(() => new Promise(setImmediate));
    async function validate(value) {
      console.error("checking;");
      await stopped;
      return { value };
    }
    const input = { "~standard": { version: 1, vendor: "own", validate, jsonSchema: { input: () => ({ type: "object" }) } } };
    const execute = () => appendFileSync(${JSON.stringify(join(made.folder, "effects"))}, "slow\\n");
    export default [{ name: "slow", tier: 2, input, execute }];`;
    writeFileSync(join(made.folder, "tools.js"), module);
    const { child, done, shown, type } = startCli(["mcp", "--config", made.config]);
    type(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "slow" } })}\n`);
    await shown("checking;");
    if (how === "SIGTERM") child.kill(how);
    else child.stdin.end();
    expect([(await done).code, made.effects()]).toEqual([0, []]);
    expect((await (await made.observer()).list()).actions).toEqual([]);
  },
);

test("a gateway that is killed as it starts leaves no second process", async () => {
  const made = open({ module: "./tools.js" });
  writeFileSync(join(made.folder, "tools.js"), "setInterval(() => {}, 1000); export default [];");
  // The second process stops here, before any of its own code, until the first is gone.
  const stall = `
    if (process.send) {
      console.error("second:" + process.pid + ";");
      await new Promise((resolve) => process.once("disconnect", resolve));
    }`;
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(stall)}` };
  const { child, done, shown } = startCli(["mcp", "--config", made.config], { env });
  await shown(";");
  child.kill("SIGKILL");
  const [, pid] = /second:(\d+)/.exec((await done).stderr);
  await eventually(() => expect(isAlive(pid)).toBe(false));
});
