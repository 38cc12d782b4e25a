import { expect, test } from "vitest";
import { z } from "zod";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { HOUR, MINUTE } from "../support/time.js";

const by = "lee";
const START = Date.UTC(2030, 0, 1);

async function setUp({ policy, ...fields } = {}) {
  const clock = { time: START, now: () => clock.time };
  const { tool } = recordingTool({ tier: 2, minConfidence: 0.8, ...fields });
  const gate = await openGate({ tools: [tool], policy, clock, store: ledgerPath() });
  let sessions = 0;
  const call = async (confidence, args = { to: "ann", amount: 40 }, more = {}) =>
    (await gate.propose({ session: `s${sessions++}`, tool: "pay", args, confidence, ...more })).actionId;
  return { gate, clock, call, pay: async (options) => (await gate.report(options)).tools[0] };
}

test("an empty ledger, and a tool with no holds or confidences, give no entry", async () => {
  const { gate, call } = await setUp({ minConfidence: undefined });
  expect(await gate.report()).toMatchObject({ targetErrorRate: 0.05, level: 0.95, tools: [] });
  await call(undefined);
  expect((await gate.report()).tools).toEqual([]);
});

test("each held call has one decision, under its rule and band, with its fields and its time", async () => {
  const { gate, clock, call, pay } = await setUp();
  const ids = [];
  for (const confidence of [0.7, 0.79, 0.75, 0.5, 0.1, undefined]) ids.push(await call(confidence));
  await call(0.8);
  await call(0.7, { to: 1 });
  await call(0.7, undefined, { dryRun: true });
  clock.time += MINUTE;
  await gate.approve(ids[0], { by });
  clock.time += MINUTE;
  await gate.approve(ids[1], { by, args: { to: "bob", amount: 40 } });
  clock.time += 8 * MINUTE;
  await gate.reject(ids[2], { by });
  await gate.cancel(ids[3], { by });
  clock.time += 25 * HOUR;
  const beforeSweep = await pay();
  await gate.recover();
  expect(await pay()).toEqual(beforeSweep);
  await call(0);

  expect(await pay()).toMatchObject({
    ...{ tool: "pay", unseen: 1, held: 7, approved: 1, edited: 1, rejected: 1, cancelled: 1, expired: 2, pending: 1 },
    fields: [{ field: "to", count: 1 }],
    decisionMs: { median: 2 * MINUTE, p90: 10 * MINUTE },
    rules: [
      {
        rule: "minConfidence",
        bands: [
          { band: null, expired: 1, decisionMs: null },
          { band: { from: 0, to: 0.5 }, expired: 1, pending: 1 },
          { band: { from: 0.5, to: 0.6 }, cancelled: 1 },
          { band: { from: 0.7, to: 0.8 }, held: 3 },
        ],
      },
    ],
    thresholds: [
      { minConfidence: 0, calls: 7, reviewed: 3, wrong: 2, unsampled: 4 },
      { minConfidence: 0.5 },
      { minConfidence: 0.7 },
      { minConfidence: 0.8, calls: 1, reviewed: 0, errorRate: null, interval: { low: 0, high: 1 } },
    ],
  });
});

test("the rule is the one that first held the call, and a quorum decides once", async () => {
  const rules = [
    { name: "large", when: "args.amount > 100", then: "ask", approvers: { quorum: 2 } },
    { name: "to-bob", when: "args.to == 'bob'", then: "ask" },
  ];
  const { gate, clock, call, pay } = await setUp({ policy: { rules } });
  await gate.approve(await call(0.9, { to: "ann", amount: 500 }), { by, args: { to: "bob", amount: 5 } });
  const [both, one, vetoed] = await Promise.all([1, 2, 3].map(() => call(0.9, { to: "ann", amount: 500 })));
  for (const id of [both, one]) await gate.approve(id, { by });
  await gate.approve(vetoed, { by, args: { to: "cy", amount: 500 } });
  clock.time += HOUR;
  await gate.approve(both, { by: "kim" });
  await gate.reject(vetoed, { by: "kim" });
  const { rules: found, suggestion } = await pay();
  expect(found).toMatchObject([{ rule: "large", held: 4, approved: 1, edited: 1, rejected: 1, pending: 1 }]);
  expect(found[0].decisionMs.p90).toBe(HOUR);
  expect(found[0].fields).toEqual(["to", "amount"].map((field) => ({ field, count: 1 })));
  expect(suggestion.status).toBe("not_applicable");
});

