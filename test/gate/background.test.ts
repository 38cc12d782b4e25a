import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { openGate as openWithSeams } from "../../src/gate/open.js";
import { loadPolicy } from "../../src/policy/load.js";
import { eventually, loseAnswer, site } from "../recovery/support.js";
import { ALLOW, pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred } from "../support/time.js";

const lead = { by: "lead" };

/** A gate whose jobs run only when the test asks. `replace` gives methods that stand in for the store's. */
async function manualGate({ policy = {}, ...options }, replace = () => ({})) {
  const wrapStore = (store) => ({ ...store, ...replace(store) });
  const gate = await openWithSeams(await loadPolicy(policy), options, { wrapStore, upkeep: false });
  onTestFinished(() => gate.close({ timeoutMs: 0 }));
  return { gate, run: (name) => servicesOf(gate).jobs.run(name) };
}

/** A ledger with approved payments that no gate has run. */
async function approved(count) {
  const store = ledgerPath();
  const first = await openGate({ store, policy: {}, tools: [recordingTool({ tier: 3 }).tool] });
  const held = await Promise.all(Array.from({ length: count }, (_, index) => first.propose(pay(index))));
  await first.close();
  const office = await openGate({ store, policy: {} });
  for (const { actionId } of held) await office.approve(actionId, lead);
  return { store, office, ids: held.map(({ actionId }) => actionId) };
}

test("a stream that is left unread does not keep the process alive", async () => {
  const { gate } = await manualGate({ store: ":memory:", tools: [recordingTool().tool] });
  await gate.propose(pay());
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
  const before = timers();
  await gate.events({ follow: true })[Symbol.asyncIterator]().next();
  expect(timers()).toBeLessThanOrEqual(before);
});

test("an approved action whose tool is found only after close has begun is left for another gate", async () => {
  const { store, office, ids } = await approved(1);
  const { tool, effects } = recordingTool({ tier: 3 });
  const [asked, found, slow] = [deferred(), deferred(), deferred()];
  const { gate, run } = await manualGate({
    store,
    tools: [recordingTool({ name: "slow", tier: 1, execute: () => slow.promise }).tool],
    resolveTool() {
      asked.resolve();
      return found.promise;
    },
  });
  await run("start-actions");
  await asked.promise;
  const running = gate.propose({ ...pay(), tool: "slow" });
  const closing = gate.close();
  found.resolve(tool);
  await office.list();
  slow.resolve("done");
  await Promise.all([running, closing]);
  expect([effects, (await office.get(ids[0])).status]).toEqual([[], "approved"]);
});

test("recover waits for an action that the timer claimed first", async () => {
  const { store, ids } = await approved(1);
  const [called, answer] = [deferred(), deferred()];
  const { tool } = recordingTool({ tier: 3, execute: () => called.resolve() ?? answer.promise });
  let onScanned = () => {};
  const { gate, run } = await manualGate({ store, tools: [tool] }, (real) => ({
    actionHeads: (status, page) => real.actionHeads(status, page).finally(() => status === "unknown" && onScanned()),
  }));
  await run("start-actions");
  await called.promise;
  onScanned = () => setImmediate(answer.resolve, "paid");
  let hasAnswered = false;
  void answer.promise.then(() => (hasAnswered = true));
  await gate.recover();
  expect([hasAnswered, (await gate.get(ids[0])).status]).toEqual([true, "executed"]);
});

test("an approver is not given the outcome of a claim that was refused before their vote", async () => {
  const { store, office, ids } = await approved(1);
  const { tool, effects } = recordingTool({ tier: 3 });
  const [refused, answered] = [deferred(), deferred()];
  let onVote = () => {};
  const { gate } = await manualGate({ store, tools: [tool] }, (real) => ({
    async transact(needs, step) {
      const value = await real.transact(needs, step);
      if (needs.identities) await (refused.resolve() ?? answered.promise);
      else onVote();
      return value;
    },
  }));
  await office.pause(lead);
  const early = gate.approve(ids[0], lead);
  await refused.promise;
  await office.resume(lead);
  onVote = () => setImmediate(answered.resolve);
  const late = gate.approve(ids[0], lead);
  expect([(await early).status, (await late).status, effects.length]).toEqual(["approved", "executed", 1]);
});

