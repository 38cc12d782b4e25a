import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { recordingTool } from "../support/gates.js";
import { ASK_OVER_100, bank, lee, pay, statuses } from "./plan-support.js";

test("one approval runs a plan in order, without the steps that were skipped", async () => {
  const { gate, propose, approve, paid, used } = await bank();
  const plan = await propose([5, 200, 6, 300, 7], { title: "Refund the concert" });
  expect(plan).toMatchObject({ status: "pending", title: "Refund the concert", needs: [{ quorum: 1 }] });
  expect(plan.message).toContain("Not run yet: steps 1-5 (pay).");
  expect([paid(), await used()]).toEqual([[], "518"]);
  for (const { actionId } of plan.steps.slice(0, 2))
    await expect(gate.approve(actionId, lee)).rejects.toMatchObject({ code: "in_plan" });
  expect((await gate.recover()).ran).toBe(0);

  const done = await approve(plan, { skip: [2, 3], note: "Paid by hand" });
  expect(done).toMatchObject({ status: "executed", skipped: [2, 3] });
  expect(done.message).toContain("Ran: steps 1-2, 5 (pay). Not run, skipped by a person: steps 3-4 (pay).");
  expect(done.steps[1].result).toEqual({ paid: 200 });
  expect([paid(), await used()]).toEqual([[5, 200, 7], "212"]);

  expect(await approve(plan, { skip: [2, 3] })).toEqual(done);
  await expect(approve(plan, { skip: [0] })).rejects.toMatchObject({ code: "not_pending" });
  const again = await propose([5, 200, 6, 300, 7]);
  expect([again.planId, statuses(again)[0]]).toEqual([plan.planId, "duplicate"]);
  expect(again.message).toContain("nothing was run again");
  expect(paid()).toEqual([5, 200, 7]);
  expect((await gate.verify()).ok).toBe(true);
});

test("a plan that needs nobody runs at once, and the same plan from several callers is one plan", async () => {
  const { propose, paid } = await bank();
  const plans = await Promise.all([1, 2, 3].map(() => propose([1, 2, 3])));
  expect(new Set(plans.map(({ planId, status }) => planId + status))).toEqual(new Set([`${plans[0].planId}executed`]));
  expect(plans.map((plan) => statuses(plan)[0]).sort()).toEqual(["duplicate", "duplicate", "executed"]);
  expect(paid()).toEqual([1, 2, 3]);
});

test.each([
  ["a step is over the limit beside those before it", [600, 5, 500], "denied", 2, "limit"],
  ["a step is invalid", [200, { tool: "pay", args: {} }, 5], "invalid", 1, "invalid_arguments"],
  ["a tool does not exist", [5, { tool: "pya" }], "denied", 1, "unknown_tool"],
  ["a step has an earlier step's key", [pay(5, "k"), 6, pay(5, "k")], "denied", 2, "key_conflict"],
  ["a step matches a live action", [5, pay(101, "live")], "denied", 1, "same_action"],
  ["a person has rejected a step", [pay(102, "no"), 5], "denied", 0, "same_action"],
  ["a preview fails", [5, 200, 404], "denied", 2, "preview_failed"],
  ["a tool is paused", [5, { tool: "jot", args: { to: "a", amount: 1 } }], "denied", 1, "paused"],
])("nothing is held or runs if %s", async (_, steps, status, position, code) => {
  const preview = ({ amount }) => (amount === 404 ? Promise.reject(new Error("Gone")) : { summary: "Pay" });
  const tool = { key: ({ to }) => (to === "k" ? to : null), preview };
  const { gate, propose, paid, used } = await bank({ tool, tools: [recordingTool({ name: "jot", tier: 2 }).tool] });
  await gate.propose({ session: "s", ...pay(101, "live") });
  await gate.reject((await gate.propose({ session: "s", ...pay(102, "no") })).actionId, lee);
  await gate.pause({ ...lee, tool: "jot" });

  const plan = await propose(steps);
  expect(plan.status).toBe(status);
  expect(plan.steps.map((step) => step.code)).toEqual(steps.map((_, at) => (at === position ? code : "plan_stopped")));
  expect(plan.message).toContain(`Step ${position + 1}: Not run`);
  expect([paid(), await used()]).toEqual([[], "101"]);
  expect(await gate.getPlan(plan.planId)).toEqual(plan);
  expect((await gate.verify()).ok).toBe(true);
});

