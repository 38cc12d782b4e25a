import type { Policy } from "../policy/compile.js";
import type { PolicySource } from "../policy/load.js";
import type { Registry } from "../tools/registry.js";
import type { Ledger } from "./ledger/ledger.js";
import type { Backlog } from "./maintain/backlog.js";
import type { Jobs } from "./maintain/jobs.js";
import type { Leases } from "./maintain/leases.js";
import type { Listeners } from "./query/listeners.js";
import type { ToolResolver } from "./tools.js";
import type { Work } from "./work.js";

/** What the parts of one open gate share. No door sees it. */
export interface Context {
  /** The policy in force. A reload replaces it. */
  policy: Policy;
  /** Where it came from. */
  source: PolicySource;
  /** The path or URL of the ledger that no path argument may reach. */
  location: string;
  /** Guarded as the gate's own, beside those that the policy names. */
  moreOwnFiles?: string[];
  ledger: Ledger;
  tools: Registry;
  /** Asked in order for a tool that `tools` lacks. */
  resolvers: ToolResolver[];
  work: Work;
  jobs: Jobs;
  leases: Leases;
  backlog: Backlog;
  listeners: Listeners;
  leaseMs: number;
  /** False if nothing may happen between calls, so each call finishes the work that it causes. */
  background: boolean;
  /** By `performance.now()`. Past it, stored actions are left unclaimed. Only a round of `recover` has one. */
  claimUntil: number;
  spotChecks: boolean;
  /** Never throws. */
  warn(message: string): void;
  /** For a fault that background work meets in every round. It is told again only after it has stayed away a while. */
  warnOnce(fault: unknown): void;
}
