import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { createToken, serve } from "../../src/server/index.js";
import { copyOfFixture, notes } from "../released/support.js";
import { openGate } from "../support/gates.js";
import { HOUR, MINUTE } from "../support/time.js";
import { callerOf } from "./support.js";

const DAY = 24 * HOUR;
const by = "lee";
const RULES = [
  { name: "small", tool: "pay", when: "args.amount <= 10", then: "allow" },
  { name: "large", tool: "pay", when: "args.amount > 100", then: "ask" },
  { name: "two", tool: "pay", when: "args.amount == 50", then: "ask", approvers: { quorum: 2 } },
  { name: "huge", tool: "pay", when: "args.amount > 1000", then: "deny" },
];

async function setUp({ time = "2030-01-01T00:00:00Z", ...options } = {}) {
  const clock = { time: new Date(time).getTime(), now: () => clock.time };
  const tool = (name, tier) => defineTool({ name, tier, input: z.object({ amount: z.number() }), execute: () => 1 });
  const tools = [tool("pay", 3), tool("look", 1)];
  const gate = await openGate({ tools, policy: { rules: RULES }, clock, background: false, ...options });
  const server = await serve(gate, { port: 0 });
  onTestFinished(() => server.close());
  const { token } = await createToken(gate, { id: "root", kind: "admin" });
  const ask = (path, query = {}) => {
    const pairs = Object.entries(query).flatMap(([key, value]) =>
      value === undefined ? [] : [value === null ? ["noRule", true] : [key, value]],
    );
    return callerOf(server.url, token).get(`/v1/${path}?${new URLSearchParams(pairs)}`);
  };
  let sessions = 0;
  const call = async (amount, more) =>
    (await gate.propose({ session: `s${sessions++}`, tool: "pay", args: { amount }, ...more })).actionId;
  async function list(filter, limit = 4) {
    const ids = [];
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const { body } = await ask("activity/actions", { ...filter, cursor, limit });
      ids.push(...body.actions.map(({ id }) => id));
      cursor = body.cursor;
    }
    return ids;
  }
  return { gate, clock, ask, call, list, activity: async (query) => (await ask("activity", query)).body };
}

/** Each figure, with the filter that should list it. */
function figuresOf({ calls, verdicts, periods, rules, tools, decisions, waits, wouldHave, observed }) {
  const each = (key, counts, more) => Object.entries(counts).map(([name, count]) => [{ [key]: name, ...more }, count]);
  return [
    [{}, calls],
    ...each("verdict", verdicts),
    ...periods.flatMap(({ verdicts, ...period }) => each("verdict", verdicts, period)),
    ...rules.map(({ rule, held }) => [{ verdict: "held", rule }, held]),
    ...tools.map(({ tool, held }) => [{ verdict: "held", tool }, held]),
    ...each("decision", decisions),
    ...each("wouldHave", wouldHave),
    ...[...waits, ...observed].map(({ calls, ...filter }) => [filter, calls]),
  ];
}

/** The lists have their figures' lengths, and the report, which reads the whole log, agrees. */
async function expectAgreement({ gate, activity, list }) {
  const found = await activity();
  for (const [filter, count] of figuresOf(found)) {
    const ids = await list(filter);
    expect([ids.length, new Set(ids).size], JSON.stringify(filter)).toEqual([count, count]);
  }
  const report = await gate.report();
  expect(report.activity).toEqual(found);
  for (const { tool, rules, held, decisionMs, ...counts } of report.tools) {
    const ofTool = await activity({ tool });
    expect({ held, decisionMs, ...counts }).toMatchObject({
      ...{ held: ofTool.verdicts.held, decisionMs: ofTool.decisionMs },
      ...ofTool.decisions,
    });
    const byRule = (rows) => Object.fromEntries(rows.map(({ rule, held }) => [rule, held]));
    expect(byRule(ofTool.rules)).toEqual(byRule(rules));
  }
  return found;
}