test("bad input is refused, and changes nothing", async () => {
  const { gate, propose, approve } = await bank({ policy: { bounds: { argsBytes: 2000 } } });
  const plan = await propose([200, 5]);
  const before = await gate.events();
  for (const [attempt, code, words] of [
    [() => propose([]), "invalid_usage", "1 to 100 steps"],
    [() => propose(Array(101).fill(1)), "invalid_usage", "1 to 100 steps"],
    [() => propose([1, 2, 3].map((n) => pay(n, "x".repeat(900)))), "too_large", "bounds.argsBytes"],
    [() => approve(plan, { skip: [0, 2] }), "invalid_usage", "skip has 2, and the plan's positions are 0 to 1"],
    [() => approve(plan, { skip: [-1] }), "invalid_usage", "position"],
    [() => approve(plan, { digest: undefined }), "invalid_usage", "digest"],
    [() => approve(plan, { digest: plan.steps[0].digest }), "stale_digest", plan.planId],
    [() => approve(plan, { by: "Agent", skip: [1] }), "self_approval", "proposed"],
    [() => approve(plan, { by: "agent", skip: [0] }), "self_approval", "proposed"],
    [() => gate.getPlan(plan.steps[0].actionId), "not_found", "no plan"],
    [() => gate.rollback({ ...lee, plan: plan.planId, session: "s" }), "invalid_usage", "plan"],
    [() => gate.rollback({ ...lee, plan: plan.planId, to: "act_typo" }), "not_found", "act_typo"],
  ])
    await expect(attempt()).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  expect(await gate.events()).toEqual(before);
});

describe("votes", () => {
  const finance = { tool: "pay", when: "args.amount > 400", then: "ask", approvers: { role: "finance", quorum: 2 } };
  const policy = { rules: [ASK_OVER_100, finance] };

  test("no step starts until every step has its votes", async () => {
    const { propose, approve, paid } = await bank({ policy });
    const plan = await propose([200, 500]);
    await expect(approve(plan, { skip: [1] })).rejects.toMatchObject({ code: "missing_role" });
    expect(await approve(plan)).toMatchObject({ status: "pending", needs: [{ role: "finance", quorum: 2 }] });
    for (const by of ["kim", "KIM"]) expect((await approve(plan, { by, roles: ["finance"] })).status).toBe("pending");
    expect(paid()).toEqual([]);
    expect((await approve(plan, { by: "max", roles: ["finance"] })).status).toBe("executed");
    expect(paid()).toEqual([200, 500]);
  });

  test("a skipped step needs none, and a plan with every step skipped is rejected", async () => {
    const { propose, approve } = await bank({ policy });
    expect((await approve(await propose([200, 500]), { roles: ["finance"], skip: [1] })).status).toBe("executed");
    expect((await approve(await propose([201, 5]), { skip: [0, 1] })).status).toBe("rejected");
  });

  test("steps that the policy allows give no say to someone without the role", async () => {
    const { gate, propose, approve } = await bank({ policy });
    const plan = await propose([5, 500]);
    await expect(approve(plan, { skip: [0] })).rejects.toMatchObject({ code: "missing_role" });
    await expect(gate.rejectPlan(plan.planId, lee)).rejects.toMatchObject({ code: "missing_role" });
    await gate.reject(plan.steps[1].actionId, { by: "kim", roles: ["finance"] });
    await expect(approve(plan)).rejects.toMatchObject({ code: "missing_role" });
    expect(statuses(await approve(plan, { roles: ["finance"] }))).toEqual(["executed", "rejected"]);
  });

  test("an edit of a step starts nothing, and the plan must be seen again", async () => {
    const { gate, propose, approve, paid, used } = await bank();
    const plan = await propose([200, 300]);
    const edited = await gate.approve(plan.steps[0].actionId, { ...lee, args: { to: "ann", amount: 150 } });
    expect([edited.status, paid(), await used()]).toEqual(["pending", [], "450"]);
    await expect(approve(plan)).rejects.toMatchObject({ code: "stale_digest" });
    expect((await approve(await gate.getPlan(plan.planId))).message).toContain('"amount":150');
    expect(paid()).toEqual([150, 300]);
  });

  test("a step that its proposer withdraws stops the rest, and the plan must be seen again", async () => {
    const { gate, propose, approve, used } = await bank();
    const plan = await propose([200, 5, 300]);
    await gate.cancel(plan.steps[1].actionId, { by: "agent" });
    expect(await used()).toBe("200");
    await expect(approve(plan)).rejects.toMatchObject({ code: "stale_digest" });
  });
});

