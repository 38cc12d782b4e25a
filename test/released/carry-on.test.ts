// Today's code opens what the release stored, and carries on from each thing. See format-1/write.ts for what is there.
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { listRuns, runAgent } from "../../src/agent/index.js";
import { connectMcpServers, createMcpEndpoint } from "../../src/mcp/index.js";
import { listTokens, serve } from "../../src/server/index.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { openGate } from "../support/gates.js";
import {
  copyOfFixture,
  eventually,
  expectSealHolds,
  FIXTURES,
  notes,
  openShop,
  shown,
  startReceiver,
} from "./support.js";

const { ids, proposals, idempotencyKeys, tokens } = notes;
const policy = join(FIXTURES, "countersign.yaml");

/**
 * A test on its own copy of the ledger, at the moment when the release left it. `effects` lists what the tools do once
 * the approvals that were waiting have run. Afterwards, the ledger must still verify against the release's seal.
 */
function carryOn(name, body) {
  test(name, async () => {
    const { gate, clock, effects, found } = await openShop();
    await gate.recover();
    const atOpening = effects.splice(0);
    const propose = (tool, args, fields) => gate.propose({ session: "chat", tool, args, ...fields });
    const again = (name, fields) => gate.propose({ ...proposals[name], ...fields });
    await body({ gate, clock, effects, atOpening, found, propose, again });
    await expectSealHolds(gate);
  });
}

async function startServer(gate) {
  const { messages, env } = await startReceiver();
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = await serve(gate, { port: 0 });
  onTestFinished(() => server.close());
  const send = async (path, headers, body) => {
    const sent = body && { method: "POST", body: JSON.stringify(body) };
    const init = { ...sent, headers: { ...headers, ...(body && { "content-type": "application/json" }) } };
    const response = await fetch(server.url + path, init);
    return { status: response.status, body: await response.json() };
  };
  return { url: server.url, messages, send };
}

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const acted = (tool, args, more) => expect.objectContaining({ tool, args, ...more });

test("it shows all that the release showed, and verifies against the release's seal", async () => {
  const gate = await openGate({ policy, store: await copyOfFixture(), clock: fakeClock(notes.now) });
  expect({
    actions: (await gate.list()).actions,
    events: await gate.events(),
    limits: await gate.limits(),
    pauses: await gate.pauses(),
    tokens: await listTokens(gate),
    runs: await listRuns(gate),
  }).toMatchObject(shown);
  await expectSealHolds(gate);
});

carryOn("what was approved runs once, as it was approved", async ({ gate, atOpening, effects }) => {
  expect(atOpening.map(({ args }) => args).sort((left, right) => left.to.localeCompare(right.to))).toEqual([
    { to: "final@example.com", copies: 1 },
    { to: "waiting@example.com", copies: 1 },
  ]);
  for (const id of [ids.approved, ids.editedWithoutTool]) expect((await gate.get(id)).status).toBe("executed");
  await gate.recover();
  expect(effects).toEqual([]);
});

carryOn("half a quorum needs one more person, under the same digest", async ({ gate, effects }) => {
  const { digest } = shown.actions.find(({ id }) => id === ids.halfQuorum);
  const vote = (by) => gate.approve(ids.halfQuorum, { by, roles: ["finance"], digest });
  expect((await vote("treasurer")).status).toBe("pending");
  expect((await vote("controller")).status).toBe("executed");
  expect(effects).toEqual([acted("refund", { order: "A2", amount: 1500, currency: "EUR" })]);
});

carryOn("a hold expires when it was due to", async ({ gate, clock }) => {
  for (const [wait, status] of [
    ["23h", "pending"],
    ["1h", "expired"],
  ]) {
    clock.advance(wait);
    await gate.recover();
    expect((await gate.get(ids.halfQuorum)).status).toBe(status);
  }
});

carryOn("each call is known again, however it was identified", async ({ gate, again, propose, effects }) => {
  const repeats = {
    keyed: await again("keyed"),
    withCallId: await again("withCallId"),
    withRequestKey: await again("withRequestKey"),
    pruned: await again("pruned"),
  };
  for (const [name, outcome] of Object.entries(repeats)) {
    const { result } = shown.actions.find(({ id }) => id === ids[name]);
    expect([outcome.status, outcome.actionId, outcome.result], name).toEqual(["duplicate", ids[name], result]);
  }
  // The session has written since these, and nothing makes them firm, so a person is asked about the repeat.
  const held = {
    executed: await again("executed"),
    repaired: await propose("wire", { to: "acct-2", amount: 12 }),
    withDefaults: await propose("email", { to: "all@example.com", copies: 1 }),
    edited: await again("edited"),
  };
  for (const [name, { actionId }] of Object.entries(held))
    expect(await gate.get(actionId), name).toMatchObject({ status: "pending", repeats: ids[name] });
  for (const name of ["halfQuorum", "rejected", "unknown"]) expect((await again(name)).actionId, name).toBe(ids[name]);
  expect(effects).toEqual([]);
});

