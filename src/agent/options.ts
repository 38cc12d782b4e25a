import { z } from "zod";
import { inputs } from "../gate/index.js";
import { name } from "../util/fields.js";
import { isNameOrGlob } from "../util/globs.js";
import { isObject } from "../util/json.js";
import { callback, parseInput, strictObject } from "../util/problems.js";
import type { Model } from "./model.js";
import type { RunOptions } from "./types.js";

const positive = z.int("must be a whole number").min(1, "must be at least 1").optional();

const model = z.custom<string | Model>(
  (given) =>
    typeof given === "string" ||
    (isObject(given) && typeof given.name === "string" && typeof given.respond === "function"),
  'must be text such as "anthropic:NAME", or an object with name and respond',
);

// The URL is stored with the run, so it must hold no password.
const baseUrl = z.string().refine((text) => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return /^https?:$/.test(url?.protocol ?? "") && !url?.username && !url?.password;
}, "must be an http or https URL, with no user name or password");

const tools = z.array(
  name.refine(isNameOrGlob, `must be one tool's name, or a glob such as "get_*"`),
  "must be a list of tools' names",
);

const input = strictObject({
  maxLength: positive,
  allowMarkup: z.boolean().optional(),
  checks: z.array(callback).optional(),
}).optional();

export const agentToolOptions = strictObject({
  name: z.string(),
  description: z.string(),
  model,
  system: z.string().optional(),
  tools,
  baseUrl: baseUrl.optional(),
  apiKey: z.string().optional(),
});

const common = {
  gate: z.unknown(),
  baseUrl: baseUrl.optional(),
  apiKey: z.string().optional(),
  maxSteps: positive,
  contextTokens: positive,
  tokenBudget: positive,
  maxOutputTokens: positive,
  maxRetries: z.int().min(0).optional(),
  idleTimeoutMs: z
    .int()
    .min(1)
    .max(2 ** 31 - 1)
    .optional(),
  onHold: z.union([z.enum(["pause", "wait"]), callback], 'must be "pause", "wait" or a function').optional(),
  onEvent: callback.optional(),
  signal: z.instanceof(AbortSignal).optional(),
};

const starting = strictObject({
  ...common,
  task: z.string("must be text"),
  model,
  system: z.string().optional(),
  session: name.optional(),
  principal: inputs.proposal.shape.principal,
  onBehalfOf: inputs.proposal.shape.onBehalfOf,
  context: inputs.proposal.shape.context,
  tools: tools.optional(),
  input,
  params: z.record(z.string(), z.json()).optional(),
  resume: z.undefined().optional(),
  message: z.undefined("needs resume. A new run takes a task").optional(),
});

const fixed = z.undefined("cannot be given with resume, since it is fixed for the run").optional();

const resuming = strictObject({
  ...common,
  resume: z.string("must be a run's id"),
  model: model.optional(),
  message: z.string("must be text").optional(),
  input,
  tools: fixed,
  task: fixed,
  system: fixed,
  session: fixed,
  principal: fixed,
  onBehalfOf: fixed,
  context: fixed,
  params: fixed,
});

export function checkOptions(options: RunOptions): void {
  parseInput<unknown>(options?.resume === undefined ? starting : resuming, options, "runAgent");
}
