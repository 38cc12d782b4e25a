import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { pay, statusesOf } from "../support/calls.js";
import { startProgram } from "../support/processes.js";
import { skipWithout } from "../support/shared.js";
import { eventually, historyOf, outsider, site } from "./support.js";

describe("a ledger locked by another connection", () => {
  test("before the claim: nothing runs, and the call gives up with store_busy", async () => {
    const { open, store } = site();
    const { gate, effects } = await open();
    const lock = outsider(store).exec("BEGIN IMMEDIATE");
    await expect(gate.propose(pay())).rejects.toMatchObject({ code: "store_busy" });
    lock.exec("COMMIT");
    expect([effects, await gate.events()]).toEqual([[], []]);
    expect(await statusesOf(gate, pay())).toEqual(["executed"]);
  });

  test("after the effect: the gate keeps trying, past its patience, and records the result", async () => {
    const { open, store, warnings } = site();
    const { gate, effects } = await open({ execute: () => lock.exec("BEGIN IMMEDIATE") && "paid" });
    const lock = outsider(store);
    const outcome = gate.propose(pay());
    await eventually(() => warnings.join()).toContain("Trying again");
    lock.exec("COMMIT");
    expect(await outcome).toMatchObject({ status: "executed", result: "paid" });
    expect([await historyOf(gate, (await outcome).actionId), effects.length]).toEqual([["proposed", "executed"], 1]);
  });
});

// The kernel refuses the process's writes past a size, as it does on a full disk.
describe("a ledger that cannot grow", () => {
  async function cramped(context, script) {
    skipWithout(context, "prlimit", spawnSync("prlimit", ["--version"]).status === 0);
    const place = site();
    const runner = startProgram(`
      import { execFileSync } from "node:child_process";
      process.on("SIGXFSZ", () => {});
      const room = (bytes) => execFileSync("prlimit", ["--pid", String(process.pid), "--fsize=" + bytes + ":"]);
      // Node writes its compile cache as it exits.
      process.on("exit", () => room("unlimited"));
      let onEffect = () => {};
      let onWarning = () => {};
      const execute = () => { console.log("effect"); onEffect(); return "paid"; };
      const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute })];
      const store = ${JSON.stringify(place.store)};
      const gate = await createGate({ tools, store, onWarning: (text) => onWarning(text) });
      const pay = () => gate.propose(${JSON.stringify(pay())}).then(
        ({ status, code }) => console.log(status, code ?? ""),
        ({ code }) => console.log(code),
      );
      ${script}`);
    const { code, output } = await runner.ended;
    expect(code).toBe(0);
    const { gate } = await place.open(null);
    expect((await gate.verify()).problems).toEqual([]);
    return { ...place, gate, lines: output.trim().split(/ *\n/) };
  }

  test("before the claim: nothing runs, and the same gate works once there is room", async (context) => {
    const { lines } = await cramped(context, 'room(0); await pay(); room("unlimited"); await pay();');
    expect(lines).toEqual(["store_failed", "effect", "executed"]);
  });

  test("after the effect: it is recorded once there is room", async (context) => {
    const script = 'onEffect = () => room(0); onWarning = () => { console.log("warned"); room("unlimited"); };';
    const { lines, gate } = await cramped(context, `${script} await pay();`);
    expect(lines).toEqual(["effect", "warned", "executed"]);
    expect((await gate.list()).actions).toMatchObject([{ status: "executed", result: "paid" }]);
  });

  test("after the effect, for good: the caller hears that it ran, and the ledger is left in doubt", async (context) => {
    const script = "onEffect = () => room(0); onWarning = () => gate.close({ timeoutMs: 50 }); await pay();";
    const { lines, gate } = await cramped(context, script);
    expect(lines).toEqual(["effect", "executed unrecorded"]);
    expect((await gate.list()).actions).toMatchObject([{ status: "unknown", code: "lease_lapsed" }]);
  });
});

test.skipIf(process.platform === "win32")("a read-only ledger runs nothing", async () => {
  const { open, store } = site();
  await (await open()).gate.close();
  const folder = dirname(store);
  for (const name of readdirSync(folder)) chmodSync(join(folder, name), 0o444);
  chmodSync(folder, 0o777);
  const { size } = statSync(store);
  // Root may write to any file, so the process loads what it needs and then gives that right up.
  const { output } = await startProgram(`
    const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: () => console.log("effect") })];
    const attempt = (store, tool) => createGate({ tools, store, onWarning() {} })
      .then((gate) => gate.propose({ session: "s1", tool, args: {}, dryRun: store === ":memory:" }));
    await attempt(":memory:", "pay");
    if (process.getuid() === 0) process.setuid(65534);
    await attempt(${JSON.stringify(store)}, "pay").catch(({ code, message }) => console.log(code, message));`).ended;
  expect(output).toMatch(/^store_\w+ .*readonly/);
  expect(statSync(store).size).toBe(size);
});