carryOn("a key holds across sessions, and against other arguments", async ({ again, propose, effects }) => {
  await propose("get_order", { id: "A1" }, { session: "other" });
  expect(await again("keyed", { session: "other" })).toMatchObject({ status: "duplicate", actionId: ids.keyed });
  expect(await propose("refund", { order: "A1", amount: 41 })).toMatchObject({ code: "key_conflict" });
  expect(effects).toEqual([]);
});

carryOn("a call that did not take effect blocks nothing", async ({ again, effects }) => {
  // The release kept no record of delivery, so each of these is told once how it ended.
  for (const status of ["expired", "cancelled"])
    expect(await again(status)).toMatchObject({ status, actionId: ids[status] });
  for (const name of ["expired", "cancelled", "undone"]) {
    const { status, actionId } = await again(name);
    expect([status, actionId === ids[name]], name).toEqual(["pending", false]);
  }
  expect((await again("failed")).status).toBe("executed");
  expect((await again("previewed", { dryRun: undefined })).status).toBe("executed");
  expect(effects.map(({ tool }) => tool)).toEqual(["wire", "refund"]);
});

carryOn("a window counts what ran in it and what is reserved, and rolls on", async ({ gate, clock, propose }) => {
  const credit = (amount) => propose("credit", { to: "acct-9", amount });
  expect(await credit(19.51)).toMatchObject({ status: "denied", rule: "daily-credit" });
  expect((await credit(19.5)).status).toBe("executed");
  await gate.reject(ids.reservedCredit, { by: "lead" });
  expect((await credit(20)).status).toBe("executed");
  expect((await credit(0.01)).status).toBe("denied");
  clock.advance("25h");
  expect((await credit(100)).status).toBe("executed");
});

carryOn("a limit without a window counts all that went before", async ({ propose }) => {
  expect((await propose("coupon", { text: "THIRD" })).status).toBe("executed");
  expect(await propose("coupon", { text: "FOURTH" })).toMatchObject({ status: "denied", rule: "coupons" });
});

carryOn("rules see the facts and the taint", async ({ propose }) => {
  expect((await propose("refund", { order: "A3", amount: 2001 })).message).toContain("Order A3 cost only 2000.");
  expect((await propose("refund", { order: "A3", amount: 5 })).status).toBe("executed");
  expect((await propose("refund", { order: "A6", amount: 5 })).rule).toBe("look-first");
  expect((await propose("reserve", { seat: "9F" }, { session: "browsing" })).rule).toBe("tainted");
});

carryOn("pauses hold until they are lifted", async ({ gate, propose, effects }) => {
  expect((await propose("read_page", { url: "https://example.com" })).code).toBe("paused");
  expect((await gate.get(ids.paused)).status).toBe("approved");
  await gate.resume({ by: "ops", tenant: "frozen" });
  expect(await gate.resume({ by: "ops", tool: "read_*" })).toEqual([]);
  await gate.recover();
  expect(effects).toEqual([acted("email", { to: "frozen@example.com", copies: 1 })]);
});

carryOn("an unknown action is reconciled under its own key", async ({ gate, found, effects }) => {
  found.set(idempotencyKeys[ids.unknownToReconcile], { status: "executed", result: "found" });
  await gate.recover();
  expect(await gate.get(ids.unknownToReconcile)).toMatchObject({ status: "executed", result: "found" });
  expect(effects).toEqual([]);
});

carryOn("a running action lapses, and runs again only where that is safe", async ({ gate, clock, found, effects }) => {
  const underItsKey = (name, tool) => acted(tool, proposals[name].args, { idempotencyKey: idempotencyKeys[ids[name]] });
  expect((await gate.get(ids.running)).status).toBe("running");
  clock.advance("5m");
  await eventually(async () => {
    clock.advance("1s");
    await gate.recover();
    expect((await gate.get(ids.runningRetrySafe)).status).toBe("executed");
  });
  expect(await gate.get(ids.running)).toMatchObject({ status: "unknown", code: "lease_lapsed" });
  expect(effects.splice(0)).toEqual([underItsKey("runningRetrySafe", "sync_stock")]);

  found.set(idempotencyKeys[ids.running], { status: "not_executed" });
  await gate.recover();
  expect(await gate.get(ids.running)).toMatchObject({ status: "executed", attempts: 2 });
  expect(effects).toEqual([underItsKey("running", "charge")]);
});

carryOn("an approver's token rules that an unknown action did not happen", async ({ gate, clock, again, effects }) => {
  const { send } = await startServer(gate);
  clock.advance("5m");
  const ruling = await send(`/v1/actions/${ids.unknown}/resolve`, bearer(tokens.approver), { executed: false });
  expect(ruling).toMatchObject({ status: 200, body: { status: "failed", code: "resolved" } });
  expect([(await again("unknown")).status, (await again("unknown")).status]).toEqual(["failed", "pending"]);
  expect(effects.filter(({ tool }) => tool === "wire")).toEqual([]);
});

