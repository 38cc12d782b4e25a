import { describe, expect, test } from "vitest";
import { pay } from "../support/calls.js";
import { history } from "./support.js";

test("events filter by session, tenant, tool, principal, status and time", async () => {
  const { gate, minute, paid, approved, held, elsewhere, foreign } = await history();
  const idsOf = async (filter) => [...new Set((await gate.events(filter)).map(({ actionId }) => actionId))];
  expect(await idsOf({ session: "s2" })).toEqual([elsewhere]);
  expect(await idsOf({ session: "s1", tenant: "default" })).toEqual([paid, approved, held]);
  expect(await idsOf({ tenant: "b" })).toEqual([foreign]);
  expect(await idsOf({ principal: "bot" })).toEqual([foreign]);
  expect([await idsOf({ tool: "other" }), (await idsOf({ tool: "pay" })).length]).toEqual([[], 5]);
  expect(await idsOf({ status: "pending" })).toEqual([approved, held]);
  expect(await idsOf({ since: minute(3), until: new Date(minute(4)) })).toEqual([held, elsewhere]);
  await expect(async () => gate.events({ since: "yesterday" })).rejects.toMatchObject({ code: "invalid_usage" });
});

test("a log longer than a page streams whole, in order, and resumes after any event", async () => {
  const { gate } = await history();
  await Promise.all(Array.from({ length: 600 }, (_, n) => gate.propose(pay(n, { session: `many-${n % 7}` }))));
  const seqs = (await gate.events()).map(({ seq }) => seq);
  expect(await gate.verify()).toMatchObject({ ok: true, events: seqs.length, actions: 605 });
  expect(seqs).toEqual([...new Set(seqs)].sort((left, right) => left - right));
  expect((await gate.events({ after: seqs[499], limit: 2 })).map(({ seq }) => seq)).toEqual(seqs.slice(500, 502));
});

test("follow sees what another gate writes, until its signal aborts", async () => {
  const { gate, open } = await history();
  const { gate: reader } = await open(null);
  const stop = new AbortController();
  const seen = [];
  for await (const { args } of reader.events({ session: "s2", follow: true, signal: stop.signal })) {
    if (!args) continue;
    if (seen.push(args.amount) === 1) await gate.propose(pay(77, { session: "s2" }));
    else stop.abort();
  }
  expect(seen).toEqual([4, 77]);
});

describe("the past", () => {
  test("of one action has the status, arguments and result of that time", async () => {
    const { gate, held, minute } = await history();
    await gate.approve(held, { by: "lead", args: { to: "acct-1", amount: 7 } });
    const before = await gate.get(held, { at: minute(6) - 1 });
    expect(before).toMatchObject({ status: "pending", args: { amount: 10 }, votes: [], edited: false });
    expect(before.result).toBeUndefined();
    expect(await gate.get(held, { at: minute(6) })).toEqual(await gate.get(held));
    await expect(gate.get(held, { at: minute(3) - 1 })).rejects.toMatchObject({ code: "not_found" });
  });

  test("of the ledger filters by the status of that time, and pages", async () => {
    const { gate, minute, paid, approved } = await history();
    const at = minute(1);
    expect((await gate.list({ at, status: "pending" })).actions).toMatchObject([{ id: approved }]);
    const first = await gate.list({ at, limit: 1 });
    expect(first.actions).toMatchObject([{ id: paid, status: "executed" }]);
    expect(await gate.list({ at, cursor: first.cursor })).toMatchObject({ actions: [{ id: approved }], cursor: null });
  });

  test("of the ledger is that of each of its actions, at every time", async () => {
    const { gate, held, minute } = await history();
    await gate.approve(held, { by: "lead", args: { to: "acct-1", amount: 7 } });
    await gate.prune({ by: "ops", session: "s1" });
    const { actions } = await gate.list();
    for (let minutes = 0; minutes <= 6; minutes += 1) {
      const at = minute(minutes);
      const made = actions.filter(({ createdAt }) => Date.parse(createdAt) <= at);
      expect((await gate.list({ at })).actions).toEqual(await Promise.all(made.map(({ id }) => gate.get(id, { at }))));
    }
  });

  test("keeps sensitive arguments masked, and erased ones erased", async () => {
    const { gate, minute, approved } = await history({ sensitive: ["to"] });
    expect(JSON.stringify(await gate.list({ at: minute(1) }))).not.toContain("acct-1");
    await gate.prune({ by: "ops", session: "s1" });
    const past = await gate.get(approved, { at: minute(1), reveal: true });
    expect([past.status, past.erased, past.args]).toEqual(["pending", true, {}]);
  });
});
