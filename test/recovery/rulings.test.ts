import { describe, expect, test } from "vitest";
import { ToolError } from "../../src/index.js";
import { pay } from "../support/calls.js";
import { deferred } from "../support/time.js";
import { eventually, historyOf, LEASE, loseAnswer, site, TIMEOUT } from "./support.js";

const RULED_OUT = { by: "ops", executed: false };

describe('the ruling "it did not happen"', () => {
  test("waits for the lease and the timeout, and says until when", async () => {
    const { open, orphan, advance, now } = site();
    const quietAt = new Date(now() + TIMEOUT).toISOString();
    const id = await orphan();
    const { gate, effects } = await open();
    advance(TIMEOUT - 1);
    expect(await gate.get(id)).toMatchObject({ status: "unknown", quietAt });
    await expect(gate.resolve(id, RULED_OUT)).rejects.toMatchObject({
      code: "too_early",
      message: expect.stringContaining(quietAt),
    });
    expect([(await gate.propose(pay())).status, effects]).toEqual(["unknown", []]);
    advance(1);
    expect((await gate.resolve(id, RULED_OUT)).status).toBe("failed");
    expect((await gate.get(id)).quietAt).toBeUndefined();
  });

  test("waits for a lease that outlasts the timeout", async () => {
    const { open, advance } = site();
    const { gate } = await open({ execute: loseAnswer, timeout: "5s" });
    const { actionId } = await gate.propose(pay());
    advance(LEASE - 1);
    await expect(gate.resolve(actionId, RULED_OUT)).rejects.toMatchObject({ code: "too_early" });
    advance(1);
    expect((await gate.resolve(actionId, RULED_OUT)).status).toBe("failed");
  });

  test("waits for an inverse too", async () => {
    const { gate } = await site().open({ undo: loseAnswer });
    const inverse = await gate.undo((await gate.propose(pay())).actionId, { by: "ops" });
    await expect(gate.resolve(inverse.actionId, RULED_OUT)).rejects.toMatchObject({ code: "too_early" });
  });
});

test.each([
  ["that it happened", { executed: true }, "executed"],
  ["that it did not", { executed: false }, "failed"],
])("a ruling %s takes a role that could have approved", async (_, finding, status) => {
  const { open, advance } = site({ rules: [{ then: "ask", approvers: { role: "finance" } }] });
  const { gate } = await open({ execute: loseAnswer });
  const { actionId } = await gate.propose(pay());
  const elsewhere = { by: "intern", executed: true, elsewhere: true };
  await expect(gate.resolve(actionId, elsewhere)).rejects.toMatchObject({ code: "missing_role" });
  await gate.approve(actionId, { by: "lead", roles: ["finance"] });
  advance(TIMEOUT);
  const ruling = { ...finding, by: "ops" };
  await expect(gate.resolve(actionId, { ...ruling, roles: ["support"] })).rejects.toMatchObject({
    code: "missing_role",
  });
  expect((await gate.resolve(actionId, { ...ruling, roles: ["finance"] })).status).toBe(status);
});

describe("late news", () => {
  /** A payment that has outlived its timeout and its lease. Each attempt at it ends when the test says so. */
  async function overdue(fields = {}) {
    const { open, advance } = site();
    const attempts = [];
    const execute = () => attempts[attempts.push(deferred()) - 1].promise;
    const { gate } = await open({ execute, timeout: 10, ...fields });
    const heard = [];
    gate.on("contradicted", (notice) => heard.push(notice));
    const { actionId: id } = await gate.propose(pay());
    advance(LEASE);
    const listed = async (filter) => (await gate.contradictions(filter)).map((action) => action.id);
    return { gate, id, attempts, heard, listed };
  }

  test("of a success contradicts the ruling that it did not happen, until a person acknowledges it", async () => {
    const { gate, id, attempts, heard, listed } = await overdue();
    await gate.resolve(id, RULED_OUT);
    attempts[0].resolve("paid");
    await eventually(() => heard).toMatchObject([{ type: "contradicted", actionId: id, status: "executed" }]);
    const contradiction = expect.stringContaining("took effect after all");
    expect(await gate.get(id)).toMatchObject({ status: "executed", result: "paid", contradiction });
    expect([await listed(), await listed({ tenant: "default" }), await listed({ tenant: "other" })]).toEqual([
      [id],
      [id],
      [],
    ]);

    await gate.prune({ by: "ops", session: "s1" });
    expect(await listed()).toEqual([id]);
    for (const by of ["ann", "bo"]) expect((await gate.acknowledge(id, { by })).status).toBe("executed");
    expect([await listed(), (await gate.get(id)).contradiction]).toEqual([[], undefined]);
    expect((await gate.events({ actionId: id })).at(-1)).toMatchObject({ type: "acknowledged", by: "ann" });
    expect([heard.length, (await gate.verify()).problems]).toEqual([1, []]);
  });

  test("of a success contradicts a reconcile that ruled it out, and so does the second success", async () => {
    const { gate, id, attempts, heard } = await overdue({ reconcile: () => ({ status: "not_executed" }) });
    await gate.recover();
    attempts[0].resolve("first");
    await eventually(() => heard.length).toBe(1);
    await gate.acknowledge(id, { by: "ops" });
    attempts[1].resolve("second");
    await eventually(() => heard.length).toBe(2);
    expect(await gate.get(id)).toMatchObject({
      result: "first",
      contradiction: expect.stringContaining("Two attempts"),
    });
  });

  test("of a refusal contradicts the ruling that it happened", async () => {
    const { gate, id, attempts, heard } = await overdue();
    await gate.resolve(id, { by: "ops", executed: true });
    attempts[0].reject(new ToolError("Declined"));
    await eventually(() => heard.length).toBe(1);
    expect(await gate.propose(pay())).toMatchObject({
      status: "duplicate",
      message: expect.stringMatching(/Declined\..*has since reported that it was refused/),
    });
    expect((await gate.verify()).problems).toEqual([]);
  });

  test("that agrees with the ruling contradicts nothing, and gives the tool's own result", async () => {
    const { gate, id, attempts, listed } = await overdue();
    await gate.resolve(id, { by: "ops", executed: true, result: "typed" });
    attempts[0].resolve("paid");
    await eventually(() => historyOf(gate, id)).toContain("late_success");
    expect([(await gate.get(id)).result, await listed()]).toEqual(["paid", []]);
    await expect(gate.acknowledge(id, { by: "ops" })).rejects.toMatchObject({ code: "not_contradicted" });
  });

  test("from each attempt of a retrySafe tool contradicts nothing", async () => {
    const { gate, id, attempts, listed } = await overdue({ retrySafe: true });
    for (const attempt of attempts) attempt.resolve("paid");
    await eventually(async () => (await historyOf(gate, id)).filter((type) => type === "late_success").length).toBe(2);
    expect(await listed()).toEqual([]);
  });

  test("can come from a person, who finds on a statement what had been ruled out", async () => {
    const { gate, id, listed } = await overdue();
    await gate.resolve(id, RULED_OUT);
    expect((await gate.resolve(id, { by: "auditor", executed: true })).status).toBe("executed");
    expect([(await gate.propose(pay())).status, await listed()]).toEqual(["duplicate", [id]]);
  });
});
