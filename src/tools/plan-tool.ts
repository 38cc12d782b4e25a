// The tool through which a model proposes a plan: what it is told of it, and how its calls are read.
import { z } from "zod";
import { MOST_STEPS } from "../core/plan.js";
import type { JsonObject } from "../util/json.js";
import { oneOf, type Problem, problemsOf, strictObject } from "../util/problems.js";
import { type ArgumentBounds, parseStrictly, Unreadable } from "../util/strict-json.js";
import { decodeArguments } from "./arguments/read.js";

export const PLAN_TOOL = "propose_plan";

export const PLAN_DESCRIPTION =
  "Proposes several calls of your other tools as one plan, so that a person approves them once and not one by one. " +
  "Use it for calls that need approval and whose arguments you already know: no step can use another's result. " +
  "The steps run in order. If one is invalid or denied, none runs. A person may skip some. " +
  "The answer says which steps ran and which did not. Report as done only those that ran.";

/** `args` is text, because some providers refuse an object whose fields are not listed. */
export const PLAN_SCHEMA: JsonObject = {
  type: "object",
  properties: {
    title: { type: "string", description: "What the plan does, in a few words, for the person who approves it." },
    steps: {
      type: "array",
      description: `From 1 to ${MOST_STEPS} calls, in order.`,
      items: {
        type: "object",
        properties: {
          tool: { type: "string", description: "The name of one of your other tools." },
          args: { type: "string", description: "That tool's arguments: one JSON object, written as text." },
        },
        required: ["tool", "args"],
      },
    },
    onFailure: {
      type: "string",
      enum: ["stop", "continue"],
      description: "Whether later steps still run after one has failed. The default is stop.",
    },
  },
  required: ["title", "steps"],
};

const STEPS = `must be a list of 1 to ${MOST_STEPS} steps`;

const planCall = strictObject({
  title: z.string("must be text").nullish(),
  steps: z
    .array(strictObject({ tool: z.string("must be a tool's name"), args: z.unknown().optional() }), STEPS)
    .min(1, STEPS)
    .max(MOST_STEPS, `${STEPS}. Split the plan`),
  onFailure: oneOf(["stop", "continue"]).nullish(),
});

/** The call's own object, its list of steps and a step lie around each step's arguments. */
const LEVELS_AROUND_ARGS = 3;

export type PlanCall =
  { plan: z.infer<typeof planCall>; problems?: undefined } | { plan?: undefined; problems: Problem[] };

/** Reads a model's arguments for the tool. A step's own are left as they came, an object or text, for its tool to read. */
export function readPlanCall(raw: unknown, given: ArgumentBounds): PlanCall {
  const bounds = { ...given, argsDepth: given.argsDepth + LEVELS_AROUND_ARGS };
  const { args, problems } = decodeArguments(raw, { coerce: true, bounds });
  if (problems) return { problems };
  try {
    // Some models write any list as text.
    const steps = typeof args.steps === "string" ? parseStrictly(args.steps, bounds) : args.steps;
    const { data, error } = planCall.safeParse({ ...args, steps });
    return error ? { problems: problemsOf(error) } : { plan: data };
  } catch (error) {
    if (error instanceof Unreadable) return { problems: [{ path: ["steps"], message: STEPS }] };
    throw error;
  }
}