test("a call keeps its first verdict, its rule and its time to decide, through edits, denials and a prune", async () => {
  const world = await setUp();
  const { gate, clock, call, list } = world;
  await call(1, { tool: "look" });
  await call(5);
  await call(5000);
  await call(1, { tool: "no\0such \ud800tool" });
  await call("many");
  await call(20, { dryRun: true });
  const [approved, edited, rejected, cancelled, deniedLater] = [
    await call(200),
    await call(200),
    await call(200),
    await call(20),
    await call(300),
  ];
  const [twice, halfRejected, halfExpired] = [await call(50), await call(50), await call(50)];
  await call(20);
  clock.time += MINUTE;
  for (const id of [approved, twice, halfRejected, halfExpired]) await gate.approve(id, { by });
  clock.time += MINUTE;
  await gate.approve(edited, { by, args: { amount: 20 } });
  await gate.cancel(cancelled, { by });
  clock.time += 8 * MINUTE;
  for (const id of [rejected, halfRejected]) await gate.reject(id, { by: "kim" });
  clock.time += 50 * MINUTE;
  await gate.approve(twice, { by: "kim" });
  await gate.reload({ rules: [...RULES, { name: "new", tool: "pay", when: "args.amount == 300", then: "deny" }] });
  expect((await gate.approve(deniedLater, { by })).status).toBe("denied");
  clock.time += 2 * DAY;
  const waiting = await call(200);

  const before = await expectAgreement(world);
  expect(before).toMatchObject({
    calls: 16,
    verdicts: { allowed: 2, held: 10, denied: 2, invalid: 1, previewed: 1 },
    rules: [
      { rule: "large", held: 5 },
      { rule: "two", held: 3 },
      { rule: null, held: 2 },
    ],
    tools: [{ tool: "pay", held: 10, calls: 14 }],
    decisions: { approved: 3, edited: 1, rejected: 2, cancelled: 1, expired: 2, pending: 1 },
    decisionMs: { median: 10 * MINUTE, p90: HOUR },
    waits: [1, 1, 2, 2, 0, 0].map((calls) => ({ calls })),
  });
  expect(await list({ withinMs: 2 * MINUTE, rule: "large" })).toEqual([approved, edited].sort().reverse());
  expect(await list({ decision: "pending" })).toEqual([waiting]);

  clock.time += HOUR;
  await gate.prune({ before: clock.time, by });
  expect(await gate.get(rejected)).toMatchObject({ erased: true });
  expect(await expectAgreement(world)).toEqual(before);
});

test("observe mode's calls are counted by what would have happened, and why", async () => {
  const world = await setUp({ policy: { rules: RULES, enforce: false } });
  for (const amount of [5, 20, 200, 200, 5000]) await world.call(amount);
  for (const callId of ["a", "b"]) await world.call(7, { session: "same", callId });
  await world.call(5000, { dryRun: true });
  const { verdicts, wouldHave, observed } = await expectAgreement(world);
  expect(verdicts).toMatchObject({ allowed: 7, held: 0, denied: 0 });
  expect(wouldHave).toEqual({ asked: 3, denied: 1, duplicate: 1 });
  expect(observed.map(({ wouldHave, rule, calls }) => `${wouldHave} ${rule} ${calls}`).sort()).toEqual([
    "asked large 2",
    "asked null 1",
    "denied huge 1",
    "duplicate null 1",
  ]);
});

test("a grant's vote is no person's decision", async () => {
  const world = await setUp({ policy: { rules: RULES, approval: { grants: "1h" } } });
  const { gate, clock, call } = world;
  const first = await call(20, { session: "s" });
  clock.time += MINUTE;
  const { grant } = await gate.approve(first, { by, grant: { for: "1h", uses: 5 } });
  expect(await gate.get(await call(21, { session: "s" }))).toMatchObject({
    status: "executed",
    votes: [{ grant: grant.id }],
  });
  expect(await expectAgreement(world)).toMatchObject({
    verdicts: { allowed: 1, held: 1 },
    decisions: { approved: 1 },
    decisionMs: { median: MINUTE },
  });
});

test("a plan's steps are counted and paged like other calls", async () => {
  const world = await setUp();
  const { gate } = world;
  const steps = [1, 2, 3, 4, 5, 20].map((amount) => ({ tool: "pay", args: { amount } }));
  const { planId, digest } = await gate.proposePlan({ session: "s", steps });
  await gate.reload({ rules: [...RULES, { when: "args.amount == 5", then: "deny" }] });
  await gate.approvePlan(planId, { by, digest });
  expect((await expectAgreement(world)).verdicts).toMatchObject({ allowed: 5, held: 1 });

  const more = [steps[0], { tool: "pay", args: { amount: 6 } }];
  expect((await gate.proposePlan({ session: "s", steps: more })).steps[0].status).toBe("duplicate");
  expect((await expectAgreement(world)).verdicts).toMatchObject({ allowed: 6, held: 1, denied: 0 });
});

