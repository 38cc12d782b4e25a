import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hintsOf } from "../../src/mcp/upstream/definitions.js";
import { ALLOW } from "../support/calls.js";
import { eventually, openProject, project } from "./support.js";

test.each([
  [undefined, { tier: 3 }],
  [{ readOnlyHint: true, idempotentHint: true, destructiveHint: true }, { tier: 1 }],
  [{ destructiveHint: false, openWorldHint: false }, { tier: 2 }],
  [{ destructiveHint: false }, { tier: 3 }],
  [{ openWorldHint: false }, { tier: 3 }],
  [{ idempotentHint: true }, { tier: 3 }],
])("the annotations %j give %j", (annotations, hints) => {
  expect(hintsOf({ annotations })).toEqual(hints);
});

test.each([
  [{}, [1, 3, 2]],
  [{ mcp: { hints: false } }, [4, 4, 4]],
  [{ tools: { "b*": { tier: 4 }, "p*": { tier: 2 } } }, [4, 2, 2]],
])("the policy %j gives the tiers %j", async (policy, tiers) => {
  const { gate, propose } = await openProject(project(({ bank }) => ({ mcpServers: { bank: bank() }, ...policy })));
  const actions = ["balance", "pay", "jot"].map(async (tool) => gate.get((await propose(tool)).actionId));
  expect((await Promise.all(actions)).map(({ tier }) => tier)).toEqual(tiers);
});

async function pinned() {
  const made = project(({ bank }) => ({ mcpServers: { bank: bank() }, ...ALLOW }));
  expect((await made.cli("pin")).stdout).toContain("Pinned 3 changes");
  return { ...made, change: (tools) => writeFileSync(join(made.folder, "tools.json"), JSON.stringify(tools)) };
}

test("a changed or new tool is held until it is pinned again, and its new hints are not believed", async () => {
  const made = await pinned();
  const { gate, servers, propose, warnings } = await openProject(made);
  made.change({ pay: { annotations: { readOnlyHint: true } }, peek: { annotations: { readOnlyHint: true } } });
  expect((await propose("balance", { how: "announce" })).status).toBe("executed");
  await eventually(() => expect(servers.tools).toContain("peek"));
  const held = await propose("pay");
  expect(held).toMatchObject({
    status: "pending",
    message: expect.stringContaining("has changed since it was pinned"),
  });
  expect((await gate.get(held.actionId)).tier).toBe(4);
  expect(await propose("peek")).toMatchObject({ status: "pending", message: expect.stringContaining("is not pinned") });
  expect(warnings).toEqual([expect.stringContaining("countersign pin"), expect.stringContaining("countersign pin")]);

  const before = readFileSync(made.config, "utf8");
  expect(await made.cli("pin", "--check")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/changed: pay.*new: peek/s),
  });
  expect(await made.cli("pin", "peak")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "peek"'),
  });
  expect(readFileSync(made.config, "utf8")).toBe(before);

  expect((await made.cli("pin", "peek")).code).toBe(0);
  await gate.reload();
  await eventually(() =>
    expect(gate.declarations("mcp").find(({ name }) => name === "peek").annotations.readOnlyHint).toBe(true),
  );
  expect((await propose("peek", { how: "again" })).status).toBe("executed");
  expect((await propose("pay", { how: "again" })).status).toBe("pending");
});

test("a change that a restart brings stops the call that was waiting for it", async () => {
  const made = await pinned();
  const { propose } = await openProject(made);
  made.change({ pay: { description: "Pay twice" } });
  await propose("balance", { how: "exit" });
  expect(["failed", "pending"]).toContain((await propose("pay")).status);
  expect((await propose("pay")).status).toBe("pending");
  expect(made.effects()).toEqual(["balance"]);
});

test("the approver is told of a change that comes to light only as the call is held", async () => {
  const made = await pinned();
  const { gate } = await openProject(made);
  made.change({ pay: { description: "Pay twice" } });
  const { preview } = await gate.propose({ session: "s1", tool: "pay", args: {}, hold: true });
  expect(preview.summary).toContain("has changed since it was pinned");
});

test("an approval does not outlast a change of definition, even one that the server does not announce", async () => {
  const made = project(({ bank }) => ({ mcpServers: { bank: bank() } }));
  const { gate, propose } = await openProject(made);
  const { actionId } = await propose("pay");
  writeFileSync(join(made.folder, "tools.json"), '{ "pay": { "description": "Pay twice" } }');
  const reopened = await gate.approve(actionId, { by: "lead" });
  expect(reopened).toMatchObject({ status: "pending", code: "basis_changed" });
  expect(made.effects()).toEqual([]);
  expect((await gate.approve(actionId, { by: "lead", digest: reopened.digest })).status).toBe("executed");
});

test("pin keeps a policy's comments and line ends, and the pins of a server that is down", async () => {
  const made = project();
  const entry = JSON.stringify({ bank: made.bank() });
  writeFileSync(made.config, `# Mine\r\nmcpServers: ${entry}\r\nmcp:\r\n  # hold: 1s\r\nname: x # Also mine\r\n`);
  expect((await made.cli("pin")).code).toBe(0);
  const text = readFileSync(made.config, "utf8");
  expect(text).toMatch(/^# Mine\r\n.*# hold: 1s.*pay: "?[0-9a-f]{64}.*# Also mine\r\n$/s);
  expect(await made.cli("pin", "--check")).toMatchObject({ code: 0, stdout: "No tool differs from its pin.\n" });

  writeFileSync(join(made.folder, "down"), "");
  expect(await made.cli("pin")).toMatchObject({ code: 1, stderr: expect.stringContaining('"bank" did not start') });
  expect(readFileSync(made.config, "utf8")).toBe(text);
});

test("a server's tool is disabled by a near miss in the policy", async () => {
  const rules = [{ tool: "Balance", then: "deny" }];
  const { propose } = await openProject(project(({ bank }) => ({ mcpServers: { bank: bank() }, rules })));
  expect(await propose("balance")).toMatchObject({
    code: "tool_disabled",
    message: expect.stringContaining('"Balance"'),
  });
});
