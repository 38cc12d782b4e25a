import { describe, expect, test } from "vitest";
import { ALLOW, pay, statusesOf, tally } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { frozenTime, HOUR } from "../support/time.js";

async function held(policy = {}, fields = {}, store = ":memory:") {
  const { tool, effects } = recordingTool(fields);
  const gate = await openGate({ tools: [tool], policy, store });
  const { actionId: id, digest, status } = await gate.propose(pay());
  expect(status).toBe("pending");
  return { gate, effects, id, digest, tool };
}

describe("what is held", () => {
  test("tier 4 always, tier 3 unless allowed, and anything with hold", async () => {
    const verdict = async (tier, policy, fields) =>
      (await (await openGate({ tools: [recordingTool({ tier }).tool], policy })).propose(pay(1, fields))).status;
    expect(await verdict(4, ALLOW)).toBe("pending");
    expect(await verdict(3, {})).toBe("pending");
    expect(await verdict(3, ALLOW)).toBe("executed");
    expect(await verdict(2, {})).toBe("executed");
    expect(await verdict(1, ALLOW, { hold: true })).toBe("pending");
  });

  test("nobody is asked twice for the same call, and other arguments need their own approval", async () => {
    const { gate, id, effects } = await held();
    expect((await gate.propose(pay())).actionId).toBe(id);
    const other = await gate.propose(pay(99));
    await gate.approve(id, { by: "lead" });
    expect((await gate.get(other.actionId)).status).toBe("pending");
    expect(effects).toEqual([{ to: "acct-1", amount: 10 }]);
  });

  test("a preview that throws denies", async () => {
    const { tool } = recordingTool({ preview: () => Promise.reject(new Error("No such order")) });
    const outcome = await (await openGate({ tools: [tool] })).propose(pay());
    expect(outcome).toMatchObject({ status: "denied", code: "preview_failed" });
    expect(outcome.message).toContain("No such order");
  });
});

describe("votes", () => {
  test("a double click runs it once, and both clicks get the result", async () => {
    const { gate, id, effects } = await held();
    const outcomes = await Promise.all([1, 2, 3].map(() => gate.approve(id, { by: "lead" })));
    expect(tally(outcomes)).toEqual({ executed: 3 });
    expect(await gate.approve(id, { by: "lead" })).toMatchObject({ status: "executed", result: { receipt: 1 } });
    expect(effects).toHaveLength(1);
  });

  test("the proposer cannot approve, unless the policy says so", async () => {
    const strict = await held();
    await expect(strict.gate.approve(strict.id, { by: "agent" })).rejects.toMatchObject({ code: "self_approval" });
    const lax = await held({ approval: { self: true } });
    expect((await lax.gate.approve(lax.id, { by: "agent" })).status).toBe("executed");
  });

  test("a vote that names another digest is refused", async () => {
    const { gate, id, digest } = await held();
    const other = await gate.propose(pay(11));
    await expect(gate.approve(id, { by: "lead", digest: other.digest })).rejects.toMatchObject({
      code: "stale_digest",
    });
    expect((await gate.approve(id, { by: "lead", digest })).status).toBe("executed");
  });

  test("it takes the approvers of every rule that matched, and a repeated vote adds nothing", async () => {
    const rules = [
      { then: "ask", approvers: { role: "finance", quorum: 2 } },
      { then: "ask", approvers: { role: "legal" } },
    ];
    const { gate, id, effects } = await held({ rules });
    const vote = async (by, role) => (await gate.approve(id, { by, roles: [role] })).status;
    await expect(vote("intern", "sales")).rejects.toMatchObject({ code: "missing_role" });
    await expect(gate.reject(id, { by: "intern" })).rejects.toMatchObject({ code: "missing_role" });
    expect([await vote("f1", "finance"), await vote("f1", "finance"), await vote("l1", "legal")]).toEqual(
      Array(3).fill("pending"),
    );
    expect(effects).toEqual([]);
    expect(await vote("f2", "finance")).toBe("executed");
    expect((await gate.get(id)).votes.map(({ by }) => by)).toEqual(["f1", "l1", "f2"]);
  });

  test("a late approval of a rejected action is refused, and another action still waits", async () => {
    const { gate, id, effects } = await held();
    await gate.reject(id, { by: "lead" });
    const next = await gate.propose(pay(20));
    await expect(gate.approve(id, { by: "lead" })).rejects.toMatchObject({ code: "not_pending" });
    expect((await gate.get(next.actionId)).status).toBe("pending");
    expect(effects).toEqual([]);
  });

  test("cancelling ends the hold, and the call can be made anew", async () => {
    const { gate, id } = await held();
    expect((await gate.cancel(id, { by: "agent" })).status).toBe("cancelled");
    await expect(gate.approve(id, { by: "lead" })).rejects.toMatchObject({ code: "not_pending" });
    expect((await gate.propose(pay())).actionId).not.toBe(id);
  });

  test("what has run cannot be rejected", async () => {
    const { gate, id } = await held();
    await gate.approve(id, { by: "lead" });
    await expect(gate.reject(id, { by: "lead" })).rejects.toMatchObject({ code: "not_pending" });
  });
});

