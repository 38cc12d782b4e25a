// The same calls, with the gateway and without it. What may differ is listed in docs/guides/differences.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createFixture } from "../conformance/fixture.js";
import { CHROMIUM } from "../inbox/chromium.js";
import { connect, eventually, gatewayClient, listen, project, reference, textOf } from "../mcp/support.js";
import { ALLOW } from "../support/calls.js";
import { skipWithout } from "../support/shared.js";
import { SERVERS } from "./mcp-servers.js";

const EVERYTHING_ALLOWED = {
  ...ALLOW,
  mode: "full",
  tools: { "*": { repeat: "allow" } },
  mcp: { prompts: true, resources: true },
};
const capabilities = { elicitation: { form: {}, url: {} }, sampling: {} };
const META = { "example.test/user": { id: 7, team: null }, baggage: "a=b" };
const KEY = "countersign/idempotencyKey";
/** The keys of `_meta` by which the two ends of one connection name themselves and their requests. */
const OF_THE_CONNECTION = /^(io\.modelcontextprotocol\/|progressToken$)/;
const HOUSEKEEPING = /^(initialize|server\/discover|subscriptions\/listen|notifications\/initialized|.*\/list)$/;

function without(object, isDropped) {
  return Object.fromEntries(Object.entries(object ?? {}).filter(([key]) => !isDropped(key)));
}

function withoutConnection({ _meta, ...rest }) {
  return { ...rest, _meta: without(_meta, (key) => OF_THE_CONNECTION.test(key)) };
}

/** Starts a server with a scratch home, and notes what is sent to it. */
function tapped({ command, args, env, cwd }, { folder }) {
  const words = ["-c", 'tee "$0" | "$@"', join(folder, "received"), command, ...args];
  return { command: "sh", args: words, cwd: cwd ?? folder, env: { ...env, HOME: folder } };
}

/** One client's session with a server, directly or not. `view` is all that each side has seen. */
async function open(entryOf, kind, isGated, policy = {}) {
  const made = project();
  const run = { work: made.work, seen: [], received: [] };
  const given = await entryOf(run);
  const entry = given.url ? given : tapped(given, made);
  made.write({ mcpServers: { server: entry }, ...EVERYTHING_ALLOWED, ...policy });
  const connected = await (isGated ? gatewayClient(made, { kind, capabilities }) : connect(kind, entry, capabilities));
  const { client } = connected;
  const heard = [];
  const hear = (answer) => (message) => {
    // The SDK spells out the default mode.
    const mode = message.method === "elicitation/create" ? "form" : undefined;
    heard.push([message.method, withoutConnection({ mode, ...message.params })]);
    return answer;
  };
  client.setRequestHandler("elicitation/create", hear({ action: "accept", content: { name: "Ada" } }));
  client.setRequestHandler(
    "sampling/createMessage",
    hear({ role: "assistant", model: "m", content: { type: "text", text: "Hello" } }),
  );
  client.setNotificationHandler("notifications/message", hear());
  const call = async (name, args = {}) => {
    // A client of 2026-07-28 reports its own rounds as progress.
    const onprogress = (progress) => progress.message?.startsWith("Fulfilling input") || heard.push([name, progress]);
    const result = await client
      .callTool({ name, arguments: args, _meta: META }, { onprogress })
      .then(withoutConnection, ({ code, message, data }) => ({ code, message, data }));
    heard.push([name, result]);
    return result;
  };
  const received = () => (given.url ? run.received : made.effects("received").map((line) => JSON.parse(line)));
  const view = (more) => {
    const sent = received()
      .filter(({ method }) => !HOUSEKEEPING.test(method))
      .map(({ method, params, result }) => [method, withoutConnection(params ?? result)]);
    const text = JSON.stringify({ client: { heard, more }, server: { sent, outside: run.seen } });
    return JSON.parse(text.replaceAll(made.folder, "FOLDER").replace(/127\.0\.0\.1:\d+/g, "HOST"));
  };
  return { ...run, ...connected, call, received, view };
}

