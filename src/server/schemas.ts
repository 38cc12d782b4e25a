import { z } from "zod";
import { STATUSES } from "../core/lifecycle.js";
import { WOULD_HAVE } from "../core/observe.js";
import { PLAN_STATUSES } from "../core/plan.js";
import { TOKEN_KINDS } from "./auth/token-store.js";

const text = z.string();
const maybe = text.optional();
const object = z.record(text, z.unknown());
const status = z.enum(STATUSES);
const wouldHave = z.enum(WOULD_HAVE).optional().describe("In observe mode: what enforcing would have done.");
const preview = z.object({ summary: text, details: z.unknown().optional(), basis: z.unknown().optional() }).optional();
const explanation = z.object({ rules: z.array(object), limits: z.array(object), contextError: maybe }).optional();
const context = object.optional().describe("What the application knew. An agent is never shown it.");
const content = {
  reason: maybe,
  context,
  preview,
  explanation,
  detail: maybe,
  note: maybe,
  result: z.unknown().optional(),
};

const approvers = z.array(
  z.object({ role: maybe, quorum: z.int(), requester: z.boolean().optional(), stage: z.int().optional() }),
);

const action = z.object({
  id: text,
  status,
  code: maybe,
  tool: text,
  tier: z.int().min(1).max(4),
  external: z.boolean().optional(),
  args: object,
  input: object.optional(),
  proposedArgs: object,
  edited: z.boolean(),
  digest: maybe,
  policy: text,
  policyVersion: maybe,
  claimPolicy: z.object({ digest: text, version: maybe }).optional(),
  wouldHave,
  observed: z.object({ rule: maybe, code: maybe, matched: z.array(text), repeats: maybe, detail: maybe }).optional(),
  tenant: text,
  session: text,
  principal: z.object({ id: text, tenant: text, roles: z.array(text) }),
  callId: maybe,
  confidence: z.number().optional(),
  onBehalfOf: maybe,
  approvers: approvers.optional(),
  stages: z
    .array(z.object({ approvers, status: z.enum(["done", "open", "waiting"]), votes: z.array(text) }))
    .optional(),
  votes: z.array(
    z.object({ by: text, roles: z.array(text), at: text, requester: z.boolean().optional(), grant: maybe }),
  ),
  grants: z.array(text).optional(),
  voteNotes: z.array(z.object({ by: text, note: text })).optional(),
  selfApproval: z.boolean().optional(),
  attempts: z.int(),
  claimedBy: maybe,
  settledBy: maybe,
  ref: maybe,
  repeats: maybe,
  after: z.array(z.string()).optional(),
  plan: z.object({ id: text, position: z.int(), size: z.int(), onFailure: text, title: maybe }).optional(),
  awaitsPlan: z.boolean().optional().describe("Its plan has not been approved. If it is rejected, it was skipped."),
  partlyDone: z.boolean().optional(),
  contradiction: maybe,
  ...content,
  createdAt: text,
  updatedAt: text,
  expiresAt: maybe,
  acceptedUntil: maybe,
  quietAt: maybe,
});

const event = z.object({
  seq: z.int(),
  at: text,
  type: text,
  status: status.optional(),
  by: maybe,
  grant: z.object({ id: text, by: text, covers: maybe }).optional(),
  actionId: maybe,
  planId: maybe,
  tool: maybe,
  tenant: maybe,
  session: maybe,
  principal: maybe,
  policy: object.optional(),
  args: object.optional(),
  ...content,
  hash: text,
});

const usage = z.object({
  tenant: maybe,
  principal: maybe,
  session: maybe,
  by: maybe,
  actionId: maybe,
  used: text,
  left: maybe,
});

const outcome = z.object({
  status: z.enum([...STATUSES, "duplicate", "partial"]),
  actionId: text,
  message: text,
  result: z.unknown().optional(),
  code: maybe,
  rule: maybe,
  verdict: z.enum(["allow", "ask"]).optional(),
  wouldHave,
  digest: maybe,
  preview,
  external: z.boolean().optional().describe("Its caller runs it, and may claim it once it is approved."),
  claim: z
    .object({ attempt: z.int(), args: object, idempotencyKey: text, leaseMs: z.int() })
    .optional()
    .describe("Only for the one caller that must now run it."),
  plan: object.optional().describe("For a call of propose_plan: the Plan. actionId is then the plan's id."),
});

const covers = text.describe("What it covers, in plain words.");

