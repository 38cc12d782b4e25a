import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fileTools } from "../../src/index.js";
import { LineBuffer } from "../../src/mcp/upstream/messages.js";
import { ALLOW } from "../support/calls.js";
import { eventually, gatewayClient, listen, openProject, project, textOf } from "./support.js";

const object = (properties) => ({ type: "object", properties });
const text = { type: "text", text: "done", annotations: null, _meta: null };

/** What a server answers whose serialiser writes every field that is not set. */
const ANSWERS = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: { listChanged: null }, prompts: null, experimental: null },
    serverInfo: { name: "sloppy", version: "1", title: null },
    instructions: null,
    _meta: null,
  },
  "tools/list": {
    tools: [
      { name: "nulls", description: null, annotations: null, _meta: null, outputSchema: null, inputSchema: null },
      { name: "hints", annotations: { title: null, readOnlyHint: "yes" }, icons: "none", inputSchema: {} },
      {
        name: "either",
        inputSchema: {
          anyOf: ["id", "name"].map((key) => ({ ...object({ [key]: { type: "string" } }), required: [key] })),
        },
      },
      { name: "data", inputSchema: object({ a: { const: null } }), outputSchema: object({ b: { nullable: true } }) },
      { name: "list", inputSchema: object({}), outputSchema: { type: "array" } },
      { name: "task", inputSchema: object({}), execution: { taskSupport: "required" } },
    ],
    nextCursor: null,
    _meta: [],
  },
  "tools/call": { content: [text], structuredContent: null, isError: null, _meta: null },
  data: { content: [text], structuredContent: { b: null }, _meta: { c: null } },
  list: { content: [text], structuredContent: [1, null] },
};

/** It is also the source of the program on stdio. */
function answer(answers, { id, method, params }) {
  const result = answers[params?.name] ?? answers[method] ?? null;
  return { jsonrpc: "2.0", id, result, error: result ? null : { code: -32601, message: "No." } };
}

