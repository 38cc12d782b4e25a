// How the two ledgers beside this file were written, by the release itself:
//
//   npx jiti test/released/format-1/write.ts FOLDER
//
// Ids, salts and keys are random, so each run gives other bytes. The committed ones are never replaced.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { buildRelease } from "../../support/released.js";
import { writeFixture } from "../write-fixture.js";
import { shopTools } from "./tools.js";

const policy = join(import.meta.dirname, "countersign.yaml");
const release = buildRelease();
const { createGate } = await import(join(release, "dist/index.js"));
const { listRuns, runAgent } = await import(join(release, "dist/agent/index.js"));
const { connectMcpServers, createMcpEndpoint } = await import(join(release, "dist/mcp/index.js"));
const { createHandler, createToken, listTokens, revokeToken } = await import(join(release, "dist/server/index.js"));
const { fakeClock, scriptedModel } = await import(join(release, "dist/testing/index.js"));

async function until(check) {
  while (!(await check())) await sleep(20);
}

/** A webhook's receiver on loopback, which lists each message with the status that it answered. */
async function startReceiver() {
  const receiver = { status: 200, messages: [] };
  const server = createServer(async (request, response) => {
    const { type, data } = await json(request);
    receiver.messages.push({
      id: request.headers["webhook-id"],
      type,
      actionId: data.actionId,
      answer: receiver.status,
    });
    response.writeHead(receiver.status).end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  process.env.ON_CALL_URL = `http://127.0.0.1:${server.address().port}`;
  process.env.ON_CALL_SECRET = `whsec_${btoa(crypto.randomUUID())}`;
  return receiver;
}

/** Fills a new ledger. Beside it go its seal, and notes: what each action is called here, and what the release showed. */
async function fill(store, { privateKey, save }) {
  const clock = fakeClock("2026-12-01T09:00:00Z");
  const idempotencyKeys = {};
  let nextAnswer: (() => unknown) | undefined;
  const tools = shopTools({
    act(tool, _args, { actionId, idempotencyKey }) {
      idempotencyKeys[actionId] = idempotencyKey;
      const answer = nextAnswer ?? (() => ({ receipt: `${tool}-${Object.keys(idempotencyKeys).length}` }));
      nextAnswer = undefined;
      return answer();
    },
    find: () => ({ status: "unknown" }),
  });
  const refuseNext = () => {
    nextAnswer = () => Promise.reject(Object.assign(new Error("The account is closed."), { status: 400 }));
  };
  const loseNextAnswer = () => {
    nextAnswer = () => Promise.reject(Object.assign(new Error("socket hang up"), { code: "ECONNRESET" }));
  };
  const gate = await createGate({ policy, store, clock, tools });

  const ids = {};
  const proposals = {};
  const propose = async (name, tool, args, fields) => {
    clock.advance(10);
    proposals[name] = { session: "chat", tool, args, ...fields };
    ids[name] = (await gate.propose(proposals[name])).actionId;
    return ids[name];
  };
  const leaveRunning = async (name, tool, args) => {
    const isCalled = new Promise((called) => {
      nextAnswer = () => new Promise(() => called());
    });
    propose(name, tool, args).catch(() => {});
    await isCalled;
    ids[name] = Object.keys(idempotencyKeys).at(-1);
  };
  const finance = (by) => ({ by, roles: ["finance"] });

  // The day before: a hold that will expire, and charges that only a limit without a window still counts.
  await propose("expired", "email", { to: "late@example.com" });
  await propose("oldCredit", "credit", { to: "acct-1", amount: 90 });
  await propose("oldCoupon", "coupon", { text: "WELCOME" });
  clock.advance("25h");
  await gate.recover();

  // Tokens, and a browser's sign-in.
  const receiver = await startReceiver();
  const handler = await createHandler(gate, { log: { info() {}, warn() {}, error() {} } });
  const mint = async (options) => (await createToken(gate, options)).token;
  const tokens = {
    agent: await mint({ id: "agent", kind: "agent" }),
    approver: await mint({ id: "controller", kind: "approver", roles: ["finance"] }),
    expiring: await mint({ id: "auditor", kind: "admin", expires: "30d" }),
    revoked: await mint({ id: "leaver", kind: "approver" }),
  };
  await revokeToken(gate, "leaver");
  const signIn = await handler.fetch(
    new Request("http://localhost/v1/sign-in", {
      method: "POST",
      headers: { "content-type": "application/json", origin: "http://localhost" },
      body: JSON.stringify({ token: tokens.approver }),
    }),
  );
  const [cookie] = signIn.headers.get("set-cookie").split(";");

  // One webhook is delivered and one refused. Those that follow are not even queued, since the server has stopped.
  await propose("cancelled", "email", { to: "never@example.com" });
  await until(() => receiver.messages.length === 1);
  receiver.status = 503;
  await propose("rejected", "email", { to: "spam@example.com" });
  await until(() => receiver.messages.length === 2);
  await handler.close();
  await gate.cancel(ids.cancelled, { by: "agent" });
  await gate.reject(ids.rejected, { by: "lead", note: "Not this one" });

  // Facts, taint and limits.
  for (const id of ["A1", "A2", "A3", "A4", "A5"]) await propose(`order${id}`, "get_order", { id });
  await propose("taint", "read_page", { url: "https://example.com" }, { session: "browsing" });
  await propose("credit", "credit", { to: "acct-2", amount: 60.5 });
  await propose("reservedCredit", "credit", { to: "acct-3", amount: 20 }, { hold: "Check this one." });
  await propose("coupon", "coupon", { text: "SPRING" });

  // Calls that did not run.
  await propose("invalid", "wire", '{"to": "acct-1", "amount": ');
  await propose("denied", "refund", { order: "B1", amount: 5 });
  await propose("previewed", "refund", { order: "A4", amount: 5 }, { dryRun: true });
  refuseNext();
  await propose("failed", "wire", { to: "closed", amount: 5 });

  // Calls that ran, with each way of knowing them again.
  await propose("executed", "wire", { to: "Zoë 🧾", amount: 10 }, { confidence: 0.9, reason: "The invoice is due." });
  await propose("keyed", "refund", { order: "A1", amount: 40, card: "4242424242424242" });
  await propose("repaired", "wire", '```json\n{"to": "acct-2", "amount": "12"}\n```');
  await propose("withRequestKey", "wire", { to: "acct-3", amount: 13 }, { requestKey: "invoice-7" });
  await gate.approve(await propose("withCallId", "post", { text: "Open" }, { callId: "call_1" }), { by: "lead" });
  await gate.approve(await propose("withDefaults", "email", { to: "all@example.com" }), { by: "lead" });
  await propose("edited", "email", { to: "wrong@example.com" });
  await gate.approve(ids.edited, { by: "lead", args: { to: "right@example.com" } });

  // Doubt.
  loseNextAnswer();
  await propose("resolved", "reserve", { seat: "3C" }, { session: "by-hand" });
  await gate.resolve(ids.resolved, { by: "ops", executed: true, result: { receipt: "found-1" }, note: "It is booked" });
  await propose("unknown", "wire", { to: "acct-4", amount: 1400 });
  await gate.approve(ids.unknown, finance("treasurer"));
  loseNextAnswer();
  await gate.approve(ids.unknown, finance("controller"));
  loseNextAnswer();
  await propose("unknownToReconcile", "charge", { to: "acct-5", amount: 15 });

  // Undo.
  await propose("undone", "reserve", { seat: "1A" }, { session: "trip" });
  ids.inverse = (await gate.undo(ids.undone, { by: "ops" })).actionId;
  await propose("undoable", "reserve", { seat: "1B" }, { session: "trip" });
  await propose("halfUndone", "reserve", { seat: "2A" }, { session: "other-trip" });
  loseNextAnswer();
  ids.unknownInverse = (await gate.undo(ids.halfUndone, { by: "ops" })).actionId;

  // Holds.
  await gate.approve(await propose("halfQuorum", "refund", { order: "A2", amount: 1500 }), finance("treasurer"));
  await propose("approved", "email", { to: "waiting@example.com" });
  await propose("editedWithoutTool", "email", { to: "draft@example.com" });
  await propose("paused", "email", { to: "frozen@example.com" }, { principal: { id: "agent", tenant: "frozen" } });
  await gate.pause({ by: "ops", tenant: "frozen", reason: "An audit" });
  await gate.approve(ids.paused, { by: "lead" });

  // A run of the agent loop, which pauses at its second step.
  const model = scriptedModel([
    { calls: [{ tool: "wire", args: { to: "supplier", amount: 30 }, id: "call_a" }] },
    { calls: [{ tool: "email", args: { to: "supplier@example.com" }, id: "call_b" }] },
  ]);
  const run = await runAgent({ gate, model, task: "Pay the supplier, and tell them.", onHold: "pause" });
  [ids.heldInRun] = run.pending;

  // An MCP call whose client was told to ask again.
  const servers = await connectMcpServers(gate);
  const endpoint = createMcpEndpoint(gate, servers);
  const fetch = (url, init) => endpoint.fetch(new Request(url, init), { id: "assistant" });
  const client = new Client({ name: "assistant", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
  await client.callTool({ name: "post", arguments: { text: "Sale" } });
  ids.heldOverMcp = (await gate.list({ session: "assistant" })).actions[0].id;
  for (const part of [client, endpoint, servers]) await part.close();

  await propose("pruned", "wire", { to: "private-person", amount: 16 }, { session: "forgotten" });
  clock.advance(10);
  await gate.prune({ by: "privacy", session: "forgotten" });

  // The gate goes away in the middle of two calls.
  await leaveRunning("running", "charge", { to: "acct-6", amount: 17 });
  await leaveRunning("runningRetrySafe", "sync_stock", { item: "mugs" });
  await gate.close({ timeoutMs: 0 });

  // An approver's gate has no tools, so what it approves is left waiting.
  const desk = await createGate({ policy, store, clock });
  await desk.approve(ids.approved, { by: "lead" });
  await desk.approve(ids.editedWithoutTool, { by: "lead", args: { to: "final@example.com" } });
  await desk.pause({ by: "ops", tool: "read_*" });

  const shown = {
    actions: (await desk.list()).actions,
    events: await desk.events(),
    limits: await desk.limits(),
    pauses: await desk.pauses(),
    tokens: await listTokens(desk),
    runs: await listRuns(desk),
  };
  const notes = { now: clock.now(), ids, proposals, idempotencyKeys, tokens, cookie, runId: run.runId };
  save("notes.json", { ...notes, webhooks: receiver.messages });
  save("shown.json", shown);
  save("seal.json", await desk.seal({ privateKey }));
  await desk.close();
}

await writeFixture(process.argv[2], fill);
process.exit();
