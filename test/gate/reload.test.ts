import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openGate as openWithSeams } from "../../src/gate/open.js";
import { CountersignError } from "../../src/index.js";
import { loadPolicy } from "../../src/policy/load.js";
import { pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";

const OPEN = "tools: { pay: { tier: 2 } }\n";
const SHUT = `${OPEN}rules: [{ name: shut, then: deny }]\n`;

async function gateOn(text, options) {
  const policy = join(scratch(), "countersign.yaml");
  writeFileSync(policy, text);
  const { tool, effects } = recordingTool();
  return {
    gate: await openGate({ tools: [tool], policy, ...options }),
    effects,
    save: (next) => writeFileSync(policy, next),
  };
}

test("a reload changes settings and rules, and each action names the policy that judged it", async () => {
  const { gate, save } = await gateOn(OPEN);
  const before = await gate.propose(pay(1));
  save("tools: { pay: { tier: 3 } }");
  await gate.reload();
  const after = await gate.propose(pay(2));
  expect([before.status, after.status]).toEqual(["executed", "pending"]);
  expect((await gate.get(before.actionId)).policy).not.toBe((await gate.get(after.actionId)).policy);
  save(SHUT);
  await gate.reload();
  expect(await gate.approve(after.actionId, { by: "lead" })).toMatchObject({ status: "denied", rule: "shut" });
});

test("a limit that a reload adds starts from history", async () => {
  const { gate } = await gateOn(OPEN);
  await gate.propose(pay(1));
  await gate.reload({ tools: { pay: { tier: 2 } }, limits: [{ max: 2 }] });
  expect(await statusesOf(gate, pay(2), pay(3))).toEqual(["executed", "denied"]);
});

test.each([
  ["rules: [{ then: dney }]", "countersign.yaml:1:"],
  ["", "it is empty"],
  [`${OPEN}name: other`, "name cannot change"],
  [`${OPEN}store: other.db`, "store cannot change"],
])("%j is refused, and the old policy stays", async (text, message) => {
  const { gate, save } = await gateOn(SHUT);
  save(text);
  await expect(gate.reload()).rejects.toThrow(message);
  expect((await gate.propose(pay())).rule).toBe("shut");
});

test("watchPolicy warns of a broken file, and takes the mended one", async () => {
  const warnings = [];
  const { gate, save } = await gateOn(SHUT, { watchPolicy: true, onWarning: (text) => warnings.push(text) });
  const status = async () => (await gate.propose(pay())).status;
  expect(await status()).toBe("denied");
  save("rules: [");
  await expect.poll(() => warnings.join(), { timeout: 60_000 }).toContain("the old one stays in force");
  expect(await status()).toBe("denied");
  save(OPEN);
  await expect.poll(status, { timeout: 60_000 }).toBe("executed");
});

test("a rule that is saved while the ledger is away is in force before the next call is judged", async () => {
  const file = join(scratch(), "countersign.yaml");
  writeFileSync(file, OPEN);
  let isAway = false;
  const away = () => Promise.reject(new CountersignError("store_failed", "The ledger is away."));
  const wrapStore = (store) => ({ ...store, transact: (...args) => (isAway ? away() : store.transact(...args)) });
  const options = { tools: [recordingTool().tool], store: ledgerPath(), watchPolicy: true, onWarning() {} };
  const gate = await openWithSeams(await loadPolicy(file), options, { wrapStore });
  onTestFinished(() => gate.close());
  isAway = true;
  writeFileSync(file, "rules: [{ name: shut, then: deny }]\nlimits: [{ max: 5 }]");
  await expect.poll(() => gate.declarations("mcp")[0].annotations.destructiveHint, { timeout: 60_000 }).toBe(true);
  isAway = false;
  expect(await gate.propose(pay())).toMatchObject({ status: "denied", rule: "shut" });
});

test("tools that were added before a reload can still be removed", async () => {
  const { gate } = await gateOn(OPEN);
  const remove = gate.addTools([recordingTool({ name: "extra" }).tool]);
  await gate.reload({ rules: [] });
  remove();
  expect(gate.declarations("mcp").map(({ name }) => name)).toEqual(["pay"]);
});

test("of two reloads at once, the later one stays in force", async () => {
  const { gate } = await gateOn(OPEN);
  const tools = { pay: { tier: 2 } };
  await Promise.allSettled([
    gate.reload({ tools, limits: [{ max: 2 }] }),
    gate.reload({ broken: true }),
    gate.reload({ tools, rules: [{ then: "deny" }] }),
  ]);
  expect(await statusesOf(gate, pay(1))).toEqual(["denied"]);
});
