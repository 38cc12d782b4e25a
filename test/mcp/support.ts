import { once } from "node:events";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, vi } from "vitest";
import { createGate } from "../../src/index.js";
import { connectMcpServers, createMcpEndpoint } from "../../src/mcp/index.js";
import { CLI, runCli } from "../support/cli.js";
import { ledgerPath, scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";

export const CLIENTS = ["v1", "v2", "modern"];
export const DOORS = ["stdio", "http"];
export const EVERY_WAY = CLIENTS.flatMap((kind) => DOORS.map((door) => ({ kind, door })));

export function reference(name, ...args) {
  const program = join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [program, ...args] };
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 25 });
}

export function textOf(result) {
  return result.content.map((part) => part.text ?? "").join("\n");
}

/** A folder with a policy and a workspace. `policy` may be a function of the project. */
export function project(policy = {}) {
  const folder = realpathSync(scratch());
  const work = join(folder, "work");
  mkdirSync(work);
  const config = join(folder, "countersign.yaml");
  const store = ledgerPath();
  const cli = (...args) => runCli(["--config", config, ...args], { cwd: folder });
  const made = {
    folder,
    work,
    config,
    cli,
    write: (data) => writeFileSync(config, JSON.stringify({ store, workspace: "./work", ...data })),
    /** The entry for the bank of ./bank.js, which keeps its files in this folder. */
    bank: (...flags) => ({ command: process.execPath, args: [join(ROOT, "test/mcp/bank.js"), folder, ...flags] }),
    /** What the bank has done, one line each. */
    effects: (file = "effects") =>
      readFileSync(join(folder, file), { encoding: "utf8", flag: "a+" }).split("\n").slice(0, -1),
    async approve(id) {
      const { code, stderr } = await cli("approve", id, "--by", "lead");
      expect(code, stderr).toBe(0);
    },
    /** A gate on the same ledger that has no tools, as an approver's has none. */
    async observer() {
      const gate = await createGate({ policy: config });
      onTestFinished(() => gate.close());
      return gate;
    },
  };
  made.write(typeof policy === "function" ? policy(made) : policy);
  return made;
}

/** The project's gate with its servers, in this process. */
export async function openProject({ config }, options = {}) {
  const warnings = [];
  const gate = await createGate({ policy: config, onWarning: (text) => warnings.push(text), ...options });
  let servers: Awaited<ReturnType<typeof connectMcpServers>> | undefined;
  const close = async () => {
    await gate.close({ timeoutMs: 200 });
    await servers?.close();
  };
  onTestFinished(close);
  servers = await connectMcpServers(gate);
  const propose = (tool, args = {}) => gate.propose({ session: "s1", tool, args });
  return { gate, servers, warnings, propose, close };
}

export async function listen(fetch, port = 0) {
  const server = await new Promise((resolve) => {
    const started = serve({ fetch, port, hostname: "127.0.0.1", overrideGlobalObjects: false }, () => resolve(started));
  });
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const dropConnections = () => Promise.all([...sockets].map((socket) => once(socket.destroy(), "close")));
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, close, dropConnections };
}

/** The endpoint on loopback. The bearer token is taken as the principal's id. */
export async function serveProject(made, options) {
  const opened = await openProject(made, options);
  const endpoint = createMcpEndpoint(opened.gate, opened.servers);
  const idOf = (request) => request.headers.get("authorization")?.replace("Bearer ", "") ?? "agent";
  const {
    url,
    dropConnections,
    close: stopListening,
  } = await listen((request) => endpoint.fetch(request, { id: idOf(request) }));
  const close = async () => {
    await endpoint.close();
    await stopListening();
    await opened.close();
  };
  onTestFinished(close);
  return { ...opened, url, close, dropConnections };
}

/** An official client, on `{ url, token? }` or `{ command, args }`. `call` is the same for all three kinds. */
export async function connect(kind, target, capabilities = {}) {
  const [Kind, Stdio, Http] =
    kind === "v1" ? [OldClient, OldStdio, OldHttp] : [Client, StdioClientTransport, StreamableHTTPClientTransport];
  const client = new Kind({ name: "test", version: "1" }, { capabilities });
  const requestInit = { headers: { authorization: `Bearer ${target.token ?? "agent"}` } };
  const transport = target.url
    ? new Http(new URL(target.url), { requestInit })
    : new Stdio({ ...target, stderr: "pipe" });
  let stderr = "";
  transport.stderr?.on("data", (chunk) => {
    stderr += chunk;
  });
  onTestFinished(() => client.close());
  // Told what a probe would find, the client does not start a second gateway to ask.
  const capable = { tools: { listChanged: true }, prompts: {}, resources: {}, completions: {} };
  const discover = { supportedVersions: ["2026-07-28"], capabilities: capable, ttlMs: 0, cacheScope: "private" };
  if (kind === "modern" && target.url) client.setVersionNegotiation({ mode: { pin: "2026-07-28" } });
  if (kind === "either") client.setVersionNegotiation({ mode: "auto" });
  await client.connect(transport, kind === "modern" && !target.url ? { prior: { kind: "modern", discover } } : {});
  const call = (name, args = {}, options = {}) =>
    client.callTool({ name, arguments: args }, ...(kind === "v1" ? [undefined, options] : [options]));
  return { client, transport, call, stderr: () => stderr, close: () => client.close() };
}

/** A client of a new gateway for the project. `close` ends both. */
export async function gatewayClient(made, { kind = "v2", door = "stdio", capabilities } = {}) {
  if (door === "stdio") {
    return connect(kind, { command: process.execPath, args: [CLI, "mcp", "--config", made.config] }, capabilities);
  }
  const served = await serveProject(made);
  const connected = await connect(kind, { url: served.url }, capabilities);
  return { ...connected, reload: served.gate.reload, close: () => served.close().then(connected.close) };
}

export function actionIdIn(result) {
  return /Action: (act_\w+)/.exec(textOf(result))?.[1];
}

/** Waits until the ledger has an action in this state, and gives the newest. */
export function actionThatIs(gate, status) {
  return eventually(async () => {
    const [action] = (await gate.list({ status, order: "newest" })).actions;
    expect(action, `an action that is ${status}`).toBeDefined();
    return action;
  });
}
