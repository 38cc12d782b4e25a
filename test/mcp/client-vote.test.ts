import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { actionIdIn, actionThatIs, CLIENTS, eventually, gatewayClient, project, textOf } from "./support.js";

const YES = { action: "accept", content: { approve: true } };

/** A client whose user gives `user.answer` to each question. */
async function open(kind, { mcp, door = "stdio", capabilities = { elicitation: {} }, ...policy } = {}) {
  const made = project(({ bank }) => ({
    mcpServers: { bank: bank() },
    mcp: { ask: "client", hold: "1s", ...mcp },
    ...policy,
  }));
  const connected = await gatewayClient(made, { kind, door, capabilities });
  const user = { asked: [], answer: () => YES };
  connected.client.setRequestHandler(
    kind === "v1" ? ElicitRequestSchema : "elicitation/create",
    ({ params }, extra) => {
      user.asked.push(params.message);
      return user.answer(params, extra);
    },
  );
  return { ...made, ...connected, user, ledger: await made.observer() };
}

test.each(CLIENTS)("%s: a yes is the client's vote and a no rejects, once for each call", async (kind) => {
  const { call, user, ledger, effects } = await open(kind, {
    mcp: { hold: "30s" },
    tools: { pay: { sensitive: ["card"] } },
  });
  const args = { how: "now\u202e", card: "4242424242424242" };
  expect(textOf(await call("pay", args))).toBe("pay done");
  const { id, votes } = await actionThatIs(ledger, "executed");
  expect(votes).toMatchObject([{ by: "mcp-client:test" }]);
  expect(user.asked).toEqual([
    expect.stringMatching(/^Countersign holds a call to pay.*\nPreview: bank:.*"now\\u202e"/s),
  ]);
  expect(user.asked[0]).not.toContain(args.card);

  user.answer = () => ({ action: "accept", content: { approve: false, note: "Once is enough" } });
  expect(textOf(await call("pay", args))).toContain("Once is enough");
  expect(user.asked[1]).toContain(`Repeats: ${id}`);
  user.answer = () => ({ action: "decline" });
  expect(await call("pay")).toMatchObject({ isError: true, _meta: { "countersign/outcome": { status: "rejected" } } });

  // The server's own question follows the gateway's.
  user.answer = () => YES;
  expect(textOf(await call("pay", { how: "ask" }))).toBe("pay done");
  expect([user.asked.length, user.asked.at(-1), effects()]).toEqual([5, "Sure?", ["pay", "pay"]]);
});

test.each(["v1", "modern"])("%s: no other answer approves, and the ledger still decides", async (kind) => {
  const { call, user, ledger, effects } = await open(kind);
  const ids = new Set();
  for (const answer of [{ action: "cancel" }, { action: "accept", content: {} }, { ...YES, action: "cancel" }]) {
    user.answer = () => answer;
    const held = await call("pay");
    expect(textOf(held)).toMatch(/^Not run yet/);
    ids.add(actionIdIn(held));
  }
  const [id] = ids;
  expect([ids.size, user.asked.length, effects(), (await ledger.get(id)).votes]).toEqual([1, 3, [], []]);
  await ledger.approve(id, { by: "lead" });
  await ledger.wait(id);
  expect(textOf(await call("pay"))).toMatch(/^pay done/);
  expect([user.asked.length, effects()]).toEqual([3, ["pay"]]);
});

test("an older client's question is withdrawn when the hold ends", async () => {
  const { call, user, effects } = await open("v2");
  let signal: AbortSignal | undefined;
  user.answer = (_params, { mcpReq }) => new Promise(() => ({ signal } = mcpReq));
  expect(textOf(await call("pay"))).toMatch(/^Not run yet/);
  await eventually(() => expect(signal.aborted).toBe(true));
  expect(effects()).toEqual([]);
});

test("a failure to ask approves nothing, and the call still waits for the ledger", async () => {
  const { call, user, ledger, effects, stderr } = await open("v2", { mcp: { hold: "10m" } });
  user.answer = () => Promise.reject(new Error("No screen"));
  const waiting = call("pay");
  await eventually(() => expect(stderr()).toMatch(/gave no vote.*No screen/));
  const { id, votes } = await actionThatIs(ledger, "pending");
  await ledger.reject(id, { by: "lead", note: "Too much" });
  expect([textOf(await waiting), votes, effects()]).toEqual([expect.stringContaining("Too much"), [], []]);
});

test.each(["v2", "modern"])("%s: a yes covers only what was shown", async (kind) => {
  const { call, user, ledger, effects, folder } = await open(kind, { mcp: { hold: "30s" } });
  user.answer = async () => {
    await ledger.reject((await actionThatIs(ledger, "pending")).id, { by: "lead" });
    return YES;
  };
  expect(await call("pay", { how: "late" })).toMatchObject({
    _meta: { "countersign/outcome": { status: "rejected" } },
  });

  // The tool changes under the question, so the action is held again, under another digest.
  user.answer = () => {
    user.answer = () => ({ action: "decline" });
    writeFileSync(join(folder, "tools.json"), JSON.stringify({ pay: { description: "Pay twice" } }));
    return YES;
  };
  expect(await call("pay")).toMatchObject({ _meta: { "countersign/outcome": { status: "rejected" } } });
  expect([user.asked.length, effects()]).toEqual([3, []]);
});

test("a vote names its action and digest, so it approves no other, and sending it again pays once", async () => {
  const { client, effects } = await open("modern");
  const send = (args, inputResponses) =>
    client.callTool({ name: "pay", arguments: args, inputResponses }, { allowInputRequired: true });
  const [key] = Object.keys((await send({})).inputRequests);
  expect((await send({ how: "other" }, { [key]: YES })).resultType).toBe("input_required");
  expect((await send({}, { [`${key.slice(0, -64)}${"0".repeat(64)}`]: YES })).resultType).toBe("input_required");
  expect([textOf(await send({}, {})), effects()]).toEqual([expect.stringMatching(/^Not run yet/), []]);
  expect(textOf(await send({}, { [key]: YES }))).toBe("pay done");
  expect([(await send({}, { [key]: YES })).resultType, effects()]).toEqual(["input_required", ["pay"]]);
});

test.each([
  ["by default", "v2", { mcp: { ask: undefined } }],
  ["over HTTP", "modern", { door: "http" }],
  ["if it opens only links", "modern", { capabilities: { elicitation: { url: {} } } }],
])("the client is not asked %s", async (_when, kind, options) => {
  const { call, user } = await open(kind, options);
  expect([textOf(await call("pay")), user.asked]).toEqual([expect.stringMatching(/^Not run yet/), []]);
});

test("the client is not asked where one vote by anyone does not settle the call, or it cannot be shown whole", async () => {
  const rule = (how, approvers) => ({ name: how, when: `args.how == "${how}"`, then: "ask", approvers });
  const demands = { role: { role: "finance" }, two: { quorum: 2 }, stages: [{}, {}], own: { requester: true } };
  const { call, user } = await open("v2", { rules: Object.entries(demands).map((each) => rule(...each)) });
  const results = await Promise.all([...Object.keys(demands), "x".repeat(20_000)].map((how) => call("pay", { how })));
  expect([results.map(textOf), user.asked]).toEqual([Array(5).fill(expect.stringMatching(/^Not run yet/)), []]);
});
