// An MCP server whose errors and log quote all that it was given.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const properties = { how: { type: "string" }, pin: { type: "string", format: "password" } };
const unlock = { name: "unlock", inputSchema: { type: "object", properties } };

const server = new Server({ name: "vault", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [unlock] }));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  const text = `vault --token ${process.env.VAULT_TOKEN} refused ${JSON.stringify(params.arguments)}`;
  console.error(text);
  if (params.arguments.how === "throw") throw Object.assign(new Error(text), { data: { text } });
  return { isError: true, content: [{ type: "text", text }] };
});
await server.connect(new StdioServerTransport());
