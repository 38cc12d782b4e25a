// The least that a gateway can cost: it parses each message and passes it to a server's program, and records nothing.
// Usage: mcp-relay.ts stdio|http ARGUMENTS-OF-NODE…
import { spawn } from "node:child_process";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

type Message = { id?: number };

const [door, ...args] = process.argv.slice(2);
const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "ignore"] });
const waiting = new Map<Message["id"], (answer: string) => void>();

createInterface(child.stdout).on("line", (line) => {
  const answer: Message = JSON.parse(line);
  waiting.get(answer.id)?.(JSON.stringify(answer));
  waiting.delete(answer.id);
});

function pass(message: Message, onAnswer: (answer: string) => void): void {
  if (message.id !== undefined) waiting.set(message.id, onAnswer);
  child.stdin.write(`${JSON.stringify(message)}\n`);
}

if (door === "stdio") {
  createInterface(process.stdin)
    .on("line", (line) => pass(JSON.parse(line), (answer) => process.stdout.write(`${answer}\n`)))
    .on("close", () => child.stdin.end());
} else {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const message = (await json(request)) as Message;
    pass(message, (answer) => response.setHeader("content-type", "application/json").end(answer));
    if (message.id === undefined) response.writeHead(202).end();
  });
  server.listen(0, "127.0.0.1", () =>
    console.log(JSON.stringify({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` })),
  );
}
