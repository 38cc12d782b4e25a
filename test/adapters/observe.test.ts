import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runAgent } from "../../src/agent/index.js";
import { createToken } from "../../src/server/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { bank, pay } from "../agent/support.js";
import { connect, project, serveProject } from "../mcp/support.js";
import { callerOf, startServe } from "../server/support.js";
import { openGate } from "../support/gates.js";
import { DRIVERS, refunds } from "./support.js";

const policy = { enforce: false, rules: [{ name: "draft", then: "deny", reason: "Stopped by the draft" }] };
const GROUNDS = /draft|wouldHave|denied/;

const recorded = async (gate) => (await gate.list()).actions.map(({ status, wouldHave }) => `${status} ${wouldHave}`);

test.each(DRIVERS)("%s runs an observed call, and does not interrupt for it", async (_, driver) => {
  const gate = await openGate({ policy });
  const { effects, gated } = refunds(driver);
  const calls = [{ id: "c1", name: "refund", args: { orderId: "A1", amount: 10 } }];
  const run = await driver.say({ tools: gated(gate, { onHold: "interrupt" }), calls, user: "ada" });
  expect(run).toMatchObject({ paused: false, results: ['{"receipt":"R-1"}'] });
  expect(effects).toHaveLength(1);
  expect(await recorded(gate)).toContain("executed denied");
});

test("the agent loop runs an observed call, and tells the model nothing of it", async () => {
  const { gate, paid } = await bank({ policy });
  const model = scriptedModel([{ calls: [pay(500)] }, "Done."]);
  expect(await runAgent({ gate, model, task: "Pay." })).toMatchObject({ status: "done" });
  expect([paid(), await recorded(gate)]).toEqual([[500], ["executed denied"]]);
  expect(JSON.stringify(model.requests.at(-1).history)).not.toMatch(GROUNDS);
});

test("the MCP gateway runs an observed call, and tells the client nothing of it", async () => {
  const made = project(({ bank: server }) => ({ mcpServers: { bank: server() }, ...policy }));
  const { gate, url } = await serveProject(made);
  const result = await (await connect("v2", { url })).call("pay");
  expect([Boolean(result.isError), made.effects().length]).toEqual([false, 1]);
  expect(JSON.stringify(result)).not.toMatch(GROUNDS);
  expect(await recorded(gate)).toEqual(["executed denied"]);
});

test("over HTTP an observed call runs, a redelivery does not, and the metrics say that nothing is enforced", async () => {
  const made = project({ ...policy, module: "tools.mjs", limits: [{ max: 9, enforce: false }] });
  const tool = `{ name: "pay", input: { type: "object" }, execute: () => appendFileSync("effects", "paid\\n") }`;
  writeFileSync(join(made.folder, "tools.mjs"), `import { appendFileSync } from "node:fs"; export default [${tool}];`);
  const { url, adminToken } = await startServe(made.folder);
  const { token } = await createToken(await made.observer(), { id: "bot", kind: "agent" });
  const [agent, admin] = [callerOf(url, token), callerOf(url, adminToken)];
  const send = (callId) => agent.propose("pay", { to: "ann", amount: 5 }, { callId });
  const outcomes = [await send("a"), await send("a"), await send("b")];
  expect(outcomes.map(({ status, wouldHave }) => [status, wouldHave])).toEqual([
    ["executed", "denied"],
    ["duplicate", undefined],
    ["executed", "duplicate"],
  ]);
  expect(made.effects()).toHaveLength(2);
  expect((await admin.get("/v1/actions?wouldHave=duplicate")).body.actions).toMatchObject([{ callId: "b" }]);
  const metrics = (await admin.get("/metrics")).text.match(/(?<=^countersign_)(enforcing|unenforced|would_have).*/gm);
  expect(metrics.sort()).toEqual([
    "enforcing 0",
    "unenforced_rules 1",
    'would_have_total{would_have="asked"} 0',
    'would_have_total{would_have="denied"} 1',
    'would_have_total{would_have="duplicate"} 1',
  ]);
});
