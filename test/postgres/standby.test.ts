import { describe, expect, onTestFinished, test } from "vitest";
import { moveLedger } from "../../src/store/move.js";
import { eventually } from "../recovery/support.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { startPostgres, startRouter, startStandby } from "../support/postgres.js";
import { changed, increment, relayTo, storeAt } from "./support.js";

const WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";

/** A primary with a synchronous standby, behind one address that an ordinary role signs in to. */
async function cluster(roleSetting) {
  const primary = await startPostgres({ fsync: "off" });
  onTestFinished(primary.remove);
  await primary.query(`
    CREATE ROLE node LOGIN PASSWORD 'secret'; CREATE SCHEMA countersign AUTHORIZATION node;
    ${roleSetting ? `ALTER ROLE node SET ${roleSetting}` : ""}`);
  const standby = await startStandby(primary);
  onTestFinished(standby.remove);
  const router = await startRouter(primary);
  onTestFinished(router.close);
  let earlier = "";
  return {
    primary,
    standby,
    url: changed(router.url, { username: "node", password: "secret" }),
    /** Resolves once a commit waits that was not waiting at the last call, or once `isTooLate` says so. */
    async untilCommitWaits(isTooLate = () => false) {
      const isNew = async () => {
        const waiting = await primary.query(`SELECT xact_start ${WAITING}`);
        if (waiting === "" || waiting === earlier) return isTooLate();
        earlier = waiting;
        return true;
      };
      await eventually(isNew).toBe(true);
    },
    cancel: () => primary.query(`SELECT pg_cancel_backend(pid) ${WAITING}`),
    terminate: () => primary.query(`SELECT pg_terminate_backend(pid) ${WAITING}`),
    restart: () => primary.stop("immediate").then(primary.start),
    async failOver() {
      await primary.stop("immediate");
      await standby.start();
      await standby.promote();
      router.pointAt(standby);
    },
  };
}

/** Starts a payment while the standby is down, and resolves once its claim waits. */
async function waitingClaim(roleSetting) {
  const site = await cluster(roleSetting);
  const { tool, effects } = recordingTool({ tier: 3 });
  const open = () => openGate({ tools: [tool], policy: ALLOW, store: site.url, leaseMs: 600_000, onWarning() {} });
  const gate = await open();
  // This puts the policy on record, which would otherwise be the commit that waits.
  await gate.reload({ ...ALLOW, version: "2" });
  await site.standby.stop("immediate");
  const outcome = gate.propose(pay()).catch(({ code }) => ({ status: code }));
  const untilClaimWaits = async () => {
    await site.untilCommitWaits(() => effects.length > 0);
    expect(effects).toEqual([]);
  };
  await untilClaimWaits();
  return { ...site, open, effects, outcome, untilClaimWaits };
}

describe("a claim that its standby lacks calls no tool, and is paid once after a failover", () => {
  test.each([
    ["the primary restarts", "restart"],
    ["its backend is terminated, and the role does not wait for standbys", "terminate", "synchronous_commit = local"],
    ["its wait is cancelled, and the role hears no warnings", "cancel", "client_min_messages = error"],
  ])("when %s", async (_, mishap, roleSetting = undefined) => {
    const site = await waitingClaim(roleSetting);
    await site[mishap]();
    await site.untilClaimWaits();
    await site.failOver();
    // On a slow machine the gate may have given up before the new primary was there.
    const { status } = await site.outcome;
    const gate = await site.open();
    expect([
      ["executed", "duplicate"],
      ["store_failed", "executed"],
    ]).toContainEqual([status, ...(await statusesOf(gate, pay()))]);
    expect([site.effects.length, await gate.pauses(), (await gate.verify()).problems]).toEqual([1, [], []]);
  });
});

test.each([
  ["its only commits", 0],
  ["its latest commits", 1],
])("a node pauses a promoted replica that lacks %s, and does not pay again", async (_, earlier) => {
  const site = await cluster();
  const { tool, effects } = recordingTool({ tier: 3 });
  const gate = await openGate({ tools: [tool], policy: ALLOW, store: site.url, onWarning() {} });
  if (earlier) await gate.propose(pay(1));
  await site.standby.stop("immediate");
  await site.primary.configure({ synchronous_standby_names: "" });
  expect(await statusesOf(gate, pay())).toEqual(["executed"]);
  await site.failOver();
  expect(await gate.propose(pay())).toMatchObject({ status: "denied", code: "paused" });
  expect([effects.length, await gate.pauses()]).toMatchObject([earlier + 1, [{ by: "countersign:restore" }]]);
  await gate.resume({ by: "ops" });
  expect(await statusesOf(gate, pay(2))).toEqual(["executed"]);
});

test("a claim whose wait is cancelled twice goes on once the standby is back", async () => {
  const site = await waitingClaim();
  for (let times = 0; times < 2; times++) {
    await site.cancel();
    await site.untilClaimWaits();
  }
  await site.standby.start();
  expect([(await site.outcome).status, site.effects.length]).toEqual(["executed", 1]);
});

test("a commit that the node stops waiting for is in doubt, and no answer rests on it until it is replicated", async () => {
  const site = await cluster();
  const [hasty, patient] = [await storeAt(site.url, { answerMs: 1500, waitMs: 500 }), await storeAt(site.url)];
  await site.standby.stop("immediate");
  await expect(increment(hasty)).rejects.toMatchObject({ code: "store_failed" });
  await site.untilCommitWaits();
  await site.terminate();

  const seen = [];
  const reading = patient.transact({ entries: ["n"] }, ({ entries }) => ({ value: entries.get("n") ?? "nothing" }));
  void reading.then((value) => seen.push(value));
  await site.untilCommitWaits(() => seen.length > 0);
  expect(seen).toEqual([]);
  await site.failOver();
  expect(await reading).toBe("nothing");
});

test("with a standby a commit is still two round trips, and a lazy one does not wait", async () => {
  const site = await cluster();
  const relay = await relayTo(site.url);
  const store = await storeAt(relay.url);
  await increment(store);
  const before = relay.sent.length;
  await increment(store);
  await store.transact({}, () => ({ value: "only read" }));
  expect(relay.sent.length - before).toBe(4);
  await site.standby.stop("immediate");
  expect(await increment(store, "n", { lazy: true })).toBe(3);
});

test("migrate retires no file for a copy that the standby lacks", async () => {
  const site = await cluster("client_min_messages = error");
  const path = `${scratch()}/ledger.db`;
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool], store: path });
  await storeAt(site.url);
  await site.standby.stop("immediate");
  const moving = moveLedger(path, site.url).catch(({ message }) => message);
  await site.untilCommitWaits();
  await site.cancel();
  await site.standby.start();
  expect(await moving).toContain("did not confirm that a commit was replicated");
  expect(await statusesOf(gate, pay())).toEqual(["executed"]);
});
