import { describe, expect, test } from "vitest";
import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { recordingTool } from "../support/gates.js";
import { bank, lee, pay, statuses } from "./plan-support.js";

describe("the same plan again", () => {
  /** A payment of 4 or 5 is refused until `mend` names it. */
  async function failing(tool, policy) {
    const [paid, mended] = [[], new Set()];
    const execute = ({ amount }) => {
      if ([4, 5].includes(amount) && !mended.has(amount)) throw new ToolError("The bank is down.");
      paid.push(amount);
    };
    const world = await bank({ tool: { execute, ...tool }, policy });
    async function run(amounts, more) {
      const plan = await world.propose(amounts, more);
      if (plan.status === "pending") await world.approve(plan);
      return world.gate.waitPlan(plan.planId);
    }
    return { ...world, run, paid, mend: (amount) => mended.add(amount) };
  }

  test.each([
    ["tier 2", {}, {}],
    ["tier 4", { tier: 4 }, {}],
    ["one call id and repeats allowed", { repeat: "allow" }, { callId: "c" }],
    ["one call id in observe mode", { tier: 4 }, { callId: "c" }, { enforce: false }],
  ])("with %s, it runs only what has not run", async (_, tool, more, policy) => {
    const { run, paid, mend } = await failing(tool, policy);
    const amounts = [1, 2, 3, 4, 5];
    expect((await run(amounts, more)).status).toBe("partial");
    expect((await run(amounts, more)).status).toBe("partial");
    mend(4);
    expect((await run(amounts, more)).status).toBe("partial");
    mend(5);
    expect(statuses(await run(amounts, more))).toEqual([...Array(4).fill("duplicate"), "executed"]);
    await run(amounts, more);
    expect(paid).toEqual(amounts);
  });

  test("it passes over what ran after a failure too", async () => {
    const { run, paid, mend } = await failing();
    await run([1, 4, 2, 3], { onFailure: "continue" });
    mend(4);
    expect((await run([1, 4, 2, 3], { onFailure: "continue" })).status).toBe("executed");
    expect(paid).toEqual([1, 2, 3, 4]);
  });

  test.each([
    ["under its call id", "c", undefined, [1, 2, 9, 4]],
    ["with no call id", undefined, undefined, [1, 2, 9, 1, 2, 4]],
    ["under an id that another call has since had", "c", "c", [1, 2, 9, 1, 2, 4]],
  ])("after another write, %s, its steps repeat as single calls would", async (_, callId, otherId, expected) => {
    const { gate, run, paid, mend } = await failing();
    await run([1, 2, 4], { callId });
    await gate.propose({ session: "s", ...pay(9), callId: otherId });
    mend(4);
    await run([1, 2, 4], { callId });
    expect(paid).toEqual(expected);
  });

  test("once a step runs a second time, so do those after it", async () => {
    const { gate, run, paid, mend } = await failing();
    const execute = ({ amount }) => void paid.push(amount);
    gate.addTools([recordingTool({ name: "unlock", tier: 2, repeat: "allow", execute }).tool]);
    const steps = [{ ...pay(7), tool: "unlock" }, 1, 4];
    await run(steps);
    mend(4);
    await run(steps);
    expect(paid).toEqual([7, 1, 7, 1, 4]);
  });

  test("a step that was passed over is outdated by a write while its plan waited", async () => {
    const { gate, propose, run, paid, mend } = await failing();
    await gate.propose({ session: "s", ...pay(1) });
    await propose([1, 200, 4]);
    await gate.propose({ session: "s", ...pay(9) });
    await run([1, 200, 4]);
    mend(4);
    expect(statuses(await run([1, 200, 4]))[0]).toBe("executed");
    expect(paid.slice(0, 4)).toEqual([1, 9, 200, 1]);
  });

  test.each([
    ["was answered as a repeat", ({ propose }) => propose([1, 2], { callId: "first" })],
    ["had its first step passed over", ({ gate }) => gate.propose({ session: "s", ...pay(1) })],
  ])("a call that %s runs nothing when it is delivered again", async (_, before) => {
    const world = await bank();
    const { gate, propose, paid } = world;
    await gate.propose({ session: "s", ...pay(8), callId: "c" });
    await before(world);
    await propose([1, 2], { callId: "c" });
    await gate.propose({ session: "s", ...pay(9) });
    expect([statuses(await propose([1, 2], { callId: "c" })), paid()]).toEqual([
      ["duplicate", "duplicate"],
      [8, 1, 2, 9],
    ]);
  });

  test("a call that is delivered again after its retry has finished the work runs nothing", async () => {
    const { gate, run, paid, mend } = await failing();
    await run([1, 4], { callId: "first" });
    mend(4);
    await run([1, 4], { callId: "second" });
    await gate.propose({ session: "s", ...pay(9) });
    for (const callId of ["first", "second", "first"]) await run([1, 4], { callId });
    expect(paid).toEqual([1, 4, 9]);
  });

  test("one whose rollback is in doubt is not called finished", async () => {
    const undo = () => Promise.reject(new OutcomeUnknownError("No answer."));
    const { gate, propose, paid } = await bank({ tool: { undo } });
    await gate.rollback({ ...lee, plan: (await propose([1, 2])).planId });
    const again = await propose([1, 2]);
    expect([again.status, statuses(again), paid()]).toEqual(["denied", ["duplicate", "denied"], [1, 2]]);
  });

  test("one that finished is new after another write or a day, and is then held at tier 3", async () => {
    const { propose, paid, clock } = await bank();
    for (const amounts of [
      [1, 2],
      [1, 2],
      [3, 4],
      [1, 2],
    ])
      await propose(amounts);
    clock.advance("25h");
    await propose([1, 2]);
    expect(paid()).toEqual([1, 2, 3, 4, 1, 2, 1, 2]);

    const outside = await bank({ tool: { tier: 3 }, policy: { rules: [{ then: "allow" }] } });
    for (const amounts of [[1, 2], [3]]) await outside.propose(amounts, { callId: `c${amounts[0]}` });
    expect(statuses(await outside.propose([1, 2], { callId: "c1" }))).toEqual(["duplicate", "duplicate"]);
    expect((await outside.propose([1, 2])).status).toBe("pending");
    expect(outside.paid()).toEqual([1, 2, 3]);
  });

  test("a proposer who missed its ending hears it, though a write that was proposed earlier has run since", async () => {
    const { gate, propose, approve, paid } = await bank();
    const plan = await propose([200, 1]);
    const other = await gate.propose({ session: "s", ...pay(101) });
    await approve(plan);
    await gate.approve(other.actionId, lee);
    expect([(await propose([200, 1])).planId, paid()]).toEqual([plan.planId, [200, 1, 101]]);
  });

  test("reads are made afresh", async () => {
    const { propose, paid } = await bank({ tool: { tier: 1 } });
    await propose([1, 2]);
    expect([statuses(await propose([1, 2])), paid()]).toEqual([
      ["executed", "executed"],
      [1, 2, 1, 2],
    ]);
  });
});
