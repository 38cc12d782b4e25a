import type { Gate, GateServices } from "../gate/index.js";
import type { LeasedRun } from "./lease.js";
import type { Model } from "./model.js";
import type { RunSetup } from "./run.js";
import type { Secrets } from "./secrets.js";
import type { RunEvent, RunOptions } from "./types.js";

/** What the parts of the loop share while one process holds a run. */
export interface LoopContext extends Pick<RunOptions, "onHold" | "maxRetries"> {
  gate: Gate;
  services: GateServices;
  run: LeasedRun;
  setup: RunSetup;
  model: Model;
  secrets: Secrets;
  /** Aborts when the caller's does, or when the run passes to another process. */
  signal: AbortSignal;
  /** Never throws. Absent where nobody listens. */
  emit: ((event: RunEvent) => void) | undefined;
}