test.each([
  ["rejected", ({ gate }, id) => gate.rejectPlan(id, { ...lee, note: "Wrong event" }), true],
  ["cancelled", ({ gate }, id) => gate.cancelPlan(id, { by: "agent" }), false],
  ["expired", ({ clock }) => clock.advance("25h"), false],
])("a plan that is %s gives back its budget", async (status, end, isSameAgain) => {
  const world = await bank();
  const { gate, propose, approve, paid, used } = world;
  const plan = await propose([200, 5]);
  await end(world, plan.planId);
  const late = await approve(plan).catch((error) => error);
  expect(late).toMatchObject(status === "expired" ? { status } : { code: "not_pending" });
  expect(statuses(await gate.getPlan(plan.planId))).toEqual([status, status]);
  expect([paid(), await used()]).toEqual([[], "0"]);
  const again = await propose([200, 5]);
  expect([again.planId === plan.planId, again.status]).toEqual([isSameAgain, isSameAgain ? status : "pending"]);
});

test.each([
  ["stop", [13, 2], "failed", ["failed", "cancelled"], "Failed: step 1 (pay). Not run, cancelled: step 2 (pay)."],
  ["stop", [1, 13, 2, 3], "partial", ["executed", "failed", "cancelled", "cancelled"], "Step 2: pay failed"],
  ["continue", [1, 13, 2], "partial", ["executed", "failed", "executed"], "Ran: steps 1, 3 (pay). Failed: step 2"],
])("with onFailure %s, the plan %j is %s", async (onFailure, amounts, status, steps, words) => {
  const { propose } = await bank();
  const plan = await propose(amounts, { onFailure, callId: "c" });
  expect([plan.status, statuses(plan), plan.message]).toEqual([status, steps, expect.stringContaining(words)]);
  expect(await propose(amounts, { onFailure, callId: "c", resumed: true })).toEqual(plan);
  expect((await propose(amounts, { onFailure })).planId).not.toBe(plan.planId);
});

