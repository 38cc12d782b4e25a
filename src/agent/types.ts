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
  /** Accepts `<script>`, `<iframe>`, and tags with an event handler or a `javascript:` URL. */
  allowMarkup?: boolean;
  /** Your own checks. */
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
  /** Another server that speaks the provider's protocol, with or without `/v1`. */
  baseUrl?: string;
  /**
   * The default is `ANTHROPIC_API_KEY`, `OPENAI_API_KEY`, or `GEMINI_API_KEY` or `GOOGLE_API_KEY`. It is never stored,
   * so one that was given for a `baseUrl` must be given again to resume.
   */
  apiKey?: string;
  /** The most turns in the whole run. The default is 20. */
  maxSteps?: number;
  /** What a request is trimmed to, at three bytes a token. The default is 100,000. It falls if the provider wants less. */
  contextTokens?: number;
  /** Input and output, over the whole run. It is checked before each request, so the last one may pass it. */
  tokenBudget?: number;
  /** For one turn. The default is the provider's, or 16,000 for Anthropic. */
  maxOutputTokens?: number;
  /** For each request. The default is 5. */
  maxRetries?: number;
  /** How long a provider may send nothing but keep-alives before the request is retried. The default is ten minutes. */
  idleTimeoutMs?: number;
  /**
   * What a held call does. The default is `pause`. A function may decide the action; if it is still held afterwards,
   * the run pauses.
   */
  onHold?: "pause" | "wait" | ((held: Outcome) => unknown);
  onEvent?(event: RunEvent): void;
  /** Pauses the run. A tool that is running is let finish. */
  signal?: AbortSignal;
}

export interface StartOptions extends CommonOptions {
  /** The user's input. */
  task: string;
  /** `anthropic:NAME`, `openai:NAME`, `openai-responses:NAME`, `gemini:NAME`, or a model of your own. */
  model: string | Model;
  /** The system prompt. */
  system?: string;
  /** The default is the run's id. Runs in one session share its duplicates, facts and limits, but not their turns. */
  session?: string;
  principal?: Proposal["principal"];
  /** The person for whom the run and its sub-agents act, who confirms where a rule asks for the `requester`. */
  onBehalfOf?: Proposal["onBehalfOf"];
  /** What the application knows, sent with each of the run's calls and its sub-agents'. The model never sees it. */
  context?: Proposal["context"];
  /** Names and globs. The model is offered only these tools, and any other call is denied. The default is all. */
  tools?: readonly string[];
  /** The checks on the task. */
  input?: InputOptions;
  /** More fields for each request, such as `temperature`. For Gemini they go in `config`. They cannot add tools. */
  params?: JsonObject;
  resume?: undefined;
}

/** The model and limits are the run's own, unless they are given again. */
export interface ResumeOptions extends CommonOptions {
  /** A run's id. */
  resume: string;
  /** It must be of the same provider. A model object must be passed again. */
  model?: string | Model;
  /** The user's follow-up, for a run that is `done`. The model sees its earlier turns, and the run's limits count on. */
  message?: string;
  /** The checks on the message. One that is refused leaves the run as it was. */
  input?: InputOptions;
}

export interface AgentToolOptions {
  name: string;
  /** Tells the parent's model when to delegate. */
  description: string;
  /** The child's model, as for `runAgent`. */
  model: string | Model;
  /** The child's system prompt. */
  system?: string;
  /** Names and globs. The child gets those of its parent's tools that match, and never this tool itself. */
  tools: readonly string[];
  /** The default is the parent's, if the provider is the same. With an `apiKey`, it is needed if the parent has one. */
  baseUrl?: string;
  /** The default is the parent's, if the server is the same, and otherwise the environment's. */
  apiKey?: string;
}

export type SubAgent = Omit<AgentToolOptions, "name" | "description">;

export type RunOptions = StartOptions | ResumeOptions;

export interface RunResult {
  runId: string;
  status: RunStatus;
  /** The final answer. Empty unless the run is `done`. */
  text: string;
  /** The ids of the actions that it waits for. */
  pending: string[];
  code?: RunCode;
  /** Why it stopped, in words. */
  reason?: string;
  /** The turns so far. */
  steps: number;
  /** Input and output, over the whole run and its sub-agents. */
  tokens: number;
}

export interface RunSummary extends Omit<RunResult, "status" | "text"> {
  status: RunStatus | "running";
  model: string;
  session: string;
  tenant: string;
  /** The start of the task. Absent where a tool has `sensitive` arguments, which the task may quote. */
  title?: string;
  /** For a sub-agent's run: the run that delegated to it. */
  parent?: string;
  erased?: boolean;
  createdAt: string;
  updatedAt: string;
}
