import { expect, test } from "vitest";
import { identityKeys, identityOf } from "../../src/core/identity.js";

// Stored actions are filed under these. A change needs a migration that files them again, or each would run twice.
test("the keys of the duplicate index are those of ledger format 1", () => {
  const call = { tenant: "acme", tool: "pay", args: { to: "ann", cents: 500 }, input: { to: "ann", cents: 5 } };
  const identity = identityOf(call, { key: "A1", requestKey: "r1" });
  expect(
    identityKeys({ tenant: "acme", session: "chat", identity }, { callId: "c1", sent: identity.given }),
  ).toMatchObject({
    args: "74a1abe434273185d9c7c97767669b248bae1882df12d1c2",
    delivery: "74a1abe434273185d9c7c97767669b248bae1882df12d1c2:d0f631ca1ddba8db",
    given: "74a1abe41c33d53cb1c15caf3b651cfcc594f77c69d8c85b",
    key: "e36a415e49b3b79383268bb3ecf591fe81b5f42f",
    request: "7087702551f7bcb739efa2731b9fd1d9e460988e",
  });
});
