import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { cancelRun, runAgent } from "../../src/agent/index.js";
import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { RecordedTools } from "../../src/replay/recorded-tools.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { copyOfFixture, notes } from "../released/support.js";
import { runCli } from "../support/cli.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { folderWith, parseLines } from "./support.js";

const POLICY = {
  facts: { seen: { from: "look", key: "result.found" } },
  rules: [
    { name: "small", tool: "pay", when: "args.amount <= 50 || 'boss' in principal.roles", then: "allow" },
    { name: "unsure", tool: "pay", when: "confidence != null && confidence < 0.5", then: "ask" },
    { name: "look-first", tool: "pay", when: "args.to == 'new' && !(args.to in facts.seen)", then: "deny" },
    { name: "tainted", tool: "pay", when: "session.tainted && args.amount == 30", then: "deny" },
  ],
  limits: [{ name: "daily", tool: "pay", sum: "args.amount", max: 200, per: "tenant", window: "24h" }],
};

/** A gate with a history of its own making, and `replay --ledger` on it. */
async function project(fields = {}, policy = POLICY) {
  const execute = ({ to }) => {
    if (to === "refuses") throw new ToolError("No");
    if (to === "silent") throw new OutcomeUnknownError("Lost");
  };
  const pay = recordingTool({ tier: 3, execute, undo() {}, ...fields }).tool;
  const look = recordingTool({
    name: "look",
    tier: 1,
    untrusted: true,
    input: z.object({}),
    execute: () => ({ found: "new" }),
  });
  const [clock, store] = [fakeClock("2024-01-01"), ledgerPath()];
  const gate = await openGate({ tools: [pay, look.tool], policy, clock, store });
  const propose = (amount, { to = "ann", ...more } = {}) =>
    gate.propose({ session: "s", tool: "pay", args: { to, amount }, ...more });
  async function replay(current = policy, files = {}, ...args) {
    const cwd = folderWith({ "countersign.yaml": current, "old.yaml": policy, ...files });
    const flags = ["--ledger", "--store", store, "--json", "--calls", "calls.jsonl", ...args];
    const { code, stdout, stderr } = await runCli(["replay", ...flags], { cwd });
    if (stdout === "") throw new Error(stderr);
    const calls = parseLines(readFileSync(join(cwd, "calls.jsonl"), "utf8"));
    return { code, stderr, summary: JSON.parse(stdout), calls, verdicts: calls.map(({ verdict }) => verdict) };
  }
  return { gate, clock, propose, replay };
}

test("a call is judged again by the context that was recorded with it", async () => {
  const policy = (most) => ({ rules: [{ when: `context.risk + context.bias < ${most}`, then: "allow" }] });
  const { propose, replay } = await project({ context: ({ amount }) => ({ risk: amount }) }, policy(15));
  for (const bias of [0, 1, 20]) await propose(10 + bias, { context: { bias } });
  expect((await replay()).verdicts).toEqual(["allowed", "allowed", "asked"]);
  expect((await replay(policy(11))).verdicts).toEqual(["allowed", "asked", "asked"]);
});

test.each([1, 2, 3])(
  "history %i gets its own verdicts again under its own policy, and is left as it was",
  async (seed) => {
    const { gate, clock, propose, replay } = await project();
    const move = fc.record({
      kind: fc.constantFrom("pay", "pay", "pay", "pay", "look", "approve", "edit", "reject", "cancel", "undo", "wait"),
      amount: fc.constantFrom(10, 30, 60, 90, "bad"),
      to: fc.constantFrom("ann", "bob", "new", "refuses", "silent"),
      session: fc.constantFrom("a", "b", "c"),
      principal: fc.record({
        id: fc.constant("bot"),
        tenant: fc.constantFrom("x", "y"),
        roles: fc.constantFrom([], [], ["boss"]),
      }),
      confidence: fc.constantFrom(undefined, 0.9, 0.1),
      requestKey: fc.constantFrom(undefined, undefined, undefined, "k1", "k2"),
      dryRun: fc.constantFrom(undefined, undefined, undefined, undefined, true),
    });
    const by = "lee";
    for (const { kind, amount, ...more } of fc.sample(move, { seed, numRuns: 250 })) {
      const status = kind === "undo" ? "executed" : "pending";
      const id = (await gate.list({ status, tool: "pay", order: "newest", limit: 1 })).actions[0]?.id;
      clock.advance(kind === "wait" ? "9h" : "1m");
      // The ledger keeps no key of a dry run.
      if (kind === "pay") await propose(amount, { ...more, requestKey: more.dryRun ? undefined : more.requestKey });
      else if (kind === "look") await gate.propose({ session: more.session, principal: more.principal, tool: "look" });
      else if (id && kind === "edit") await gate.approve(id, { by, args: { to: "ann", amount } }).catch(() => {});
      else if (id && kind !== "wait") await gate[kind](id, { by }).catch(() => {});
    }
    const before = await gate.events();
    const { code, summary, calls } = await replay();
    expect(calls.filter(({ verdict, recorded }) => verdict !== recorded)).toEqual([]);
    expect([code, summary.differing, summary.skipped, summary.conversations]).toEqual([0, 0, 0, 6]);
    for (const verdict of ["allowed", "asked", "denied", "invalid"])
      expect(summary.verdicts[verdict]).toBeGreaterThan(5);
    expect(await gate.events()).toEqual(before);
  },
);

