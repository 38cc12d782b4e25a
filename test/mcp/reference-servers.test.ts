import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/shared.js";
import {
  actionIdIn,
  EVERY_WAY,
  eventually,
  gatewayClient,
  openProject,
  project,
  reference,
  textOf,
} from "./support.js";

function threeServers() {
  return project(({ folder }) => ({
    mcp: { hold: "50ms" },
    // The server itself may reach the whole folder, so a refusal is the gate's.
    mcpServers: {
      files: reference("filesystem", folder),
      memory: { ...reference("memory"), env: { MEMORY_FILE_PATH: join(folder, "memory.jsonl") } },
      everything: reference("everything", "stdio"),
    },
  }));
}

test.each(EVERY_WAY)("$kind on $door: a read, a denied path, a held write and a repeat", async (way) => {
  const made = threeServers();
  writeFileSync(join(made.work, "note.txt"), "héllo");
  writeFileSync(join(made.folder, "outside.txt"), "private");
  const { client, call } = await gatewayClient(made, way);
  // A gateway does not wait long for its slowest server, which joins when it is up.
  await eventually(async () => {
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(["read_text_file", "read_graph", "echo"]));
  });

  expect(await call("read_text_file", { path: "note.txt" })).toMatchObject({ structuredContent: { content: "héllo" } });
  const denied = await call("read_text_file", { path: "../outside.txt" });
  expect(denied.isError).toBe(true);
  expect(textOf(denied)).toContain("outside the workspace");

  const write = { path: "new.txt", content: "one" };
  const held = await call("write_file", write);
  expect(held.isError).toBe(true);
  expect(held.structuredContent).toBeUndefined();
  expect(textOf(held)).toMatch(/^Not run yet.*same call later to collect the result/);
  expect(actionIdIn(await call("write_file", write))).toBe(actionIdIn(held));
  expect(existsSync(join(made.work, "new.txt"))).toBe(false);

  await made.approve(actionIdIn(held));
  const ledger = await made.observer();
  expect((await ledger.wait(actionIdIn(held))).status).toBe("executed");
  expect(readFileSync(join(made.work, "new.txt"), "utf8")).toBe("one");
  writeFileSync(join(made.work, "new.txt"), "changed since");
  const collected = await call("write_file", write);
  expect(collected.isError).toBeFalsy();
  expect(collected.structuredContent.content).toContain("Successfully wrote");
  expect(readFileSync(join(made.work, "new.txt"), "utf8")).toBe("changed since");

  const entities = { entities: [{ name: "A1", entityType: "order", observations: [] }] };
  expect((await call("create_entities", entities)).structuredContent).toEqual(entities);
  const again = await call("create_entities", entities);
  expect(again.structuredContent).toEqual({ entities: [] });
  expect(textOf(await call("write_file", write))).toMatch(/^Not run yet/);

  expect(textOf(await call("echo", { message: "hi" }))).toBe("Echo: hi");
  const { actions } = await ledger.list({ tool: "read_text_file" });
  expect(actions.map(({ status }) => status).sort()).toEqual(["denied", "executed"]);
  expect(actions[0].session).toBe(way.door === "stdio" ? "default" : "agent");
});

test("prompts and resources pass only when the policy turns them on", async () => {
  const mcpServers = { everything: reference("everything", "stdio"), memory: reference("memory") };
  const off = await gatewayClient(project({ mcpServers }), { door: "http" });
  expect(off.client.getServerCapabilities()).toEqual({ tools: { listChanged: true }, logging: {} });
  await expect(off.client.getPrompt({ name: "simple-prompt" })).rejects.toThrow("Method not found");
  await expect(off.client.readResource({ uri: "demo://resource/dynamic/text/1" })).rejects.toThrow("Method not found");

  const made = project({ mcpServers, mcp: { prompts: true, resources: true, prefix: true } });
  const { client } = await gatewayClient(made, { door: "http" });
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain("everything__simple-prompt");
  expect((await client.getPrompt({ name: "everything__simple-prompt" })).messages).toHaveLength(1);
  const { uri } = (await client.listResources()).resources[0];
  for (const each of [uri, "demo://resource/dynamic/text/1"]) {
    expect((await client.readResource({ uri: each })).contents[0].uri).toBe(each);
  }
});

test.each(["v2", "modern"])("%s hears of changes to a resource that it subscribes to", async (kind) => {
  const policy = { mcpServers: { everything: reference("everything", "stdio") }, mcp: { resources: true } };
  const { client, call } = await gatewayClient(project(policy), { kind, door: "http" });
  const uri = "demo://resource/dynamic/text/1";
  const updated = new Promise((resolve) => client.setNotificationHandler("notifications/resources/updated", resolve));
  await (kind === "modern" ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
  await call("toggle-subscriber-updates");
  expect((await updated).params.uri).toBe(uri);
});

test("a program that speaks only 2026-07-28 is reached too", async () => {
  const program = `import { McpServer } from "@modelcontextprotocol/server";
    import { serveStdio } from "@modelcontextprotocol/server/stdio";
    serveStdio(() => {
      const server = new McpServer({ name: "new", version: "1" });
      server.registerTool("hi", { annotations: { readOnlyHint: true } }, () => ({ content: [] }));
      return server;
    }, { legacy: "reject" });`;
  const entry = { command: process.execPath, args: ["--input-type=module", "-e", program], cwd: ROOT };
  const { propose } = await openProject(project({ mcpServers: { entry } }));
  expect(await propose("hi")).toMatchObject({ status: "executed", result: { content: [] } });
});

test("a library's gate gets the same tools, with tiers from their hints", async () => {
  const made = threeServers();
  const { gate, servers, propose } = await openProject(made);
  expect(servers.tools).toContain("read_graph");
  expect(await propose("get-sum", { a: 1, b: "2" })).toMatchObject({
    status: "executed",
    result: { content: [{ text: "The sum of 1 and 2 is 3." }] },
  });
  const held = await propose("write_file", { path: "a.txt", content: "a" });
  expect(await gate.get(held.actionId)).toMatchObject({ status: "pending", tier: 3 });
  expect((await gate.approve(held.actionId, { by: "lead" })).status).toBe("executed");
  await servers.close();
  expect(gate.declarations("mcp")).toEqual([]);
});