test.each([
  ["tier 4", { tier: 4 }, {}, 0],
  ["tier 3", { tier: 3 }, {}, 0],
  ["tier 3 with a rule that allows", { tier: 3, policy: { rules: [{ then: "allow" }] } }, {}, 1],
  ["a rule that asks", { policy: { rules: [{ then: "ask" }] } }, {}, 0],
  ["the caller's hold", {}, { hold: true }, 0],
])("only calls that a threshold decides are evidence for one: %s", async (_name, setting, more, thresholds) => {
  const { gate, call, pay } = await setUp(setting);
  await gate.approve(await call(0.6, undefined, more), { by });
  expect((await pay()).thresholds).toHaveLength(thresholds);
});

test("calls that nobody saw are never approvals, and spot checks make up for them", async () => {
  const { gate, call, pay } = await setUp();
  const many = (confidence, length) => Promise.all(Array.from({ length }, () => call(confidence)));
  const approve = (ids) => Promise.all(ids.map((id) => gate.approve(id, { by })));
  await approve(await many(0.7, 40));
  await many(0.9, 40);
  const blind = await pay({ targetErrorRate: 0.2 });
  expect(blind).toMatchObject({ approved: 40, unseen: 40, suggestion: { status: "too_little_data" } });
  expect(blind.suggestion.message).toContain("No review stands for 40 calls: set spotCheck");
  expect(blind.thresholds[0]).toMatchObject({ minConfidence: 0.7, unsampled: 40, errorRate: null });
  expect(blind.thresholds[0].interval.high).toBeGreaterThan(0.5);

  await gate.reload({ tools: { pay: { spotCheck: 1 } } });
  const [first, ...rest] = await many(0.9, 40);
  await gate.reject(first, { by });
  await approve(rest);
  expect((await pay({ targetErrorRate: 0.2 })).suggestion).toMatchObject({
    status: "suggested",
    threshold: { minConfidence: 0.7, calls: 120, reviewed: 80, wrong: 1, errorRate: 2 / 120 },
  });
});

test("fields are named, and no value or sensitive key is", async () => {
  const input = z.object({ cards: z.any(), limits: z.any(), items: z.array(z.any()), pin: z.string() });
  const { gate, call, pay } = await setUp({ input, sensitive: ["cards", "pin"] });
  const version = (secret) => ({
    cards: { [`card-${secret}`]: 1 },
    limits: { [secret]: 1 },
    items: [{ price: secret, size: 1 }],
    pin: secret,
  });
  await gate.approve(await call(0.5, version("secret-one")), { by, args: version("secret-two"), note: "secret-two" });
  expect((await pay()).fields.map(({ field }) => field)).toEqual(["cards", "limits.[masked]", "items.price", "pin"]);
  expect(JSON.stringify(await gate.report())).not.toContain("secret");

  await gate.prune({ by, session: "s0" });
  expect(await pay()).toMatchObject({ edited: 1, fields: [], thresholds: [{ wrong: 1 }] });
});

test("filters go by the proposal, so a later decision still counts", async () => {
  const { gate, clock, call, pay } = await setUp();
  const early = await call(0.5);
  clock.time += HOUR;
  await call(0.5, undefined, { principal: { id: "agent", tenant: "acme" } });
  await gate.reject(early, { by });
  await gate.pause({ by });
  expect(await pay({ until: START })).toMatchObject({ held: 1, rejected: 1 });
  expect(await pay({ since: "2030-01-01T01:00:00Z" })).toMatchObject({ held: 1, pending: 1 });
  expect(await pay({ tenant: "acme", tool: "pay" })).toMatchObject({ held: 1, pending: 1 });
  expect(await pay({ tool: "other" })).toBeUndefined();
});

test("it reads past one page, lets other work run meanwhile, and stops on a signal", async () => {
  const { gate, call, pay } = await setUp();
  await Promise.all(Array.from({ length: 300 }, () => call(0.9)));
  expect((await pay()).unseen).toBe(300);
  let turns = 0;
  const signal = new AbortController().signal;
  signal.throwIfAborted = () => {
    if (turns > 0) throw new Error("The loop had a turn between two pages.");
    setImmediate(() => turns++);
  };
  await expect(gate.report({ signal })).rejects.toThrow("had a turn");
  await expect(gate.report({ signal: AbortSignal.abort() })).rejects.toThrow("aborted");
});

test.each([0, 1, 5, "0.05", Number.NaN])("a target of %j is refused", async (targetErrorRate) => {
  const gate = await openGate();
  await expect(gate.report({ targetErrorRate })).rejects.toThrow("targetErrorRate: must be a number between 0 and 1");
});
