import { z } from "zod";
import { parseDuration } from "../util/duration.js";
import { flag, share } from "../util/fields.js";
import { duration, oneOf, oneOrList, section, strictObject } from "../util/problems.js";
import { typedTime } from "../util/time.js";
import { demandShape } from "./approvers.js";

/** Each word that `expect` takes, and its verdict. A user may write replay's word, an outcome's or a rule's. */
export const EXPECTATIONS = {
  allowed: "allowed",
  asked: "asked",
  denied: "denied",
  invalid: "invalid",
  duplicate: "duplicate",
  previewed: "previewed",
  executed: "allowed",
  pending: "asked",
  allow: "allowed",
  ask: "asked",
  deny: "denied",
} as const;

const TEXT = "must be text that is not empty";
const text = z.string(TEXT).min(1, TEXT);
const TIME = "must be a time such as 2030-01-31 or 2030-01-31T12:00:00Z";
const TIMES = "must be a whole number from 1 to 10000";

const call = {
  tool: z.string("must be a tool's name").min(1, TEXT),
  args: section(z.union([z.record(z.string(), z.unknown()), z.string()], "must be a map, or JSON text")),
  principal: strictObject({
    id: text.optional(),
    tenant: text.optional(),
    roles: z.array(text, "must be a list of roles").optional(),
  }).optional(),
  confidence: share.optional(),
  context: section(z.record(z.string(), z.unknown(), "must be a map")),
};

const earlierCall = strictObject({
  ...call,
  result: z.unknown().optional(),
  error: text.optional(),
  held: flag,
  session: text.optional(),
  ago: duration.optional(),
  times: z.int(TIMES).min(1, TIMES).max(10_000, TIMES).optional(),
}).refine(({ result, error }) => result === undefined || error === undefined, {
  path: ["error"],
  error: 'cannot go with "result"',
});

export type EarlierCall = z.infer<typeof earlierCall>;

export function ageOf({ ago = "" }: EarlierCall): number {
  return parseDuration(ago) ?? 0;
}

function isOldestFirst(calls: EarlierCall[]): boolean {
  return calls.map(ageOf).every((age, index, ages) => age <= (ages[index - 1] ?? age));
}

const policyTest = strictObject({
  name: text.optional(),
  given: section(
    z
      .array(earlierCall, "must be a list of calls")
      .refine(isOldestFirst, 'must be oldest first. A call with no "ago" is the newest'),
  ),
  ...call,
  now: z
    .string(TIME)
    .refine((time) => typedTime(time) >= 0, TIME)
    .optional(),
  expect: oneOf(Object.keys(EXPECTATIONS) as [keyof typeof EXPECTATIONS]),
  rule: text.optional(),
  approvers: oneOrList(strictObject({ ...demandShape, stage: z.int().nonnegative().optional() })).optional(),
  expires: duration.optional(),
  message: text.optional(),
});

export type PolicyTest = z.infer<typeof policyTest>;

/** The policy's own tests, which `check` runs. */
export const testsShape = {
  tests: section(z.array(policyTest, "must be a list of tests")),
};