async function viewOf({ entry, use }, kind, isGated) {
  const session = await open(entry, kind, isGated);
  const used = await use(session);
  const { tools } = await session.client.listTools();
  const instructions =
    kind === "modern" ? (await session.client.discover()).instructions : session.client.getInstructions();
  const view = session.view({ used, tools, instructions: instructions || undefined });
  await session.close();
  return view;
}

/** The direct view, with the differences that every session has. */
function asGated(direct, { tasks = [] }, dropsExecution) {
  const expected = structuredClone(direct);
  for (const [method, { _meta }] of expected.server.sent) if (method === "tools/call") _meta[KEY] = expect.any(String);
  const { more } = expected.client;
  more.tools = more.tools.filter(({ name }) => !tasks.includes(name));
  // Revision 2026-07-28 has no such field.
  if (dropsExecution) for (const tool of more.tools) delete tool.execution;
  return expected;
}

test.for(Object.keys(SERVERS))(
  "%s, and clients of both eras, see the same",
  { timeout: 300_000 },
  async (name, context) => {
    const server = SERVERS[name];
    if (server.needsChromium) skipWithout(context, "Chromium", CHROMIUM);
    const direct = await viewOf(server, "v2", false);
    const results = direct.client.heard.map(([, result]) => result).filter((result) => !("progress" in result));
    expect(results.filter(({ isError, code }) => isError || code)).toHaveLength(server.errors ?? 0);
    expect(direct.server.sent.length).toBeGreaterThan(1);
    // These speak only the older era, so a client of 2026-07-28 falls back to it when it meets them directly.
    expect(await viewOf(server, "either", false)).toEqual(direct);
    for (const kind of ["v2", "modern"]) {
      expect(await viewOf(server, kind, true), kind).toEqual(asGated(direct, server, kind === "modern"));
    }
  },
);

/** Serves `fetch` on loopback, and notes what is sent to it. */
function overHttp(fetch) {
  return async ({ received }) => {
    const { url, close } = await listen(async (request) => {
      if (request.method === "POST") received.push(await request.clone().json());
      return fetch(request);
    });
    onTestFinished(close);
    return { url };
  };
}

const shop = {
  entry: overHttp(
    createMcpHandler(() => {
      const server = new McpServer({ name: "shop", version: "1" }, { instructions: "Buy less." });
      for (const [name, outputSchema, structuredContent] of [
        ["list", z.array(z.number()), [1, 2]],
        ["text", z.string(), ""],
        ["maybe", z.object({ a: z.number() }).nullable(), { a: 1 }],
        ["nothing", z.object({ a: z.number() }).nullable(), null],
        ["object", z.object({ result: z.number() }), { result: 1 }],
      ]) {
        server.registerTool(name, { outputSchema }, () => ({ content: [], structuredContent, _meta: { page: null } }));
      }
      return server;
    }).fetch,
  ),
  async use({ client, call }) {
    for (const { name } of (await client.listTools()).tools)
      expect(await call(name)).toHaveProperty("structuredContent");
  },
};

const asking = {
  entry: (run) => overHttp(createFixture())(run),
  async use({ call }) {
    for (const name of [
      "audio_content",
      "multiple_content_types",
      "tool_with_progress",
      "tool_with_logging",
      "input_required_result_elicitation",
      "input_required_result_sampling",
    ])
      expect((await call(`test_${name}`)).isError).toBeUndefined();
  },
};

describe.each(["v2", "modern"])("a server of 2026-07-28 over HTTP, and a %s client", (kind) => {
  test.each(Object.entries({ shop, asking }))("see the same in %s", async (_name, server) => {
    const [direct, gated] = [await viewOf(server, kind, false), await viewOf(server, kind, true)];
    expect(gated.client).toEqual(direct.client);
    // The gateway speaks the server's newest revision, whatever the client's.
    const newest = kind === "modern" ? direct : await viewOf(server, "modern", false);
    expect(gated.server).toEqual(asGated(newest, server).server);
  });
});

