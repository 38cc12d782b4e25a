import { expect, test } from "vitest";
import { recordingTool } from "../support/gates.js";
import { openServer } from "./support.js";

test("a pause's check for typos does not tell a tenant which tools another has", async () => {
  const toolNamed = (name) => recordingTool({ name, tier: 2 }).tool;
  const { gate, as } = await openServer({ tools: [toolNamed("refund")] });
  gate.addTools([toolNamed("refunds")], { tenant: "acme" });
  const principal = { id: "bot", tenant: "acme" };
  await gate.propose({ session: "s", principal, tool: "refunds", args: { to: "ann", amount: 1 } });
  const statusFor = async (tenant, tool) => (await (await as("admin", { tenant })).post("/v1/pause", { tool })).status;
  expect([await statusFor("rival", "refunds"), await statusFor("rival", "refunded")]).toEqual([400, 400]);
  expect([await statusFor("rival", "refund"), await statusFor("acme", "refunds")]).toEqual([200, 200]);
});
