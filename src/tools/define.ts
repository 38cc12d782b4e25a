import { types } from "node:util";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { z } from "zod";
import type { Principal } from "../core/action.js";
import { isStandardSchema } from "../schema/compile.js";
import { LONGEST_TIMER_MS } from "../util/duration.js";
import { flag } from "../util/fields.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { callback, invalidInput, SELDOM_PARSED, strictObject } from "../util/problems.js";
import { isPlainObject } from "../util/strict-json.js";
import type { DeferOptions, Deferred } from "./defer.js";
import type { AsKept, Widened } from "./results/types.js";
import { settingsShape, type ToolSettings, timeoutText } from "./settings.js";

/** Draft-07 or 2020-12. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** Who decided a call, and what the model had proposed. */
export interface ToolApproval {
  /** The votes for what runs. Empty if nobody was asked. With `grant`, that grant voted for `by`, who did not see this call. */
  votes: { by: string; roles: string[]; at: string; grant?: string }[];
  /** The model's arguments, as JSON. They differ from the tool's after an approver's edit. */
  proposedArgs: JsonObject;
  /** The model's own, from 0 to 1. */
  confidence: number | undefined;
  /** The model's own stated reason. Nothing vouches for it. */
  reason: string | undefined;
}

export interface ToolContext {
  actionId: string;
  /** Unique to the action, and the same on every attempt at it. Pass it on to the outside system. */
  idempotencyKey: string;
  /** Aborts at the tool's `timeout`. */
  signal: AbortSignal;
  session: string;
  principal: Principal;
  /** In `undo`, it is the inverse's own, which has no votes. */
  approval: ToolApproval;
  /** Whether an absolute path is one of the gate's own files. A tool that walks folders should skip those. */
  isProtected(path: string): boolean;
  /**
   * Return this from `execute`, `reconcile` or `undo` once the outside system has accepted work that ends later. The
   * action is then `accepted`, whatever else the function goes on to return or throw, until `gate.settle` ends it.
   */
  defer(options: DeferOptions): Deferred;
  /** @internal For `execute`: makes durable what `undo` will need, before the effect. It is shown to nobody. */
  keep?(memento: Json): Promise<void>;
  /** @internal For `undo` and `reconcile`: what `execute` kept. */
  memento?: unknown;
  /** @internal Those of the paths that `read_file` could read for this session and principal, with nobody asked. */
  readable?(paths: string[]): Promise<string[]>;
  /** @internal For `execute`: the proposal's `callId`. */
  callId?: string;
  /** @internal For `execute`: a person approved this call. */
  isApproved?: boolean;
  /** @internal For `execute` and `reconcile`: a secret of the action's, which is erased with its content. */
  salt?: string;
  /** @internal For `execute`: how long after its start the signal aborts, at the latest. */
  timeoutMs?: number;
  /** @internal For `execute`: calls the listener as the attempt sends each request that could take effect. */
  onRequest?(listener: () => void): void;
  /** @internal The gate's own `carryWatch`, since an adapter may come from another copy of the package. */
  carryWatch?(): <T>(call: () => T) => T;
}

export type PreviewResult = string | { summary: string; details?: unknown; basis?: unknown };

/**
 * What `reconcile` found. After `not_executed` the action runs again, once its lease and timeout have passed, so give
 * that answer only when the outside system is certain. After `unknown`, or a throw, the gate asks again later.
 */
export type Reconciliation = { status: "executed"; result?: unknown } | { status: "not_executed" | "unknown" };

type Awaitable<T> = T | PromiseLike<T>;