describe("repeats", () => {
  test.each([
    ["after_change", [1, 1, 2, 1], ["executed", "duplicate", "executed", "executed"], [1, 2, 1]],
    ["block", [1, 2, 1], ["executed", "executed", "duplicate"], [1, 2]],
    ["allow", [1, 1], ["executed", "executed"], [1, 1]],
  ])("with %s, each step is judged as if those before it had run", async (repeat, amounts, steps, expected) => {
    const { propose, paid } = await bank({ tool: { repeat } });
    const plan = await propose(amounts);
    expect([plan.status, statuses(plan), paid()]).toEqual(["executed", steps, expected]);
  });

  test("one that must be asked about is marked for the approver", async () => {
    const { gate, propose } = await bank({ tool: { repeat: "ask_after_change" } });
    const { planId, steps } = await propose([1, 2, 1]);
    const { status, actions } = await gate.getPlan(planId, { details: true });
    expect([status, actions.map(({ repeats }) => repeats)]).toEqual([
      "pending",
      [undefined, undefined, steps[0].actionId],
    ]);
  });

  test("a step whose key has been paid is passed over, and a duplicate of a skipped step is not called done", async () => {
    const { gate, propose, approve, paid } = await bank({ tool: { key: ({ to }) => (to === "ann" ? null : to) } });
    const first = await gate.propose({ session: "s", ...pay(1, "bob") });
    const plan = await approve(await propose([pay(1, "bob"), 200, 200, 3]), { skip: [1] });
    expect([plan.status, statuses(plan)]).toEqual(["executed", ["duplicate", "rejected", "rejected", "executed"]]);
    expect([plan.steps[0].actionId, paid()]).toEqual([first.actionId, [1, 3]]);
  });

  test("a step that an edited action answers says so, and a single call does even after a prune", async () => {
    const { gate, propose } = await bank({ tool: { key: ({ to }) => to } });
    const call = { session: "s", ...pay(200) };
    await gate.approve((await gate.propose(call)).actionId, { ...lee, args: { to: "bob", amount: 200 } });
    expect((await propose([200, pay(1, "cy")])).message).toContain('changed the arguments to {"to":"bob"');
    await gate.prune({ ...lee, session: "s" });
    expect((await gate.propose(call)).message).toContain("An approver changed its arguments.");
  });

  test("a rule on session.held does not count the steps that will have ended", async () => {
    const mail = { tool: "mail", args: { to: "ann", amount: 0 } };
    const rules = [ASK_OVER_100, { tool: "mail", when: "session.held > 0", then: "deny" }];
    const { gate, propose, approve } = await bank({
      tools: [recordingTool({ name: "mail", tier: 2 }).tool],
      policy: { rules },
    });
    expect((await approve(await propose([200, mail]))).status).toBe("executed");
    // A plan that would be stopped halfway is refused before any of it runs.
    expect(statuses(await propose([mail, 300], { session: "t" }))).toEqual(["denied", "cancelled"]);
    expect(statuses(await propose([200, mail, 300], { session: "u" }))).toEqual(["cancelled", "denied", "cancelled"]);

    const edited = await propose([201, mail], { session: "v" });
    await gate.approve(edited.steps[1].actionId, { ...lee, args: { to: "bob", amount: 0 } });
    await gate.propose({ session: "v", ...pay(101) });
    expect(statuses(await approve(await gate.getPlan(edited.planId)))).toEqual(["executed", "denied"]);
  });

  test("a rule on session.calls counts a step's earlier steps, and not its later ones", async () => {
    const close = { tool: "close", args: { to: "ann", amount: 0 } };
    const rules = [ASK_OVER_100, { tool: "pay", when: "session.calls.close > 0", then: "deny" }];
    const tools = [recordingTool({ name: "close", tier: 2 }).tool];
    const { propose, approve } = await bank({ tools, policy: { rules } });
    expect((await approve(await propose([200, close]))).status).toBe("executed");
    expect(statuses(await propose([close, 200], { session: "t" }))).toEqual(["cancelled", "denied"]);
  });

  test("a step that was passed over stops the plan once its original is undone", async () => {
    const { gate, propose, approve, paid } = await bank({ tool: { undo() {} } });
    const { actionId } = await gate.propose({ session: "s", ...pay(1) });
    const plan = await propose([1, 200]);
    await gate.undo(actionId, lee);
    const ended = await approve(plan);
    expect([ended.status, statuses(ended), paid()]).toEqual(["undone", ["undone", "cancelled"], [1]]);
  });
});

