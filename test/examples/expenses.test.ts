import { join } from "node:path";
import { expect, test } from "vitest";
import { startProcess } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";

function start(...folder) {
  const args = [join(ROOT, "node_modules/jiti/lib/jiti-cli.mjs"), "examples/expenses/main.ts", ...folder];
  return startProcess(process.execPath, args, { cwd: ROOT });
}

async function answering(input, ...folder) {
  const { child, done } = start(...folder);
  child.stdin.end(input);
  const { code, stdout, stderr } = await done;
  expect(code, stderr).toBe(0);
  return stdout;
}

test("a kill while the sub-agent waits loses nothing, and the person's category is stored beside the model's", async () => {
  const folder = scratch();
  const { child, done, shown } = start(folder);
  await shown("Answer y");
  child.kill("SIGKILL");
  child.stdin.end();
  expect((await done).stdout.match(/^\[\w+/gm)).toEqual(["[executed", "[pending", "[approved", "[pending"]);

  const stdout = await answering("category=meals\ny\ny\n", folder);
  expect(stdout).toContain("The run is done. March is closed.");
  expect(/The books:\n(.*?)\n\n/s.exec(stdout)[1].split("\n")).toEqual([
    "  Train ticket, 84.00: travel",
    expect.stringMatching(/Airport cafe, 18.20: meals \(the model said travel, with confidence 0.55; .+ decided\)/),
    "  Printer paper, 12.50: office",
    expect.stringContaining("Cloud notes, 9.00: software (the model said software"),
  ]);
  expect(stdout).toMatch(/^minConfidence +0\.5 to 0\.6 +1 +0 +1 +0 .* category 1$/m);
});

test("a category that does not exist is refused, and nothing unsure is filed without a yes", async () => {
  const stdout = await answering("category=snacks\ny\n");
  expect(stdout).toContain("The run is paused.");
  expect(stdout).toContain("The books:\n  Train ticket, 84.00: travel\n\n");
});
