import { expect, test } from "vitest";
import { listTokens, revokeToken } from "../../src/server/index.js";
import { openServer } from "./support.js";

test("a grant made with a token votes in its holder's name, and ends with their last token", async () => {
  const { gate, as } = await openServer({ policy: { approval: { grants: "8h" }, tools: { pay: { tier: 3 } } } });
  const [agent, lee] = [await as("agent"), await as("approver", { id: "lee" })];
  await as("admin", { id: "lee" });
  let amount = 0;
  const pay = (session) => agent.propose("pay", { to: "a", amount: ++amount }, { session });
  expect((await lee.get("/v1/me")).body.longestGrant).toBe("8h");

  const { actionId, digest } = await pay("s");
  const approve = (grant) => lee.post(`/v1/actions/${actionId}/approve`, { digest, grant });
  expect(await approve({})).toMatchObject({ status: 400, body: { errors: [{ field: "grant.for" }] } });
  expect(await approve({ for: "9h" })).toMatchObject({ status: 422, body: { code: "grant_refused" } });
  const { body } = await approve({ for: "1h", when: "args.amount < 777" });
  expect(body).toMatchObject({ status: "executed", grant: { by: "lee" } });
  await gate.approve((await pay("by code")).actionId, { by: "lee", grant: { for: "2h" } });
  expect((await lee.get("/v1/events")).text).toContain("< 777");
  for (const path of ["events", "actions"]) expect((await agent.get(`/v1/${path}`)).text).not.toContain("< 777");

  for (const { handle } of (await listTokens(gate)).filter(({ id }) => id === "lee")) {
    expect((await pay("s")).status).toBe("executed");
    await revokeToken(gate, handle);
  }
  expect((await pay("s")).status).toBe("pending");
  expect(await gate.grants()).toMatchObject([{ status: "revoked", used: { calls: 2 } }, { status: "active" }]);
});