test("a window rolls at the recorded times, and only --against fails on a looser verdict", async () => {
  const { clock, propose, replay } = await project();
  const ids = [];
  for (const to of "abcde") {
    ids.push((await propose(50, { to })).actionId);
    clock.advance("2h");
  }
  const shorter = { ...POLICY, limits: [{ ...POLICY.limits[0], window: "7h" }] };
  expect(await replay(shorter)).toMatchObject({ code: 0, summary: { differing: 1 } });
  const { code, summary } = await replay(shorter, {}, "--against", "old.yaml");
  expect(code).toBe(1);
  expect(summary.changes).toMatchObject([{ conversation: "s", call: 4, action: ids[4], old: { rule: "daily" } }]);
});

test("recorded keys reach across sessions", async () => {
  const { gate, propose, replay } = await project({ key: ({ to }) => to });
  await gate.reject((await propose(60)).actionId, { by: "lee" });
  await propose(40, { session: "later" });
  expect((await replay({ rules: [{ then: "allow" }] })).verdicts).toEqual(["allowed", "denied"]);
});

test("a glob lowers a recorded tier, unless code is known to have declared it", async () => {
  const lowered = { tools: { "*": { tier: 1 } } };
  const plain = await project({}, {});
  await plain.propose(1);
  expect((await plain.replay(lowered)).verdicts).toEqual(["allowed"]);
  const module = 'export default [{ name: "pay", tier: 3, input: { type: "object" }, execute() { process.exit(9) } }];';
  expect((await plain.replay({ ...lowered, module: "m.mjs" }, { "m.mjs": module })).verdicts).toEqual(["asked"]);

  const declared = await project({}, lowered);
  await declared.propose(1);
  expect((await declared.replay()).verdicts).toEqual(["asked"]);
});

test("what no policy refused stays refused, and what cannot be replayed is counted", async () => {
  const { gate, propose, replay } = await project();
  await propose(1, { session: "pruned" });
  await gate.prune({ session: "pruned", by: "lee" });
  await gate.propose({ session: "s", tool: "no such tool!" });
  await gate.pause({ by: "lee" });
  await propose(2);
  expect(await replay()).toMatchObject({
    verdicts: ["denied", "denied"],
    summary: { skipped: 1 },
    stderr: expect.stringContaining("Pruned actions are skipped"),
  });
  expect(await replay({ name: "other" })).toMatchObject({ verdicts: [], summary: { skipped: 3 } });
});

test("held repeats, and calls made anew after a held one ended, get their own verdicts again", async () => {
  const { gate, propose, replay } = await project({}, { rules: POLICY.rules.slice(0, 1) });
  const decide = async (held, how) => {
    await gate[how](held.actionId, { by: "lead" });
    await gate.wait(held.actionId);
  };
  await decide(await propose(90), "cancel");
  await decide(await propose(90), "approve");
  await propose(10);
  await propose(20);
  expect((await propose(10)).status).toBe("pending");
  expect((await replay()).verdicts).toEqual(["asked", "asked", "allowed", "allowed", "asked"]);
});

test("a call that is held because the same one may be partly done is held again", async () => {
  const execute = () => {
    throw new TypeError("It broke half-way");
  };
  const { propose, replay } = await project({ tier: 2, execute }, { name: "default" });
  expect([(await propose(10)).status, (await propose(10)).status]).toEqual(["failed", "pending"]);
  expect((await replay()).verdicts).toEqual(["allowed", "asked"]);
});

