// Needs the `stripe` package: npm install stripe. It talks only to a mock on this machine, with a dummy key.
// Two refunds lose their answers, one to a kill and one to a cut connection. Neither is paid twice.
// A third stays pending at Stripe, until a webhook settles it.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGate, type Outcome } from "countersign";
import { connectTo, startMockStripe, WEBHOOK_SECRET } from "./mock-stripe.js";
import { refundTool } from "./tools.js";
import { stripeWebhook } from "./webhook.js";

const folder = mkdtempSync(join(tmpdir(), "payments-"));
const store = join(folder, "ledger.db");
const mock = await startMockStripe(new Map(Object.entries({ ch_1: 10_000, ch_2: 10_000, ch_3: 10_000 })));
const show = ({ status, message }: Outcome): void => console.log(`[${status}] ${message}`);

console.log("1. An agent proposes a refund, and a person approves it.");
const agent = fork(new URL("agent.ts", import.meta.url), [String(mock.port), store], {
  cwd: new URL(".", import.meta.url),
  execArgv: ["--import", "jiti/register"],
});
const exit = once(agent, "exit");
mock.afterPaying = (_refund, cutConnection) => agent.kill("SIGKILL") && exit.then(cutConnection);
const [, signal] = await exit;
console.log(`\n2. Stripe pays, and the agent gets ${signal} before the answer. Refunds: ${mock.refunds.length}`);

console.log("\n3. A new process opens the ledger. Once the lease lapses, the tool's reconcile asks Stripe.");
const gate = await createGate({ tools: [refundTool(connectTo(mock.port))], store });
const [{ id }] = (await gate.list()).actions;
show(await gate.wait(id));

console.log("\n4. Stripe pays another refund, and the connection is cut. The SDK retries while Stripe is still busy.");
mock.afterPaying = (_refund, cutConnection) => new Promise(() => cutConnection());
const held = await gate.propose({ session: "chat-1", tool: "refund", args: { charge: "ch_2", amount: 4000 } });
show(await gate.approve(held.actionId, { by: "finance-lead" }));
console.log(`The retries were answered ${mock.answers.join(" and ")}.`);

console.log("\n5. The model tries both again, in another conversation.");
for (const charge of ["ch_1", "ch_2"]) {
  show(await gate.propose({ session: "chat-2", tool: "refund", args: { charge, amount: 4000 } }));
}

console.log("\n6. Stripe only accepts a third refund. Later it pays, and sends a signed webhook.");
mock.afterPaying = () => {};
mock.startsAs = "pending";
const slow = await gate.propose({ session: "chat-2", tool: "refund", args: { charge: "ch_3", amount: 4000 } });
show(await gate.approve(slow.actionId, { by: "finance-lead" }));
mock.refunds[2].status = "succeeded";
await stripeWebhook(gate, connectTo(mock.port), WEBHOOK_SECRET)(mock.webhookFor(mock.refunds[2]));
show(await gate.wait(slow.actionId));

console.log();
for (const actionId of [id, held.actionId, slow.actionId]) {
  const log = (await gate.events({ actionId })).map(({ type, code }) => (code ? `${type} (${code})` : type));
  console.log(`The log of ${actionId}: ${log.join(", ")}`);
}
console.log(
  `It verifies: ${(await gate.verify()).ok}. Refunds: ${mock.refunds.map(({ charge }) => charge).join(", ")}`,
);

await gate.close();
mock.close();
rmSync(folder, { recursive: true });
