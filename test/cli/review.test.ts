import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { eventually } from "../recovery/support.js";
import { CLI, startProcess } from "../support/cli.js";
import { skipWithout } from "../support/shared.js";
import { jsonLines, project } from "./support.js";

const QUESTION = "Enter to skip: ";
const CAP = "rules: [{ when: args.amount > 100, then: deny, reason: Too much }]";

async function holdMany(hold, count) {
  const ids = [];
  for (let amount = 1; amount <= count; amount++) ids.push(await hold({ to: "ann", amount }));
  return ids;
}

describe("through a pipe", () => {
  test("each line answers one action", async () => {
    const { gate, cli, hold, statusOf, effects } = await project();
    const ids = await holdMany(hold, 5);
    const { code, stdout } = await cli(["review", "--json"], { input: "\ufeffYes\r\n\r\nno, wrong account\r\nn\r\n" });
    expect(code).toBe(0);
    expect(jsonLines(stdout).map(({ actionId }) => actionId)).toEqual([ids[0], ids[2], ids[3]]);
    await gate.wait(ids[0]);
    expect(await Promise.all(ids.map(statusOf))).toEqual(["executed", "pending", "rejected", "rejected", "pending"]);
    expect((await gate.get(ids[2])).note).toBe("wrong account");
    expect(effects).toEqual([{ to: "ann", amount: 1 }]);
  });

  test("where the schema turns dollars into cents, an edit is made in dollars", async () => {
    const input = z.object({ to: z.string(), amount: z.number().transform((dollars) => dollars * 100) });
    const { gate, cli, hold, effects } = await project({ tool: { input } });
    const id = await hold({ to: "ann", amount: 140 });
    expect((await cli(["review"], { input: "amount=99\ny\n" })).stdout).toContain("amount: 140 -> 99");
    await eventually(async () => (await gate.get(id)).args).toEqual({ to: "ann", amount: 9900 });
    expect(effects).toEqual([]);
  });

  test("nothing but yes approves", async () => {
    const answers = ["", " ", "ok", "yy", "yes but", "y?", "1", "true", "nope", "next"];
    const { gate, cli, hold } = await project();
    await holdMany(hold, answers.length + 1);
    const before = await gate.events();
    const { code, stderr } = await cli(["review"], { input: `${answers.join("\n")}\n` });
    expect(code).toBe(0);
    expect(stderr.match(/^Left .* pending/gm)).toHaveLength(answers.length);
    expect(await gate.events()).toEqual(before);
  });

  test("goes on past the first page", async () => {
    const { gate, cli, hold } = await project();
    await holdMany(hold, 105);
    await cli(["review"], { input: "n\n".repeat(105) });
    expect((await gate.list({ status: "pending" })).actions).toEqual([]);
  });

  test("an id picks one action, which must be pending", async () => {
    const { cli, hold, statusOf } = await project();
    const ids = await holdMany(hold, 2);
    expect((await cli(["review", ids[1]], { input: "n\nn\n" })).code).toBe(0);
    expect(await Promise.all(ids.map(statusOf))).toEqual(["pending", "rejected"]);
    const late = await cli(["review", ids[1]], { input: "y\n" });
    expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining("is rejected") });
  });

  test.each([
    ["a JSON object", 'e\n{"to":"007","amount":30}\ny\n'],
    ["JSON over several lines", 'edit\n{\n  "to": "007",\n  "amount": 30\n}\nyes\n'],
    ["fields", "e\n\n007\n30\n-\ny\n"],
    ["corrections", "to=007\nam = 30\nmemo=-\ny\n"],
  ])("an edit given as %s is shown, confirmed and run", async (_how, input) => {
    const shape = z.object({ to: z.string(), amount: z.number(), memo: z.string().optional() });
    const { gate, cli, hold, effects } = await project({ tool: { input: shape } });
    const id = await hold({ to: "ann", amount: 40, memo: "hi" });
    const { code, stdout } = await cli(["review"], { input });
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Changes +\| to: "ann" -> "007"\n.*amount: 40 -> 30\n.*memo: "hi" -> \(absent\)$/m);
    await gate.wait(id);
    expect(effects).toEqual([{ to: "007", amount: 30 }]);
  });

  test.each([
    ["is not confirmed", 'e\n{"to":"ann","amount":30}\n\n', 0, "pending"],
    ["is cut short", "e\n\n\n", 0, "still pending"],
    ["breaks a rule", "e\n\n\n900\ny\n", 1, "Too much"],
    ["breaks the schema", 'e\n{"to":"ann"}\ny\n', 1, "amount"],
    ["is a correction that is not confirmed", "amount=30\n\n", 0, "pending"],
    ["corrects an unknown field", "amuont=30\ny\ny\n", 1, "amuont: must name one of to, amount"],
    ["corrects a field with a bad value", "to=bob\namount=lots\ny\ny\n", 1, "amount: must be a JSON value"],
    ["is not JSON", "e\n{to: 1}\ny\ny\n", 1, "not valid JSON"],
    ["is never closed", 'e\n{"to":"ann"\n\ny\ny\n', 1, "not valid JSON"],
    ["is a list", "e\n[]\ny\ny\n", 1, "one JSON object"],
    ["has a bad number", "e\n\n\n1,200\ny\ny\n", 1, "amount: must be a JSON value"],
    ["would be rounded", 'e\n{"to":"ann","amount":1234567890123456781}\ny\n', 1, "more digits"],
  ])("an edit that %s changes no action", async (_how, input, code, why) => {
    const { gate, cli, hold } = await project({ policy: CAP });
    await holdMany(hold, 2);
    const before = await gate.events();
    expect(await cli(["review"], { input })).toMatchObject({ code, stderr: expect.stringContaining(why) });
    expect(await gate.events()).toEqual(before);
  });

  test("a correction names one field, and a note may quote one", async () => {
    const input = z.object({ n: z.number(), name: z.string(), nature: z.string() });
    const { gate, cli, hold } = await project({ tool: { input } });
    const ids = [];
    for (const n of [1, 2, 3]) ids.push(await hold({ n, name: "a", nature: "b" }));
    const { stderr } = await cli(["review"], { input: "n = 7\nname=x=y\ny\nn name=a is wrong\nna=c\ny\n" });
    expect(stderr).toContain("na: must name one of");
    expect(await Promise.all(ids.map((id) => gate.get(id)))).toMatchObject([
      { args: { n: 7, name: "x=y", nature: "b" } },
      { status: "rejected", note: "name=a is wrong" },
      { status: "pending", edited: false },
    ]);
  });

  test("an unsure call shows its confidence and reason, which stay on record beside the correction", async () => {
    const { gate, cli, hold, effects } = await project({ tool: { tier: 2, minConfidence: 0.8 } });
    const id = await hold({ to: "ann", amount: 40 }, { confidence: 0.55, reason: "Two people are called Ann" });
    const { stdout } = await cli(["review"], { input: "to=anne\ny\n" });
    expect(stdout).toMatch(/^Model says +\| "Two people are called Ann".*\nConfidence +\| 0\.55/m);
    await gate.wait(id);
    expect(effects).toEqual([{ to: "anne", amount: 40 }]);
    expect(await gate.get(id)).toMatchObject({
      proposedArgs: { to: "ann" },
      confidence: 0.55,
      reason: "Two people are called Ann",
    });
  });

  test("a preview's diff is shown in its own lines, with hidden characters escaped", async () => {
    const details = { path: "a.txt", diff: "@@ -1 +1 @@\n-milk\r\n+tea\u202e\u001b[2K\n" };
    const { cli, hold } = await project({ tool: { preview: () => ({ summary: "Edit", details }) } });
    const id = await hold();
    for (const command of ["show", "review"]) {
      const { stdout } = await cli([command, id]);
      expect(stdout.replace(/ +\|/g, "|")).toContain(
        'Details| {\n|   "path": "a.txt"\n| }\nDiff| @@ -1 +1 @@\n| -milk\\r\n| +tea\\u202e\\u001b[2K\nArguments|',
      );
    }
  });

  test("a yes is for the version that was shown", async () => {
    const { gate, start, hold } = await project({ policy: "rules: [{ then: ask, approvers: { quorum: 2 } }]" });
    const id = await hold();
    const { shown, type, done } = start(["review", "--by", "lee"]);
    await shown(QUESTION);
    await gate.approve(id, { by: "kim", args: { to: "mallory", amount: 40 } });
    type("y\n");
    expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining("not the version") });
    expect(await gate.get(id)).toMatchObject({ status: "pending", votes: [{ by: "kim" }] });
  });

  test("an answer meant for an action that someone else decided does not fall to the next", async () => {
    const { gate, start, hold, statusOf } = await project();
    const ids = await holdMany(hold, 3);
    const { shown, type, done } = start(["review"]);
    await shown(QUESTION);
    await gate.reject(ids[1], { by: "kim" });
    type("n\ny\nn\n");
    expect((await done).code).toBe(1);
    expect(await statusOf(ids[2])).toBe("pending");
  });
});

