// An MCP server whose errors and log quote all that it was given.
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const properties = { how: { type: "string" }, pin: { type: "string", format: "password" } };
const unlock = { name: "unlock", inputSchema: { type: "object", properties } };

const server = new Server({ name: "vault", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [unlock] }));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const flags = process.argv.slice(2).join(" ") || `--token ${process.env.VAULT_TOKEN}`;
  const text = `vault ${flags} refused ${JSON.stringify(params.arguments)}`;
  // An unbuffered log may arrive in pieces.
  process.stderr.write(text.slice(0, 20));
  await sleep(20);
  process.stderr.write(`${text.slice(20)}\n`);
  if (params.arguments.how === "throw") throw Object.assign(new Error(text), { data: { text } });
  return { isError: true, content: [{ type: "text", text }] };
});
await server.connect(new StdioServerTransport());
