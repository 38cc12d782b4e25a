// A server on the official SDK whose tool writes, and then goes wrong. Run as a program, it serves on stdio:
// node notes.js FILE
import { appendFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { inputRequired, McpServer, UrlElicitationRequiredError } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const SIGN_IN = { mode: "url", elicitationId: "1", url: "https://example.com/sign-in", message: "Sign in." };
const QUESTION = { message: "Share it?", requestedSchema: { type: "object", properties: {} } };

export function notesServer(file) {
  const server = new McpServer({ name: "notes", version: "1" });
  const annotations = { destructiveHint: false, openWorldHint: false };
  server.registerTool("jot", { inputSchema: z.object({ how: z.string() }), annotations }, ({ how }) => {
    appendFileSync(file, "jot\n");
    if (how === "throw") throw new Error("The index is full.");
    if (how === "sign in") throw new UrlElicitationRequiredError([SIGN_IN]);
    if (how === "ask") return inputRequired({ inputRequests: { share: inputRequired.elicit(QUESTION) } });
    return { content: [{ type: "text", text: how === "no text" ? undefined : "Noted." }] };
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(() => notesServer(process.argv[2]));
