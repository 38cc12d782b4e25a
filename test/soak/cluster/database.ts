import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres, startRouter, startStandby } from "../../support/postgres.js";

const WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
/** Time for a node that wrongly trusts a commit to act on it. */
const GRACE_MS = 700;

/** A primary behind one address, and the ways in which it fails. */
export async function startDatabase() {
  // With this default, a commit that the gate did not make durable itself is lost in a crash.
  let primary = await startPostgres({ synchronous_commit: "off" });
  let standby = null;
  const router = await startRouter(primary);

  async function restart(mode) {
    await primary.stop(mode);
    await primary.start();
  }

  /** Waits for a commit that is stuck on the standby. The nodes may have none to make, so it gives up in time. */
  async function untilCommitWaits() {
    for (let tries = 0; tries < 100 && (await primary.query(`SELECT count(*) ${WAITING}`)) === "0"; tries++) {
      await sleep(20);
    }
  }

  /**
   * The standby goes down first. The commits that wait for it are then let go by cancels and by a crash, which leaves
   * them on the primary alone. Then the primary dies for good, and the standby takes its place.
   */
  async function failOver(someWork) {
    standby = await startStandby(primary);
    await someWork();
    await standby.stop("immediate");
    for (let round = 0; round < 5; round++) {
      await untilCommitWaits();
      await primary.query(`SELECT pg_cancel_backend(pid) ${WAITING}`);
    }
    await untilCommitWaits();
    await restart("immediate");
    await sleep(GRACE_MS);
    primary.remove();
    await standby.start();
    await standby.promote();
    [primary, standby] = [standby, null];
    router.pointAt(primary);
    // Each node gets to record the endings that it still holds, before the next one is killed.
    await sleep(GRACE_MS);
  }

  function remove() {
    router.close();
    for (const server of [standby, primary]) server?.remove();
  }
  return { url: router.url, restart, failOver, remove };
}
