import { setTimeout as sleep } from "node:timers/promises";
import { transferTool } from "./bank-tools.js";
import { openWorld } from "./world.js";

/** A worker has settled or approved it first, or has held the ledger's lock for too long. */
const RACES = ["not_unknown", "not_pending", "store_busy"];

/**
 * An impatient person. They rule on each transfer in doubt by what the bank's books show, as soon as the gate lets them.
 * After "it did not happen", they have it proposed again and approve that.
 */
export async function startOperator(setting, random, bank, onFault) {
  const transfer = transferTool(() => opening, setting, "operator");
  // With no other tool, this gate leaves the rest of recovery to processes that can be killed.
  const { opening } = openWorld(setting, "operator", random, [transfer], ({ name }) => name === transfer.name);
  const gate = await opening;
  const { tenant } = setting;
  const tooEarly = new Set();
  let ruledOut = 0;
  let deadline = Infinity;

  async function settle(action) {
    const { id, session, tool, args } = action;
    const { status } = await bank.inspect(action, (executed) => gate.resolve(id, { by: "operator", executed }));
    if (status !== "failed") return;
    ruledOut += 1;
    const retry = await gate.propose({ session, tool, args, principal: { id: "agent", tenant } });
    if (retry.status === "pending") await gate.approve(retry.actionId, { by: "operator" });
  }

  function tolerate(error, id) {
    if (error.code === "too_early") tooEarly.add(id);
    else if (!RACES.includes(error.code)) onFault(`operator: ${error.stack}`);
  }

  /** Whether no transfer is left open. */
  async function round() {
    await gate.recover();
    const { actions } = await gate.list({ tenant, tool: "transfer", status: ["approved", "running", "unknown"] });
    for (const action of actions) {
      if (action.status === "unknown") await settle(action).catch((error) => tolerate(error, action.id));
    }
    return actions.length === 0;
  }

  const working = (async () => {
    while (Date.now() < deadline) {
      const isLast = deadline < Infinity;
      if ((await round().catch(tolerate)) && isLast) break;
      await sleep(100);
    }
  })();

  return {
    /** Goes on until every transfer is settled, or for this long. */
    async finish(patienceMs) {
      deadline = Date.now() + patienceMs;
      await working;
      await gate.close();
      return { tooEarly: tooEarly.size, ruledOut };
    },
  };
}