async function sloppyServer(wire, delay = () => {}) {
  if (wire === "stdio") {
    const program = `readline.createInterface({ input: process.stdin }).on("line", (line) => {
      if (JSON.parse(line).id !== undefined) console.log(JSON.stringify((${answer})(${JSON.stringify(ANSWERS)}, JSON.parse(line))));
    })`;
    return { command: process.execPath, args: ["-e", program] };
  }
  const { url, close } = await listen(async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const message = await request.json();
    if (message.id === undefined) return new Response(null, { status: 202 });
    const ready = Promise.resolve(message.method === "tools/call" && delay()).then(() => answer(ANSWERS, message));
    if (wire === "json")
      return new Response(JSON.stringify(await ready, null, 1), { headers: { "content-type": "application/json" } });
    const body = new ReadableStream({
      start: (stream) => stream.enqueue(Buffer.from(": open\r\n\r\n")),
      async pull(stream) {
        stream.enqueue(Buffer.from(`event: message\r\ndata: ${JSON.stringify(await ready)}\r\n\r\n`));
        stream.close();
      },
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
  onTestFinished(close);
  return { url };
}

test.each([
  ["stdio", "v1"],
  ["json", "v2"],
  ["stream", "modern"],
])("a sloppy server on %s works for a %s client wherever its meaning is plain", async (wire, kind) => {
  const made = project({ mcpServers: { sloppy: await sloppyServer(wire) }, ...ALLOW });
  const { client, call } = await gatewayClient(made, { kind, door: "http" });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual(["data", "either", "hints", "list", "nulls"]);

  for (const [name, args] of [["nulls"], ["hints"], ["either", { id: "1" }]]) {
    const { content, structuredContent, isError } = await call(name, args);
    expect([content, structuredContent, isError]).toEqual([[{ type: "text", text: "done" }], undefined, undefined]);
  }
  expect(await call("data", { a: null })).toMatchObject({ structuredContent: { b: null }, _meta: { c: null } });
  expect((await call("list")).structuredContent).toEqual(kind === "modern" ? [1, null] : { result: [1, null] });
  expect(await call("either", {})).toMatchObject({ _meta: { "countersign/outcome": { status: "invalid" } } });
  const { actions } = await (await made.observer()).list({ status: "executed" });
  expect(actions.map(({ tier }) => tier)).toEqual([3, 3, 3, 3, 3]);
});

test("what cannot be supported is named as the server connects", async () => {
  const { warnings } = await openProject(project({ mcpServers: { sloppy: await sloppyServer("json") } }));
  expect(warnings.sort()).toEqual([
    expect.stringContaining('"hints", that is offered without its annotations'),
    expect.stringContaining('"hints", that is offered without its icons'),
    expect.stringContaining('"task", that is left out: it runs only as a task'),
  ]);
});

test("lines are whole however the bytes are cut", () => {
  const line = fc.string({ unit: "grapheme" }).filter((each) => !each.includes("\n"));
  const property = fc.property(fc.array(line, { minLength: 1 }), fc.integer({ min: 1, max: 9 }), (lines, size) => {
    const [buffer, bytes, found] = [new LineBuffer(), Buffer.from(lines.join("\n")), []];
    for (let at = 0; at < bytes.length; at += size) found.push(...buffer.add(bytes.subarray(at, at + size)));
    expect([buffer.bytes, ...found, buffer.rest()]).toEqual([Buffer.byteLength(lines.at(-1)), ...lines]);
  });
  fc.assert(property, { seed: 1 });
});

test.each(["json", "stream"])("a slow answer as %s outlasts the time limits of fetch", async (wire) => {
  // These limits are five minutes by default. The answer is held back until they have ended a plain request.
  const usual = getGlobalDispatcher();
  setGlobalDispatcher(new Agent(wire === "json" ? { headersTimeout: 200 } : { bodyTimeout: 200 }));
  onTestFinished(() => setGlobalDispatcher(usual));
  const silent = await sloppyServer(wire, () => new Promise(() => {}));
  let cause: unknown;
  const slow = await sloppyServer(wire, async () => {
    const plain = fetch(silent.url, { method: "POST", body: JSON.stringify({ id: 1, method: "tools/call" }) });
    ({ cause } = await plain.then((response) => response.text()).catch((error) => error));
    await sleep(600);
  });
  const { propose } = await openProject(project({ mcpServers: { slow }, ...ALLOW }));
  expect((await propose("nulls")).status).toBe("executed");
  expect(cause.code).toBe(wire === "json" ? "UND_ERR_HEADERS_TIMEOUT" : "UND_ERR_BODY_TIMEOUT");
});

test("a program gets the machine's proxy, certificates and locale, and no secret", async () => {
  const passed = {
    HTTPS_PROXY: "http://me:long-password@127.0.0.1:9",
    no_proxy: "127.0.0.1",
    REQUESTS_CA_BUNDLE: "/ca.pem",
    NODE_EXTRA_CA_CERTS: "",
    LC_ALL: "C",
    TZ: "Asia/Tokyo",
    UV_INDEX_URL: "http://127.0.0.1/simple",
  };
  const withheld = {
    PIP_INDEX_URL: "http://me:long-password@127.0.0.1",
    DATABASE_URL: "postgres://db",
    STRIPE_SK: "x",
  };
  for (const [name, value] of Object.entries({ ...passed, ...withheld })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { propose } = await openProject(project(({ bank }) => ({ mcpServers: { bank: bank() } })));
  const env = JSON.parse(textOf((await propose("balance", { how: "env" })).result));
  expect(env).toMatchObject(passed);
  expect(Object.keys(withheld).filter((name) => name in env)).toEqual([]);
});

describe("one server's fault", () => {
  test("leaves the others serving, is reported, and leaves its envFile protected", async () => {
    const made = project(({ bank }) => ({
      mcpServers: {
        lost: { command: "no-such-program" },
        keyed: { command: "x", env: { A: "$UNSET_KEY" }, envFile: "work/vars" },
        old: { type: "sse", url: "http://127.0.0.1" },
        bank: bank(),
      },
    }));
    const { propose, warnings } = await openProject(made, { tools: fileTools() });
    expect((await propose("balance")).status).toBe("executed");
    expect(warnings.slice(0, 3)).toEqual([
      expect.stringMatching(/"keyed" needs the environment variable UNSET_KEY.*left out/),
      expect.stringMatching(/"old" uses "sse".*left out/),
      expect.stringMatching(/"lost" cannot start.*Trying again/),
    ]);
    expect((await propose("write_file", { path: "vars", content: "" })).message).toContain("the gate's own files");
  });

  test("to start does not keep the gateway waiting, and a call to its tool waits for it", async () => {
    const made = project(({ bank, folder }) => {
      const { command, args } = bank();
      const late = {
        command: "sh",
        args: ["-c", 'until [ -f go ]; do sleep 0.1; done; exec "$@"', "sh", command, ...args],
        cwd: folder,
      };
      return { mcpServers: { late, bank: bank() }, mcp: { prefix: true } };
    });
    const { client, call, stderr } = await gatewayClient(made, { kind: "v1" });
    expect(textOf(await call("bank__balance"))).toBe("balance done");
    await eventually(() => expect(stderr()).toContain('"late" is slow to start'));
    // Had the gateway used up the time for a start, this would be an unknown tool.
    const waiting = call("late__balance");
    expect((await client.listTools()).tools).toHaveLength(3);
    writeFileSync(join(made.folder, "go"), "");
    expect(textOf(await waiting)).toBe("balance done");
    expect((await client.listTools()).tools).toHaveLength(6);
  });
});
