import type { Outcome } from "../core/outcome.js";
import type { Gate, Proposal } from "../gate/index.js";
import type { JsonObject } from "../util/json.js";
import type { Model } from "./model.js";
import type { RunCode, RunStatus } from "./run.js";

/** Returns the cause to refuse the input, or nothing to let it pass. One that throws refuses it too. */
export type InputCheck = (task: string) => string | undefined | Promise<string | undefined>;

export interface InputOptions {
  /** In characters. The default is 100,000. */
  maxLength?: number;
  allowMarkup?: boolean;
  checks?: readonly InputCheck[];
}

/** Nothing in an event shows a `sensitive` argument. */
export type RunEvent =
  | { type: "start"; runId: string }
  /** Another process has the run. */
  | { type: "waiting" }
  | { type: "text"; text: string }
  /** A call has begun to arrive. Nothing has been proposed yet. */
  | { type: "call"; tool: string }
  | { type: "result"; tool: string; args: JsonObject; status: Outcome["status"]; actionId: string; message: string }
  /** The text and calls of the attempt that failed are void. */
  | { type: "retry"; attempt: number; delayMs: number; reason: string };

interface CommonOptions {
  gate: Gate;
  baseUrl?: string;
  /** The default is the provider's environment variable. It is never stored. */
  apiKey?: string;
  /** The most turns in the whole run. The default is 20. */
  maxSteps?: number;
  /** What a request is trimmed to. The default is 100,000. */
  contextTokens?: number;
  /** No request is made once the run has used this many tokens. */
  tokenBudget?: number;
  maxOutputTokens?: number;
  /** For each request. The default is 5. */
  maxRetries?: number;
  /** What a held call does. A function may decide the action; if it is still held afterwards, the run pauses. */
  onHold?: "pause" | "wait" | ((held: Outcome) => unknown);
  onEvent?(event: RunEvent): void;
  /** Pauses the run. A tool that is running is let finish. */
  signal?: AbortSignal;
}

export interface StartOptions extends CommonOptions {
  task: string;
  /** `anthropic:NAME`, `openai:NAME`, `openai-responses:NAME`, `gemini:NAME`, or a model of your own. */
  model: string | Model;
  system?: string;
  /** The default is the run's id. */
  session?: string;
  principal?: Proposal["principal"];
  input?: InputOptions;
  /** More fields for each request, such as `temperature`. */
  params?: JsonObject;
  resume?: undefined;
}

/** The model and limits are the run's own, unless they are given again. */
export interface ResumeOptions extends CommonOptions {
  resume: string;
  model?: string | Model;
}

export type RunOptions = StartOptions | ResumeOptions;

export interface RunResult {
  runId: string;
  status: RunStatus;
  /** The final answer. Empty unless the run is `done`. */
  text: string;
  /** The ids of the actions that it waits for. */
  pending: string[];
  code?: RunCode;
  reason?: string;
  steps: number;
  tokens: number;
}

export interface RunSummary extends Omit<RunResult, "status" | "text"> {
  status: RunStatus | "running";
  model: string;
  session: string;
  tenant: string;
  /** The start of the task. Absent where a tool has `sensitive` arguments, which the task may quote. */
  title?: string;
  erased?: boolean;
  createdAt: string;
  updatedAt: string;
}
