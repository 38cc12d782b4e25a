import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { frozenTime, HOUR, MINUTE } from "../support/time.js";

const input = { type: "object", properties: { order: { type: "string" }, amount: { type: "number" } } };
const small = { tool: "refund", when: "args.amount <= 100", then: "allow" };
const policyWith = (refund, more) => ({
  tools: { refund: { external: true, tier: 3, key: "args.order", input, ...refund } },
  rules: [small],
  ...more,
});
const call = (order = "A1", amount = 10, session = "s") => ({ session, tool: "refund", args: { order, amount } });
const worker = { by: "worker" };
const refusal = (code, words = "") => ({ code, message: expect.stringContaining(words) });

async function claimed(refund, more) {
  const gate = await openGate({ policy: policyWith(refund, more) });
  const { actionId: id } = await gate.propose(call());
  await gate.claim(id, worker);
  return { gate, id, settle: (status, rest) => gate.settle(id, { ...worker, attempt: 1, status, ...rest }) };
}

test("a tool that the policy declares is decided by the gate, and run by its caller", async () => {
  const gate = await openGate({ policy: policyWith({ description: "Refunds an order." }) });
  const notices = [];
  gate.on("decided", (notice) => notices.push(notice));
  expect(gate.declarations("anthropic")).toMatchObject([{ name: "refund", description: "Refunds an order." }]);
  const { actionId: id, ...allowed } = await gate.propose(call());
  expect(allowed).toMatchObject({ status: "approved", external: true, message: expect.stringMatching(/^Not run yet/) });
  await gate.recover();
  expect(await gate.wait(id)).toMatchObject({ status: "approved", external: true });

  const { claim } = await gate.claim(id, worker);
  expect(claim).toEqual({ attempt: 1, args: call().args, idempotencyKey: id, leaseMs: 30_000 });
  expect(await gate.propose(call())).toMatchObject({ status: "running", actionId: id });
  await gate.settle(id, { ...worker, attempt: 1, status: "executed", result: { receipt: 7 } });
  expect(await gate.propose(call("A1", 10, "other"))).toMatchObject({ status: "duplicate", actionId: id });
  expect(await gate.get(id)).toMatchObject({ claimedBy: "worker", settledBy: "worker", result: { receipt: 7 } });
  expect([notices, (await gate.verify()).ok]).toEqual([[], true]);
});

test("a held one cannot be claimed until it has its votes, and its claim has the edited arguments", async () => {
  const refund = defineTool({
    name: "refund",
    external: true,
    input: z.object({ order: z.string(), amount: z.number() }),
  });
  const gate = await openGate({ tools: [refund] });
  const { actionId: id } = await gate.propose(call("A1", 500));
  expect(await gate.claim(id, worker)).not.toHaveProperty("claim");
  const waiting = gate.wait(id);
  await gate.approve(id, { by: "lead", args: { order: "A1", amount: 200 } });
  expect((await waiting).status).toBe("approved");
  expect((await gate.claim(id, worker)).claim.args).toEqual({ order: "A1", amount: 200 });
});

test("of twenty workers on two gates, one gets the claim", async () => {
  const options = { store: ledgerPath(), policy: policyWith() };
  const gates = [await openGate(options), await openGate(options)];
  const { actionId: id } = await gates[0].propose(call());
  const claims = await Promise.all(Array.from({ length: 20 }, (_, n) => gates[n % 2].claim(id, worker)));
  expect(claims.filter(({ claim }) => claim)).toHaveLength(1);
  expect(new Set(claims.map(({ status }) => status))).toEqual(new Set(["running"]));
});

