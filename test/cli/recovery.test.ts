import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { openGate } from "../support/gates.js";
import { folderWith, ledgerIn, project } from "./support.js";

const lost = () => {
  throw new Error("502");
};

/** Its lease and timeout have passed. */
async function inDoubt() {
  const folder = await project({ tool: { execute: lost }, clock: { now: () => Date.now() - 60_000 } });
  const id = await folder.hold();
  await folder.gate.approve(id, { by: "lee" });
  return { ...folder, id };
}

describe("resolve", () => {
  test("settles what pending lists as unknown, with a result", async () => {
    const { gate, cli, json, id } = await inDoubt();
    expect((await json(["pending"])).actions).toMatchObject([{ id, status: "unknown" }]);
    expect((await cli(["pending"])).stderr).toContain("countersign resolve");

    const { code } = await cli(["resolve", id, "--executed", "--result", '{"ref":"r1"}', "--by", "kim"]);
    expect(code).toBe(0);
    expect(await gate.get(id)).toMatchObject({ status: "executed", result: { ref: "r1" }, endedBy: "kim" });
    expect((await cli(["show", id])).stdout).toMatch(/^Attempts +\| 1, /m);

    const overruled = await cli(["resolve", id, "--not-executed", "--json"]);
    expect([overruled.code, JSON.parse(overruled.stderr).error.code]).toEqual([1, "not_unknown"]);
  });

  test("waits to rule an action out, takes a role, and leaves a contradiction in view until acknowledged", async () => {
    const policy = "rules: [{ then: ask, approvers: { role: finance } }]";
    const { cwd, gate, cli, hold } = await project({ policy, tool: { execute: lost } });
    const id = await hold();
    const finance = { by: "lee", roles: ["finance"] };
    await gate.approve(id, finance);
    const { quietAt } = await gate.get(id);
    expect((await cli(["show", id])).stdout).toContain(`until ${quietAt}`);
    expect((await cli(["resolve", id, "--executed"])).stderr).toContain("takes the role finance");
    expect(await cli(["resolve", id, "--not-executed", "--role", "finance"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`may still take effect until ${quietAt}`),
    });

    const clock = { now: () => Date.parse(quietAt) };
    const later = await openGate({ policy: join(cwd, "countersign.yaml"), store: ledgerIn(cwd), clock });
    await later.resolve(id, { ...finance, executed: false });
    await cli(["resolve", id, "--executed", "--role", "finance"]);
    expect((await cli(["pending"])).stderr).toContain(`countersign acknowledge ${id}`);
    expect((await cli(["acknowledge", id])).stdout).toBe(`Acknowledged. ${id} stays executed.\n`);
    expect((await cli(["pending"])).stderr).toBe("Nothing is pending.\n");
  });

  test("assumes nothing, and rounds nothing", async () => {
    const { cli, id, statusOf } = await inDoubt();
    for (const args of [
      [],
      ["--executed", "--not-executed"],
      ["--not-executed", "--result", "1"],
      ["--executed", "--result", ""],
      ["--executed", "--result", '{"id":12345678901234567890}'],
    ]) {
      expect((await cli(["resolve", id, ...args])).code, args.join(" ")).toBe(2);
    }
    expect((await cli(["resolve", id, "--not-executed", "--attempt", "2"])).code).toBe(1);
    expect(await statusOf(id)).toBe("unknown");
    await cli(["resolve", id, "--not-executed", "--attempt", "1"]);
    expect(await statusOf(id)).toBe("failed");
  });
});

// An inverse fails while the file `refuse` exists, loses its answer under `drop`, and lingers under `linger`.
const MODULE = `
  import { appendFileSync, existsSync } from "node:fs";
  import { setTimeout as sleep } from "node:timers/promises";
  const here = (name) => new URL(name, import.meta.url);
  const input = { type: "object", properties: { n: { type: "number" } } };
  const execute = ({ n }) => appendFileSync(here("effects"), "+" + n);
  async function undo({ n }) {
    console.log("undoing", n);
    if (existsSync(here("refuse"))) throw Object.assign(new Error("Not today"), { status: 403 });
    if (existsSync(here("linger"))) await sleep(700);
    appendFileSync(here("effects"), "-" + n);
    if (existsSync(here("drop"))) throw new Error("502");
  }
  export default [{ name: "book", tier: 3, input, execute, undo }, { name: "mail", tier: 3, input, execute }];`;

