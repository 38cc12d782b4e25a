import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, project } from "./support.js";

test("an approval is the OS user's, and the gate that has the tool runs it", async () => {
  const { gate, cli, hold, effects } = await project();
  const id = await hold();
  const { code, stdout } = await cli(["approve", id, "--note", "Checked"]);
  expect(code).toBe(0);
  expect(stdout).toContain("run by a process that has the tool pay");
  expect((await gate.wait(id)).status).toBe("executed");
  expect(await gate.get(id)).toMatchObject({ votes: [{ by: userInfo().username }], note: "Checked" });

  expect(await cli(["approve", id, "--note", "Too late"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("executed"),
    stderr: expect.stringContaining("its note was not recorded"),
  });
  expect(effects).toHaveLength(1);
});

test("the command never loads the policy's module", async () => {
  const { gate, cli, hold } = await project();
  const id = await hold();
  const { cwd } = folderWith({ "other.yaml": "module: ./tools.js", "tools.js": "process.exit(9);" });
  const options = ["--config", join(cwd, "other.yaml"), "--store", ".countersign/ledger.db"];
  expect((await cli(["approve", id, ...options])).code).toBe(0);
  expect((await gate.wait(id)).status).toBe("executed");
});

test("roles and a quorum", async () => {
  const { cli, json, hold } = await project({
    policy: "rules: [{ then: ask, approvers: { role: finance, quorum: 2 } }]",
  });
  const id = await hold();
  expect(await cli(["approve", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("role finance") });
  expect(await cli(["approve", id, "--by", "lee", "--role", "finance", "--role", "ops"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("still pending: it needs 1 person with the role finance"),
  });
  const outcome = await json(["approve", id, "--by", "kim", "--role", "finance"]);
  expect(outcome).toMatchObject({ status: "approved", actionId: id });
});

test("--args edits what runs", async () => {
  const { gate, cli, hold, effects } = await project();
  const id = await hold();
  const { digest } = await gate.get(id);
  expect((await cli(["approve", id, "--digest", digest, "--args", '{"to":"ann","amount":30}'])).code).toBe(0);
  await gate.wait(id);
  expect(effects).toEqual([{ to: "ann", amount: 30 }]);
});

test.each([
  [["--by", "agent"], "cannot approve"],
  [["--digest", "0".repeat(64)], "not the version"],
  [["--args", '{"to":"ann"}'], "amount"],
  [["--args", '{"to":"ann",'], "not valid JSON"],
  [["--args", '{"to":"ann","amount":900}'], "Too much"],
])("approve %j is refused, and changes nothing", async (args, why) => {
  const policy = "rules: [{ when: args.amount > 100, then: deny, reason: Too much }]";
  const { gate, cli, hold } = await project({ policy });
  const id = await hold();
  const before = await gate.get(id);
  expect(await cli(["approve", id, ...args])).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(why) });
  expect(await gate.get(id)).toEqual(before);
});

test("a rejection's note reaches the model, and a late approval is refused", async () => {
  const { cli, hold, propose, effects } = await project();
  const id = await hold();
  expect((await cli(["reject", id, "--by", "lee", "--note", "Wrong account"])).code).toBe(0);
  expect((await propose({ to: "ann", amount: 40 })).message).toContain("Wrong account");
  expect(await cli(["approve", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("is rejected") });
  expect(effects).toEqual([]);
});

test("a decision on an expired action fails", async () => {
  const { cli, hold } = await project({ policy: "approval: { expires: 1ms }" });
  const id = await hold();
  for (const command of ["approve", "reject"]) {
    expect(await cli([command, id])).toMatchObject({ code: 1, stdout: expect.stringContaining("expired") });
  }
});