test("a tool is not disabled in a replay because its look-alike has not been called yet", async () => {
  const { gate, propose, replay } = await project({ tier: 2 }, { rules: [{ tool: "pays", then: "deny" }] });
  gate.addTools([recordingTool({ name: "pays" }).tool]);
  await propose(10);
  expect((await replay()).verdicts).toEqual(["allowed"]);
});

test("external and deferred actions hold their share for as long as they really did", async () => {
  const ship = { external: true, tier: 2, key: "args.to", input: { type: "object" } };
  const policy = { tools: { ship, pay: { tier: 2 } }, limits: [{ name: "all", sum: "args.amount", max: 100 }] };
  const { gate, propose, replay } = await project({ execute: (_, context) => context.defer({ within: "3d" }) }, policy);
  const shipping = (amount, to) => propose(amount, { to, tool: "ship" });
  await propose(20);
  const { actionId: unclaimed } = await shipping(80, "a");
  expect((await shipping(10, "b")).code).toBe("limit");
  await gate.cancel(unclaimed, { by: "agent" });
  const { actionId: id } = await shipping(70, "a");
  await gate.claim(id, { by: "agent" });
  await gate.settle(id, { by: "agent", attempt: 1, status: "executed" });
  await shipping(20, "c");
  expect(await replay()).toMatchObject({
    summary: { differing: 0 },
    verdicts: ["allowed", "allowed", "denied", "allowed", "denied"],
  });
});

test.each([
  ["cancelled", "asked"],
  ["resumed", "denied"],
])("a call that waited for its turn counts only if it ran: %s", async (ending, last) => {
  const { gate, propose, replay } = await project();
  const calls = [60, 50, 70].map((amount) => ({ tool: "pay", args: { to: "ann", amount } }));
  const model = scriptedModel([{ calls }, "Done."]);
  const { runId, pending } = await runAgent({ gate, model, task: "Pay." });
  for (const id of pending.toReversed()) await gate.reject(id, { by: "lee" });
  if (ending === "cancelled") await cancelRun(gate, runId, { by: "lee" });
  else await runAgent({ gate, model, resume: runId });
  await propose(190);
  expect((await replay()).verdicts).toEqual(["asked", "allowed", "asked", last]);
});

test("a plan is replayed whole: its skips, edits and repeats as they were, and a denied step denies it", async () => {
  const { gate, clock, propose, replay } = await project();
  const plan = (...amounts) =>
    gate.proposePlan({ session: "s", steps: amounts.map((amount) => ({ tool: "pay", args: { to: "ann", amount } })) });
  const { planId, steps } = await plan(10, 10, 60, 10, 100);
  await gate.approve(steps[2].actionId, { by: "lee", args: { to: "ann", amount: 55 } });
  clock.advance("1h");
  await gate.approvePlan(planId, { by: "lee", digest: (await gate.getPlan(planId)).digest, skip: [4] });
  await plan(70, 71);
  await propose(125);

  const same = await replay();
  expect(same.verdicts).toEqual(["allowed", "duplicate", "asked", "asked", "asked", "denied", "denied", "asked"]);
  expect(same.summary.differing).toBe(0);
  const stricter = await replay({ ...POLICY, rules: [...POLICY.rules, { when: "args.amount == 100", then: "deny" }] });
  expect(stricter.verdicts).toEqual(["denied", "duplicate", "denied", "denied", "denied", "asked", "asked", "denied"]);
});

test("what its caller or its tool held is asked about again, and a change of policy cannot lift that", async () => {
  const [hold, caution] = ["hold", "caution"].map(
    (name) =>
      ({ to }) =>
        to === name ? "It is odd" : undefined,
  );
  const policy = {
    rules: [
      { when: "args.amount < 10", then: "allow" },
      { when: "args.amount == 99", then: "deny" },
    ],
  };
  const { gate, propose, replay } = await project({ hold, caution }, policy);
  const steps = (amount) => [{ tool: "pay", args: { to: "ann", amount } }];
  await gate.approve((await propose(1, { hold: true })).actionId, { by: "lee" });
  await propose(2, { holdIfAllowed: "Paused" });
  await propose(3, { to: "hold" });
  await propose(4, { hold: true, dryRun: true });
  await gate.proposePlan({ session: "s", steps: steps(5), hold: "Look" });
  // The policy stopped these too.
  await propose(20, { hold: true });
  await propose(99, { hold: true });
  // Only the policy stopped these.
  await propose(21, { holdIfAllowed: "Paused" });
  await propose(22, { to: "caution" });
  expect((await replay()).summary.differing).toBe(0);

  const { summary, verdicts } = await replay({ rules: [{ then: "allow" }] }, {}, "--against", "old.yaml");
  expect(verdicts).toEqual([...Array(7).fill("asked"), "allowed", "allowed"]);
  expect(summary.changes.map(({ call }) => call)).toEqual([6, 7, 8]);
  expect((await replay({ tools: { pay: { tier: 2 } } })).verdicts.slice(-2)).toEqual(["allowed", "asked"]);
});

