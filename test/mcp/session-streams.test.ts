import { expect, test } from "vitest";
import { recordingTool } from "../support/gates.js";
import { actionThatIs, connect, eventually, project, serveProject } from "./support.js";

const call = (id, name, _meta) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: {}, _meta },
});
const ping = { jsonrpc: "2.0", id: 0, method: "ping" };

/** A session of an older client, on a gateway whose tool `refund` is held. */
async function openSession() {
  const served = await serveProject(
    project(({ bank }) => ({ mcpServers: { bank: bank() } })),
    { tools: [recordingTool({ name: "refund", tier: 4, input: { type: "object" } }).tool] },
  );
  const { transport } = await connect("v2", { url: served.url });
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-session-id": transport.sessionId,
  };
  const post = (body) => fetch(served.url, { method: "POST", headers, body: JSON.stringify(body) });
  return { ...served, post, end: () => fetch(served.url, { method: "DELETE", headers }) };
}

async function eventsOf(response) {
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  return [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
}

test("a prompt answer is plain JSON, and one that follows progress is a stream", async () => {
  const { post } = await openSession();
  expect(await (await post(ping)).json()).toEqual({ jsonrpc: "2.0", id: 0, result: {} });
  expect(await eventsOf(await post(call(0, "balance", { progressToken: "p" })))).toMatchObject([
    { method: "notifications/progress" },
    { id: 0, result: { content: [{ text: "balance done" }] } },
  ]);
});

test("a slow call gets its headers before its answer, and holds up nothing in its batch", async () => {
  const { gate, post } = await openSession();
  const [alone, batch] = [await post(call(1, "pay")), await post([call(2, "refund"), ping])];
  const held = await eventually(async () => {
    const { actions } = await gate.list({ status: "pending" });
    expect(actions).toHaveLength(2);
    return actions;
  });
  for (const { id } of held) await gate.approve(id, { by: "lead" });
  expect(await eventsOf(alone)).toMatchObject([{ id: 1, result: { content: [{ text: "pay done" }] } }]);
  expect((await eventsOf(batch)).map(({ id }) => id)).toEqual([0, 2]);
});

test("ending a session ends its open requests, and leaves their calls held", async () => {
  const { gate, post, end } = await openSession();
  const answer = post(call(1, "pay"));
  const { id } = await actionThatIs(gate, "pending");
  await end();
  expect(await eventsOf(await answer)).toEqual([]);
  expect((await gate.get(id)).status).toBe("pending");
});

test("a cancelled request's stream ends with no answer, once the rest of its batch has theirs", async () => {
  const { gate, post } = await openSession();
  const [alone, batch] = [await post(call(1, "pay")), await post([call(2, "refund"), ping])];
  for (const requestId of [1, 2, 99])
    await post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });
  expect(await eventsOf(alone)).toEqual([]);
  expect(await eventsOf(batch)).toMatchObject([{ id: 0 }]);
  await expect.poll(async () => (await gate.list({ status: "cancelled" })).actions).toHaveLength(2);
});