const grant = z.object({
  id: text,
  status: z.enum(["active", "used_up", "revoked", "expired", "policy_changed", "erased"]),
  covers,
  by: text,
  roles: z.array(text),
  actionId: text.describe("The action that it was made from."),
  tool: text,
  tenant: text,
  principal: text,
  session: text,
  rules: z.array(text),
  when: maybe,
  uses: z.int().optional(),
  sum: maybe,
  max: maybe,
  used: z.object({ calls: z.int(), sum: maybe }),
  createdAt: text,
  expiresAt: text,
  revokedBy: maybe,
  revokedAt: maybe,
});

const counts = z.record(text, z.int());

const activity = z.object({
  timeZone: text,
  calls: z.int(),
  latest: text.nullable(),
  verdicts: counts,
  periods: z.array(z.object({ since: text, until: text, verdicts: counts })),
  rules: z.array(z.object({ rule: text.nullable(), held: z.int() })),
  tools: z.array(z.object({ tool: text, held: z.int(), calls: z.int() })),
  decisions: counts,
  decisionMs: z.object({ median: z.number(), p90: z.number() }).nullable(),
  waits: z.array(z.object({ afterMs: z.int().optional(), withinMs: z.int().optional(), calls: z.int() })),
  wouldHave: counts,
  observed: z.array(z.object({ wouldHave: text, tool: text, rule: text.nullable(), calls: z.int() })),
});

/** What the routes answer, by its name in the OpenAPI document. An object may hold more fields than these. */
export const answers = {
  Outcome: outcome,
  Approved: outcome.extend({ grant: grant.optional() }),
  Grant: grant,
  Grants: z.object({ grants: z.array(grant) }),
  GrantPreview: z.object({ covers }),
  Plan: z.object({
    planId: text,
    status: z.enum(PLAN_STATUSES),
    digest: text,
    message: text,
    steps: z.array(outcome),
    title: maybe,
    skipped: z.array(z.int()),
    needs: action.shape.approvers,
    actions: z.array(action).optional().describe("With details."),
  }),
  Action: action,
  ActionPage: z.object({ actions: z.array(action), cursor: text.nullable() }),
  Contradictions: z.object({ actions: z.array(action) }),
  EventPage: z.object({ events: z.array(event), after: z.int(), more: z.boolean() }),
  Counts: z.object({ counts: z.record(text, z.int()) }),
  InputSchema: z.object({ schema: object.nullable() }),
  Names: z.object({ tools: z.array(text), tenants: z.array(text) }),
  Declarations: z.array(object),
  Limits: z.object({
    limits: z.array(
      z.object({
        name: text,
        tools: z.array(text),
        per: text,
        max: text,
        sum: maybe,
        window: maybe,
        computed: z.boolean().optional(),
        when: maybe,
        by: maybe,
        period: maybe,
        timeZone: maybe,
        resetsAt: maybe,
        enforce: z.literal(false).optional(),
        usage: z.array(usage),
      }),
    ),
  }),
  Report: z.object({ targetErrorRate: z.number(), level: z.number(), tools: z.array(object), activity }),
  Activity: activity,
  Pauses: z.object({
    pauses: z.array(z.object({ by: text, tenant: maybe, tool: maybe, reason: maybe, at: text })),
    released: z.int().optional(),
    stillHeld: z.int().optional(),
  }),
  Me: z.object({
    handle: text,
    id: text,
    kind: z.enum(TOKEN_KINDS),
    tenant: maybe.describe("Its tenant, if it has exactly one."),
    tenants: z.union([z.array(text), z.literal("all")]),
    roles: z.array(text),
    expiresAt: maybe,
    can: z.array(text),
    longestGrant: maybe.describe("The policy's approval.grants. Without it, nobody can make a grant."),
    selfApproval: z
      .boolean()
      .optional()
      .describe("The policy's approval.self, which resolving one's own action takes."),
    observing: z
      .object({ enforce: z.boolean(), unenforced: z.array(text) })
      .optional()
      .describe("Present while the policy, or one of its rules or limits, only observes."),
  }),
  Ok: z.object({ ok: z.literal(true) }),
  Document: object,
  Problem: z.object({
    type: text,
    title: text,
    status: z.int(),
    code: text.describe("It is stable, and tells problems apart."),
    detail: text,
    errors: z
      .array(z.object({ field: text, message: text }))
      .optional()
      .describe("Each bad field."),
    requestId: text.describe("As in the server's log. It is the request's X-Request-Id, if that was sent."),
  }),
};
