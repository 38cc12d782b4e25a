import { z } from "zod";
import { STATUSES } from "../core/lifecycle.js";
import { NOTICE_TYPES } from "../core/notices.js";
import { WOULD_HAVE } from "../core/observe.js";
import { MOST_EARLIER } from "../core/order.js";
import { MOST_STEPS } from "../core/plan.js";
import { isTimeZone } from "../policy/calendar.js";
import { isPool } from "../store/url.js";
import { LONGEST_TIMER_MS } from "../util/duration.js";
import { flag, name, positive } from "../util/fields.js";
import { isNameOrGlob } from "../util/globs.js";
import { isObject } from "../util/json.js";
import { callback, duration, oneOf, strictObject } from "../util/problems.js";
import { toMillis } from "../util/time.js";
import type { Time } from "./types.js";

const roles = z.array(name).max(100).optional();
const note = z.string().max(10_000).optional();
const timeoutMs = z.number().nonnegative().or(z.literal(Infinity)).optional();
const statuses = z.preprocess((given) => [given].flat(), z.array(oneOf(STATUSES))).optional();
const attempt = z.int("must be the attempt that the claim gave").positive();
const signal = z.instanceof(AbortSignal).optional();
const TIME = "must be a Date, milliseconds since 1970, or ISO 8601 text such as 2030-01-31T12:00:00Z";
const time = z.custom<Time>((given) => !Number.isNaN(toMillis(given)), TIME).optional();
const ZONE = "must be a time zone, such as Europe/Berlin or UTC";
const RATE = "must be a number between 0 and 1, such as 0.05";
const undo = { by: name, dryRun: flag, despitePause: flag };
// A glob backtracks, and whoever may pause one tenant must not be able to stall the others.
const toolGlob = name
  .refine(isNameOrGlob, `must be one tool's name, or a glob such as "send_*"`)
  .refine((glob) => (glob.match(/[*{]/g) ?? []).length <= 3, "may hold at most three of * and {");
const pauseScope = { by: name, tenant: name.optional(), tool: toolGlob.optional() };

const AMOUNT = "must be a number above zero, with no separators";
const expression = z
  .string()
  .max(1000)
  .regex(/\S/, "must not be blank")
  .refine((text) => text.isWellFormed(), "must be well-formed text")
  .optional();
const grant = strictObject({
  for: z.string("must say how long the grant lasts, such as 1h").pipe(duration),
  when: expression,
  uses: positive.optional(),
  sum: expression,
  max: z
    .union(
      [
        z.number().positive(AMOUNT).max(Number.MAX_SAFE_INTEGER, AMOUNT),
        z
          .string()
          .max(40, AMOUNT)
          .regex(/^(?=.*[1-9])\d+(\.\d+)?$/, AMOUNT),
      ],
      AMOUNT,
    )
    .optional(),
})
  .refine(({ sum, max }) => sum === undefined || max !== undefined, { path: ["sum"], error: "needs a max" })
  .refine(({ sum, max }) => max === undefined || sum !== undefined, {
    path: ["max"],
    error: "needs a sum, such as args.amount. To count calls, give uses",
  });

const proposal = strictObject({
  session: name,
  tool: z.string(),
  args: z.unknown().optional(),
  principal: strictObject({ id: name, tenant: name.optional(), roles }).optional(),
  onBehalfOf: name.optional(),
  callId: z.string().nullish(),
  requestKey: name.optional(),
  confidence: z.unknown().optional(),
  reason: z.string().nullish(),
  context: z.custom<object>(isObject, "must be an object").optional(),
  dryRun: flag,
  hold: z.union([z.boolean(), z.string().min(1).max(1000)], "must be true, false or the reason").optional(),
  holdIfAllowed: z.string().min(1).max(1000).optional(),
  resumed: flag,
  after: z.array(name).min(1).max(MOST_EARLIER).optional(),
  only: z.instanceof(Set).optional(),
  isConnected: callback.optional(),
});
const { tool, args, reason, confidence, ...sharedBySteps } = proposal.omit({
  requestKey: true,
  after: true,
  holdIfAllowed: true,
}).shape;
const STEPS = `must be a list of 1 to ${MOST_STEPS} steps`;
const POSITION = "must be a step's position, from 0";

/** What the programmer passes to each method. Fields that a model fills in are read later, and never throw. */
export const inputs = {
  options: strictObject({
    tools: z.array(z.unknown(), "must be a list of tools").optional(),
    policy: z.unknown().optional(),
    store: z
      .custom((given) => typeof given === "string" || isPool(given), "must be a path, a URL or a pg.Pool")
      .refine((given) => given !== "", "must not be empty")
      .optional(),
    leaseMs: z.int().min(10).max(LONGEST_TIMER_MS).optional(),
    clock: z.object({ now: callback }).optional(),
    background: flag,
    resolveTool: callback.optional(),
    watchPolicy: flag,
    onWarning: callback.optional(),
  }),
  proposal,
  plan: strictObject({
    ...sharedBySteps,
    title: z.string().nullish(),
    steps: z.array(strictObject({ tool, args, reason, confidence }), STEPS).min(1, STEPS).max(MOST_STEPS, STEPS),
    onFailure: oneOf(["stop", "continue"]).optional(),
    dryRun: z.literal(false, "must be left out: a plan has no dry run").optional(),
  }),
  planApproval: strictObject({
    by: name,
    roles,
    note,
    digest: z.string("must be the digest of the version that you saw"),
    skip: z.array(z.int(POSITION).min(0, POSITION)).max(MOST_STEPS).optional(),
    asRequester: flag,
  }),
  getPlan: strictObject({ details: flag, reveal: flag }),
  scope: strictObject({ tenant: name.optional(), session: name.optional() }),
  actionId: z.string("must be an action's id"),
  approval: strictObject({
    by: name,
    roles,
    note,
    digest: z.string().optional(),
    args: z.unknown().optional(),
    input: z.unknown().optional(),
    grant: grant.optional(),
    asRequester: flag,
    withToken: flag,
  }),
  grantPreview: strictObject({ by: name, roles, grant }),
  grants: strictObject({ tenant: name.optional(), since: time }),
  rejection: strictObject({ by: name, roles, note, ifDigest: z.string("must be a digest").optional() }),
  cancellation: strictObject({ by: name }),
  wait: strictObject({ timeoutMs, signal, isConnected: callback.optional() }),
  recover: strictObject({ timeoutMs }),
  claim: strictObject({ by: name }),
  renewal: strictObject({ attempt, claimant: name.optional() }),
  settlement: strictObject({
    by: name,
    status: oneOf(["executed", "failed", "unknown"]),
    attempt: attempt.optional(),
    result: z.unknown().optional(),
    error: z.string("must be text that says what went wrong").optional(),
    claimant: name.optional(),
  }),
  resolution: strictObject({
    by: name,
    roles,
    executed: z.boolean("must be true or false"),
    result: z.unknown().optional(),
    attempt: z.int().positive().optional(),
    elsewhere: flag,
    note,
  }),
  acknowledgement: strictObject({ by: name, note }),
  contradictions: strictObject({ tenant: name.optional() }),
  undo: strictObject(undo),
  rollback: strictObject({
    ...undo,
    session: name.optional(),
    plan: z.string().optional(),
    tenant: name.optional(),
    to: z.string().startsWith("act_").or(time),
  }).refine(
    ({ plan, session, tenant }) => (plan === undefined ? session !== undefined : (session ?? tenant) === undefined),
    "it needs session, or else plan with no session or tenant",
  ),
  pause: strictObject({ ...pauseScope, reason: z.string().max(1000).optional(), force: flag }),
  resume: strictObject(pauseScope),
  verify: strictObject({ seal: z.unknown().optional(), publicKey: z.string().optional() }),
  seal: strictObject({ privateKey: z.string() }),
  prune: strictObject({
    by: name,
    before: time,
    session: name.optional(),
    tenant: name.optional(),
    dryRun: flag,
  }).refine(({ before, session }) => before !== undefined || session !== undefined, "it needs before, session or both"),
  path: z.string("must be a file's path").min(1),
  get: strictObject({ reveal: flag, at: time }),
  list: strictObject({
    requester: name.optional(),
    status: statuses,
    at: time,
    session: name.optional(),
    tenant: name.optional(),
    tool: z.string().optional(),
    principal: name.optional(),
    // A webhook whose field is missing must not match every action.
    ref: name.exactOptional(),
    foldPlans: flag,
    wouldHave: z.preprocess((given) => [given].flat(), z.array(oneOf(WOULD_HAVE)).min(1)).optional(),
    search: z.string().min(1).max(200).optional(),
    order: oneOf(["oldest", "newest", "expiry"]).optional(),
    limit: z.int().min(1).max(1000).optional(),
    cursor: z
      .string()
      .regex(/^\d{1,16}(\.\d{1,16})?$/, "must be the cursor of an earlier page")
      .nullish(),
  }),
  events: strictObject({
    actionId: z.string().optional(),
    session: name.optional(),
    tenant: name.optional(),
    tool: z.string().optional(),
    principal: name.optional(),
    status: statuses,
    since: time,
    until: time,
    follow: flag,
    signal,
    after: z.int().nonnegative().optional(),
    limit: z.int().positive().optional(),
  }),
  limits: strictObject({
    tenant: name.optional(),
    session: name.optional(),
    principal: name.optional(),
    tool: name.optional(),
    by: z.string().regex(/\S/, "must not be blank").max(1000).optional(),
  }),
  report: strictObject({
    tenant: name.optional(),
    tenants: z.array(name).optional(),
    tool: z.string().optional(),
    since: time,
    until: time,
    timeZone: z.string(ZONE).refine(isTimeZone, ZONE).optional(),
    targetErrorRate: z.number(RATE).gt(0, RATE).lt(1, RATE).optional(),
    signal,
  }),
  notice: oneOf(NOTICE_TYPES),
  format: oneOf(["openai", "anthropic", "gemini", "mcp"]),
  close: strictObject({ timeoutMs }),
};
