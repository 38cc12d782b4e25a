import type { Gate, GateServices } from "../gate/index.js";
import type { LeasedRun } from "./lease.js";
import type { Model } from "./model.js";
import type { RunRecord, RunSetup } from "./run.js";
import type { Secrets } from "./secrets.js";
import type { RunEvent, RunOptions, RunResult } from "./types.js";

/** A stored run, ready to be driven. */
export interface PreparedRun {
  run: RunRecord;
  setup: RunSetup;
  model: Model;
}

/** What the parts of the loop share while one process holds a run. */
export interface LoopContext extends Pick<RunOptions, "onHold" | "maxRetries" | "apiKey" | "idleTimeoutMs"> {
  gate: Gate;
  services: GateServices;
  run: LeasedRun;
  setup: RunSetup;
  model: Model;
  secrets: Secrets;
  /** Aborts when the caller's does, or when the run passes to another process. */
  signal: AbortSignal;
  driveChild(options: RunOptions, child: PreparedRun): Promise<RunResult>;
  /** Never throws. Absent where nobody listens. */
  emit: ((event: RunEvent) => void) | undefined;
}
