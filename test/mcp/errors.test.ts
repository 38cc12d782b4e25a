import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createMcpHandler, ProtocolError, Server } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { ALLOW } from "../support/calls.js";
import { ROOT } from "../support/shared.js";
import { notesServer } from "./notes.js";
import { actionIdIn, connect, listen, openProject, project, serveProject, textOf } from "./support.js";

const PARTLY = "its work may be partly done";
const IN_DOUBT = "It is not known whether";
/** At tier 2 the default is `allow`, under which a repeat runs however the first call ended. */
const ASKS = { repeat: "ask" };

async function urlOf(fetch) {
  const { url, close } = await listen(fetch);
  onTestFinished(close);
  return url;
}

/** The server of ./notes.js behind a gateway. On stdio it is spoken to in the 2025 revision. */
async function notes(era, policy = {}) {
  const made = project();
  const file = join(made.folder, "effects");
  const server =
    era === 2025
      ? { command: process.execPath, args: [join(ROOT, "test/mcp/notes.js"), file] }
      : { url: await urlOf(createMcpHandler(() => notesServer(file)).fetch) };
  made.write({ mcpServers: { server }, mcp: { hold: "1ms" }, ...policy });
  const { url, gate } = await serveProject(made);
  const { call } = await connect("v2", { url });
  const statuses = async () => (await gate.list()).actions.map(({ status }) => status);
  return { made, gate, statuses, jot: (how) => call("jot", { how }) };
}

describe.each([2025, 2026])("a server of %i writes", (era) => {
  test("and returns no text: in doubt, with the server's words, and written once", async () => {
    const { made, jot, statuses } = await notes(era);
    for (const result of [await jot("no text"), await jot("no text")]) {
      expect(result.isError).toBe(true);
      expect(textOf(result)).toMatch(new RegExp(`${IN_DOUBT}.*-32602.*Invalid tools/call result`, "s"));
    }
    expect([await statuses(), made.effects()]).toEqual([["unknown"], ["jot"]]);
  });

  test.each([2, 3])("and throws, at tier %i: failed, and the same call is held", async (tier) => {
    const { made, jot, statuses } = await notes(era, { ...ALLOW, tools: { jot: { tier, ...(tier === 2 && ASKS) } } });
    const { content, isError, _meta } = await jot("throw");
    expect(content.map(({ text }) => text)).toEqual(["The index is full.", expect.stringContaining(PARTLY)]);
    expect([isError, _meta["countersign/outcome"].status]).toEqual([true, "failed"]);
    expect(textOf(await jot("throw"))).toMatch(/waiting for approval.*may be partly done/);
    expect([await statuses(), made.effects()]).toEqual([["failed", "pending"], ["jot"]]);
  });

  test("and then needs what the client lacks: the error passes, and the same call is held", async () => {
    const { made, jot, statuses } = await notes(era, { tools: { jot: ASKS } });
    const [how, code, data] =
      era === 2025
        ? ["sign in", -32042, { elicitations: [{ message: "Sign in." }] }]
        : ["ask", -32021, { requiredCapabilities: { elicitation: {} } }];
    await expect(jot(how)).rejects.toMatchObject({ code, data, message: expect.stringContaining(PARTLY) });
    await jot(how);
    expect([await statuses(), made.effects()]).toEqual([["failed", "pending"], ["jot"]]);
  });
});

test.each([
  ["a declared tier 4", { tools: { jot: { tier: 4 } } }, "throw", "unknown", IN_DOUBT, "The index is full."],
  ["the default tier 4", { mcp: { hints: false, hold: "1ms" } }, "throw", "failed", PARTLY, "The index is full."],
  ["tier 3", { tools: { jot: { tier: 3 } } }, "no text", "unknown", IN_DOUBT, "Invalid tools/call result"],
  ["tier 3", { tools: { jot: { tier: 3 } } }, "sign in", "failed", PARTLY, "URL elicitation required"],
])(
  "a held write at %s gives its error to a gateway that collects it later",
  async (_, policy, how, status, ...told) => {
    const { made, gate, jot } = await notes(2025, policy);
    expect((await gate.approve(actionIdIn(await jot(how)), { by: "lead" })).status).toBe(status);
    const { call } = await connect("v2", { url: (await serveProject(made)).url });
    const collected = textOf(await call("jot", { how }));
    for (const words of told) expect(collected).toContain(words);
    expect(made.effects()).toEqual(["jot"]);
  },
);

test.each([-32700, -32600, -32601, -32020, -32022])("a handler that writes and throws %i writes once", async (code) => {
  const written = [];
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "bank", version: "1" }, { capabilities: { tools: {} } });
    const tools = ["jot", "pay"].map((name) => ({ name, inputSchema: { type: "object" } }));
    server.setRequestHandler("tools/list", () => ({ tools }));
    server.setRequestHandler("tools/call", ({ params }) => {
      written.push(params.name);
      throw new ProtocolError(code, "From further on.");
    });
    return server;
  });
  const mcpServers = { bank: { url: await urlOf(handler.fetch) } };
  const { propose } = await openProject(project({ mcpServers, ...ALLOW, tools: { jot: { tier: 2, ...ASKS } } }));
  const statuses = [];
  for (const tool of ["jot", "jot", "pay", "pay"]) statuses.push((await propose(tool)).status);
  expect([statuses, written]).toEqual([
    ["failed", "pending", "unknown", "unknown"],
    ["jot", "pay"],
  ]);
});

test("a request whose headers the server refuses has failed, and needs no person", async () => {
  const made = project();
  const handler = createMcpHandler(() => notesServer(join(made.folder, "effects")));
  let isGarbled = true;
  const url = await urlOf(async (request) => {
    const headers = new Headers(request.headers);
    if (isGarbled && headers.has("mcp-name")) headers.set("mcp-name", "other");
    return handler.fetch(new Request(request.url, { method: "POST", headers, body: await request.text() }));
  });
  made.write({ mcpServers: { notes: { url } }, ...ALLOW, tools: { jot: { tier: 3 } } });
  const { propose } = await openProject(made);
  expect((await propose("jot", { how: "well" })).message).toMatch(/did not take effect.*Mcp-Name/);
  isGarbled = false;
  expect([(await propose("jot", { how: "well" })).status, made.effects()]).toEqual(["executed", ["jot"]]);
});

test("init declares no tier 4, so a destructive tool's isError needs no ruling", async () => {
  const made = project();
  const config = join(made.folder, "first.yaml");
  writeFileSync(join(made.folder, "tools.json"), JSON.stringify({ wipe: { annotations: { destructiveHint: true } } }));
  writeFileSync(join(made.folder, "mcp.json"), JSON.stringify({ mcpServers: { bank: made.bank() } }));
  const { code, stderr } = await made.cli("--config", config, "init", "--from", "mcp.json");
  expect(code, stderr).toBe(0);
  expect(parse(readFileSync(config, "utf8")).tools.wipe).toEqual({ tier: 3 });
  const { gate, propose } = await openProject({ config }, { store: ":memory:" });
  const { actionId } = await propose("wipe", { how: "refuse" });
  expect((await gate.approve(actionId, { by: "lead" })).status).toBe("failed");
});