/** A session that ran the named tools in order, under a gate that has since closed. */
async function session(...names) {
  const folder = folderWith({
    "countersign.yaml": "module: ./tools.mjs\nrules: [{ then: allow }]",
    "tools.mjs": MODULE,
    effects: "",
  });
  const at = (name) => join(folder.cwd, name);
  const { default: tools } = await import(pathToFileURL(at("tools.mjs")).href);
  const gate = await openGate({ tools, policy: at("countersign.yaml"), store: ledgerIn(at("")) });
  const ids = [];
  for (const [index, tool] of names.entries()) {
    ids.push((await gate.propose({ session: "s", tool, args: { n: index + 1 } })).actionId);
  }
  const held = (await gate.propose({ session: "s", tool: "book", args: { n: 9 }, hold: true })).actionId;
  await gate.close();
  writeFileSync(at("effects"), "");
  return { ...folder, at, ids, held, effects: () => readFileSync(at("effects"), "utf8") };
}

describe("undo", () => {
  test("runs the inverse once, links the two, and leaves an approved action alone", async () => {
    const { cli, json, at, ids, held, effects } = await session("book");
    await cli(["approve", held]);
    writeFileSync(at("linger"), "");
    expect(await json(["undo", ids[0], "--dry-run"])).toMatchObject({ status: "previewed" });
    expect(effects()).toBe("");

    const { status, actionId: inverse } = await json(["undo", ids[0]]);
    expect(status).toBe("executed");
    expect(await cli(["undo", ids[0]])).toMatchObject({ code: 0, stdout: expect.stringContaining("already undone") });
    expect(effects()).toBe("-1");
    expect((await json(["show", held])).status).toBe("approved");
    expect((await cli(["show", ids[0]])).stdout).toContain(`Undone by    | ${inverse}`);
    expect((await cli(["show", inverse])).stdout).toContain(`Undoes       | ${ids[0]}`);
  });

  test("an inverse in doubt is not run again, and says how to settle it", async () => {
    const { cli, json, at, ids, effects } = await session("book");
    writeFileSync(at("drop"), "");
    const first = await cli(["undo", ids[0]]);
    const inverse = /countersign resolve (\S+)/.exec(first.stdout)[1];
    expect([first.code, (await cli(["undo", ids[0]])).code, effects()]).toEqual([1, 1, "-1"]);
    expect((await cli(["show", ids[0]])).stdout).toContain(`Undo tried   | ${inverse} (unknown)`);
    await cli(["resolve", inverse, "--executed"]);
    expect((await json(["show", ids[0]])).status).toBe("undone");
  });

  test("says why it cannot: no inverse, a pause, no module", async () => {
    const { cli, at, ids, effects } = await session("mail", "book");
    expect(await cli(["undo", ids[0]])).toMatchObject({ code: 1, stderr: expect.stringContaining("has no inverse") });
    await cli(["pause"]);
    expect(await cli(["undo", ids[1]])).toMatchObject({ code: 1, stdout: expect.stringContaining("--despite-pause") });
    expect([(await cli(["undo", ids[1], "--despite-pause"])).code, effects()]).toEqual([0, "-2"]);
    writeFileSync(at("countersign.yaml"), "");
    expect(await cli(["undo", ids[1]])).toMatchObject({ code: 2, stderr: expect.stringContaining("module:") });
  });
});

