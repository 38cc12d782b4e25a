import { existsSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { createToken, revokeToken } from "../../src/server/index.js";
import { project, reference } from "../mcp/support.js";
import { callerOf, openServer, startServe, until } from "./support.js";

test.each(["legacy", "auto"])(
  "serve offers upstream tools at /mcp to a %s client, as the token's principal",
  async (mode) => {
    const { folder, work, cli } = project(({ work }) => ({
      mcpServers: { files: reference("filesystem", work) },
      tools: { create_directory: { tier: 4, paths: ["path"] } },
    }));
    const node = await startServe(folder);
    const made = await cli("token", "create", "--json", "--id", "bot", "--kind", "agent", "--tenant", "acme");
    const requestInit = { headers: { authorization: `Bearer ${JSON.parse(made.stdout).token}` } };
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(new StreamableHTTPClientTransport(new URL(`${node.url}/mcp`), { requestInit }));
    onTestFinished(() => client.close());

    const admin = callerOf(node.url, node.adminToken);
    const create = (path) => client.callTool({ name: "create_directory", arguments: { path } });
    const held = () =>
      until(async () => {
        const { actions } = (await admin.get("/v1/actions?status=pending")).body;
        expect(actions).toHaveLength(1);
        return actions[0];
      });
    const creating = create("first");
    const { id, digest, principal } = await held();
    expect(principal).toEqual({ id: "bot", tenant: "acme", roles: [] });
    await admin.post(`/v1/actions/${id}/approve`, { digest });
    expect((await creating).isError).toBeFalsy();
    expect(existsSync(join(work, "first"))).toBe(true);

    // Stopping must not count as the client cancelling its call.
    create("second").catch(() => {});
    await held();
    node.child.kill("SIGTERM");
    expect((await node.done).code).toBe(0);
    expect(JSON.parse((await cli("pending", "--json")).stdout).actions).toHaveLength(1);
  },
);

test("an open stream says no more once its token is revoked", async () => {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const say = (text) => void writer.write(Buffer.from(text)).catch(() => {});
  const mcp = () => new Response(readable, { headers: { "content-type": "text/event-stream" } });
  const { gate, url } = await openServer({ server: { mcp } });
  const { token } = await createToken(gate, { id: "bot", kind: "agent" });
  say("before");
  const reader = (await fetch(`${url}/mcp`, { headers: { authorization: `Bearer ${token}` } })).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe("before");
  await revokeToken(gate, "bot");
  say("after");
  expect((await reader.read()).done).toBe(true);
});

test("an answer in JSON is withheld if the token was revoked while the call ran", async () => {
  const mcp = async () => {
    await revokeToken(gate, "bot");
    return Response.json({ result: "a receipt" });
  };
  const { gate, url } = await openServer({ server: { mcp } });
  const { token } = await createToken(gate, { id: "bot", kind: "agent" });
  const response = await fetch(`${url}/mcp`, { method: "POST", headers: { authorization: `Bearer ${token}` } });
  expect(response.status).toBe(401);
  expect(await response.text()).not.toContain("receipt");
});