describe("before the claim", () => {
  test("wait outlasts a pause, so that a worker does not spin", async () => {
    const gate = await openGate({ policy: policyWith() });
    const { actionId: id } = await gate.propose(call());
    await gate.pause({ by: "lead", tool: "refund" });
    const claiming = gate.wait(id).then(() => gate.claim(id, worker));
    expect(await Promise.race([claiming, sleep(100, "waiting")])).toBe("waiting");
    await gate.resume({ by: "lead", tool: "refund" });
    expect(await claiming).toHaveProperty("claim");
  });

  test("it holds its share of a limit until it expires", async () => {
    const pass = frozenTime();
    const gate = await openGate({ policy: policyWith({}, { limits: [{ sum: "args.amount", max: 15 }] }) });
    const { actionId: id } = await gate.propose(call());
    expect((await gate.propose(call("A2"))).code).toBe("limit");
    pass(24 * HOUR);
    expect(await gate.claim(id, worker)).toMatchObject({ status: "expired" });
    expect((await gate.propose(call("A2"))).status).toBe("approved");
  });

  test.each([
    ["a deny rule", "denied", (gate) => gate.reload(policyWith({}, { rules: [{ then: "deny" }] }))],
    ["a lower limit", "denied", (gate) => gate.reload(policyWith({}, { limits: [{ sum: "args.amount", max: 5 }] }))],
    ["a pause", "approved", (gate) => gate.pause({ by: "lead" })],
    ["a rejection", "rejected", (gate, id) => gate.reject(id, { by: "lead" })],
  ])("%s stops it", async (_, status, change) => {
    const gate = await openGate({ policy: policyWith() });
    const { actionId: id } = await gate.propose(call());
    await change(gate, id);
    const outcome = await gate.claim(id, worker);
    expect([outcome.status, outcome.claim]).toEqual([status, undefined]);
  });

  test.each([
    ["asks", policyWith({}, { rules: [] })],
    [
      "gives other arguments",
      policyWith({ input: { ...input, properties: { ...input.properties, to: { default: "x" } } } }),
    ],
  ])("a policy that now %s has a person see it", async (_, policy) => {
    const gate = await openGate({ policy: policyWith() });
    const { actionId: id } = await gate.propose(call());
    await gate.reload(policy);
    const { status, digest, message } = await gate.claim(id, worker);
    expect([status, message]).toEqual(["pending", expect.stringContaining("It needs 1 person.")]);
    await gate.approve(id, { by: "lead", digest });
    expect((await gate.claim(id, worker)).claim).toBeDefined();
  });

  test("no gate runs it, even once its tool has gained an execute", async () => {
    const store = ledgerPath();
    const { actionId: id } = await (await openGate({ store, policy: policyWith() })).propose(call());
    const { tool, effects } = recordingTool({ name: "refund", input });
    const later = await openGate({ store, tools: [tool] });
    await later.recover();
    await expect(later.claim(id, worker)).rejects.toMatchObject(refusal("not_claimable", "external tool refund"));
    expect([effects, (await later.get(id)).status]).toEqual([[], "approved"]);
  });
});

describe("a worker that falls silent", () => {
  test("leaves the action unknown, and nobody else gets it, though it can still settle", async () => {
    const pass = frozenTime();
    const { gate, id, settle } = await claimed();
    for (let renewals = 0; renewals < 5; renewals++) {
      pass(20_000);
      expect((await gate.renew(id, { attempt: 1 })).status).toBe("running");
    }
    pass(30_000);
    expect(await gate.renew(id, { attempt: 1 })).toMatchObject({ status: "unknown", code: "lease_lapsed" });
    expect(await gate.claim(id, worker)).not.toHaveProperty("claim");
    await expect(gate.resolve(id, { by: "lead", executed: false })).rejects.toMatchObject(refusal("too_early"));
    expect((await settle("failed", { error: "The card is closed" })).message).toContain("The card is closed.");
  });

  test("is replaced if the tool is retrySafe, and a second attempt's failure does not end the doubt", async () => {
    const pass = frozenTime();
    const { gate, id, settle } = await claimed({ retrySafe: true });
    pass(MINUTE);
    await gate.recover();
    expect((await gate.claim(id, worker)).claim).toMatchObject({ attempt: 2, idempotencyKey: id });
    await expect(settle("failed")).rejects.toMatchObject(refusal("stale_attempt", "is 2, not 1"));
    await expect(gate.renew(id, { attempt: 1 })).rejects.toMatchObject(refusal("stale_attempt"));
    expect((await settle("failed", { attempt: 2 })).status).toBe("unknown");
    expect((await settle("executed")).status).toBe("executed");
  });

  test("is not replaced on the word of reconcile, which a person is shown once", async () => {
    const pass = frozenTime();
    const refund = { name: "refund", external: true, tier: 2, input, reconcile: () => ({ status: "not_executed" }) };
    const gate = await openGate({ tools: [refund] });
    const { actionId: id } = await gate.propose(call());
    await gate.claim(id, worker);
    for (let round = 0; round < 3; round++) {
      pass(2 * MINUTE);
      await gate.recover();
    }
    expect(await gate.claim(id, worker)).toMatchObject({ status: "unknown", code: "not_executed" });
    expect((await gate.events({ actionId: id })).filter(({ code }) => code === "not_executed")).toHaveLength(1);
  });
});

test.each([
  ["executed", "executed", "executed", undefined, false],
  ["failed", "failed", "failed", undefined, false],
  ["unknown", "unknown", "unknown", undefined, false],
  ["unknown", "failed", "failed", undefined, false],
  ["unknown", "executed", "executed", undefined, false],
  ["failed", "executed", "executed", undefined, true],
  ["executed", "failed", "executed", "already_settled", true],
  ["executed", "unknown", "executed", "already_settled", false],
  ["failed", "unknown", "failed", "already_settled", false],
])("%s and then %s is %s", async (first, second, status, code, isContradicted) => {
  const { gate, id, settle } = await claimed();
  await settle(first);
  const before = (await gate.events()).length;
  for (let times = 0; times < 2; times++)
    expect(
      await settle(second).then(
        () => undefined,
        (error) => error.code,
      ),
    ).toBe(code);
  expect([(await gate.get(id)).status, (await gate.contradictions()).length]).toEqual([status, Number(isContradicted)]);
  expect((await gate.events()).length - before).toBe(Number(status !== first || isContradicted));
});

