import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { folderWith } from "../cli/support.js";
import { runCli, startCli } from "../support/cli.js";
import { ROOT } from "../support/shared.js";
import { KEY, mockProvider } from "./mock-server.js";
import { pay } from "./support.js";

test("killed while its child waits, a run is finished by one approval and one resume", async () => {
  const child = await mockProvider("openai", [{ calls: [pay(200)] }, "Paid."]);
  const parent = await mockProvider("openai", [{ calls: [{ tool: "clerk", args: { task: "Pay Ann." } }] }, "Done."]);
  const { model, baseUrl } = child.options;
  const { cwd } = folderWith({
    paid: "",
    "countersign.yaml": "module: ./tools.mjs",
    "tools.mjs": `
      import { appendFileSync } from "node:fs";
      import { agentTool } from "${pathToFileURL(join(ROOT, "entries/agent.js"))}";
      export default [
        { name: "pay", tier: 3, input: { type: "object" }, execute: ({ amount }) => appendFileSync("paid", "" + amount) },
        agentTool({ name: "clerk", description: "Pays", tools: ["pay"], ...${JSON.stringify({ model, baseUrl })} }),
      ];`,
  });
  const where = { cwd, env: { OPENAI_API_KEY: KEY } };
  const first = startCli(["run", "Settle up.", ...parent.flags, "--wait"], where);
  await first.shown("pending (");
  first.child.kill("SIGKILL");
  const [, runId, actionId] = /(run_\w+).*pending \((act_\w+)\)/s.exec((await first.done).stderr);

  await runCli(["approve", actionId], where);
  expect(await runCli(["run", "--resume", runId], where)).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect(readFileSync(join(cwd, "paid"), "utf8")).toBe("200");
  expect([parent.requests.length, child.requests.length]).toEqual([2, 2]);
  expect(parent.resultsIn()).toEqual(["clerk ran.\nPaid."]);
});