// The functions are methods, whose parameters are bivariant, so that tools of any arguments fit in one `Tool[]`.
export interface Tool<Args = unknown, Result = unknown, Name extends string = string, Output = unknown>
  extends ToolSettings {
  /** 1 to 128 letters, digits or any of `_ - . : /`. */
  name: Name;
  /** For the model. */
  description?: string;
  /** @internal Settings that are only guesses, which any entry in the policy overrides. */
  hints?: ToolSettings;
  /** @internal A reason to ask a person about this call, whatever the policy allows. */
  hold?(args: Args): string | undefined;
  /** @internal A reason to ask a person about this call, unless a rule allows it. */
  caution?(args: Args): string | undefined;
  /** @internal A path that ends in a link stands for the link, and not for its target. */
  actsOnLinks?: boolean;
  /** @internal Whether it can run stored actions now. If not, they wait as for a gate without the tool. */
  isAvailable?(): boolean;
  /** @internal Its requests only carry the call to a server, so they are not watched. Its errors say what was sent. */
  isRelay?: boolean;
  /** @internal From `agentTool`: the child run that the agent loop drives for each call. */
  subAgent?: object;
  /** An object schema: Standard Schema (zod 4, valibot, arktype), or JSON Schema. */
  input: StandardSchemaV1<unknown, Args> | JsonSchema;
  /** The caller gets this schema's output. A result that breaks it is withheld, and the action has still executed. */
  output?: StandardSchemaV1<unknown, Output> | JsonSchema;
  /** Does the work. Throw `ToolError` only if it certainly did not happen. */
  execute(args: Args, context: ToolContext): Awaitable<Result | Deferred>;
  /**
   * Business identity: one action per key, tool and tenant, across sessions. `null` means that this call has none, and
   * `undefined` denies the call.
   */
  key?(args: Args): string | number | null;
  /**
   * What the application knows about this call, as `context` for rules, limits and approvers. The model never sees it.
   * It is laid over the proposal's own, and read again after an edit and before a held action starts. It must have no side
   * effects. If it throws or passes the tool's `timeout`, the call is denied.
   */
  context?(args: Args, context: ToolContext): Awaitable<object>;
  /** Says what would happen, for an approver or a dry run. It must have no side effects. */
  preview?(args: Args, context: ToolContext): Awaitable<PreviewResult>;
  /** Asks the outside system what became of an attempt whose answer was lost. It must have no side effects. */
  reconcile?(args: Args, context: ToolContext): Awaitable<Reconciliation | Deferred>;
  /**
   * The inverse operation, given what `execute` returned. It runs as an action of its own, with its own
   * `idempotencyKey`, and needs no approval.
   */
  undo?(args: Args, result: Result, context: ToolContext): unknown;
}

/** A tool that the gate decides on and never runs. Its caller runs it, between `claim` and `settle`. */
export interface ExternalTool<Args = unknown, Result = unknown, Name extends string = string, Output = unknown>
  extends Omit<Tool<Args, Result, Name, Output>, "execute"> {
  external: true;
  execute?: undefined;
}

export type AnyTool = Tool | ExternalTool;

export function isExternal(tool: AnyTool): tool is ExternalTool {
  return tool.execute === undefined;
}

const NAME = "must be 1 to 128 letters, digits or any of _ - . : /";
const schema = z
  .custom(
    (value) => isStandardSchema(value) || (isPlainObject(value) && !Object.values(value).some(isStandardSchema)),
    "must be a Standard Schema (zod, valibot, arktype) or a JSON Schema object. Wrap bare fields, as in z.object({ … })",
  )
  .refine(
    (value) => !isPlainObject(value) || isStandardSchema(value) || !holdsBareFields(value),
    'has no JSON Schema keyword that checks anything. Wrap bare fields, as in { type: "object", properties: { … } }',
  );
// Calling a generator runs none of its code, so its action would be recorded as done.
const toolFunction = callback.refine(
  (value) => !types.isGeneratorFunction(value),
  "must return its result, and cannot be a generator",
);

const CHECKING =
  /^(type|enum|const|required|not|if|(all|any|one)Of|\$(ref|dynamicRef)|propertyNames|dependen\w+|\w*([pP]roperties|[iI]tems|imum|Length)|contains|pattern|format|multipleOf)$/;
const DESCRIBING = /^(\$\w+|x-.*|default|examples|definitions|deprecated|readOnly|writeOnly|nullable)$/;

/** JSON Schema ignores keys that it does not know, so such an object would accept anything. */
function holdsBareFields(given: object): boolean {
  const entries = Object.entries(given);
  const describes = ([key, value]: [string, unknown]): boolean =>
    key === "title" || key === "description" ? typeof value === "string" : DESCRIBING.test(key);
  return !entries.some(([key]) => CHECKING.test(key)) && !entries.every(describes);
}