describe("on purpose", () => {
  const both = (entryOf, policy) => Promise.all([false, true].map((isGated) => open(entryOf, "v2", isGated, policy)));
  const onBoth = (pair, use) => Promise.all(pair.map(use));
  const sentTo = (session) => session.view().server.sent.map(([, params]) => params.arguments);

  test("each side meets the gateway, which offers no roots or tasks, and passes on few variables", async () => {
    process.env.SHOP_REGION = "north";
    onTestFinished(() => void delete process.env.SHOP_REGION);
    const made = project({ mcpServers: { server: reference("everything", "stdio") } });
    const able = { roots: {} };
    const [direct, gated] = await Promise.all([
      connect("v2", { ...reference("everything", "stdio"), env: process.env }, able),
      gatewayClient(made, { door: "http", capabilities: able }),
    ]);
    const seen = await onBoth([direct, gated], async ({ client, call }) => ({
      name: client.getServerVersion().name,
      region: JSON.parse(textOf(await call("get-env"))).SHOP_REGION,
      tools: (await client.listTools()).tools
        .map(({ name }) => name)
        .filter((name) => /roots|research|-sampling-request$/.test(name)),
    }));
    expect(seen).toEqual([
      { name: "mcp-servers/everything", region: "north", tools: ["get-roots-list", "simulate-research-query"] },
      { name: "countersign", region: undefined, tools: ["trigger-sampling-request"] },
    ]);
  });

  test("arguments are checked and repaired, paths are made absolute, and an unknown tool is a protocol error", async () => {
    const pair = await both(({ work }) => reference("filesystem", work));
    const calls = [{ path: "a", head: "1" }, { path: "a", colour: "red" }, { path: "a", head: 2 ** 60 }, {}];
    const outcomes = await onBoth(pair, async ({ call, work }) => {
      writeFileSync(join(work, "a"), "one");
      const results = [];
      for (const args of calls) results.push(await call("read_text_file", args));
      return [...results, await call("absent")].map(({ isError, code }) => code ?? (isError ? "error" : "ran"));
    });
    expect(outcomes).toEqual([
      ["error", "ran", "ran", "error", "error"],
      ["ran", "error", "error", "error", -32602],
    ]);
    expect(pair.map(sentTo)).toEqual([[...calls, {}], [{ path: "FOLDER/work/a", head: 1 }]]);
    expect(pair.map(({ received }) => received()[0].params.clientInfo.name)).toEqual(["test", "countersign"]);
  });

  test("a write's error says what became of it, a call has a timeout, and odd definitions are made standard", async () => {
    const made = project();
    const bound = { type: "number", minimum: 0, exclusiveMinimum: true };
    const odd = { "cards/block": { inputSchema: { type: "object", properties: { bound } } } };
    writeFileSync(join(made.folder, "tools.json"), JSON.stringify(odd));
    const [direct, gated] = await both(() => made.bank(), { tools: { jot: { timeout: "1s" } } });

    const [refused, noted] = await onBoth([direct, gated], ({ call }) => call("pay", { how: "refuse" }));
    expect(noted.content).toEqual([...refused.content, { type: "text", text: expect.stringContaining("partly done") }]);
    const [thrown, doubted] = await onBoth([direct, gated], ({ call }) => call("pay", { how: "break" }));
    expect([thrown.code, textOf(doubted)]).toEqual([-32603, expect.stringMatching(/not known whether.*Oops/)]);
    expect(textOf(await gated.call("jot", { how: "hang" }))).toContain("not known whether");
    await eventually(() => expect(readFileSync(join(made.folder, "cancelled"), "utf8")).not.toBe(""));

    const listed = await onBoth([direct, gated], async ({ client }) =>
      (await client.listTools()).tools.find(({ name }) => name.startsWith("cards")),
    );
    expect(listed.map(({ name, inputSchema }) => [name, inputSchema.properties.bound])).toEqual([
      ["cards/block", bound],
      [expect.stringMatching(/^cards_block_\w{8}$/), { type: "number", exclusiveMinimum: 0 }],
    ]);
  });
});