test("a caller's hold on a model's plan is replayed, though the policy stopped the plan too", async () => {
  const approval = { plans: true };
  const { gate, replay } = await project({}, { approval, rules: [{ when: "args.amount == 99", then: "deny" }] });
  for (const [amount, hold] of [
    [1, true],
    [99, true],
    [2, false],
  ]) {
    const steps = [{ tool: "pay", args: { to: "ann", amount } }];
    await gate.propose({ session: "s", tool: "propose_plan", args: { title: "Pay", steps }, hold });
  }
  expect((await replay()).verdicts).toEqual(["asked", "denied", "asked"]);
  expect((await replay({ approval, rules: [{ then: "allow" }] })).verdicts).toEqual(["asked", "asked", "allowed"]);
});

test("a tool's own hold on a step is replayed, though the policy refused its plan", async () => {
  const hold = ({ to }) => (to === "hold" ? "It is unusual" : undefined);
  const { gate, replay } = await project({ hold }, { rules: [{ when: "args.amount == 99", then: "deny" }] });
  const plan = (...calls) =>
    gate.proposePlan({ session: "s", steps: calls.map(([to, amount]) => ({ tool: "pay", args: { to, amount } })) });
  await plan(["hold", 99], ["ann", 1]);
  await plan(["hold", 2], ["ann", 99]);
  expect((await replay()).summary.differing).toBe(0);
  expect((await replay({ rules: [{ then: "allow" }] })).verdicts).toEqual(["asked", "allowed", "asked", "allowed"]);
});

test.for(["rejected", "skipped", "edited"])("a step that asks nobody is replayed as %s by a role", async (fate) => {
  const rules = [{ then: "allow" }, { when: "args.amount > 50", then: "ask", approvers: { role: "finance" } }];
  const { gate, replay } = await project({}, { rules });
  const calls = [1, 60].map((amount) => ({ tool: "pay", args: { to: "ann", amount } }));
  const { planId, steps } = await gate.proposePlan({ session: "s", steps: calls });
  const lee = { by: "lee", roles: ["finance"] };
  if (fate === "edited") await gate.approve(steps[0].actionId, { ...lee, args: { to: "bob", amount: 1 } });
  const { digest } = await gate.getPlan(planId);
  if (fate === "rejected") await gate.rejectPlan(planId, lee);
  else await gate.approvePlan(planId, { ...lee, digest, skip: fate === "skipped" ? [0] : [] });
  expect(await replay()).toMatchObject({ verdicts: ["allowed", "asked"], summary: { differing: 0 } });
});

test("the release's ledger shows a caller's hold only by its reason", async () => {
  const cwd = folderWith({ "countersign.yaml": { name: "shop", rules: [{ then: "allow" }] } });
  await runCli(["replay", "--ledger", "--store", await copyOfFixture(), "--calls", "calls.jsonl"], { cwd });
  const calls = parseLines(readFileSync(join(cwd, "calls.jsonl"), "utf8"));
  const asked = calls.filter(({ verdict }) => verdict === "asked");
  expect(asked.map(({ action }) => action)).toEqual([notes.ids.reservedCredit]);
});

test.for([
  ["The agent is paused at this call.", false],
  ["The same action has already run. The agent is paused at this call.", false],
  ["The same action has already run. Check this one.", true],
  ["The tool's own needsApproval asks for a person.", true],
])("the release's reason %j is a caller's or a tool's own hold: %s", ([detail, isOwn]) => {
  const state = { tool: "pay", tier: 3, status: "pending", verdict: { decision: "ask" }, hold: { approvers: [] } };
  const tools = new RecordedTools({ module: [], listed: [], policies: [] });
  expect("hold" in tools.outlineFor({ state, content: { detail } })).toBe(isOwn);
});
