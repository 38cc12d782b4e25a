import { expect, test } from "vitest";
import { project } from "./support.js";

test("check, serve and mcp each say that the policy only observes, and its tests enforce", async () => {
  const policy = "enforce: false\ntools: { pay: { tier: 3 } }\ntests: [{ tool: pay, expect: asked }]";
  const { cli, start } = await project({ policy });
  const server = start(["serve", "--port", "0"]);
  const [check, mcp] = await Promise.all([cli(["check"]), cli(["mcp"]), server.shown("Observe mode is on")]);
  expect(check).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Observe mode is on.*1 test passed/s) });
  expect(mcp.stderr).toContain("Observe mode is on");
});

test("replay shows what enforcing would do to an observed ledger, and learn takes no lesson from what it would stop", async () => {
  const policy =
    "enforce: false\ntools: { pay: { tier: 3 } }\nrules: [{ name: huge, when: args.amount > 900, then: deny }]";
  const { propose, json } = await project({ policy });
  for (const amount of [1, 1, 2, 1000]) expect((await propose({ to: "ann", amount })).status).toBe("executed");
  const [replayed, learnt] = await Promise.all([json(["replay", "--ledger"]), json(["learn", "--ledger"])]);
  expect(replayed).toMatchObject({ verdicts: { allowed: 0, asked: 2, denied: 1, duplicate: 1 } });
  expect(learnt).toMatchObject({ calls: 2, leftOut: 2, policy: expect.stringContaining("enforce: false") });
});
