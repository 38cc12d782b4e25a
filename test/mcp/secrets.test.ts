import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/shared.js";
import { openProject, project } from "./support.js";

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
