import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { actionThatIs, eventually, gatewayClient, project, textOf } from "./support.js";

const planOf = (...hows) => ({
  title: "Pay all",
  steps: hows.map((how) => ({ tool: "pay", args: JSON.stringify({ how }) })),
});

const policyOf = ({ bank }, mcp) => ({ mcpServers: { bank: bank() }, approval: { plans: true }, mcp });

async function open(mcp, options) {
  const made = project((made) => policyOf(made, mcp));
  return { ...made, ...(await gatewayClient(made, options)), ledger: await made.observer() };
}

async function approve(ledger) {
  const { plan } = await actionThatIs(ledger, "pending");
  await ledger.approvePlan(plan.id, { by: "lee", digest: (await ledger.getPlan(plan.id)).digest });
  return plan.id;
}

test("a plan is offered, waited for and answered with each step's content, and a cancel withdraws it", async () => {
  const { client, call, ledger, effects } = await open({ hold: "30s" }, { door: "http", kind: "v1" });
  expect((await client.listTools()).tools.at(-1).name).toBe("propose_plan");
  const waiting = call("propose_plan", planOf("a", "b"));
  await approve(ledger);
  const result = await waiting;
  expect([result.isError, effects()]).toEqual([false, ["pay", "pay"]]);
  expect(textOf(result)).toMatch(/Ran: steps 1-2.*\nResult of step 1:\npay done\nResult of step 2:\npay done$/);

  const leaving = new AbortController();
  const left = call("propose_plan", planOf("c", "d"), { signal: leaving.signal }).catch(() => {});
  const { plan } = await actionThatIs(ledger, "pending");
  leaving.abort();
  await left;
  await eventually(async () => expect((await ledger.getPlan(plan.id)).status).toBe("cancelled"));
});

test("a plan that stopped halfway is collected from a new gateway, as an error", async () => {
  const first = await open({ hold: "100ms" }, { door: "http" });
  const args = planOf("a", "refuse", "c");
  expect(await first.call("propose_plan", args)).toMatchObject({ isError: true });
  await first.close();
  const id = await approve(first.ledger);
  const { call } = await gatewayClient(first, { door: "http" });
  await first.ledger.waitPlan(id);
  const result = await call("propose_plan", args);
  expect(result).toMatchObject({
    isError: true,
    _meta: { "countersign/outcome": { status: "partial", actionId: id } },
  });
  expect(textOf(result)).toMatch(/Failed: step 2.*cancelled: step 3.*No funds/s);
  expect(first.effects()).toEqual(["pay"]);
});

test.each(["v1", "modern"])("%s: with ask: client, the user decides a whole plan and never one step", async (kind) => {
  const capabilities = { elicitation: {} };
  const made = await open({ ask: "client", hold: "1s" }, { kind, capabilities });
  const { client, call, effects } = made;
  const asked = [];
  let answer = { action: "cancel" };
  client.setRequestHandler(kind === "v1" ? ElicitRequestSchema : "elicitation/create", ({ params }) => {
    asked.push(params.message);
    return answer;
  });
  await call("propose_plan", planOf("a", "ask"));
  answer = { action: "accept", content: { approve: true } };
  expect(textOf(await call("pay", { how: "a" }))).toContain("It is decided with its plan");
  expect([asked, effects()]).toEqual([[expect.stringMatching(/Run 2 steps.*Step 1: pay.*Step 2: pay/s)], []]);

  // From here on, no hold may end before the user has answered. The gateway announces each new policy.
  const reloaded = new Promise((resolve) => {
    client.fallbackNotificationHandler = async ({ method }) => method.endsWith("list_changed") && resolve();
  });
  if (kind === "modern") await client.listen({ toolsListChanged: true });
  made.write(policyOf(made, { ask: "client", hold: "10m" }));
  await reloaded;
  expect((await call("propose_plan", planOf("a", "ask"))).isError).toBe(false);
  // The server's own question about step 2 reaches the client too.
  expect([asked.length, asked.at(-1), effects()]).toEqual([3, "Sure?", ["pay", "pay"]]);
});
