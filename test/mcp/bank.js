// An MCP server that can misbehave. Usage: node bank.js FOLDER [FLAG...]. It notes all that it does in FOLDER.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const [folder, ...flags] = process.argv.slice(2);
const note = (file, line) => appendFileSync(join(folder, file), `${line}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const said = (text) => ({ content: [{ type: "text", text }] });
const answers = new Map();

note("pids", process.pid);
if (existsSync(join(folder, "down"))) {
  console.error("Error: the vault is locked");
  process.exit(3);
}
if (flags.includes("noisy")) process.stdout.write('Starting up\n{"level":"info"}\n');
if (flags.includes("stubborn")) {
  const deaf = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
  note("pids", spawn(process.execPath, ["-e", deaf], { stdio: "ignore" }).pid);
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}

function tools() {
  const inputSchema = { type: "object", properties: { how: { type: "string" }, card: { type: "string" } } };
  const changes = join(folder, "tools.json");
  const all = {
    balance: { annotations: { readOnlyHint: true } },
    pay: { description: "Pay", annotations: { idempotentHint: true } },
    jot: { annotations: { destructiveHint: false, openWorldHint: false } },
  };
  for (const [name, fields] of Object.entries(existsSync(changes) ? JSON.parse(readFileSync(changes, "utf8")) : {})) {
    all[name] = { ...all[name], ...fields };
  }
  return Object.entries(all).map(([name, fields]) => ({ name, inputSchema, ...fields }));
}

async function call({ name, arguments: { how }, _meta }, id) {
  if (how === "refuse") return { result: { ...said("No funds."), structuredContent: { short: 5 }, isError: true } };
  if (how === "reject") return { error: { code: -32602, message: "Bad account.", data: { field: "to" } } };
  if (how === "env") return { result: said(JSON.stringify(process.env)) };
  if (how === "announce") send({ method: "notifications/tools/list_changed" });
  if (how === "log") send({ method: "notifications/message", params: { level: "info", data: "Account 4711" } });
  if (how === "ask") {
    const params = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
    send({ id: `ask-${id}`, method: "elicitation/create", params });
    const { result } = await new Promise((resolve) => answers.set(`ask-${id}`, resolve));
    if (result?.action !== "accept") return { result: { ...said("Not confirmed."), isError: true } };
  }
  note("effects", name);
  if (how === "exit") process.exit(1);
  if (how === "hang") return new Promise(() => {});
  if (how === "break") return { error: { code: -32603, message: "Oops." } };
  if (how === "garble") return { result: { content: "done" } };
  if (how === "defer") return { result: { task: { taskId: "1", status: "working" } } };
  if (_meta?.progressToken !== undefined) {
    send({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 0, total: 1 } });
  }
  return { result: said(how === "big" ? "x".repeat(2_000_000) : `${name} done`) };
}

const HANDLERS = {
  initialize: ({ protocolVersion }) => ({
    result: {
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: "bank", version: "1" },
    },
  }),
  // One tool a page. The first cursor is empty, which is a cursor all the same.
  "tools/list"({ cursor }) {
    const index = cursor === undefined ? 0 : cursor.length + 1;
    const nextCursor = flags.includes("stuck") ? "" : index + 1 < tools().length ? "x".repeat(index) : undefined;
    return { result: { tools: [tools()[index]], nextCursor } };
  },
  "tools/call": call,
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params = {}, ...response } = JSON.parse(line);
  if (method === "notifications/cancelled") note("cancelled", params.requestId);
  if (!method) answers.get(id)?.(response);
  else if (id !== undefined)
    send({ id, ...((await HANDLERS[method]?.(params, id)) ?? { error: { code: -32601, message: "No." } }) });
});