describe("at a terminal", () => {
  function reviewAtTerminal(context, cwd) {
    const version = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout ?? "";
    skipWithout(context, "util-linux's script", version.includes("util-linux"));
    const env = { NODE: process.execPath, CLI, SHELL: "/bin/sh" };
    return startProcess("script", ["-qec", 'exec "$NODE" "$CLI" review', "/dev/null"], { cwd, env });
  }

  test('delete_user_data is invalid with "abc", and with 42 is asked for, approved and run', async (context) => {
    const { cwd, gate, propose, effects } = await project({
      tool: {
        name: "delete_user_data",
        tier: 4,
        input: z.object({ user_id: z.int() }),
        preview: ({ user_id }) => `Delete all data of user ${user_id}`,
      },
    });
    expect(await propose({ user_id: "abc" })).toMatchObject({
      status: "invalid",
      message: expect.stringContaining("user_id"),
    });
    const { status, actionId } = await propose({ user_id: 42 });
    expect(status).toBe("pending");

    const { shown, type, done } = reviewAtTerminal(context, cwd);
    await shown("Delete all data of user 42");
    await shown(QUESTION);
    expect(effects).toEqual([]);
    type("y\r");
    expect((await done).code).toBe(0);
    expect((await gate.wait(actionId)).status).toBe("executed");
    expect(effects).toEqual([{ user_id: 42 }]);
  });

  test("what was typed ahead, whole lines or half of one, answers nothing", async (context) => {
    const { cwd, gate, hold, statusOf } = await project();
    const ids = await holdMany(hold, 3);
    const { shown, type, done } = reviewAtTerminal(context, cwd);
    type("y\ry");
    for (const keys of ["\r", "y\ry\ry", "\r"]) {
      await shown(QUESTION);
      type(keys);
    }
    await done;
    await gate.wait(ids[1]);
    expect(await Promise.all(ids.map(statusOf))).toEqual(["pending", "executed", "pending"]);
  });

  test("a mistyped or refused edit is asked for again", async (context) => {
    const { cwd, gate, hold, effects } = await project({ policy: CAP });
    const id = await hold();
    const { shown, type, done } = reviewAtTerminal(context, cwd);
    for (const [question, keys] of [
      [QUESTION, "sum=5\r"],
      ["must name one of", ""],
      [QUESTION, "e\r"],
      ["field by field: ", "\r"],
      ['to ["ann"]: ', "\r"],
      ["amount [40]: ", "lots\r"],
      ["amount [40]: ", "900\r"],
      [QUESTION, "y\r"],
      ["Too much", ""],
      [QUESTION, "e\r"],
      ["field by field: ", '{\r"to": "ann",\r"amount": 90\r}\r'],
      [QUESTION, "y\r"],
    ]) {
      await shown(question);
      type(keys);
    }
    expect((await done).code).toBe(0);
    await gate.wait(id);
    expect(effects).toEqual([{ to: "ann", amount: 90 }]);
  });

  test.for([
    ["Ctrl-C", "y\x03"],
    ["Ctrl-D", "\x04"],
  ])("%s stops, and approves nothing", async ([, keys], context) => {
    const { cwd, hold, statusOf } = await project();
    const id = await hold();
    const { shown, type, done } = reviewAtTerminal(context, cwd);
    await shown(QUESTION);
    type(keys);
    expect((await done).stdout).toContain("Stopped.");
    expect(await statusOf(id)).toBe("pending");
  });
});
