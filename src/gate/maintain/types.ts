import type { Time } from "../../util/time.js";

export interface RecoverOptions {
  /** It claims nothing in the last half of this time, and returns at its end even if a tool still runs. The default is no limit. */
  timeoutMs?: number | undefined;
}

/** What one call of `recover` did, as counts of actions. */
export interface Recovery {
  /** Approved actions that it ran, however they ended. */
  ran: number;
  /** Held actions whose time was up. */
  expired: number;
  /** `unknown` actions that it settled, through `reconcile` or a safe retry. */
  reconciled: number;
}

/** With neither `tenant` nor `tool`, it covers everything. */
export interface PauseOptions {
  by: string;
  tenant?: string | undefined;
  /** A name or a glob. */
  tool?: string | undefined;
}

/** A pause in force. */
export interface PauseView extends PauseOptions {
  reason?: string;
  at: string;
}

/** It needs `before`, `session` or both. */
export interface PruneOptions {
  by: string;
  /** Only actions that last changed before this time. */
  before?: Time | undefined;
  session?: string | undefined;
  /** With `session`, the default is `default`, and it throws if only others have that session. Without it, every tenant. */
  tenant?: string | undefined;
  /** Only counts them. */
  dryRun?: boolean | undefined;
}

export interface Pruned {
  erased: number;
  /** Actions that matched, but are still held, running or `unknown`. */
  kept: number;
  /** The same for the agent loop's runs, if any matched. One that is running or paused is kept. */
  runs?: { erased: number; kept: number };
}
