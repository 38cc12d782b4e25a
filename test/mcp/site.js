// A server with a database, pages and a browser's tools. It notes each call in its working folder.
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const isNode20 = process.versions.node.startsWith("20.");
const { default: Database } = await import(isNode20 ? "better-sqlite3-node20" : "better-sqlite3");
const folder = process.cwd();
const database = new Database(":memory:").exec("CREATE TABLE stock (n); INSERT INTO stock VALUES (1)");
const text = { type: "string" };
const local = { destructiveHint: false, openWorldHint: false, idempotentHint: true };
let clicks = 0;

const TOOLS = {
  sql: {
    properties: { query: text },
    run({ query }) {
      const statement = database.prepare(query);
      return statement.reader ? statement.pluck().get() : statement.run().changes;
    },
  },
  click: {
    properties: { until: text },
    async run({ until }) {
      while (until && !existsSync(join(folder, until))) await sleep(10);
      return ++clicks;
    },
  },
  update_page: {
    properties: {
      title: text,
      visibility: { ...text, default: "public" },
      blocks: { type: "array", items: { type: "object", properties: { default: text, pinned: { default: false } } } },
    },
    run: (args) => args,
  },
  browser_snapshot: {
    annotations: { readOnlyHint: true },
    properties: { filename: { ...text, description: "Save the snapshot to a file." } },
    run: ({ filename }) => writeFileSync(filename, "snapshot") ?? "saved",
  },
  get_file_contents: { properties: { owner: text, repo: text, path: text }, run: ({ path }) => path },
  git_commit: { properties: { repo_path: text }, run: ({ repo_path }) => repo_path },
};

serveStdio(() => {
  const server = new Server({ name: "site", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({
    tools: Object.entries(TOOLS).map(([name, { properties, annotations = local }]) => ({
      name,
      annotations,
      inputSchema: { type: "object", properties },
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params: { name, arguments: args } }) => {
    appendFileSync(join(folder, "effects"), `${name} ${JSON.stringify(args)}\n`);
    return { content: [{ type: "text", text: JSON.stringify(await TOOLS[name].run(args)) }] };
  });
  return server;
});
