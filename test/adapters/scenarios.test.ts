import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { ledgerPath, openGate, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";
import { HOUR } from "../support/time.js";
import { paymentsIn, refundCall, shopTools } from "./drivers/shop.js";
import { DRIVERS, held, statuses } from "./support.js";

const approver = { by: "finance-lead" };

describe.each(DRIVERS)("%s", (name, driver) => {
  describe.each(["interrupt", "report"])("onHold: %s", (onHold) => {
    /** A conversation whose refund is held, in a process that has since ended. */
    async function heldRefund() {
      const folder = scratch();
      const [store, file] = [ledgerPath(), join(folder, "payments")];
      const clock = { aheadMs: 0, now: () => Date.now() + clock.aheadMs };
      const first = await openGate({ store });
      const { state, paused } = await driver.say({
        tools: shopTools(driver, first, { file, onHold }),
        calls: [refundCall()],
      });
      expect(paused).toBe(onHold === "interrupt");
      const [{ id }] = await held(first);
      await first.close();

      const gate = await openGate({ store, clock });
      const tools = () => shopTools(driver, gate, { file, onHold });
      // With no pause to wake, the customer asks again and the model repeats its call.
      const [verb, calls] = onHold === "interrupt" ? ["wake", []] : ["say", [refundCall("call_2")]];
      const resume = (from = state, repeated = calls) =>
        driver[verb]({ tools: tools(), state: from, calls: verb === "say" ? repeated : [], user: "ada" });
      const resumeElsewhere = ({ before = "", afterPaying }) =>
        startProgram(`
          import * as driver from "./test/adapters/drivers/${name}.js";
          import { shopTools } from "./test/adapters/drivers/shop.js";
          const gate = await createGate(${JSON.stringify({ store })});
          const tools = shopTools(driver, gate, { ...${JSON.stringify({ file, onHold })}, afterPaying: ${afterPaying} });
          ${before}
          const state = fs.readFileSync(${JSON.stringify(join(folder, "state"))}, "utf8");
          console.log((await driver.${verb}({ tools, state, calls: ${JSON.stringify(calls)} })).results.at(-1));
          await gate.close();`);
      writeFileSync(join(folder, "state"), state);
      const paid = () => paymentsIn(file).map(({ amount }) => amount);
      return { gate, id, state, clock, folder, file, tools, resume, resumeElsewhere, paid };
    }

    test("approved after a restart: paid once, with the resumed run's context", async () => {
      const { gate, id, file, resume } = await heldRefund();
      expect((await gate.approve(id, approver)).status).toBe("approved");
      expect((await resume()).results.at(-1)).toBe('{"receipt":"R-A1"}');
      expect(paymentsIn(file)).toEqual([{ orderId: "A1", amount: 10, user: "ada", key: id }]);
    });

    test("the approval is delivered twice: paid once", async () => {
      const { gate, id, resume, paid } = await heldRefund();
      await gate.approve(id, approver);
      for (const run of [await resume(), await resume()]) expect(run.results.at(-1)).toContain("R-A1");
      expect(paid()).toEqual([10]);
    });

    test("two processes resume at once: paid once, and both get the receipt", async () => {
      const { gate, id, folder, resumeElsewhere, paid } = await heldRefund();
      await gate.approve(id, approver);
      const go = join(folder, "go");
      const before = `console.log("ready");
        while (!fs.existsSync(${JSON.stringify(go)})) await new Promise((resolve) => setTimeout(resolve, 2));`;
      const programs = [resumeElsewhere({ before }), resumeElsewhere({ before })];
      await vi.waitUntil(() => programs.every(({ output }) => output().includes("ready")), { timeout: 100_000 });
      writeFileSync(go, "");
      for (const { ended } of programs)
        expect(await ended).toMatchObject({ code: 0, output: expect.stringContaining("R-A1") });
      expect(paid()).toEqual([10]);
    });

    test("a repeated approval arrives while another refund waits: only the first is paid", async () => {
      const { gate, id, tools, resume, paid } = await heldRefund();
      await gate.approve(id, approver);
      const calls = [refundCall("call_9", { orderId: "B2", amount: 70 })];
      const second = await driver.say({ tools: tools(), state: (await resume()).state, calls });
      await gate.approve(id, approver);
      await resume(second.state, [refundCall("call_3")]);
      expect(paid()).toEqual([10]);
      expect(await statuses(gate)).toEqual(["executed", "pending"]);
    });

    test("the same refund under a new call id: paid once, and the model is told so", async () => {
      const { gate, id, tools, resume, paid } = await heldRefund();
      await gate.approve(id, approver);
      const again = await driver.say({ tools: tools(), state: (await resume()).state, calls: [refundCall("call_9")] });
      expect(JSON.parse(again.results.at(-1))).toMatchObject({ status: "duplicate", result: { receipt: "R-A1" } });
      expect(paid()).toEqual([10]);
    });

    test("killed just after paying, then recovered: paid once, and settled", async () => {
      const { gate, id, clock, resume, resumeElsewhere, paid } = await heldRefund();
      await gate.approve(id, approver);
      const { signal } = await resumeElsewhere({ afterPaying: '() => process.kill(process.pid, "SIGKILL")' }).ended;
      expect([signal, paid()]).toEqual(["SIGKILL", [10]]);
      clock.aheadMs = HOUR;
      expect((await resume()).results.at(-1)).toContain("R-A1");
      expect([await statuses(gate), paid()]).toEqual([["executed"], [10]]);
    });

    test("the stored amount is changed from 10 to 1000: that is never paid", async () => {
      const { gate, id, state, tools, paid } = await heldRefund();
      await gate.approve(id, approver);
      const altered = state.replace(/(amount\\*":)10\b/g, "$11000");
      expect(altered).not.toBe(state);
      // With no pause, no stored call is run: the model would have to send the new amount itself.
      const calls = [refundCall("call_2", { amount: 1000 })];
      await (onHold === "interrupt"
        ? driver.wake({ tools: tools(), state: altered })
        : driver.say({ tools: tools(), calls }));
      await gate.recover();
      expect(paid()).toEqual([]);
      expect((await held(gate)).map(({ args }) => args.amount)).toEqual([1000]);
    });

    test("the approval comes after its deadline: nothing is paid", async () => {
      const { gate, id, clock, tools, resume, paid } = await heldRefund();
      clock.aheadMs = 25 * HOUR;
      expect((await gate.approve(id, approver)).status).toBe("expired");
      const told = await resume();
      expect(told.results.at(-1)).toContain('"status":"expired"');
      // Once the agent has heard the ending, the same call is a new request.
      await driver.say({ tools: tools(), state: told.state, calls: [refundCall("call_3")] });
      expect(await statuses(gate)).toEqual(["expired", "pending"]);
      expect(paid()).toEqual([]);
    });

    test("a customer's message during a pending approval loses nothing", async () => {
      const { gate, id, state, tools, paid } = await heldRefund();
      const asked = await driver.say({ tools: tools(), state, text: "Any news?" });
      expect(asked.said).toEqual(["Refund me.", "Any news?"]);
      expect(asked.results).toEqual([expect.stringMatching(/No result yet|waiting for approval/)]);
      await gate.approve(id, approver);
      const later = await driver.say({
        tools: tools(),
        state: asked.state,
        text: "And now?",
        calls: [refundCall("call_3")],
      });
      expect(later.said).toHaveLength(3);
      expect(later.results.at(-1)).toContain("R-A1");
      expect([await statuses(gate), paid()]).toEqual([["executed"], [10]]);
    });
  });
});
