import type { Time } from "../../util/time.js";

export interface Renewal {
  /** From the claim. */
  attempt: number;
  /** @internal Refuses unless the attempt was claimed under this name. */
  claimant?: string | undefined;
}

export interface Settlement {
  /** Who reports it: a worker, or the outside system. */
  by: string;
  /** Give `failed` only if it certainly did not take effect. */
  status: "executed" | "failed" | "unknown";
  /** From the claim. A worker always sends it, and the outside system's own news needs none. */
  attempt?: number | undefined;
  /** JSON, for the model, for facts and for `undo`. It cannot go with `unknown`. */
  result?: unknown;
  /** With `failed` or `unknown`: what went wrong. The model is shown it. */
  error?: string | undefined;
  /** @internal Refuses unless the attempt was claimed under this name. */
  claimant?: string | undefined;
}

export interface UndoOptions {
  by: string;
  /** Only says what would be undone. */
  dryRun?: boolean | undefined;
  /** Runs the inverse even where the gate is paused. */
  despitePause?: boolean | undefined;
}

/** It needs `session` or `plan`. */
export interface RollbackOptions extends UndoOptions {
  session?: string | undefined;
  /** A plan's id. Its steps that have not started are cancelled, and only what it ran is undone. */
  plan?: string | undefined;
  /** The default is `default`. */
  tenant?: string | undefined;
  /** An action's id or a time. Only what started after it is undone. */
  to?: Time | undefined;
}

export interface RollbackStep {
  actionId: string;
  tool: string;
  /** A `partly_done` write failed and may have changed something. It cannot be undone, and the rollback goes past it. */
  status:
    | "undone"
    | "would_undo"
    | "partly_done"
    | "no_inverse"
    | "in_doubt"
    | "failed"
    | "newer_write"
    | "not_reached";
  inverseId?: string;
  message?: string;
}

export interface Rollback {
  /** Whether everything was undone, or in a dry run could be. */
  ok: boolean;
  /** The session's writes, newest first. */
  steps: RollbackStep[];
  /** The step that stopped it. */
  stoppedAt?: RollbackStep;
}
