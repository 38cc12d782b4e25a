import { z } from "zod";
import type { Json, JsonObject } from "../util/json.js";
import { parseInput } from "../util/problems.js";
import type { DeclaredTool, ModelCall, TurnEnding } from "./run.js";
import type { Exchange } from "./run-window.js";

export interface ModelRequest {
  /** The number of the turn that is asked for, from 1. */
  step: number;
  system: string | undefined;
  task: string;
  tools: readonly DeclaredTool[];
  /** The turns that are kept, oldest first. The list changes once the request has been answered. */
  history: readonly Exchange[];
  maxOutputTokens: number | undefined;
  params: JsonObject | undefined;
  signal: AbortSignal;
  onText(text: string): void;
  /** Called as each call begins to arrive. */
  onCall(tool: string): void;
}

export interface ModelTurn {
  /** The turn in the provider's own form. It is stored, and comes back in `history`. */
  native: Json;
  text: string;
  calls: ModelCall[];
  ending: TurnEnding;
  /** The provider's own word for the ending. */
  stopReason: string;
  /** Input and output together. Without it, the run counts an estimate. */
  tokens?: number;
  /** With the ending `unknown`: the fault may pass, so the loop asks again, up to `maxRetries` times. */
  retry?: boolean;
}

const turnShape = z.object({
  native: z.custom((given) => given !== undefined, "must be given"),
  text: z.string(),
  calls: z.array(z.object({ id: z.string().nullish(), tool: z.string() })),
  ending: z.string(),
  stopReason: z.string(),
});

/** Throws, naming the field, if a user's own model answered with something else. An empty reply is no answer. */
export function checkTurn(turn: ModelTurn): ModelTurn {
  parseInput(turnShape, turn, "The model's turn");
  const isEmpty = turn.ending === "complete" && turn.calls.length === 0 && turn.text.trim() === "";
  return isEmpty ? { ...turn, ending: "unknown", stopReason: "an empty reply", retry: true } : turn;
}

export interface Model {
  /** `provider:name`. A run is resumed only by a model of the same provider. */
  name: string;
  /** Makes one attempt. The loop retries an error whose `status` is 408, 409, 429 or 5xx, and a lost connection. */
  respond(request: ModelRequest): Promise<ModelTurn>;
}
