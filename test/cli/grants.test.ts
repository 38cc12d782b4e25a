import { expect, test } from "vitest";
import { project } from "./support.js";

test("review words a grant before making it, and grant lists and revokes it", async () => {
  const { gate, cli, hold, statusOf } = await project({ policy: "approval: { grants: 2h }", tool: { tier: 3 } });
  const [id, other] = [await hold({ to: "ann", amount: 1 }), await hold({ to: "ann", amount: 2 })];
  const review = (when) => cli(["review", "--by", "lee"], { input: `g\n1h\n${when}\n5\n50\nargs.amount\ny\n` });
  const refused = await review("args.amont < 30");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("No grant was made") });
  expect([await statusOf(id), await statusOf(other)]).toEqual(["pending", "pending"]);

  const { stdout } = await review("args.amount < 30");
  expect(stdout.replace(/\s+/g, " ")).toContain("It allows at most 5 calls, up to 50 in all, adding up args.amount.");
  const covered = await hold({ to: "bob", amount: 20 });
  expect([await statusOf(covered), await statusOf(other)]).toEqual(["executed", "pending"]);
  const [grant] = await gate.grants();
  expect((await cli(["grant", "list"])).stdout).toContain("1 of 5 calls, and 20 of 50");
  expect((await cli(["grant", "revoke", grant.id, "--by", "ada"])).stdout).toContain("revoked by ada");
  expect((await cli(["log"])).stdout).toContain(`approved by lee, through ${grant.id}`);
  expect((await cli(["export"])).stdout).toMatch(new RegExp(`${covered}.*${grant.id}`));
  expect(JSON.parse((await cli(["replay", "--ledger", "--json"])).stdout)).toMatchObject({ calls: 3, differing: 0 });
});