describe("a plan waits", () => {
  test.each([
    [14, "unknown", (gate, id) => gate.resolve(id, { ...lee, executed: true }), [14, 2]],
    [15, "accepted", (gate, id) => gate.settle(id, { ...lee, status: "executed" }), [15, 2]],
    [15, "accepted", (gate, id) => gate.settle(id, { ...lee, status: "failed" }), [15]],
  ])("for a step of %i that is %s", async (amount, status, end, expected) => {
    const { gate, propose, paid } = await bank();
    const plan = await propose([amount, 2]);
    expect([plan.status, statuses(plan)]).toEqual(["running", [status, "approved"]]);
    expect(await gate.waitPlan(plan.planId)).toEqual(plan);
    await end(gate, plan.steps[0].actionId);
    expect((await gate.waitPlan(plan.planId)).status).toBe(expected.length === 2 ? "executed" : "failed");
    expect(paid()).toEqual(expected);
  });

  test("for a worker, who can claim only in turn", async () => {
    const tools = { ship: { external: true, tier: 2, input: { type: "object" } } };
    const { gate, propose, paid } = await bank({ policy: { tools }, background: true });
    const ship = (n) => ({ tool: "ship", args: { n } });
    const { planId, steps } = await propose([ship(1), 2, ship(3), 13, ship(5)]);
    const ids = steps.map(({ actionId }) => actionId);
    for (const id of [ids[0], ids[2]]) {
      expect((await gate.claim(ids[4], lee)).claim).toBeUndefined();
      await gate.waitPlan(planId);
      await gate.settle(id, { ...lee, status: "executed", attempt: (await gate.claim(id, lee)).claim.attempt });
    }
    expect((await gate.wait(ids[4])).status).toBe("cancelled");
    expect(paid()).toEqual([2, 13]);
  });

  test("under a pause, and for a gate that has its tools", async () => {
    const { gate, propose, reopen, paid } = await bank();
    const { planId, digest } = await propose([200, 2, 3]);
    await gate.pause(lee);
    expect((await (await reopen({ tools: [] })).approvePlan(planId, { ...lee, digest })).status).toBe("running");
    expect((await gate.recover()).ran).toBe(0);
    await gate.resume(lee);
    expect([(await gate.recover()).ran, paid()]).toEqual([3, [200, 2, 3]]);
  });

  test("for a step that today's policy or context asks about, which is then decided alone", async () => {
    let risk = 0;
    const rules = [ASK_OVER_100, { tool: "pay", when: "args.amount == 2 && context.risk > 0", then: "ask" }];
    const { gate, propose, approve, paid } = await bank({ tool: { context: () => ({ risk }) }, policy: { rules } });
    const plan = await propose([200, 2, 3]);
    risk = 1;
    const { status, steps, message } = await approve(plan);
    expect([status, message]).toEqual([
      "pending",
      expect.stringContaining("Ran: step 1 (pay). Not run yet: steps 2-3"),
    ]);
    await gate.approve(steps[1].actionId, { ...lee, digest: steps[1].digest });
    expect(paid()).toEqual([200, 2, 3]);
  });
});

test("a rollback cancels what has not started, and undoes only the plan's own steps", async () => {
  const undone = [];
  const { gate, propose } = await bank({ tool: { undo: ({ amount }) => void undone.push(amount) } });
  await gate.propose({ session: "s", ...pay(9) });
  const { planId, steps } = await propose([1, 2, 15, 4]);
  await gate.settle(steps[2].actionId, { ...lee, status: "executed" });
  expect((await gate.rollback({ ...lee, plan: planId, dryRun: true })).steps).toHaveLength(3);
  expect((await gate.rollback({ ...lee, plan: planId })).ok).toBe(true);
  const plan = await gate.getPlan(planId);
  expect([undone, plan.status, statuses(plan).at(-1)]).toEqual([[15, 2, 1], "undone", "cancelled"]);
});

test("observe mode runs a plan that would have been held, and a dry run takes none", async () => {
  const observed = await (await bank({ policy: { enforce: false } })).propose([200, 900]);
  expect([observed.status, observed.steps.map(({ wouldHave }) => wouldHave)]).toEqual([
    "executed",
    ["asked", "denied"],
  ]);
  const dry = await bank({ policy: { dryRun: true } });
  expect([(await dry.propose([1])).steps[0].code, dry.paid()]).toEqual(["dry_run", []]);
});

test("a search for a step's id gives that step, and not an action that quotes it", async () => {
  const { gate, propose } = await bank();
  const { actionId } = (await propose([200, 5])).steps[1];
  await gate.propose({ session: "s", ...pay(1, actionId) });
  expect((await gate.list({ search: actionId })).actions.map(({ id }) => id)).toEqual([actionId]);
});

test("a plan is one notice, and one entry of a list", async () => {
  const { gate, propose, approve } = await bank();
  const notices = [];
  for (const type of ["held", "decided"]) gate.on(type, (notice) => notices.push(notice));
  const plan = await propose([1, 200, 300, 400]);
  const single = await gate.propose({ session: "s", ...pay(2), hold: true });
  await gate.reject(plan.steps[0].actionId, lee);
  const first = await gate.list({ status: "pending", foldPlans: true, limit: 1 });
  const rest = await gate.list({ status: "pending", foldPlans: true, cursor: first.cursor });
  expect([...first.actions, ...rest.actions].map(({ id }) => id)).toEqual([plan.steps[1].actionId, single.actionId]);
  await approve(plan, { skip: [3] });
  await vi.waitFor(() =>
    expect(notices.map(({ type, status, plan }) => [type, status, plan?.position, plan?.size])).toEqual([
      ["held", "pending", 0, 4],
      ["held", "pending", undefined, undefined],
      ["decided", "rejected", 0, 4],
      ["decided", "approved", 1, 4],
    ]),
  );
});

