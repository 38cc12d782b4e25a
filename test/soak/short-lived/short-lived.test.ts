import { fork } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { paymentsIn } from "../../adapters/drivers/shop.js";
import { eventually } from "../../recovery/support.js";
import { pay } from "../../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../../support/gates.js";
import { MINUTE } from "../../support/time.js";

/** Resolves once the program has sent its first message. `ask` gives its answer, or the signal that ended it. */
async function start(program, settings, env) {
  const options = { execArgv: [], env: { ...process.env, ...env } };
  const child = fork(join(import.meta.dirname, program), [JSON.stringify(settings)], options);
  onTestFinished(() => child.kill("SIGKILL"));
  const ended = once(child, "exit").then(([code, signal]) => [signal ?? `exit ${code}`]);
  const next = async () => (await Promise.race([once(child, "message"), ended]))[0];
  expect(await next()).toMatch(/^(ready|idle)$/);
  return { child, ask: (...request) => child.send(request) && next() };
}

test.each(["library", "ai-sdk", "openai-agents", "langchain"])(
  "%s: whatever becomes of the process that proposed, each refund is paid once",
  async (door) => {
    const folder = scratch();
    const [bank, clockFile] = [join(folder, "bank"), join(folder, "clock")];
    const shared = { store: ledgerPath(), policy: { approval: { expires: "1h" } } };
    const startHost = () => start("host.js", { ...shared, door, bank, clockFile });
    let ahead = 0;
    const advance = (ms) => {
      ahead += ms;
      writeFileSync(clockFile, String(ahead));
    };
    advance(0);
    const office = await openGate({ ...shared, background: false, clock: { now: () => Date.now() + ahead } });
    const paid = () => paymentsIn(bank).map(({ orderId }) => orderId);
    const ids = {};
    const propose = async (host, ...orders) => {
      for (const order of orders) ids[order] = await host.ask("propose", order);
    };

    const killed = await startHost();
    await propose(killed, "forgotten");
    advance(40 * MINUTE);
    await propose(killed, "of-killed", "killed-paying");
    expect(await killed.ask("approve", ids["killed-paying"], "SIGKILL")).toBe("SIGKILL");

    const frozen = await startHost();
    await propose(frozen, "of-frozen", "approved-elsewhere", "frozen-paying");
    const thawedAnswer = frozen.ask("approve", ids["frozen-paying"], "SIGSTOP");
    await eventually(paid).toContain("frozen-paying");
    expect((await office.approve(ids["approved-elsewhere"], { by: "lee" })).status).toBe("approved");

    const fresh = await startHost();
    for (const order of ["of-killed", "of-frozen"])
      expect(await fresh.ask("approve", ids[order])).toMatchObject({ status: "executed", result: `R-${order}` });
    expect(paid()).not.toContain("approved-elsewhere");
    advance(30 * MINUTE);
    expect(await fresh.ask("recover")).toEqual({ ran: 1, expired: 1, reconciled: 2 });
    expect(await fresh.ask("undo", ids["killed-paying"])).toMatchObject({ result: "Took back R-killed-paying" });

    frozen.child.kill("SIGCONT");
    expect(await thawedAnswer).toMatchObject({ status: "executed", result: "R-frozen-paying" });
    expect((await frozen.ask("approve", ids["of-frozen"])).status).toBe("executed");
    expect(await frozen.ask("recover")).toEqual({ ran: 0, expired: 0, reconciled: 0 });

    const orders = ["killed-paying", "frozen-paying", "of-killed", "of-frozen", "approved-elsewhere"];
    expect(paymentsIn(bank)).toEqual(orders.map((orderId) => ({ orderId, key: ids[orderId], user: "ada" })));
    expect(await office.contradictions()).toEqual([]);
    expect((await office.verify()).ok).toBe(true);
  },
);

/** After this long, the `pg` pool closes a connection that is not in use. */
const POOL_IDLE_MS = 10_000;

test.each([
  [false, "no timer or socket is"],
  [true, "some are"],
])("with background: %s, %s at work between calls", async (background) => {
  const store = ledgerPath();
  const policy = {
    limits: [{ name: "cap", max: 5, per: "tenant", window: "1d" }],
    webhooks: [{ name: "ops", url: "http://127.0.0.1/unused", secretEnv: "HOOK_SECRET", events: ["contradicted"] }],
  };
  const HOOK_SECRET = `whsec_${Buffer.alloc(32).toString("base64")}`;
  const host = await start("idle.js", { store, policy, background }, { HOOK_SECRET });
  // A listening connection would hear of this.
  await (await openGate({ store, policy: {}, tools: [recordingTool().tool] })).propose(pay());
  await sleep(300);
  await host.ask("wake");
  const { delays, woken } = await host.ask("report");
  const timers = delays.filter((delay) => delay !== POOL_IDLE_MS);
  if (background) expect(Math.min(timers.length, woken.length)).toBeGreaterThan(0);
  else expect({ timers, woken }).toEqual({ timers: [], woken: [] });
});
