import { expect, test } from "vitest";
import { z } from "zod";
import { folderWith, project } from "../cli/support.js";

test("--json is gate.report under the same options, and the text has its figures", async () => {
  const { gate, cli, json, hold } = await project({ tool: { tier: 2, minConfidence: 0.8, spotCheck: 1 } });
  expect(await cli(["report"])).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("No matching") });
  for (let amount = 0; amount < 12; amount++) {
    await gate.approve(await hold({ to: "ann", amount }, { confidence: 0.9 }), { by: "lee" });
  }
  await hold();
  const options = ["--tool", "pay", "--tenant", "default", "--since", "1d", "--target-error-rate", "50%"];
  expect(await json(["report", ...options])).toEqual(await gate.report({ targetErrorRate: 0.5 }));
  expect((await json(["report", "--until", "1d"])).tools).toEqual([]);

  const { latest } = (await gate.report()).activity;
  const day = new Date(latest).toLocaleDateString("sv", { timeZone: "Pacific/Kiritimati" });
  const local = await cli(["report", "--since", day, "--until", day, "--time-zone", "Pacific/Kiritimati"]);
  expect(local.stdout).toMatch(new RegExp(`^DAY \\(Pacific/Kiritimati\\) .*\\n${day} +0 +[1-9]`));

  const { stdout } = await cli(["report", ...options]);
  expect(stdout).toMatch(/^DAY \(UTC\) +ALLOWED +HELD +DENIED.*\n\d{4}-\d\d-\d\d +0 +\d+ +0 +0 +0$/m);
  expect(stdout).toMatch(/^spotCheck +12\nminConfidence +1\n\nTOOL +HELD +CALLS\npay +13 +13$/m);
  expect(stdout).toContain("Held calls: 12 approved, 1 pending.");
  expect(stdout).toMatch(/^spotCheck +0\.9 to 0\.95 +12 +12 +0 +0 +0 +\d+s +\d+s$/m);
  expect(stdout).toMatch(/^minConfidence +\(none\) +1 +0 +0 +0 +1$/m);
  expect(stdout).toContain("minConfidence: 0.9 meets the target of 50%.");
  expect(stdout).toContain("95% interval 0% to 48.1%, from 12 reviews");
});

test("a field's name stays text", async () => {
  const { gate, cli, hold } = await project({ tool: { input: z.record(z.string(), z.number()) } });
  await gate.approve(await hold({ "a\n\u001b": 1 }), { by: "lee", args: { "a\n\u001b": 2 } });
  expect((await cli(["report"])).stdout).toMatch(/^\(no rule\) .* a\\n\\u001b 1$/m);
});

test.each([
  [["--target-error-rate", "5"], "between 0 and 1"],
  [["--target-error-rate", ""], "between 0 and 1"],
  [["--since", "1d", "--until", "2d"], "later than --until"],
  [["--time-zone", "Mars/Olympus"], "time zone"],
  [[], "There is no ledger"],
])("report %j is refused", async (options, why) => {
  const refusal = await folderWith().cli(["report", ...options]);
  expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
});
