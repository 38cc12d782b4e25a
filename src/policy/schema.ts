import { z } from "zod";
import { settingsShape } from "../tools/settings.js";
import { flag, positive } from "../util/fields.js";
import { isNameOrGlob } from "../util/globs.js";
import { duration, oneOf, oneOrList, section, strictObject } from "../util/problems.js";
import { confirmsOnce, stage } from "./approvers.js";
import { mcpShape } from "./mcp-schema.js";
import { serverShape } from "./server-schema.js";
import { testsShape } from "./tests-schema.js";

const text = z.string().min(1, "must not be empty");
const globFault = (pattern: unknown): string =>
  String(pattern).startsWith("!")
    ? "a glob cannot be negated. Use a rule on tool.name instead"
    : `must be one tool's name, or a glob such as "get_*". Write several as a list`;
const glob = z
  .string()
  .refine(isNameOrGlob, { error: ({ input }) => globFault(input) })
  .meta({ title: "glob" });
const globs = z.union([glob, z.array(glob).min(1)], "must be a tool's name, a glob, or a list of them");
const expression = z.union([text, z.boolean(), z.number()], "must be a CEL expression").meta({ title: "expression" });
const AMOUNT = "must be a number, zero or more, with no separators";
const VERSION = "must be a label of at most 100 characters. Put one such as 1.10 in quotes";
const TOO_LONG = "has more digits than a number keeps exactly. Put it in quotes";

// Taken as a folder's name, `{session}` would give every session the same one.
const root = text.refine(
  (path) => !/\{\w+\}/.test(path.replace(/(?<!\$)\{tenant\}/g, "")),
  "can hold {tenant}, and no other placeholder or variable",
);

const approvers = oneOrList(stage).refine(confirmsOnce, "can ask the requester only once, since a person has one vote");
const APPROVERS_NEED_ASK = { path: ["approvers"], error: 'applies only with "then: ask"' };

const rule = strictObject({
  name: text.optional(),
  tool: globs.optional(),
  when: expression.optional(),
  then: oneOf(["allow", "ask", "deny"]),
  reason: text.optional(),
  approvers: approvers.optional(),
  enforce: flag,
  expires: duration.optional(),
})
  .refine(({ then, approvers }) => !approvers || then === "ask", APPROVERS_NEED_ASK)
  .refine(({ then, expires }) => !expires || then === "ask", { ...APPROVERS_NEED_ASK, path: ["expires"] });

const limit = strictObject({
  name: text.optional(),
  tool: globs.optional(),
  when: expression.optional(),
  sum: expression.optional(),
  by: expression.optional(),
  max: z.union(
    [
      z.number(AMOUNT).nonnegative(AMOUNT).max(Number.MAX_SAFE_INTEGER, TOO_LONG),
      // An expression has a name in it, so that "1,000" and "10k" are refused as numbers.
      z.string().regex(/^\d+(\.\d+)?$|\b[A-Za-z]/, AMOUNT),
    ],
    AMOUNT,
  ),
  per: oneOf(["session", "principal", "tenant", "global"]).optional(),
  window: duration.optional(),
  period: oneOf(["day", "week", "month"]).optional(),
  timeZone: text.optional(),
  then: oneOf(["deny", "ask"]).optional(),
  reason: text.optional(),
  approvers: approvers.optional(),
  enforce: flag,
})
  .refine(({ then, approvers }) => !approvers || then === "ask", APPROVERS_NEED_ASK)
  .refine(({ period, window }) => !period || !window, { path: ["period"], error: 'cannot go with "window"' })
  .refine(({ period, timeZone }) => period || !timeZone, { path: ["timeZone"], error: 'applies only with "period"' });

const IDENTIFIER = "must be a name of letters, digits and _, which starts with a letter";
const identifier = z.string().regex(/^[A-Za-z][A-Za-z0-9_]{0,63}$/, IDENTIFIER);

function named<Value extends z.ZodType>(value: Value): z.ZodRecord<typeof identifier, Value> {
  return z.record(identifier, value, { error: ({ code }) => (code === "invalid_key" ? IDENTIFIER : undefined) });
}

const factSource = strictObject({
  from: globs,
  each: expression.optional(),
  when: expression.optional(),
  key: expression,
  value: expression.optional(),
  forget: flag,
}).refine(({ forget, value }) => !forget || value === undefined, { path: ["value"], error: 'cannot go with "forget"' });

const jsonSchema = z.record(z.string(), z.unknown(), "must be a JSON Schema").meta({ title: "JSON Schema" });

const toolEntry = strictObject({
  ...settingsShape,
  guessed: flag,
  key: expression.optional(),
  external: flag,
  description: text.optional(),
  input: jsonSchema.optional(),
  output: jsonSchema.optional(),
});

export type FactSourceData = z.infer<typeof factSource>;

export const policySchema = strictObject({
  $schema: text.optional(),
  name: text.optional(),
  version: z.union([text.max(100, VERSION), z.int(VERSION)], VERSION).optional(),
  enforce: flag,
  store: text.optional(),
  module: text.optional(),
  ...mcpShape,
  ...serverShape,
  mode: oneOf(["read_only", "workspace", "full"]).optional(),
  workspace: z.union([root, z.array(root).min(1)], "must be a folder, or a list of folders").optional(),
  dryRun: flag,
  repeatWindow: duration.optional(),
  approval: section(
    strictObject({ expires: duration.optional(), self: flag, plans: flag, grants: duration.optional() }),
  ),
  recovery: section(
    strictObject({
      attempts: positive.max(10, "must be at most 10").optional(),
      backoff: duration.optional(),
      within: duration.optional(),
    }),
  ),
  // Not a section: an emptied allowlist must not quietly come to mean "everything".
  allowlist: z.array(glob, "must be a list of names or globs. Write [] to allow nothing").optional(),
  tools: section(
    z.record(glob, section(toolEntry), {
      error: (issue) => (issue.code === "invalid_key" ? globFault(issue.input) : undefined),
    }),
  ),
  facts: section(named(oneOrList(factSource))),
  define: section(named(expression)),
  rules: section(z.array(rule)),
  limits: section(z.array(limit)),
  tracing: section(strictObject({ arguments: flag })),
  ...testsShape,
  bounds: section(
    strictObject({
      argsBytes: positive.optional(),
      argsDepth: positive.max(500, "must be at most 500").optional(),
      argsValues: positive.optional(),
      previewBytes: positive.optional(),
      expressionSteps: positive.optional(),
      resultBytes: positive.optional(),
      keptResultBytes: positive.optional(),
    }),
  ),
});

/** The contents of `countersign.yaml`. */
export type PolicyData = z.infer<typeof policySchema>;
