import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.js";
import { recordingTool } from "../support/gates.js";
import { openServer } from "./support.js";

const policy = { tools: { ship: { external: true, tier: 2, key: "args.order", input: { type: "object" } } } };
const ship = (order) => ({ session: "s", tool: "ship", args: { order } });

test("the client proposes, waits, claims, renews and settles", async () => {
  const { url, as, gate } = await openServer({ policy, tools: [] });
  const client = await connect({ url, token: (await as("agent")).token });
  const { actionId: id } = await client.propose({ ...ship("A1"), hold: true });
  const waiting = client.wait(id);
  await gate.approve(id, { by: "lead" });
  expect(await waiting).toMatchObject({ status: "approved", external: true });
  await expect(client.list({ ref: undefined })).rejects.toMatchObject({ code: "invalid_usage" });
  const claims = (await Promise.all([1, 2, 3].map(() => client.claim(id)))).flatMap(({ claim }) => claim ?? []);
  expect(claims).toMatchObject([{ attempt: 1, args: { order: "A1" } }]);
  expect((await client.renew(id, { attempt: 1 })).status).toBe("running");
  await expect(client.settle(id, { attempt: 1, status: "executed", result: Number.NaN })).rejects.toThrow("not a JSON");
  expect(await client.settle(id, { attempt: 1, status: "executed", result: 7 })).toMatchObject({ result: 7 });
  await expect(client.settle(id, { attempt: 1, status: "failed" })).rejects.toMatchObject({ code: "already_settled" });
});

test("a worker that never hears its claim's answer runs nothing, and leaves the action unknown", async () => {
  const { url, as } = await openServer({ policy, tools: [], leaseMs: 200 });
  let hasLost = false;
  const losesOne = async (to, init) => {
    const response = await fetch(to, init);
    if (hasLost || !to.pathname.endsWith("/claim")) return response;
    hasLost = true;
    throw new Error("The connection was reset.");
  };
  const client = await connect({ url, token: (await as("agent")).token, fetch: losesOne });
  const { actionId: id } = await client.propose(ship("A1"));
  expect(await client.claim(id)).not.toHaveProperty("claim");
  expect(await client.wait(id)).toMatchObject({ status: "unknown", code: "lease_lapsed" });
});

test("an agent settles only what it claimed, and an admin what was deferred", async () => {
  const { tool } = recordingTool({ tier: 2, execute: (_, context) => context.defer({ within: "1d", ref: "re_1" }) });
  const { as, gate } = await openServer({ policy: { ...policy, bounds: { keptResultBytes: 100 } }, tools: [tool] });
  const [agent, other, approver, admin] = await Promise.all([
    as("agent"),
    as("agent", { id: "other" }),
    as("approver"),
    as("admin"),
  ]);
  const [own, taken, unclaimed] = await Promise.all(["A", "B", "C"].map((order) => agent.propose("ship", { order })));
  const accepted = await agent.propose("pay", { to: "ann", amount: 1 });
  await agent.post(`/v1/actions/${own.actionId}/claim`);
  await gate.claim(taken.actionId, { by: "night-worker" });

  const done = { attempt: 1, status: "executed" };
  const before = await gate.events();
  for (const [caller, { actionId }, path, body, status, code] of [
    [agent, taken, "settle", done, 403, "forbidden"],
    [agent, taken, "renew", { attempt: 1 }, 403, "forbidden"],
    [agent, accepted, "settle", done, 403, "forbidden"],
    [agent, accepted, "claim", {}, 409, "not_claimable"],
    [agent, unclaimed, "settle", done, 409, "not_claimed"],
    [agent, own, "settle", { status: "executed" }, 400, "invalid_usage"],
    [agent, own, "settle", { ...done, attempt: 2 }, 409, "stale_attempt"],
    [agent, own, "settle", { ...done, result: "x".repeat(200) }, 413, "too_large"],
    [other, own, "settle", done, 404, "not_found"],
    [other, unclaimed, "claim", {}, 404, "not_found"],
    [approver, accepted, "settle", done, 403, "forbidden"],
  ]) {
    const answer = await caller.post(`/v1/actions/${actionId}/${path}`, body);
    expect([answer.status, answer.body.code], answer.text).toEqual([status, code]);
  }
  expect(await gate.events()).toEqual(before);

  expect((await other.get("/v1/actions?ref=re_1")).body.actions).toEqual([]);
  const [{ id }] = (await admin.get("/v1/actions?ref=re_1")).body.actions;
  expect((await admin.post(`/v1/actions/${id}/settle`, { status: "executed" })).body.status).toBe("executed");
});

test("the client's wait outlasts a long poll that ran out under a pause", async () => {
  const { url, as, gate } = await openServer({ policy, tools: [] });
  const now = performance.now.bind(performance);
  let aheadMs = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + aheadMs);
  onTestFinished(() => clock.mockRestore());
  const runsOutOnce = async (to, init) => {
    if (!to.searchParams.has("wait")) return fetch(to, init);
    if (aheadMs > 0) return gate.resume({ by: "lead" }).then(() => fetch(to, init));
    aheadMs = to.searchParams.get("wait") * 1000;
    return fetch(new URL(to.pathname, to), init);
  };
  const client = await connect({ url, token: (await as("agent")).token, fetch: runsOutOnce });
  const { actionId: id } = await client.propose(ship("A1"));
  await gate.pause({ by: "lead" });
  await client.wait(id);
  expect(await client.claim(id)).toHaveProperty("claim");
});
