import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { CountersignError, connect } from "../../src/client/index.js";
import { ToolError } from "../../src/index.js";
import { createHandler, revokeToken } from "../../src/server/index.js";
import { eventually } from "../recovery/support.js";
import { CARD, openServer, sampleTools } from "../server/support.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";
import { deferred } from "../support/time.js";

async function openClient(serverOptions, clientOptions) {
  const node = await openServer(serverOptions);
  const { token } = await node.as("agent");
  return { ...node, token, client: await connect({ url: node.url, token, ...clientOptions }) };
}

/** A fetch that delivers each proposal and loses its first answer. The retry goes to `retryUrl()`, if that is given. */
function losingFetch(retryUrl) {
  return async (url, init) => {
    if (init.method !== "POST") return fetch(url, init);
    if (init.headers["countersign-retry"]) return fetch(retryUrl ? new URL(url.pathname, retryUrl()) : url, init);
    await (await fetch(url, init)).text();
    throw new TypeError("fetch failed");
  };
}

test("the same code gets the same answers from a gate and from a client", async () => {
  async function story(gate, approver) {
    const told = ["openai", "anthropic", "gemini", "mcp"].map((format) => gate.declarations(format));
    const calls = [
      ["look", undefined],
      ["jot", '```json\n{"n": "1"}\n```'],
      ["jot", { n: 1 }],
      ["jot", '{"n": 1, "n": 2}'],
      ["jot", { n: 2 ** 60 }],
      ["jot", [1]],
      ["lose", {}],
      ["nope", {}],
      ["pay", { to: new Date(0), amount: 1, card: CARD, extra: undefined }],
    ];
    for (const [tool, args] of calls) told.push(await gate.propose({ session: "s", tool, args }));
    const { actionId } = told.at(-1);
    told.push(await gate.wait(actionId, { timeoutMs: 20 }), (await gate.get(actionId)).args);
    const waiting = gate.wait(actionId);
    await approver.approve(actionId, { by: "ann" });
    told.push(await waiting, await gate.get("act_0").catch((error) => [error instanceof CountersignError, error.code]));
    told.push((await gate.propose({ session: "s", tool: "jot", args: { n: Number.NaN } })).status);
    await gate.close();
    told.push(await gate.get(actionId).catch(({ code }) => code));
    return JSON.parse(JSON.stringify(told).replace(/act_\w+|[0-9a-f]{64}/g, "*"));
  }
  const embedded = await openGate({ tools: sampleTools().tools });
  const { client, gate } = await openClient();
  expect(await story(client, gate)).toEqual(await story(embedded, embedded));
});

const refusing = () =>
  recordingTool({ name: "fail", tier: 2, input: z.object({}), execute: () => Promise.reject(new ToolError("No.")) })
    .tool;
const ENDINGS = { look: "executed", jot: "executed", fail: "failed", lose: "unknown", nope: "denied" };

test.each([undefined, "call_0"])("a lost answer makes no second action, with the callId %s", async (callId) => {
  const { client, gate } = await openClient({ tools: [...sampleTools().tools, refusing()] }, { fetch: losingFetch() });
  const outcomes = await Promise.all(
    Object.keys(ENDINGS).map((tool) => client.propose({ session: "s", tool, callId })),
  );
  expect(outcomes.map(({ status }) => status)).toEqual(Object.values(ENDINGS));
  expect((await gate.list()).actions).toHaveLength(5);
  // A new call is no retry.
  expect((await client.propose({ session: "s", tool: "look", callId })).actionId).not.toBe(outcomes[0].actionId);
});

test("nor does a retry that reaches another node", async () => {
  const tools = [...sampleTools().tools, refusing()];
  const { client, gate, store } = await openClient({ tools }, { fetch: losingFetch(() => other.url) });
  const other = await openServer({ tools, store });
  const outcomes = await Promise.all(Object.keys(ENDINGS).map((tool) => client.propose({ session: "s", tool })));
  expect(outcomes.map(({ status }) => status)).toEqual(Object.values(ENDINGS));
  expect((await client.propose({ session: "t", tool: "jot", callId: "call_0" })).status).toBe("duplicate");
  // A refusal ran nothing, so it is simply made again.
  const recorded = (await gate.list()).actions.map(({ tool }) => tool);
  expect(recorded.sort()).toEqual(["fail", "jot", "jot", "look", "lose", "nope", "nope"]);
});

