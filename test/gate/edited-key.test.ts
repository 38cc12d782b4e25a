import { expect, test } from "vitest";
import { pay } from "../support/calls.js";
import { openGate, recordingTool } from "../support/gates.js";

/** A payment for W1 that an approver has changed. Unless something objects, payments run unasked. */
async function editedTo(args) {
  const { tool, effects } = recordingTool({ tier: 3, key: ({ to }) => to });
  const gate = await openGate({ tools: [tool], policy: { rules: [{ then: "allow" }] } });
  const { actionId } = await gate.propose(pay(10, { to: "W1", hold: true }));
  await gate.approve(actionId, { by: "lead", args });
  return { gate, effects, actionId };
}

test.each([10, 25])(
  "once an edit has moved a key, another session's call for it (%i) is held, with a word on the edit",
  async (amount) => {
    const { gate, effects, actionId } = await editedTo({ to: "W2", amount: 10 });
    const held = await gate.propose(pay(amount, { to: "W1", session: "s2" }));
    expect(held.status).toBe("pending");
    expect(held.message).toContain(`${actionId} was proposed for the same item, and an approver changed it`);
    expect((await gate.approve(held.actionId, { by: "lead" })).status).toBe("executed");
    expect(await gate.propose(pay(amount, { to: "W1", session: "s3" }))).toMatchObject({
      status: "duplicate",
      actionId: held.actionId,
    });
    expect(effects.map(({ to }) => to)).toEqual(["W2", "W1"]);
  },
);

test("the session that proposed it is told of the edit, and the new key is taken", async () => {
  const { gate, effects, actionId } = await editedTo({ to: "W2", amount: 10 });
  const message = expect.stringContaining('An approver changed the arguments to {"to":"W2"');
  expect(await gate.propose(pay(10, { to: "W1" }))).toMatchObject({ status: "duplicate", actionId, message });
  expect(await gate.propose(pay(10, { to: "W2", session: "s2" }))).toMatchObject({ status: "duplicate", actionId });
  expect(effects).toHaveLength(1);
});

test("another principal is told that what ran under the key was changed, and not to what", async () => {
  const { gate } = await editedTo({ to: "W1", amount: 7 });
  const { status, message } = await gate.propose(pay(10, { to: "W1", session: "s2", principal: { id: "other" } }));
  expect([status, message]).toEqual(["duplicate", expect.stringMatching(/An approver changed its arguments\.$/)]);
});