test("approvers who come together share the second claim too", async () => {
  const { store, office, ids } = await approved(1);
  const allVoted = deferred();
  let [votes, claims] = [0, 0];
  const { gate } = await manualGate({ store, tools: [recordingTool({ tier: 3 }).tool] }, (real) => ({
    async transact(needs, step) {
      if (needs.identities) claims += 1;
      const value = await real.transact(needs, step);
      if (needs.identities) await allVoted.promise;
      else if (++votes === 20) setImmediate(allVoted.resolve);
      return value;
    },
  }));
  await office.pause(lead);
  votes = 0;
  await Promise.all(Array.from({ length: 20 }, () => gate.approve(ids[0], lead)));
  expect(claims).toBe(2);
});

test("a fault that comes back in every round is told once for each action", async () => {
  const { store } = await approved(2);
  const warnings = [];
  const resolveTool = () => Promise.reject(new Error("No module"));
  const { gate } = await manualGate({ store, resolveTool, onWarning: (warning) => warnings.push(warning) });
  for (let round = 0; round < 3; round++) await gate.recover();
  expect(warnings).toHaveLength(2);
});

test("another session's tools do not end the wait before reconcile is asked again", async () => {
  const { open, store, now } = site();
  await (await open({ execute: loseAnswer })).gate.propose(pay());
  let asked = 0;
  const reconcile = () => {
    asked += 1;
    return { status: "unknown" };
  };
  const { gate, run } = await manualGate({
    store,
    clock: { now },
    tools: [recordingTool({ tier: 3, reconcile }).tool],
  });
  await gate.recover();
  gate.addTools([recordingTool().tool], { session: "other" });
  await run("start-actions");
  await gate.list();
  await nextTurn();
  await gate.close();
  expect(asked).toBe(1);
});

test("a reload that makes a tool retrySafe takes up its action in doubt at once", async () => {
  const { open, store, now } = site();
  const { actionId } = await (await open({ execute: loseAnswer })).gate.propose(pay());
  const policy = { ...ALLOW, recovery: { backoff: "1ms" } };
  const { gate, run } = await manualGate({ store, policy, clock: { now }, tools: [recordingTool({ tier: 3 }).tool] });
  await gate.recover();
  await gate.reload({ ...policy, tools: { pay: { retrySafe: true } } });
  await run("start-actions");
  await eventually(async () => (await gate.get(actionId)).status).toBe("executed");
});

test("a listener that is added during a round misses nothing", async () => {
  const store = ledgerPath();
  const other = await openGate({ store, policy: {}, tools: [recordingTool({ tier: 3 }).tool] });
  const reads = [];
  const answers = [deferred(), deferred(), deferred()];
  const { gate, run } = await manualGate({ store }, (real) => ({
    async lastEventSeq() {
      const index = reads.push(real.lastEventSeq()) - 1;
      await answers[index]?.promise;
      return reads[index];
    },
  }));
  const heard = [];
  gate.on("held", () => {});
  const round = run("notify-listeners");
  await nextTurn();
  gate.on("held", ({ actionId }) => heard.push(actionId));
  await Promise.all(reads);
  const { actionId } = await other.propose(pay());
  for (const answer of answers) {
    answer.resolve();
    await nextTurn();
  }
  await round;
  await run("notify-listeners");
  expect(heard).toEqual([actionId]);
});

test("a waiter still hears of its action after a failover to a replica with a shorter log", async () => {
  const { store, office, ids } = await approved(1);
  let lostEvents = 1000;
  const failedOver = deferred();
  const { gate } = await manualGate({ store }, (real) => ({
    lastEventSeq: async () => (await real.lastEventSeq()) + lostEvents,
    async eventHeads(page) {
      if (lostEvents === 0) {
        failedOver.resolve();
        return real.eventHeads(page);
      }
      lostEvents = 0;
      throw new Error("The connection was lost.");
    },
  }));
  const waiting = gate.wait(ids[0], { signal: AbortSignal.timeout(60_000) });
  await failedOver.promise;
  await office.reject(ids[0], lead);
  expect((await waiting).status).toBe("rejected");
});
