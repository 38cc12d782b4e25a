import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actionIdIn, gatewayClient, openProject, project, reference, textOf } from "./support.js";

test("the gateway never reports an external or deferred call as done, and the policy keys a server's tool", async () => {
  const made = project({
    module: "./tools.mjs",
    mcpServers: { everything: reference("everything") },
    tools: {
      ship: { external: true, tier: 2, input: { type: "object" } },
      echo: { tier: 2, key: "args.message" },
    },
  });
  const refund = `{ name: "refund", tier: 2, input: { type: "object" }, execute: (_, ctx) => ctx.defer({ within: "1d", ref: "re_1" }) }`;
  writeFileSync(join(made.folder, "tools.mjs"), `export default [${refund}];`);
  const { client } = await gatewayClient(made);
  const call = (name, args = {}) => client.callTool({ name, arguments: args });
  const statusOf = (result) => [result._meta["countersign/outcome"].status, result.isError ?? false];

  const [shipping, refunding] = [await call("ship"), await call("refund")];
  expect([shipping, refunding].map(statusOf)).toEqual([
    ["approved", true],
    ["accepted", true],
  ]);
  expect((await made.cli("show", actionIdIn(refunding))).stdout).toMatch(/Status +\| accepted[\s\S]*Ref +\| re_1/);
  const { gate } = await openProject(made);
  await gate.claim(actionIdIn(shipping), { by: "worker" });
  for (const result of [shipping, refunding])
    await gate.settle(actionIdIn(result), { by: "worker", status: "executed", result: "receipt 9" });
  for (const name of ["ship", "refund"]) expect(textOf(await call(name))).toContain("receipt 9");

  await call("echo", { message: "once" });
  expect(statusOf(await call("echo", { message: "once" }))).toEqual(["duplicate", false]);
});

test("with no background, a server's tool is run by the next gate that waits, and follows a reload", async () => {
  const policy = { mcpServers: { everything: reference("everything") }, tools: { echo: { tier: 3 } } };
  const made = project(policy);
  const first = await openProject(made, { background: false });
  const { actionId: id } = await first.propose("echo", { message: "later" });
  await first.close();
  expect((await (await made.observer()).approve(id, { by: "lead" })).status).toBe("approved");

  const { gate, propose } = await openProject(made, { background: false });
  expect(textOf((await gate.wait(id)).result)).toContain("later");
  expect((await propose("get-sum", { a: 1, b: 2 })).status).toBe("executed");
  made.write({ ...policy, mcp: { hints: false } });
  await gate.reload();
  expect((await propose("get-sum", { a: 1, b: 3 })).status).toBe("pending");
});