test("a call that enforcing would have stopped says nothing of a confidence threshold", async () => {
  const { gate, call } = await setUp({ policy: { rules: RULES, enforce: false } });
  for (const amount of [5, 200, 5000]) await call(amount, { confidence: 0.99 });
  expect((await gate.report()).tools[0].thresholds).toMatchObject([{ calls: 1 }]);
});

test("a ledger that the release wrote gives the figures of its log", async () => {
  const world = await setUp({ time: notes.now, store: await copyOfFixture(), tools: [], policy: {} });
  const { calls, decisions } = await expectAgreement(world);
  expect(calls).toBe((await world.gate.list({ limit: 1000 })).actions.length);
  expect(Math.min(decisions.approved, decisions.rejected, decisions.pending)).toBeGreaterThan(0);
});

test.each([
  ["Europe/Berlin", "2030-03-30T23:00:00.000Z", 23],
  ["America/New_York", "2030-11-03T04:00:00.000Z", 25],
  ["Asia/Kathmandu", "2030-06-01T18:15:00.000Z", 24],
])("a day in %s starts at %s and has %i hours", async (timeZone, since, hours) => {
  const start = Date.parse(since);
  const end = start + hours * HOUR;
  const { gate, clock, call, activity, list } = await setUp({ time: start - 1 });
  const ids = [];
  for (clock.time of [start - 1, start, end - 1, end]) ids.push(await call(5));
  const { periods } = await activity({ timeZone });
  const until = new Date(end - 1).toISOString();
  expect(periods).toMatchObject([{}, { since, until, verdicts: { allowed: 2 } }, {}]);
  expect((await gate.report({ timeZone })).activity.periods).toEqual(periods);
  expect(await list({ since, until })).toEqual([ids[2], ids[1]]);
  const hourly = await activity({ timeZone, since, until, step: "hour" });
  expect(hourly.periods.map((hour) => Date.parse(hour.since))).toEqual([start, end - HOUR]);
});

test("calls are found across pages, among another tenant's, and whatever order the clock gave them", async () => {
  const { clock, call, activity, list } = await setUp();
  const since = new Date(clock.time).toISOString();
  const ours = { principal: { id: "bot", tenant: "acme" } };
  const first = await call(5, ours);
  clock.time -= 30 * DAY;
  await call(5, ours);
  clock.time += 31 * DAY;
  await Promise.all(Array.from({ length: 1001 }, () => call(5000)));
  clock.time += 1;
  const last = await call(5, ours);
  expect(await list({ since, tenant: "acme" }, 1)).toEqual([last, first]);
  expect(await activity({ since })).toMatchObject({ calls: 1003, latest: new Date(clock.time).toISOString() });
});

test("a bad time zone, time or cursor is refused by name", async () => {
  const { gate, ask } = await setUp();
  await expect(gate.report({ timeZone: "Mars/Olympus" })).rejects.toThrow(/timeZone.* must be a time zone/);
  for (const [path, field] of [
    ["activity", "timeZone"],
    ["activity", "since"],
    ["activity/actions", "cursor"],
  ])
    expect(await ask(path, { [field]: "Mars/Olympus" })).toMatchObject({ status: 400, body: { errors: [{ field }] } });
});

test("a date is its whole day, in the zone that is asked for, wherever since and until are taken", async () => {
  const { gate, clock, ask, call } = await setUp({ time: "2029-12-31T23:59:59.999Z" });
  const ids = [];
  for (const wait of [1, DAY - 1, 1, 0]) {
    ids.push(await call(1, { confidence: 1 }));
    clock.time += wait;
  }
  const day = { since: "2030-01-01", until: "2030-01-01" };
  const idsIn = (events) => [...new Set(events.map(({ actionId }) => actionId))];
  expect(idsIn(await gate.events(day))).toEqual([ids[1], ids[2]]);
  expect(idsIn((await ask("events", day)).body.events)).toEqual([ids[1], ids[2]]);
  expect((await ask("report", day)).body.activity.calls).toBe(2);

  const inBerlin = { ...day, timeZone: "Europe/Berlin" };
  expect(await gate.report(inBerlin)).toMatchObject({ tools: [{ unseen: 2 }], activity: { periods: [{}] } });
  expect((await ask("activity", inBerlin)).body.latest).toBe("2030-01-01T00:00:00.000Z");
  expect((await ask("activity/actions", inBerlin)).body.actions.map(({ id }) => id)).toEqual([ids[1], ids[0]]);
  expect((await ask("activity", { ...inBerlin, since: "0000-01-01", until: "9999-12-31" })).body.calls).toBe(4);
});
