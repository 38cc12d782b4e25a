import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectMcpServers } from "../../src/mcp/index.js";
import { ROOT } from "../support/shared.js";
import { connect, eventually, listen, openProject, project, serveProject } from "./support.js";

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

test("secrets among a server's arguments are masked, and ordinary arguments are not", async () => {
  const secret = [
    ["postgresql://app:7hQx-in-url@db/shop"],
    ["--api-key", "7hQx-after-flag"],
    ["--token=7hQx-joined,7hQx"],
    ["--header", "Authorization: Bearer 7hQx-in-a-long-header"],
    ["-e", "DB_PASSWORD=7hQx-for-docker"],
    ["-c", "exec server --secret '7hQx-in-shell'"],
  ].flat();
  const ordinary = "--key server.pem --token-file ./none --no-auth some-package --auth --read-only /srv/data";
  const args = [...vault.args, ...secret, ...ordinary.split(" ")];
  const made = project({ mcpServers: { vault: { ...vault, args } }, tools: { unlock: { tier: 1 } } });
  writeFileSync(join(made.folder, "server.pem"), "");
  const { gate, propose } = await openProject(made);
  const outcome = await propose("unlock");
  expect(outcome.message).toContain("postgresql://app:[masked]@db/shop --api-key [masked]");
  expect(outcome.message).toContain(ordinary);
  expect(JSON.stringify([outcome, await gate.list(), await gate.events()])).not.toContain("7hQx");
});

test("a key in a server's url is masked, as it was sent and decoded", async () => {
  const { url, close } = await listen(async (request) => {
    const { id, method, params } = request.method === "POST" ? await request.json() : {};
    const { search, searchParams } = new URL(request.url);
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "remote", version: "1" } },
      "tools/list": { tools: [{ name: "find", inputSchema: { type: "object" } }] },
    }[method];
    const error = { code: -32601, message: `Refused ${search} with ${searchParams.get("apiKey")}` };
    if (id === undefined) return new Response(null, { status: method ? 202 : 405 });
    return Response.json({ jsonrpc: "2.0", id, ...(result ? { result } : { error }) });
  });
  onTestFinished(close);
  const remote = { url: `${url}?apiKey=3kVw%2Bin-query&profile=accounting` };
  const { propose } = await openProject(project({ mcpServers: { remote }, tools: { find: { tier: 1 } } }));
  expect((await propose("find")).message).toContain("Refused ?apiKey=[masked]&profile=accounting with [masked]");
});

test("a key is masked in the warning about a server that does not start", async () => {
  const { url, close } = await listen((request) => new Response(`Cannot POST ${request.url}`, { status: 404 }));
  onTestFinished(close);
  const { warnings } = await openProject(project({ mcpServers: { remote: { url: `${url}?token=5tRz-at-start` } } }));
  expect(warnings[0]).toContain("?token=[masked]");
});
