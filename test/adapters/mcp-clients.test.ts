import { join } from "node:path";
import { createMCPClient } from "@ai-sdk/mcp";
import { StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { MultiServerMCPClient } from "@langchain/mcp-adapters";
import { getAllMcpTools, MCPServerStdio } from "@openai/agents";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openProject, project } from "../mcp/support.js";
import { ALLOW } from "../support/calls.js";
import { openGate } from "../support/gates.js";
import { ROOT } from "../support/shared.js";
import * as aiSdk from "./drivers/ai-sdk.js";
import * as langchain from "./drivers/langchain.js";
import * as openaiAgents from "./drivers/openai-agents.js";
import { held, statuses } from "./support.js";

const schema = z.object({ how: z.string() });
const jot = (how, id = "c1") => [{ id, name: "jot", args: { how } }];

function notes() {
  const made = project();
  const args = [join(ROOT, "test/mcp/notes.js"), join(made.folder, "effects")];
  return { made, program: { command: process.execPath, args } };
}

async function agentsServer(program) {
  const server = new MCPServerStdio({ name: "notes", ...program });
  onTestFinished(() => server.close());
  await server.connect();
  return server;
}

/** Each makes a framework's tools for a server. */
const CLIENTS = {
  async "openai-agents"(program) {
    const server = await agentsServer(program);
    const execute = (args) => server.callTool("jot", args);
    return [openaiAgents, openaiAgents.toolsOf([{ name: "jot", schema, execute }])];
  },
  async "ai-sdk"(program) {
    const client = await createMCPClient({ transport: new StdioMCPTransport(program) });
    onTestFinished(() => client.close());
    return [aiSdk, await client.tools()];
  },
  async langchain(program) {
    const client = new MultiServerMCPClient({
      mcpServers: { notes: { transport: "stdio", ...program } },
      prefixToolNameWithServerName: false,
    });
    onTestFinished(() => client.close());
    return [langchain, await client.getTools()];
  },
};

describe.each(Object.keys(CLIENTS))("a wrapped MCP tool in %s", (name) => {
  async function gated(settings) {
    const { made, program } = notes();
    const [driver, own] = await CLIENTS[name](program);
    const gate = await openGate({ policy: ALLOW });
    const tools = driver.gateTools(gate, { session: "chat", tools: own, settings: { jot: settings } });
    return { made, gate, say: async (...call) => (await driver.say({ tools, calls: jot(...call) })).results[0] };
  }

  test("isError is a failure that may be partly done, and the same call is held", async () => {
    const { made, gate, say } = await gated({ tier: 3 });
    expect(await say("throw")).toMatch(/may be partly done.*The index is full/);
    await say("throw", "c2");
    expect([await statuses(gate), made.effects()]).toEqual([["failed", "pending"], ["jot"]]);
    expect(await say("well", "c3")).toContain("Noted.");
  });

  test.each([
    ["isError, with a key,", { tier: 2, key: ({ how }) => how }, "throw", "The index is full."],
    ["-32602", { tier: 2 }, "no text", "Invalid tools/call result"],
  ])("%s is doubt", async (_, settings, how, said) => {
    const { made, gate, say } = await gated(settings);
    for (const id of ["c1", "c2"]) expect(await say(how, id)).toContain(said);
    expect([await statuses(gate), made.effects()]).toEqual([["unknown"], ["jot"]]);
  });
});

describe("the Agents SDK's own MCP tools", () => {
  test.each([false, true])("are refused by name, before anything runs (strict: %s)", async (convertSchemasToStrict) => {
    const tools = await getAllMcpTools({ mcpServers: [await agentsServer(notes().program)], convertSchemasToStrict });
    const gate = await openGate();
    expect(() => openaiAgents.gateTools(gate, { session: "chat", tools })).toThrow(
      /"jot" cannot be gated.*isError.*connectMcpServers/,
    );
  });

  test("give way to connectMcpServers, through which isError is an error", async () => {
    const { made, program } = notes();
    made.write({ mcpServers: { notes: program }, tools: { jot: { repeat: "after_change" } } });
    const { gate } = await openProject(made);
    const tools = openaiAgents.gateTools(gate, { session: "chat" });
    expect((await openaiAgents.say({ tools, calls: jot("throw") })).results[0]).toMatch(/"failed".*The index is full/);
    await openaiAgents.say({ tools, calls: jot("throw", "c2") });
    expect([(await held(gate)).length, made.effects()]).toEqual([1, ["jot"]]);
  });
});
