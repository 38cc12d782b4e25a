import { execFile } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { defineTool } from "../../src/index.js";
import { ledgerPath, openGate } from "../support/gates.js";
import { ROOT } from "../support/shared.js";

const ACTIONS = 64;
const TOOL = { name: "import_rows", tier: 3, input: { type: "object", properties: { rows: { type: "array" } } } };

async function runCapped(program, store) {
  const flags = ["--max-old-space-size=256", "--input-type=module"];
  const prelude = `import { createGate } from ${JSON.stringify(pathToFileURL(join(ROOT, "dist/index.js")))};`;
  const running = promisify(execFile)(process.execPath, [...flags, "-e", prelude + program, store]);
  onTestFinished(() => running.child.kill("SIGKILL"));
  return (await running).stdout;
}

test("200 waiters for a large action fit a heap of 256 MB", async () => {
  const program = `
    const tools = [{ name: "save", input: { type: "object" }, execute() {} }];
    const gate = await createGate({ store: process.argv[1], policy: {}, tools });
    const { actionId } = await gate.propose({ session: "s", tool: "save", args: { text: "€".padEnd(1.5e6, ".") } });
    const waits = Array.from({ length: 200 }, () => gate.wait(actionId));
    await gate.wait(actionId, { timeoutMs: 300 });
    await gate.reject(actionId, { by: "lead" });
    console.log((await Promise.all(waits)).filter(({ status }) => status === "rejected").length);
    await gate.close();`;
  expect(await runCapped(program, ledgerPath())).toBe("200\n");
});

test("a backlog of large approved actions runs under a heap of 256 MB", async () => {
  const store = ledgerPath();
  const proposer = await openGate({ store, policy: {}, tools: [defineTool({ ...TOOL, execute() {} })] });
  const rows = Array.from({ length: 1500 }, (_, id) => ({ id, note: `${id} €`.padEnd(1000, ".") }));
  const ids = [];
  for (let index = 0; index < ACTIONS; index++)
    ids.push((await proposer.propose({ session: `s${index}`, tool: TOOL.name, args: { rows } })).actionId);
  await proposer.close();
  const office = await openGate({ store, policy: {} });
  for (const id of ids) await office.approve(id, { by: "lead" });

  const program = `
    import { setTimeout as sleep } from "node:timers/promises";
    let calls = 0;
    const tool = { ...${JSON.stringify(TOOL)}, execute: () => sleep(50, ++calls) };
    const gate = await createGate({ store: process.argv[1], policy: {}, tools: [tool] });
    while (calls < ${ACTIONS}) await sleep(50);
    await gate.close();`;
  await runCapped(program, store);
  const { actions } = await office.list({ status: ["approved", "running", "unknown", "failed", "denied"] });
  expect(actions.map(({ status }) => status)).toEqual([]);
}, 300_000);