const definition = strictObject({
  ...settingsShape,
  name: z.string(NAME).regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:/-]{0,127}$/u, NAME),
  description: z.string().optional(),
  hold: toolFunction.optional(),
  caution: toolFunction.optional(),
  actsOnLinks: flag,
  isAvailable: toolFunction.optional(),
  isRelay: flag,
  subAgent: z.object({}).optional(),
  hints: strictObject(settingsShape).optional(),
  input: schema,
  output: schema.optional(),
  external: flag,
  execute: toolFunction.optional(),
  key: toolFunction.optional(),
  context: toolFunction.optional(),
  preview: toolFunction.optional(),
  reconcile: toolFunction.optional(),
  undo: toolFunction.optional(),
  timeout: z
    .union(
      [timeoutText, z.number().positive().max(LONGEST_TIMER_MS)],
      'must be a duration such as "30s", or milliseconds',
    )
    .optional(),
})
  .refine(({ external, execute }) => external || execute, { path: ["execute"], error: "must be a function" })
  .refine(({ external, execute }) => !(external && execute), {
    path: ["execute"],
    error: "cannot go with external: true, since the caller runs such a tool",
  });

// biome-ignore lint/suspicious/noExplicitAny: a JSON Schema gives no static type, and the caller may supply one
type UntypedArgs = Record<string, any>;

type OutputSchema = StandardSchemaV1 | JsonSchema;

/** A tool as `defineTool` takes it. */
interface Definition<Args, Result, Name extends string, Schema>
  extends Omit<Tool<Args, Result, Name>, "output" | "undo"> {
  output?: Schema;
  undo?(args: Args, result: AsKept<Result>, context: ToolContext): unknown;
}

/** It asks for another `execute` if this one's result cannot fit `output`. An `unknown` result is left to the schema. */
type Fitting<Schema, Result> = [Schema] extends [StandardSchemaV1<infer Input, unknown>]
  ? unknown extends Result
    ? unknown
    : [Result] extends [Widened<Input> | Deferred | Error]
      ? unknown
      : { execute(...args: never): Awaitable<Widened<Input> | Deferred> }
  : unknown;

/** What the caller gets. A tool that only defers does not say. */
type Given<Schema, Result> = [Schema] extends [StandardSchemaV1]
  ? StandardSchemaV1.InferOutput<Schema>
  : [Result] extends [Deferred]
    ? unknown
    : Result;

// The commonest form comes last, since TypeScript explains a mistake by the last one.
/** With `external: true`, it has no `execute`. */
export function defineTool<
  Args = UntypedArgs,
  Result = unknown,
  const Name extends string = string,
  Schema extends OutputSchema = OutputSchema,
>(
  tool: ExternalTool<Args, Result, Name> & { output?: Schema },
): ExternalTool<Args, Result, Name, Given<Schema, Result>>;
/** With JSON Schema, declare the arguments' type: `execute: (args: { id: string }) => …`. */
export function defineTool<
  Args = UntypedArgs,
  Result = unknown,
  const Name extends string = string,
  Schema extends OutputSchema = OutputSchema,
>(
  tool: Definition<Args, Result, Name, Schema> & { input: JsonSchema & { "~standard"?: never } } & Fitting<
      Schema,
      Result
    >,
): Tool<Args, Result, Name, Given<Schema, Result>>;
/**
 * Checks a tool's definition, and throws `invalid_tool` for a mistake. With Standard Schemas, the type of its arguments
 * is inferred, and `execute` must return the shape that `output` takes.
 */
export function defineTool<
  Args,
  Result,
  const Name extends string = string,
  Schema extends OutputSchema = OutputSchema,
>(
  tool: Definition<Args, Result, Name, Schema> & { input: StandardSchemaV1<unknown, Args> } & Fitting<Schema, Result>,
): Tool<Args, Result, Name, Given<Schema, Result>>;
export function defineTool(tool: AnyTool): AnyTool {
  checkTool(tool);
  // A spread would drop the methods of a class, such as the `key` that guards against repeats.
  const inherited = Object.keys(definition.shape)
    .filter((key) => key in tool && !Object.hasOwn(tool, key))
    .map((key): [string, unknown] => [key, Reflect.get(tool, key)])
    .map(([key, value]) => [key, typeof value === "function" && !isStandardSchema(value) ? value.bind(tool) : value]);
  return Object.freeze({ ...Object.fromEntries(inherited), ...tool });
}

export function checkTool(tool: unknown): asserts tool is AnyTool {
  const where = isObject(tool) && typeof tool.name === "string" ? `Tool "${tool.name}"` : "Tool";
  const { error } = definition.safeParse(tool, SELDOM_PARSED);
  if (error) throw invalidInput(error, where, "invalid_tool");
}
