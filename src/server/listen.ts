import { once } from "node:events";
import { createServer, type Server as HttpServer } from "node:http";
import { type AddressInfo, isIP, type Socket } from "node:net";
import { clearTimeout, setTimeout } from "node:timers";
import { getRequestListener } from "@hono/node-server";
import { z } from "zod";
import { type Gate, inputs } from "../gate/index.js";
import { LONGEST_TIMER_MS, MINUTE, SECOND } from "../util/duration.js";
import { CountersignError, messageOf } from "../util/errors.js";
import { parseInput } from "../util/problems.js";
import { QUOTAS } from "./auth/quotas.js";
import { handlerOver } from "./handler.js";
import { Metrics } from "./metrics.js";
import type { HandlerOptions } from "./state.js";

export interface ServeOptions extends HandlerOptions {
  /** The default is 8787. 0 takes any free port. */
  port?: number;
  /** The address to listen on. The default is `127.0.0.1`. */
  host?: string;
}

export interface Server {
  /** Where it listens. */
  url: string;
  /** Stops listening, and lets requests under way finish up to a bound (default 2 minutes). The gate stays open. */
  close(options?: { timeoutMs?: number }): Promise<void>;
}

const place = z.object({ port: z.int().min(0).max(65_535), host: z.string().min(1, "must not be empty") });

/** Serves a gate's API and inbox, and sends its webhooks. */
export function serve(gate: Gate, options: ServeOptions = {}): Promise<Server> {
  return listen(gate, options, { metrics: new Metrics(), ownsProcess: false });
}

/** In a process of its own, the adapter may replace the global `Request` and `Response` with its quicker ones. */
export async function listen(
  gate: Gate,
  { port = 8787, host = "127.0.0.1", ...options }: ServeOptions,
  { metrics, ownsProcess }: { metrics: Metrics; ownsProcess: boolean },
): Promise<Server> {
  parseInput(place, { port, host }, "serve");
  const hosts = [...(options.hosts ?? []), ...(isIP(host) ? [] : [host])];
  const { handler, sendWebhooks } = await handlerOver(gate, { ...options, hosts }, metrics);
  const listener = getRequestListener(
    (request, { incoming }) => handler.fetch(request, { address: incoming.socket.remoteAddress }),
    { overrideGlobalObjects: ownsProcess },
  );
  // Idle connections outlast those of common proxies, which would otherwise send on one that is being closed.
  const server = createServer(
    {
      headersTimeout: QUOTAS.headerSeconds * SECOND,
      requestTimeout: QUOTAS.requestSeconds * SECOND,
      keepAliveTimeout: 65 * SECOND,
    },
    listener,
  );
  const closeWhenIdle = idleCloser(server);
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const advice =
      (error as NodeJS.ErrnoException).code === "EADDRINUSE"
        ? "Stop the program that has the port, or choose another with --port or the port option."
        : "Choose another with --host and --port, or the options of those names.";
    const message = `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. ${advice}`;
    throw new CountersignError("invalid_usage", message);
  }
  const url = urlOf(server.address() as AddressInfo);
  sendWebhooks(url);

  async function stop(timeoutMs: number): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    closeWhenIdle();
    const overdue = setTimeout(() => server.closeAllConnections(), Math.min(timeoutMs, LONGEST_TIMER_MS));
    await Promise.all([handler.close(), closed]);
    clearTimeout(overdue);
  }
  let stopping: Promise<void> | undefined;
  return {
    url,
    async close(given = {}) {
      stopping ??= stop(parseInput(inputs.close, given, "close").timeoutMs ?? 2 * MINUTE);
      return stopping;
    },
  };
}

/**
 * Gives a function after which each connection is closed as soon as no request on it awaits an answer. Node's own
 * `closeIdleConnections` passes over one that has sent nothing, or half of its headers.
 */
function idleCloser(server: HttpServer): () => void {
  const unanswered = new Map<Socket, number>();
  let isStopping = false;
  const count = (socket: Socket, change: number): void => {
    const before = unanswered.get(socket);
    if (before === undefined) return;
    unanswered.set(socket, before + change);
    if (isStopping && before + change === 0) socket.destroySoon();
  };
  server.on("connection", (socket) => {
    unanswered.set(socket, 0);
    socket.once("close", () => unanswered.delete(socket));
  });
  server.on("request", ({ socket }, response) => {
    count(socket, 1);
    response.once("close", () => count(socket, -1));
  });
  return () => {
    isStopping = true;
    for (const socket of unanswered.keys()) count(socket, 0);
  };
}

function urlOf({ address, port }: AddressInfo): string {
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
  return `http://${isIP(reachable) === 6 ? `[${reachable}]` : reachable}:${port}`;
}
