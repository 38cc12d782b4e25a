import type { Principal } from "../core/action.js";
import { isAhead } from "../core/clock.js";
import type { Json, JsonObject } from "../util/json.js";

export type RunStatus = "done" | "paused" | "step_limit" | "failed";

/** Why a run stopped short, where its status alone does not say. */
export type RunCode =
  | "interrupted"
  | "input_refused"
  | "cut_off"
  | "refused"
  | "unknown_ending"
  | "model_error"
  | "token_budget"
  | "cancelled"
  | "error";

/** How a model's turn ended. `complete` is a final answer, or calls to make. `continue` asks to be sent back as it is. */
export type TurnEnding = "complete" | "continue" | "cut_off" | "refused" | "unknown";

export interface ModelCall {
  /** The model's own id, which may be absent or reused. */
  id?: string;
  tool: string;
  /** The raw JSON text wherever the provider gives it, so that nothing is rounded or completed on the way. */
  args: Json;
}

export interface CallResult {
  text: string;
  isError: boolean;
}

export interface DeclaredTool {
  name: string;
  description: string;
  parameters: { type: "object"; [keyword: string]: unknown };
}

/** What a resume may change. */
export interface RunSettings {
  model: string;
  baseUrl?: string;
  /** The origin of the `baseUrl` that was last given an `apiKey`. The environment's key is not for that server. */
  ownKeyFor?: string;
  maxSteps: number;
  contextTokens: number;
  tokenBudget?: number;
  maxOutputTokens?: number;
}

export interface RunStop {
  status: RunStatus;
  code?: RunCode;
  reason?: string;
  text?: string;
  pending?: string[];
}

/** Also the state of a run whose process died before it recorded a stop. */
export const INTERRUPTED: RunStop = { status: "paused", code: "interrupted", reason: "It was interrupted." };

/** It is written at every step, so it holds nothing that grows. */
export interface RunRecord {
  version: 1;
  id: string;
  /** For a sub-agent's run: the runs above it, outermost first. Its tokens are theirs too. */
  ancestors?: string[];
  /** The name of the policy whose gates may resume it. */
  gate: string;
  principal: Principal;
  onBehalfOf?: string;
  session: string;
  settings: RunSettings;
  /** The start of the task. */
  title?: string;
  steps: number;
  tokens: number;
  createdAt: number;
  updatedAt: number;
  /** Absent from when a process takes the run until it lets go. */
  stop?: RunStop;
  lease?: { holder: string; until: number };
  erased?: boolean;
}

/** Fixed for the whole run, since providers bind a model's reasoning to the prompt and tools that it saw. */
export interface RunSetup {
  system?: string;
  task: string;
  tools: DeclaredTool[];
  /** Present if its tools were narrowed: their own names. No other may be called. */
  only?: string[];
  params?: JsonObject;
  /** Sent with each proposal, and never to the model. */
  context?: JsonObject;
  /** Whether the gate that began it had a policy. */
  hasPolicy: boolean;
  /** The policy keys that a command's flags replaced. */
  overrides?: JsonObject;
}

export interface TurnCall extends ModelCall {
  actionId?: string;
  result?: CallResult;
}

export interface TurnRecord {
  /** From 1. */
  step: number;
  /** The context window's `view` for the request that it answered. */
  view: string;
  /** As the provider gave it. */
  native: Json;
  ending: TurnEnding;
  stopReason: string;
  calls: TurnCall[];
  /** The user's message after this turn, which was a final answer. */
  followUp?: string;
}

export function newRun(
  given: Pick<RunRecord, "id" | "ancestors" | "gate" | "principal" | "onBehalfOf" | "session" | "settings" | "title">,
  now: number,
): RunRecord {
  return { version: 1, ...given, steps: 0, tokens: 0, createdAt: now, updatedAt: now };
}

/** Only such a turn has its calls proposed, and is sent back to the model. */
export function isUsableTurn({ ending }: Pick<TurnRecord, "ending">): boolean {
  return ending === "complete" || ending === "continue";
}

/** A lease dated in the future counts as lapsed. If its holder is still there, it can write nothing after a takeover. */
export function isLeased({ lease, updatedAt }: RunRecord, now: number): boolean {
  return lease !== undefined && lease.until > now && !isAhead(updatedAt, now);
}

export function hasEnded({ stop }: RunRecord): boolean {
  return stop !== undefined && stop.status !== "paused";
}

/** No resume can take it further. */
export function isFinal({ stop, erased = false }: RunRecord): boolean {
  return erased || stop?.status === "done" || stop?.code === "input_refused" || stop?.code === "cancelled";
}

export function eraseRun({ title: _title, stop, ...run }: RunRecord): RunRecord {
  return { ...run, stop: stop && { status: stop.status, code: stop.code }, erased: true };
}

/** A delegation has one child, whichever process starts it. */
export function childIdOf(actionId: string): string {
  return actionId.replace("act_", "run_");
}

/** Models reuse their ids, so a call is identified by its run, step and position. */
export function callIdOf(runId: string, step: number, position: number): string {
  return `${runId}:${step}:${position}`;
}

/** The run that made a call. An application's own id may also begin with `run_`, so the whole form must match. */
export function runIdOfCall(callId: string | undefined): string | undefined {
  return /^(run_[0-9a-z]+):\d+:\d+$/.exec(callId ?? "")?.[1];
}
