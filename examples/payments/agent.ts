// The process that is killed. It gets a refund approved, and never hears Stripe's answer.
import { createGate } from "countersign";
import { connectTo } from "./mock-stripe.js";
import { refundTool } from "./tools.js";

const [port, store] = process.argv.slice(2);
// A short lease keeps the example quick. The default is 30 seconds.
const gate = await createGate({ tools: [refundTool(connectTo(Number(port)))], store, leaseMs: 1000 });

const held = await gate.propose({ session: "chat-1", tool: "refund", args: { charge: "ch_1", amount: 4000 } });
console.log(`[${held.status}] ${held.preview?.summary}`);
await gate.approve(held.actionId, { by: "finance-lead" });