carryOn("undo gets the stored result, even one that a person gave", async ({ gate, effects }) => {
  const { steps } = await gate.rollback({ session: "trip", by: "ops" });
  expect(steps).toContainEqual(expect.objectContaining({ actionId: ids.undoable, status: "undone" }));
  expect((await gate.undo(ids.resolved, { by: "ops" })).status).toBe("executed");
  const { receipt } = shown.actions.find(({ id }) => id === ids.undoable).result;
  expect(effects).toEqual([
    acted("release", { seat: "1B", receipt }),
    acted("release", { seat: "3C", receipt: "found-1" }),
  ]);
});

carryOn("an unknown inverse is not run again, and its original follows its ruling", async ({ gate, effects }) => {
  expect((await gate.rollback({ session: "other-trip", by: "ops" })).stoppedAt.status).toBe("in_doubt");
  await gate.resolve(ids.unknownInverse, { by: "lead", executed: true });
  expect(await gate.get(ids.halfUndone)).toMatchObject({ status: "undone", undoneBy: ids.unknownInverse });
  expect(effects).toEqual([]);
});

carryOn("tokens and a sign-in work until they expire, and a revoked one does not", async ({ gate, clock }) => {
  const { url, send } = await startServer(gate);
  // A cookie is named after the port that it came from.
  const cookie = { cookie: notes.cookie.replace("=", `-${new URL(url).port}=`), origin: url };
  const callers = [bearer(tokens.agent), bearer(tokens.expiring), bearer(tokens.revoked), cookie];
  const whoIsLetIn = async () => {
    const answers = await Promise.all(callers.map((headers) => send("/v1/me", headers)));
    return answers.map(({ status, body }) => body.id ?? status);
  };
  expect(await whoIsLetIn()).toEqual(["agent", "auditor", 401, "controller"]);
  const repeat = await send("/v1/actions", bearer(tokens.agent), proposals.keyed);
  expect(repeat.body).toMatchObject({ status: "duplicate", actionId: ids.keyed });
  clock.advance("30d");
  expect(await whoIsLetIn()).toEqual(["agent", 401, 401, 401]);
});

carryOn("webhooks go on from where they stopped", async ({ gate, clock }) => {
  const [delivered, { answer: _refusal, ...refused }] = notes.webhooks;
  const { messages } = await startServer(gate);
  clock.advance("10s");
  const neverQueued = [
    ["action.decided", ids.cancelled],
    ["action.unknown", ids.unknown],
    ["action.held", ids.heldOverMcp],
    ["action.decided", ids.editedWithoutTool],
  ].map(([type, actionId]) => expect.objectContaining({ type, actionId }));
  await eventually(() => expect(messages).toEqual(expect.arrayContaining([refused, ...neverQueued])));
  expect(messages.map(({ id }) => id)).not.toContain(delivered.id);
});

carryOn("a paused run resumes with its history, and repeats no step", async ({ gate, effects }) => {
  await gate.approve(ids.heldInRun, { by: "lead" });
  const model = scriptedModel(() => "Paid and told.");
  expect(await runAgent({ gate, model, resume: notes.runId })).toMatchObject({
    status: "done",
    text: "Paid and told.",
    steps: 3,
  });
  expect(model.requests).toHaveLength(1);
  expect(JSON.stringify(model.requests[0])).toMatch(/Pay the supplier.*call_a.*wire-\d+.*call_b/s);
  expect(effects).toEqual([acted("email", { to: "supplier@example.com", copies: 1 })]);
});

carryOn("an MCP client collects the call that was held", async ({ gate, effects }) => {
  await gate.approve(ids.heldOverMcp, { by: "lead" });
  const servers = await connectMcpServers(gate);
  const endpoint = createMcpEndpoint(gate, servers);
  const client = new Client({ name: "assistant", version: "1" });
  onTestFinished(async () => {
    for (const part of [client, endpoint, servers]) await part.close();
  });
  const fetch = (url, init) => endpoint.fetch(new Request(url, init), { id: "assistant" });
  await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));

  // The tool may repeat, so only the stored note keeps this from being held as a new call.
  const { isError, content } = await client.callTool({ name: "post", arguments: { text: "Sale" } });
  expect(isError).toBeFalsy();
  expect(JSON.stringify(content)).toMatch(/receipt.*new/);
  expect((await gate.list({ session: "assistant" })).actions).toHaveLength(1);
  expect(effects).toEqual([acted("post", { text: "Sale" })]);
});

carryOn("a pruned session stays erased, and the rest can be pruned too", async ({ gate, again }) => {
  expect(JSON.stringify(await gate.events({ session: "forgotten" }))).not.toContain("private-person");
  await gate.prune({ by: "privacy", session: "chat" });
  expect(await gate.get(ids.executed)).toMatchObject({ erased: true, args: {} });
  expect((await gate.get((await again("executed")).actionId)).repeats).toBe(ids.executed);
});
