// A serverless instance: it answers one request at a time, and does nothing in between. argv[2] holds its settings.
import { appendFileSync, readFileSync } from "node:fs";
import { createGate } from "countersign";
import { paymentsIn, REFUND, refundCall } from "../../adapters/drivers/shop.js";

const { door, store, policy, bank, clockFile } = JSON.parse(process.argv[2]);
const clock = { now: () => Date.now() + Number(readFileSync(clockFile, "utf8")) };
let signalAfterPaying;

function pay({ orderId }, key, user) {
  appendFileSync(bank, `${JSON.stringify({ orderId, key, user })}\n`);
  if (signalAfterPaying) process.kill(process.pid, signalAfterPaying);
  signalAfterPaying = undefined;
  return `R-${orderId}`;
}

const settings = {
  reconcile: ({ orderId }, { idempotencyKey }) =>
    paymentsIn(bank).some(({ key }) => key === idempotencyKey)
      ? { status: "executed", result: `R-${orderId}` }
      : { status: "not_executed" },
  undo: (_args, receipt) => `Took back ${receipt}`,
};

function library() {
  const toolFor = (user) => ({
    name: "refund",
    input: REFUND,
    execute: (args, { idempotencyKey }) => pay(args, idempotencyKey, user),
    ...settings,
  });
  return {
    resolveTool: ({ principal }) => toolFor(principal.id),
    async propose(caller, { args }) {
      const remove = gate.addTools([toolFor(caller.principal.id)], { session: caller.session });
      await gate.propose({ ...caller, tool: "refund", args }).finally(remove);
    },
  };
}

async function adapter() {
  const driver = await import(`../../adapters/drivers/${door}.js`);
  const execute = (args, { user }) => pay(args, driver.currentAction().idempotencyKey, user);
  const own = { tools: driver.toolsOf([{ name: "refund", schema: REFUND, execute }]), settings: { refund: settings } };
  return {
    resolveTool: (action) => driver.toolForAction(action, own, { user: action.principal.id }),
    propose: (caller, call) =>
      driver.say({ tools: driver.gateTools(gate, { ...caller, ...own }), calls: [call], user: caller.principal.id }),
  };
}

const { resolveTool, propose } = door === "library" ? library() : await adapter();
const gate = await createGate({ store, policy, clock, background: false, resolveTool });

const requests = {
  async propose(orderId) {
    await propose({ session: orderId, principal: { id: "ada" } }, refundCall("call_1", { orderId }));
    return (await gate.list({ session: orderId, status: "pending" })).actions[0].id;
  },
  approve(id, signal) {
    signalAfterPaying = signal;
    return gate.approve(id, { by: "lee" });
  },
  undo: (id) => gate.undo(id, { by: "lee" }),
  recover: () => gate.recover({ timeoutMs: 60_000 }),
};
process.on("message", async ([name, ...given]) => process.send(await requests[name](...given)));
process.send("ready");