test("a title or a reason quotes no step's secret, and a pruned plan keeps its status and still answers for its repeat", async () => {
  const input = z.object({ to: z.string(), amount: z.number() });
  const { gate, propose, paid } = await bank({ tool: { input, sensitive: ["to"] } });
  const steps = [pay(1, "first-secret"), pay(2, "second-secret")];
  const text = "Pay first-secret and second-secret";
  const { planId } = await propose(
    steps.map((step) => ({ ...step, reason: text })),
    { title: text },
  );
  expect(JSON.stringify([await gate.getPlan(planId, { details: true }), await gate.events()])).not.toContain("-secret");
  await gate.prune({ ...lee, session: "s" });
  const again = await propose(steps);
  expect([again.planId, again.status, again.title, paid()]).toEqual([planId, "executed", undefined, [1, 2]]);
  expect((await gate.verify()).ok).toBe(true);
});

test("a full plan is reserved by each value of a limit's by, against a rival plan", async () => {
  const limits = [{ name: "each", tool: "pay", max: 1, per: "tenant", by: "args.to", period: "day" }];
  const { gate, reopen } = await bank({ tool: { key: ({ to, amount }) => to + amount }, policy: { limits } });
  const plans = await Promise.all(
    [gate, await reopen()].map((each, n) => {
      const steps = Array.from({ length: 100 }, (_, at) => pay(200 + n, `person-${at}`));
      return each.proposePlan({ session: `s${n}`, steps });
    }),
  );
  expect(plans.map(({ status }) => status).sort()).toEqual(["denied", "pending"]);
  expect(plans.map(({ message }) => message.length < 3000)).toEqual([true, true]);
});

test("stages and grants reach a plan's steps", async () => {
  const staged = { name: "huge", tool: "pay", when: "args.amount > 400", then: "ask" };
  const approvers = [{ requester: true }, { role: "finance" }];
  const policy = { approval: { grants: "1h" }, rules: [ASK_OVER_100, { ...staged, approvers }], limits: [] };
  const { gate, propose, approve, paid } = await bank({ policy });
  const { actionId } = await gate.propose({ session: "s", ...pay(101) });
  await gate.approve(actionId, { ...lee, grant: { for: "1h", uses: 3 } });
  expect((await propose([102, 103])).status).toBe("executed");

  const plan = await propose([104, 105, 500], { onBehalfOf: "cy" });
  const finance = { by: "kim", roles: ["finance"] };
  for (const voter of [finance, { by: "cy" }]) expect((await approve(plan, voter)).status).toBe("pending");
  expect(paid()).toEqual([101, 102, 103]);
  expect((await approve(plan, finance)).status).toBe("executed");
});

test("a plan's next stage is one notice, and so is its expiry", async () => {
  const rules = [{ ...ASK_OVER_100, approvers: [{ role: "lead" }, { role: "finance" }] }];
  const { gate, clock, propose, approve } = await bank({ policy: { rules } });
  const plan = await propose([200, 5, 300, 400]);
  const notices = [];
  for (const type of ["held", "expired"]) gate.on(type, (notice) => notices.push([notice.type, notice.plan.id]));
  await approve(plan, { roles: ["lead"] });
  clock.advance("25h");
  expect((await gate.recover()).expired).toBe(4);
  expect(notices).toEqual(["held", "expired"].map((type) => [type, plan.planId]));
});

test("editing a step that asks nobody takes a role that the plan asks for", async () => {
  const { gate } = await bank({ policy: { rules: [{ ...ASK_OVER_100, approvers: { role: "finance" } }] } });
  const { planId, digest, steps } = await gate.proposePlan({ session: "s", steps: [pay(5), pay(500)] });
  const edit = { digest: (await gate.get(steps[0].actionId)).digest, args: { to: "bob", amount: 5 } };
  await expect(gate.approve(steps[0].actionId, { ...lee, ...edit })).rejects.toThrow(/finance/);
  expect((await gate.getPlan(planId)).digest).toBe(digest);
  await gate.approve(steps[0].actionId, { ...lee, roles: ["finance"], ...edit });
  expect((await gate.get(steps[0].actionId)).args.to).toBe("bob");
});