describe("expiry", () => {
  test("an approval after the deadline runs nothing", async () => {
    const advance = frozenTime();
    const { gate, id, effects } = await held({ approval: { expires: "1h" } });
    advance(HOUR);
    expect((await gate.approve(id, { by: "lead" })).status).toBe("expired");
    expect(effects).toEqual([]);
    expect(await statusesOf(gate, pay(), pay())).toEqual(["expired", "pending"]);
  });

  test("an approval in time runs nothing if no gate could run it in time", async () => {
    const advance = frozenTime();
    const store = ledgerPath();
    const { gate, id, effects, tool } = await held({}, {}, store);
    await gate.close();
    expect((await (await openGate({ store })).approve(id, { by: "lead" })).status).toBe("approved");
    advance(24 * HOUR);
    expect((await (await openGate({ tools: [tool], store })).wait(id)).status).toBe("expired");
    expect(effects).toEqual([]);
  });
});

describe("across gates", () => {
  test("an approval given without the tool is run by a gate that has it", async () => {
    const store = ledgerPath();
    const { id, effects } = await held({}, {}, store);
    const inbox = await openGate({ store });
    expect((await inbox.approve(id, { by: "lead" })).status).toBe("approved");
    expect(await inbox.wait(id)).toMatchObject({ status: "executed", result: { receipt: 1 } });
    expect(effects).toHaveLength(1);
  });

  test("a gate of another name does not run it", async () => {
    const store = ledgerPath();
    const { gate, id, effects, tool } = await held({ name: "a" }, {}, store);
    await gate.close();
    const other = await openGate({ tools: [tool], policy: { name: "b" }, store });
    expect((await other.approve(id, { by: "lead" })).status).toBe("approved");
    expect((await other.wait(id, { timeoutMs: 600 })).status).toBe("approved");
    expect(effects).toEqual([]);
  });

  test("a scoped tool runs only its own scope's approvals", async () => {
    const gate = await openGate();
    const [mine, theirs] = [recordingTool(), recordingTool()];
    const remove = gate.addTools([mine.tool], { session: "s1" });
    gate.addTools([theirs.tool], { session: "s2" });
    const { actionId } = await gate.propose(pay());
    remove();
    expect((await gate.approve(actionId, { by: "lead" })).status).toBe("approved");
    gate.addTools([mine.tool], { session: "s1" });
    expect((await gate.wait(actionId)).status).toBe("executed");
    expect([mine.effects.length, theirs.effects.length]).toEqual([1, 0]);
  });
});

describe("wait", () => {
  test("ends with the decision, with the current outcome on timeout, or with the signal", async () => {
    const { gate, id } = await held();
    expect((await gate.wait(id, { timeoutMs: 0 })).status).toBe("pending");
    const controller = new AbortController();
    const aborted = gate.wait(id, { signal: controller.signal });
    const decided = gate.wait(id);
    controller.abort(new Error("Stopped"));
    await expect(aborted).rejects.toThrow("Stopped");
    await gate.reject(id, { by: "lead" });
    expect((await decided).status).toBe("rejected");
  });

  test("ends when the gate closes", async () => {
    const { gate, id } = await held();
    const waiting = expect(gate.wait(id)).rejects.toMatchObject({ code: "gate_closed" });
    await gate.close();
    await waiting;
  });
});