describe("rollback", () => {
  const rollback = ["rollback", "--session", "s"];

  test("a dry run lists every write, and the real one stops where it said", async () => {
    const { cli, ids, effects } = await session("book", "mail", "book", "book");
    const dry = await cli([...rollback, "--dry-run"]);
    expect([dry.code, effects()]).toEqual([1, ""]);
    expect(dry.stdout).toMatch(/would undo.*\n.*would undo.*\n.*no inverse.*\n.*would undo/);
    expect(dry.stdout).toContain(`Nothing ran. It would undo 2 of 4 actions, and stop at ${ids[1]}.`);

    const real = await cli(rollback);
    expect([real.code, effects()]).toEqual([1, "-4-3"]);
    expect(real.stdout).toContain(`Undid 2 of 4 actions, and stopped at ${ids[1]}.`);
    expect(real.stdout).toMatch(/not reached/);
  });

  test("goes on after a failed inverse, back to a given action", async () => {
    const { cli, json, at, ids, effects } = await session("book", "book", "book");
    writeFileSync(at("refuse"), "");
    expect(await cli(rollback)).toMatchObject({ code: 1, stdout: expect.stringMatching(/failed\..*Not today/) });
    rmSync(at("refuse"));
    expect(await json([...rollback, "--to", ids[0]])).toMatchObject({ ok: true });
    expect(effects()).toBe("-3-2");
  });

  test("two at once undo each action once, in order", async () => {
    const { cli, at, effects } = await session("book", "book");
    writeFileSync(at("linger"), "");
    const both = await Promise.all([cli(rollback), cli(rollback)]);
    expect([both.map(({ code }) => code), effects()]).toEqual([[0, 0], "-2-1"]);
  });

  test("a dry run foresees a pause, and the policy's dryRun makes every run dry", async () => {
    const { cli, at, ids, effects } = await session("book");
    writeFileSync(at("countersign.yaml"), "module: ./tools.mjs\ndryRun: true");
    const commands = [rollback, ["undo", ids[0]]];
    for (const command of commands) expect((await cli(command)).stderr).toContain("The policy sets dryRun");
    await cli(["pause"]);
    for (const command of commands) {
      expect(await cli(command)).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/Nothing ran.*--despite-pause/),
      });
    }
    expect(effects()).toBe("");
  });

  test("an unset variable or an unknown session undoes nothing", async () => {
    const { cli, effects } = await session("book");
    expect((await cli([...rollback, "--to", ""])).code).toBe(2);
    expect((await cli(["rollback", "--session", "other"])).code).toBe(1);
    expect(effects()).toBe("");
  });
});

describe("pause and resume", () => {
  test("an open gate obeys them, and pending tells", async () => {
    const { cli, json, propose, hold } = await project();
    await hold();
    expect(await cli(["pause", "--tool", "pay", "--reason", "Outage", "--by", "lee"])).toMatchObject({ stderr: "" });
    expect(await propose({ to: "bo", amount: 1 })).toMatchObject({ status: "denied", code: "paused" });
    expect((await cli(["pending"])).stderr).toMatch(/^Paused: tool pay, by lee at \S+: Outage\n$/);
    expect((await cli(["log"])).stdout).toMatch(/tool pay +paused by lee: Outage/);

    expect(await cli(["resume"])).toMatchObject({ code: 1, stdout: expect.stringContaining("Paused: tool pay") });
    expect(await json(["pauses"])).toMatchObject({ pauses: [{ tool: "pay", by: "lee" }] });
    expect(await json(["resume", "--tool", "pay"])).toEqual({ pauses: [] });
    expect((await propose({ to: "bo", amount: 1 })).status).toBe("pending");
    expect((await cli(["resume"])).code).toBe(0);
  });

  test("a pause that would stop nothing does not pass quietly", async () => {
    const { cli, gate, hold } = await project({ policy: "tools: { send_mail: { tier: 3 } }" });
    await hold();
    for (const [slip, meant] of Object.entries({ pya: "pay", sendMail: "send_mail" })) {
      expect(await cli(["pause", "--tool", slip])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`"${meant}"?`),
      });
    }
    expect(await gate.pauses()).toEqual([]);
    expect(await cli(["pause", "--tool", "pya", "--force"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Check the spelling"),
    });
    const elsewhere = folderWith();
    expect(await elsewhere.cli(["pause"])).toMatchObject({ code: 2, stdout: "" });
    expect(existsSync(join(elsewhere.cwd, ".countersign"))).toBe(false);
  });
});