test("a write whose caller left is collected by the identical call, though it may be repeated", async () => {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  let runs = 0;
  async function execute() {
    runs += 1;
    await released;
    return runs;
  }
  const { tool } = recordingTool({ name: "click", tier: 2, repeat: "allow", input: z.object({}), execute });
  const { client, gate, url, token } = await openClient({ tools: [tool] });
  const call = { session: "s", tool: "click" };
  const leaving = request(`${url}/v1/actions`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
  });
  leaving.on("error", () => {}).end(JSON.stringify(call));
  await eventually(() => runs).toBe(1);
  leaving.destroy();
  // The server has seen the close by the time that it answers a later request.
  await client.list();
  await client.list();
  release();
  await eventually(async () => (await gate.list()).actions[0].status).toBe("executed");
  expect(await client.propose(call)).toMatchObject({ status: "duplicate", result: 1 });
  expect(await client.propose(call)).toMatchObject({ status: "executed", result: 2 });
});

/** A client whose first proposal is dropped as it arrives. `beforeRetry` gets the promise of the lost answer. */
async function droppingClient(options, beforeRetry) {
  const { gate, url, token } = await openClient(options);
  const handler = await createHandler(gate);
  onTestFinished(() => handler.close());
  let lost: Promise<Response> | undefined;
  async function dropFirst(url, init) {
    if (init.headers["countersign-retry"]) await beforeRetry(lost);
    if (lost || init.method !== "POST") return handler.fetch(new Request(url, init));
    lost = handler.fetch(new Request(url, { ...init, signal: AbortSignal.abort() }));
    throw new TypeError("fetch failed");
  }
  return { gate, client: await connect({ url, token, fetch: dropFirst }) };
}

test.each(["while it runs", "after it has ended"])(
  "a retry %s collects the ending, so the next call runs",
  async (when) => {
    const [started, finish] = [deferred(), deferred()];
    function execute() {
      started.resolve();
      return finish.promise;
    }
    const { tool, effects } = recordingTool({ name: "click", tier: 2, repeat: "allow", input: z.object({}), execute });
    const { client } = await droppingClient({ tools: [tool] }, async (lost) => {
      await started.promise;
      if (when === "while it runs") return void setImmediate(finish.resolve);
      finish.resolve();
      await lost;
    });
    const click = async () => (await client.propose({ session: "s", tool: "click" })).status;
    expect([await click(), await click(), effects.length]).toEqual(["executed", "executed", 2]);
  },
);

test("a retry that is told only of a hold leaves the ending to be collected", async () => {
  const { tool, effects } = recordingTool({ repeat: "allow", input: z.object({}) });
  const { client, gate } = await droppingClient({ tools: [tool] }, async (lost) => {
    await gate.approve((await (await lost).json()).actionId, { by: "lead" });
  });
  const pay = async () => (await client.propose({ session: "s", tool: "pay" })).status;
  expect([await pay(), await pay(), effects.length]).toEqual(["pending", "duplicate", 1]);
});

test("a retry that arrives while the first is running joins it", async () => {
  let finish = () => {};
  const gateway = new Promise((resolve) => {
    finish = resolve;
  });
  const { tool, effects } = recordingTool({ name: "slow", tier: 1, input: z.object({}), execute: () => gateway });
  const impatient = async (url, init) => {
    const sent = fetch(url, init);
    if (init.method !== "POST") return sent;
    if (!init.headers["countersign-retry"]) return new Response("<h1>Gateway timeout</h1>", { status: 504 });
    finish("done");
    return sent;
  };
  const { client } = await openClient({ tools: [tool] }, { fetch: impatient });
  expect((await client.propose({ session: "s", tool: "slow", callId: "call_0" })).result).toBe("done");
  expect(effects).toHaveLength(1);
});

test.each(["gate_closed", "unauthorized"])(
  "after a lost answer, a retry's %s does not say that nothing ran",
  async (code) => {
    const losing = losingFetch();
    async function refusingRetries(url, init) {
      if (!init.headers["countersign-retry"]) return losing(url, init);
      const handler = await createHandler(gate);
      await (code === "gate_closed" ? handler.close() : revokeToken(gate, "agent"));
      return handler.fetch(new Request(url, init)).finally(handler.close);
    }
    const { client, gate, jotted } = await openClient({}, { fetch: refusingRetries, retries: 1 });
    await expect(client.propose({ session: "s", tool: "jot" })).rejects.toMatchObject({
      code: "unreachable",
      message: expect.stringContaining("may have arrived"),
      cause: { code },
    });
    expect(jotted).toHaveLength(1);
  },
);

