import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectMcpServers } from "../../src/mcp/index.js";
import { ROOT } from "../support/shared.js";
import { connect, eventually, openProject, project, serveProject } from "./support.js";

const PIN = "correct-horse";
const vault = { command: process.execPath, args: [join(ROOT, "test/mcp/vault.js")] };

test("a field that a server's schema marks is masked with no setting", async () => {
  const { gate, propose } = await openProject(project({ mcpServers: { vault } }));
  const held = await propose("unlock", { pin: PIN });
  expect(held.preview.summary).toBe('vault: {"pin":"[masked]"}');
  const { message } = await gate.approve(held.actionId, { by: "lead" });
  expect(message).toContain('refused {"pin":"[masked]"}');
  expect(JSON.stringify([held, await gate.list(), await gate.events()])).not.toContain(PIN);
});

test("a misspelt name closes a server's tool", async () => {
  const { propose } = await openProject(project({ mcpServers: { vault }, tools: { unlock: { sensitive: ["hwo"] } } }));
  const { code, message } = await propose("unlock", { how: "now" });
  expect([code, message]).toEqual(["tool_disabled", expect.stringContaining('The nearest field is "how"')]);
});

const withToken = (token, tier) =>
  project({ mcpServers: { vault: { ...vault, env: { VAULT_TOKEN: token } } }, tools: { unlock: { tier } } });

test.each([
  ["return", 1],
  ["return", 2],
  ["throw", 1],
  ["throw", 2],
])("a server's token does not reach the client in an error: %s at tier %d", async (how, tier) => {
  const { gate, url } = await serveProject(withToken(`tok_9fQ2_${how}${tier}`, tier));
  const { call } = await connect("v2", { url });
  const answer = await call("unlock", { how }).catch(({ message, data }) => ({ message, data }));
  expect(JSON.stringify(answer)).toContain("--token [masked]");
  expect(JSON.stringify([answer, await gate.events()])).not.toContain("9fQ2");
});

test("a server's token is masked in its log, even if it arrives in pieces", async () => {
  const gate = await withToken("tok_9fQ2_logged", 1).observer();
  const lines = [];
  const servers = await connectMcpServers(gate, { onLog: (_server, line) => lines.push(line) });
  onTestFinished(() => servers.close());
  await gate.propose({ session: "s", tool: "unlock", args: {} });
  await eventually(() => expect(lines).toEqual(["vault --token [masked] refused {}"]));
});
