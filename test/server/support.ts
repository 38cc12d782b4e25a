import { once } from "node:events";
import { readFileSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { z } from "zod";
import { OutcomeUnknownError } from "../../src/index.js";
import { createToken, serve } from "../../src/server/index.js";
import { startCli } from "../support/cli.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

export const CARD = "4242-secret-4242";

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** A held payment, a read, a write that can be undone, and one that loses its answer. */
export function sampleTools() {
  const anything = z.object({ n: z.number().optional() });
  const pay = recordingTool({
    input: z.object({ to: z.string(), amount: z.number(), card: z.string().optional() }),
    sensitive: ["card"],
  });
  const look = recordingTool({ name: "look", tier: 1, input: anything });
  const jot = recordingTool({ name: "jot", tier: 2, repeat: "allow", input: anything, undo: () => "erased" });
  const lose = recordingTool({
    name: "lose",
    tier: 2,
    input: anything,
    execute: () => Promise.reject(new OutcomeUnknownError("No answer.")),
  });
  return {
    tools: [pay, look, jot, lose].map(({ tool }) => tool),
    paid: pay.effects,
    looked: look.effects,
    jotted: jot.effects,
  };
}

/** Calls a server. A body that is text or bytes is sent as it is. */
export function callerOf(url, token, baseHeaders = {}) {
  const open = (method, path, body, headers) =>
    fetch(url + path, {
      method,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...baseHeaders, ...headers },
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
  async function send(...request) {
    const response = await open(...request);
    const text = await response.text();
    const isJson = /json/.test(response.headers.get("content-type"));
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }
  return {
    token,
    open,
    send,
    get: (path, headers) => send("GET", path, undefined, headers),
    post: (path, body, headers) => send("POST", path, body, headers),
    propose: async (tool, args, more) =>
      (await send("POST", "/v1/actions", { session: "s", tool, args, ...more })).body,
  };
}

/** A gate and its server on loopback. `as(kind, fields)` makes a token and a caller that sends it. */
export async function openServer({ server: serverOptions, ...gateOptions } = {}) {
  const sample = sampleTools();
  const store = gateOptions.store ?? ledgerPath();
  const gate = await openGate({ tools: sample.tools, ...gateOptions, store });
  const server = await serve(gate, { port: 0, ...serverOptions });
  onTestFinished(() => server.close({ timeoutMs: 200 }));
  const as = async (kind, fields) =>
    callerOf(server.url, (await createToken(gate, { id: kind, kind, ...fields })).token);
  return { ...sample, gate, store, server, url: server.url, as, anyone: callerOf(server.url) };
}

/** Reads a stream's messages. `next()` gives the next event, or undefined once the stream has ended. */
export function eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel().catch(() => {}));
  let text = "";
  async function next() {
    for (;;) {
      const match = /^id: (\d+)\ndata: (.*)\n\n/m.exec(text);
      if (match) {
        text = text.slice(match.index + match[0].length);
        return { id: match[1], ...JSON.parse(match[2]) };
      }
      const { done, value } = await reader.read();
      if (done) return undefined;
      text += value;
    }
  }
  return { next, cancel: () => reader.cancel() };
}

/** Runs `countersign serve` in a process of its own. Resolves once it listens. */
export async function startServe(cwd, flags = []) {
  const started = startCli(["serve", "--port", "0", "--json", ...flags], { cwd });
  onTestFinished(() => void started.child.kill("SIGKILL"));
  const ended = started.done.then(({ stderr }) => [JSON.stringify({ fault: stderr })]);
  const { fault, ...announced } = JSON.parse((await Promise.race([once(started.child.stdout, "data"), ended]))[0]);
  if (fault !== undefined) throw new Error(`The server did not start: ${fault}`);
  const adminToken = announced.adminTokenFile && readFileSync(announced.adminTokenFile, "utf8").trim();
  return { ...started, ...announced, adminToken };
}
