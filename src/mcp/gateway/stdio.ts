import type { Readable, Writable } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { describeObserving } from "../../core/observe.js";
import { completePrincipal } from "../../core/principal.js";
import { type Gate, servicesOf } from "../../gate/index.js";
import type { McpServers } from "../servers.js";
import { MOST_MESSAGE_BYTES } from "../upstream/transports.js";
import { Gateway } from "./gateway.js";

/** A client may start a gateway only to ask for its revision, and then kill it. That takes less time than this. */
const PROBE_MS = 2000;

export interface StdioOptions {
  input: Readable;
  output: Writable;
  signal: AbortSignal;
  /** Called, perhaps more than once, when the client turns out to be more than a probe. */
  onUsed(): void;
  /** Called at the moment that the client's connection closes. */
  onGone(): void;
}

/** Serves one client until its connection closes or `signal` aborts. The session is the policy's name. */
export async function serveOverStdio(
  gate: Gate,
  servers: McpServers,
  { input, output, signal, onUsed, onGone }: StdioOptions,
): Promise<void> {
  const { policy, warn } = servicesOf(gate);
  const observing = describeObserving(policy);
  if (observing) warn(observing);
  const gateway = new Gateway(gate, servers);
  const caller = { session: policy.name, principal: completePrincipal() };
  const transport = new StdioServerTransport(input, output, { maxBufferSize: MOST_MESSAGE_BYTES });
  const handle = serveStdio(({ era }) => gateway.forConnection({ caller, isModern: era === "modern", mayVote: true }), {
    transport,
    onerror: ({ name, message }) => warn(name === "ZodError" ? "A line from the client is not JSON-RPC." : message),
  });

  const { onmessage, onclose } = transport;
  const timer = setTimeout(onUsed, PROBE_MS);
  transport.onmessage = (message) => {
    if (!("method" in message) || message.method !== "server/discover") onUsed();
    void gateway.noticeSubscriptions(message);
    onmessage?.(message);
  };
  await new Promise<unknown>((resolve) => {
    transport.onclose = () => {
      onGone();
      resolve(onclose?.());
    };
    signal.addEventListener("abort", resolve);
    if (signal.aborted) resolve(undefined);
  });
  clearTimeout(timer);
  gateway.isClosing = true;
  await handle.close();
}
