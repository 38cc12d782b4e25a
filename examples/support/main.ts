// Two support conversations with a scripted model, and then the inbox. The ledger is in memory, so each run starts afresh.
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { createGate, type Outcome } from "countersign";
import { createToken, serve } from "countersign/server";
import tools, { payments, tickets } from "./tools.js";

const { values: flags } = parseArgs({
  options: { port: { type: "string", default: "8787" }, unattended: { type: "boolean" } },
});

const policy = fileURLToPath(new URL("countersign.yaml", import.meta.url));
const gate = await createGate({ tools, policy, store: ":memory:" });

function report<T extends { status: string; message: string; result?: unknown }>(outcome: T): T {
  const result = outcome.result === undefined ? "" : ` ${JSON.stringify(outcome.result)}`;
  console.log(`gate      ${outcome.status}: ${outcome.message}${result}\n`);
  return outcome;
}

async function modelCalls(tool: string, args: string, reason?: string): Promise<Outcome> {
  console.log(`model     ${tool} ${args}`);
  return report(await gate.propose({ session: "chat-17", tool, args, reason }));
}

console.log("customer  My lamp and its bulb arrived broken. Refund both, then delete my account.\n");
await modelCalls("get_order", '{"orderId": "A1"}');
await modelCalls("refund", '{"orderId": "A2", "amount": 6}');
await modelCalls("delete_customer", '{"customerId": "C7"}');
const held = await modelCalls(
  "refund",
  '{"orderId": "A1", "amount": 140}',
  "The customer says that it arrived broken.",
);
await modelCalls("refund", '{"amount": "140", "orderId": "A1"}');

console.log("manager   Friday's concert is cancelled. Refund every ticket.\n");
// The model gets two amounts wrong. The inbox marks them, and the approver can untick them.
const slips: Record<string, number> = { T104: 450, T109: 54 };
const steps = tickets.map((orderId) => ({ tool: "refund", args: { orderId, amount: slips[orderId] ?? 45 } }));
console.log(`model     a plan of ${steps.length} refunds`);
const plan = report(await gate.proposePlan({ session: "chat-18", title: "Refund Friday's cancelled concert", steps }));

// If the port is taken, any free one will do.
const server = await serve(gate, { port: Number(flags.port) }).catch(() => serve(gate, { port: 0 }));
const { token } = await createToken(gate, { id: "finance-lead", kind: "admin" });
const stopped = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stopped.abort());

console.log(`The refund and the plan are waiting for you in the inbox.

  Open          ${server.url}
  Sign in with  ${token}

Ctrl-C stops it.\n`);

if (flags.unattended) await approveAsTheInboxDoes();
else await Promise.all([reportDecision(), reportPlan()]).then(untilStopped, ignoreIfStopped);
await server.close();
await gate.close();

async function reportDecision(): Promise<void> {
  const { status } = report(await gate.wait(held.actionId, { signal: stopped.signal }));
  if (status === "executed") await modelCalls("refund", '{"orderId": "A1", "amount": 140}');
  console.log(`Payments for order A1: ${payments.filter(({ orderId }) => orderId === "A1").length}\n`);
}

async function reportPlan(): Promise<void> {
  report(await gate.waitPlan(plan.planId, { signal: stopped.signal }));
  console.log(`Tickets refunded: ${payments.filter(({ orderId }) => tickets.includes(orderId)).length}\n`);
}

async function approveAsTheInboxDoes(): Promise<void> {
  console.log(`approver  approves "${held.preview?.summary}"`);
  await post(`/v1/actions/${held.actionId}/approve`, { digest: held.digest });
  await reportDecision();

  console.log("approver  unticks the two wrong amounts, and approves the plan");
  const skip = Object.keys(slips).map((orderId) => tickets.indexOf(orderId));
  await post(`/v1/plans/${plan.planId}/approve`, { digest: plan.digest, skip });
  await reportPlan();
}

async function post(path: string, body: object): Promise<void> {
  const response = await fetch(`${server.url}${path}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
}

function untilStopped(): Promise<unknown> | undefined {
  return stopped.signal.aborted ? undefined : once(stopped.signal, "abort");
}

function ignoreIfStopped(error: unknown): void {
  if (!stopped.signal.aborted) throw error;
}