test("declarations follow a change of policy", async () => {
  const { client, gate } = await openClient();
  await gate.reload({ allowlist: ["look"] });
  await client.propose({ session: "s", tool: "look" });
  expect(client.declarations("mcp").map(({ name }) => name)).toEqual(["look"]);
  gate.addTools([refusing()]);
  await gate.reload({});
  await client.refresh();
  expect(client.declarations("anthropic")).toHaveLength(5);
});

test("a wait ends when its signal aborts", async () => {
  const { client } = await openClient();
  const { actionId } = await client.propose({ session: "s", tool: "pay", args: { to: "a", amount: 1 } });
  await expect(client.wait(actionId, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    name: "TimeoutError",
  });
});

test("mistakes throw with a code, and name their cause", async () => {
  const { client, url, token, server } = await openClient({}, { retries: 0 });
  const failure = (promise) =>
    promise.then(
      () => "no error",
      ({ code, message }) => `${code}: ${message}`,
    );
  const propose = (more) => failure(client.propose({ session: "s", tool: "look", ...more }));
  expect(await failure(connect({ url, token: "cs_wrong" }))).toMatch(/^unauthorized/);
  expect(await failure(connect({ url, token: undefined }))).toMatch(/^invalid_usage: connect: token/);
  expect(await failure(connect({ url: "localhost:1", token }))).toMatch(/^invalid_usage: connect: url/);
  expect(await propose({ session: "" })).toMatch(/^invalid_usage: session/);
  expect(await propose({ principal: { id: "boss" } })).toMatch(/^forbidden: principal/);
  for (const n of [1n, new Map(), [undefined], () => {}])
    expect(await propose({ args: { n } })).toMatch(/not a JSON value/);
  for (const id of ["", "..", "a/b"]) expect(await failure(client.get(id))).toMatch(/^not_found/);
  await server.close();
  const offline = (_url, init) => (init.method === "POST" ? Promise.reject(new Error("Reset")) : Response.json([]));
  const cutOff = await connect({ url, token, retries: 1, fetch: offline });
  expect(await failure(cutOff.propose({ session: "s", tool: "look" }))).toMatch(
    /^unreachable: .*Reset.*may have arrived/,
  );
});

test("the client loads where no dependency, store or policy code exists", () => {
  const folder = scratch();
  const chunks = readdirSync(join(ROOT, "dist/chunks")).filter((name) => /^(client|rolldown-runtime)-/.test(name));
  // Whatever the client imports is bundled into its chunk, so more code would show in the size.
  for (const name of chunks) expect(statSync(join(ROOT, "dist/chunks", name)).size).toBeLessThan(20_000);
  for (const path of ["client", ...chunks.map((name) => `chunks/${name}`)])
    cpSync(join(ROOT, "dist", path), join(folder, path), { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  const { status, stderr } = spawnSync(process.execPath, [join(folder, "client/index.js")], { encoding: "utf8" });
  expect(status, stderr).toBe(0);
});

test("list gives an agent its own actions, filtered and in pages", async () => {
  const { client, as } = await openClient();
  const session = "a & b";
  await (await as("agent", { id: "other" })).propose("look", {}, { session });
  await client.propose({ session: "elsewhere", tool: "look" });
  await client.propose({ session, tool: "missing" });
  const read = await client.propose({ session, tool: "look" });
  const held = await client.propose({ session, tool: "pay", args: { to: "a", amount: 1 } });

  const filter = { session, status: ["executed", "pending"], order: "newest", limit: 1, tool: undefined };
  const first = await client.list({ ...filter, cursor: null });
  expect(first.actions).toMatchObject([{ id: held.actionId }]);
  const second = await client.list({ ...filter, cursor: first.cursor });
  expect(second).toMatchObject({ actions: [{ id: read.actionId }], cursor: null });
  expect((await client.list()).actions).toHaveLength(4);
  await expect(client.list({ principal: "other" })).rejects.toMatchObject({ code: "forbidden" });
});
