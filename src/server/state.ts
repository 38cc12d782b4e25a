import type { LRUCache } from "lru-cache";
import type { Principal } from "../core/action.js";
import type { Gate, GateServices } from "../gate/index.js";
import type { Pool } from "../util/pool.js";
import type { Authenticate } from "./auth/application.js";
import type { RateLimiter, RequestSlots } from "./auth/quotas.js";
import type { Caller } from "./auth/token-store.js";
import type { Metrics } from "./metrics.js";

/** A pino logger fits, and so does `console`. */
export type Log = Record<"info" | "warn" | "error", (fields: object, message: string) => void>;

export interface HandlerOptions {
  /** The path that the routes and the inbox are under, such as `/countersign`, as requests arrive with it. */
  basePath?: string;
  /** The application's own sign-in, in place of the inbox's. Asked for each request that has no Countersign token. */
  authenticate?: Authenticate;
  /** Where people reach the server. It replaces the policy's `server.url`. With no path, it gets `basePath`. */
  url?: string;
  /** Host names to answer to, beside the policy's `server.hosts`. */
  hosts?: readonly string[];
  /** Gets a line for each request. Without it, only faults are reported, as the gate's warnings. */
  log?: Log;
  /** Answers `/mcp`, once the agent's token has been checked. It reads and bounds the body itself. */
  mcp?(request: Request, principal: Principal): Promise<Response>;
}

/** The answer to a proposal, as it is kept for a retry. */
export interface KeptAnswer {
  text: string;
  /** It tells of an ending, and the request that it was made for had left by then. */
  wasMissed: boolean;
}

/** What the routes of one server share. */
export interface ServerState {
  gate: Gate;
  services: GateServices;
  options: HandlerOptions;
  log: Log;
  metrics: Metrics;
  requests: RateLimiter;
  failedSignIns: RateLimiter;
  waits: RequestSlots;
  streams: RequestSlots;
  reports: RequestSlots;
  largeReplies: RequestSlots;
  /** Reads of pages, with a lane for each token. */
  reads: Pool;
  /** The requests with a large body that are being handled, with a lane for each token. */
  largeBodies: Pool;
  /** The latest answers to proposals. `fetch` takes the function that gives a missing one. */
  redeliveries: LRUCache<string, KeptAnswer, () => Promise<KeptAnswer>>;
  draining: boolean;
  openApiDocument(): object;
  /** The ids of the routes that a caller may call. */
  routesFor(caller: Caller): string[];
}

export function publicUrl({ options, services }: Pick<ServerState, "options" | "services">): URL | undefined {
  const url = options.url ?? services.policy.data.server?.url;
  if (url === undefined) return undefined;
  const parsed = new URL(url);
  if (parsed.pathname === "/") parsed.pathname = basePathOf(options);
  return parsed;
}

/** It has no trailing slash, and is empty at the root. */
export function basePathOf({ basePath = "" }: HandlerOptions): string {
  return basePath.replace(/\/$/, "");
}
