import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { createHandler } from "../../src/server/index.js";
import { pay } from "../support/calls.js";
import { openGate, recordingTool } from "../support/gates.js";
import { HOUR, MINUTE } from "../support/time.js";

vi.stubEnv("HOOK_SECRET", `whsec_${Buffer.alloc(32).toString("base64")}`);

const START = Date.now();

/** A handler with no background. Its receiver answers `receiver.status`, or never if that is 0. */
async function host() {
  const receiver = { status: 204, got: [] };
  const server = createServer(async (request, response) => {
    receiver.got.push(JSON.parse(Buffer.concat(await request.toArray())).type);
    if (receiver.status) response.writeHead(receiver.status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const webhooks = [{ name: "ops", url: `http://127.0.0.1:${server.address().port}`, secretEnv: "HOOK_SECRET" }];
  // It stands still, so that no retry falls due by itself.
  const clock = { ahead: 0, now: () => START + clock.ahead };
  const policy = { approval: { expires: "1h" }, webhooks };
  const gate = await openGate({ tools: [recordingTool().tool], policy, clock, background: false, onWarning() {} });
  const handler = await createHandler(gate);
  onTestFinished(() => handler.close());
  return { gate, handler, receiver, clock };
}

test("a handler's recover delivers every waiting webhook, and those of its own round", async () => {
  const { gate, handler, receiver, clock } = await host();
  await Promise.all(Array.from({ length: 20 }, (_, amount) => gate.propose(pay(amount))));
  await gate.recover();
  expect(receiver.got).toEqual([]);
  clock.ahead = 2 * HOUR;
  expect(await handler.recover()).toEqual({ ran: 0, expired: 20, reconciled: 0 });
  expect(receiver.got.sort()).toEqual([...Array(20).fill("action.expired"), ...Array(20).fill("action.held")]);
});

test("a message that is refused waits for a later round", async () => {
  const { gate, handler, receiver, clock } = await host();
  await gate.propose(pay());
  for (const [status, total] of [
    [503, 1],
    [204, 2],
    [204, 2],
  ]) {
    receiver.status = status;
    await handler.recover();
    expect(receiver.got).toHaveLength(total);
    clock.ahead += MINUTE;
  }
});

test("a receiver that hangs does not keep recover past its time", async () => {
  const { gate, handler, receiver } = await host();
  receiver.status = 0;
  await gate.propose(pay());
  while (receiver.got.length === 0) await handler.recover({ timeoutMs: 200 });
  // The message is still on its way. Had it been given up for now, it would be due again within seconds.
  expect((await servicesOf(gate).ledger.entries({ prefix: "webhook/", limit: 9 })).some(isLeased)).toBe(true);
  await expect(handler.recover({ timeoutMs: "soon" })).rejects.toThrow(/recover.*timeoutMs/);
});

function isLeased({ key, text }) {
  return key.includes("/due/") && JSON.parse(text).dueAt > START + 6000;
}
