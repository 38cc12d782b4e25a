import { existsSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { connectMcpServers, createMcpEndpoint } from "../../src/mcp/index.js";
import { createToken, revokeToken, serve } from "../../src/server/index.js";
import { actionThatIs, connect, project, reference, textOf } from "../mcp/support.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred } from "../support/time.js";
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

test.each(["v1", "modern"])(
  "stopping answers a %s client's running calls, and ends its held waits and listening",
  async (kind) => {
    const finish = deferred();
    const fields = { input: { type: "object" }, repeat: "allow", execute: () => finish.promise };
    const [jot, pay] = [recordingTool({ ...fields, name: "jot", tier: 2 }), recordingTool(fields)];
    const gate = await openGate({ store: ledgerPath(), tools: [jot.tool, pay.tool], policy: { mcp: { hold: "10m" } } });
    const servers = await connectMcpServers(gate);
    onTestFinished(() => servers.close());
    const endpoint = createMcpEndpoint(gate, servers);
    const server = await serve(gate, { port: 0, mcp: endpoint.fetch });
    const { token } = await createToken(gate, { id: "bot", kind: "agent" });
    const { client, call } = await connect(kind, { url: `${server.url}/mcp`, token });
    if (kind === "modern") await client.listen({ toolsListChanged: true });

    const running = [call("jot"), call("pay", { n: 1 })];
    const approving = gate.approve((await actionThatIs(gate, "pending")).id, { by: "lead" });
    await expect.poll(() => jot.effects.length + pay.effects.length).toBe(2);
    const held = call("pay", { n: 2 });
    const { id } = await actionThatIs(gate, "pending");

    const stopped = Promise.all([endpoint.close(), server.close({ timeoutMs: Infinity })]);
    expect(textOf(await held)).toMatch(/^Not run yet/);
    finish.resolve("done");
    expect((await Promise.all(running)).map(textOf)).toEqual(["done", "done"]);
    await Promise.all([stopped, approving]);
    expect((await gate.get(id)).status).toBe("pending");
    // The ending was delivered, so the same call is a new one.
    const again = { session: "bot", principal: { id: "bot" }, tool: "jot", args: {} };
    expect((await gate.propose(again)).status).toBe("executed");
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