test("bad input names its cause, and changes nothing", async () => {
  const { gate, id, settle } = await claimed({}, { bounds: { keptResultBytes: 100 } });
  gate.addTools([recordingTool().tool]);
  const { actionId: unclaimed } = await gate.propose(call("A2"));
  const { actionId: own } = await gate.propose({ session: "s", tool: "pay", args: { to: "ann", amount: 1 } });
  const cycle = {};
  cycle.self = cycle;
  const before = await gate.events();
  for (const [send, code, words] of [
    [() => settle("executed", { attempt: 2 }), "stale_attempt", "is 1, not 2"],
    [() => settle("executed", { result: "x".repeat(200) }), "too_large", "100 bytes"],
    [() => settle("executed", { result: cycle }), "invalid_usage", "JSON"],
    [() => settle("executed", { error: "No." }), "invalid_usage", "error needs"],
    [() => settle("unknown", { result: 1 }), "invalid_usage", "result needs"],
    [() => settle("done"), "invalid_usage", "status"],
    [() => gate.renew(id, {}), "invalid_usage", "attempt"],
    [() => gate.settle(unclaimed, { ...worker, status: "executed" }), "not_claimed", "never been claimed"],
    [() => gate.renew(unclaimed, { attempt: 1 }), "not_claimed", "never been claimed"],
    [() => gate.settle(own, { ...worker, status: "executed" }), "not_claimed", "is pending"],
    [() => gate.claim(own, worker), "not_claimable", "pay is not external"],
  ]) {
    await expect(send()).rejects.toMatchObject(refusal(code, words));
  }
  expect(await gate.events()).toEqual(before);
});

test("a result that breaks the declared output is withheld", async () => {
  const { settle } = await claimed({ output: { type: "object", required: ["receipt"] } });
  const outcome = await settle("executed", { result: {} });
  expect([outcome.status, outcome.code, outcome.result]).toEqual(["executed", "invalid_output", undefined]);
});

describe("declaring", () => {
  test.each([
    [{ refund: { external: true } }, 'needs "input"'],
    [{ refund: { input } }, 'only with "external: true"'],
    [{ "re*": { external: true, input } }, "under a glob"],
    [{ refund: { external: true, input: { order: { type: "string" } } } }, "Wrap bare fields"],
    [{ refund: { key: "session.id" } }, "A key sees only the arguments"],
    [{ refund: { key: "args.a == 1" } }, "not text, a number or null"],
  ])("%j is refused", async (tools, words) => {
    await expect(openGate({ policy: { tools } })).rejects.toMatchObject(refusal("invalid_policy", words));
  });

  test("a tool has execute or is external, and never both", () => {
    expect(() => defineTool({ name: "a", input })).toThrow("execute: must be a function");
    expect(() => defineTool({ name: "a", input, external: true, execute() {} })).toThrow("cannot go with external");
  });

  test("a reload adds and removes tools, and one that clashes with the code changes nothing", async () => {
    const gate = await openGate({ tools: [recordingTool().tool], policy: policyWith() });
    const names = () => gate.declarations("anthropic").map(({ name }) => name);
    await expect(gate.reload({ tools: { pay: { external: true, input } } })).rejects.toThrow("so does the code");
    expect(names()).toEqual(["pay", "refund"]);
    await gate.reload({ tools: { ship: { external: true, input } } });
    expect(names()).toEqual(["pay", "ship"]);
  });

  test("the policy's key serves a tool in code, and one that fails denies the call", async () => {
    const { tool, effects } = recordingTool({ tier: 2, input: { type: "object" } });
    const key = "args.to == 'cash' ? null : args.to";
    const gate = await openGate({ tools: [tool], policy: { tools: { "p*": { key } } } });
    const pay = async (session, args) => {
      const { status, code } = await gate.propose({ session, tool: "pay", args });
      return code ?? status;
    };
    const calls = [
      { to: "ann" },
      { to: "ann" },
      { to: "ann", n: 2 },
      {},
      { to: ["ann"] },
      { to: "cash" },
      { to: "cash" },
    ];
    const seen = [];
    for (const [index, args] of calls.entries()) seen.push(await pay(`s${index}`, args));
    expect(seen).toEqual(["executed", "duplicate", "key_conflict", "key_failed", "key_failed", "executed", "executed"]);
    expect(effects).toHaveLength(3);
  });
});
