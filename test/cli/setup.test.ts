import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../support/shared.js";
import { folderWith, project } from "./support.js";

describe("every command", () => {
  test("--version and --help succeed, on stdout", async () => {
    const { cli } = folderWith();
    const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    expect(await cli(["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
    expect(await cli(["approve", "--help"])).toMatchObject({ code: 0, stdout: expect.stringContaining("--config") });
  });

  test.each([
    [[], "Usage:"],
    [["pendng"], "Did you mean pending?"],
    [["show"], "missing required argument"],
    [["pending", "--limit", "ten"], "whole number from 1 to 1000"],
    [["pending", "--store", ""], "--store must not be empty"],
    [["pending", "--config", "absent.yaml"], "Cannot read absent.yaml: there is no such file."],
    [["approve", "a", "--args", " "], "--args must be a JSON object"],
    [["check"], "countersign init"],
    [["\x1b[2J"], "\\u001b[2J"],
  ])("%j is bad usage", async (args, message) => {
    const { code, stdout, stderr } = await folderWith().cli(args);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("global options go before or after the command's name", async () => {
    const { cwd, hold } = await project();
    const id = await hold();
    const { cli } = folderWith();
    for (const option of [
      ["--config", join(cwd, "countersign.yaml")],
      ["--store", join(cwd, ".countersign/ledger.db")],
    ]) {
      const before = await cli([...option, "--json", "pending"]);
      expect(JSON.parse(before.stdout).actions).toMatchObject([{ id }]);
      expect(await cli(["pending", ...option, "--json"])).toEqual(before);
    }
  });

  test("a missing ledger is empty, and is not created", async () => {
    const { cwd, cli, json } = folderWith();
    const stderr = expect.stringMatching(/no ledger at .* Run this in your agent's folder/);
    for (const command of ["pending", "log", "review"]) {
      expect(await cli([command])).toEqual({ code: 0, stdout: "", stderr });
    }
    for (const command of ["show", "approve", "reject", "review"]) {
      expect(await cli([command, "a"])).toEqual({ code: 1, stdout: "", stderr });
    }
    expect(await json(["pending"])).toEqual({ actions: [], cursor: null });
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("a short id is told where the whole one is, and an approval what will run it", async () => {
    const { cli, gate, hold } = await project();
    const id = await hold();
    await gate.close();
    const short = await cli(["approve", id.slice(0, 10)]);
    expect(short).toMatchObject({ code: 1, stderr: expect.stringContaining("whole id, as countersign pending") });
    expect((await cli(["approve", id])).stdout).toContain("start your agent again");
  });

  test("a file that is no ledger is refused untouched", async () => {
    const text = "Not a database. ".repeat(100);
    const { cwd, cli } = folderWith({ "notes.txt": text });
    const { code, stderr } = await cli(["pending", "--store", "notes.txt"]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/^.*notes\.txt.*\n$/);
    expect(readFileSync(join(cwd, "notes.txt"), "utf8")).toBe(text);
  });

  test("a default policy that is bad, or a broken link, never gives way to the defaults", async () => {
    expect((await folderWith({ "countersign.yaml": "rulez: []" }).cli(["pending"])).code).toBe(2);
    const { cwd, cli } = folderWith();
    symlinkSync("moved.yaml", join(cwd, "countersign.yaml"));
    expect((await cli(["pending"])).code).toBe(2);
  });
});

describe("init", () => {
  test("its policy passes check, and so it does with every example switched on", async () => {
    const { cwd, cli, json } = folderWith({ "tools.ts": "export default [];" });
    expect((await cli(["init"])).code).toBe(0);
    expect(await json(["check"])).toMatchObject({ ok: true, rules: 0 });

    const file = join(cwd, "countersign.yaml");
    writeFileSync(file, readFileSync(file, "utf8").replace(/# (?=- |"|\w+: )/g, ""));
    expect(await json(["check"])).toMatchObject({ ok: true, rules: 2, limits: 2 });
    expect(readdirSync(cwd)).toEqual(["countersign.yaml", "tools.ts"]);
  });

  test("overwrites only with --force", async () => {
    const { cwd, cli } = folderWith({ "countersign.yaml": "name: mine" });
    const read = () => readFileSync(join(cwd, "countersign.yaml"), "utf8");
    expect(await cli(["init"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--force") });
    expect(read()).toBe("name: mine");
    expect((await cli(["init", "--force"])).code).toBe(0);
    expect(read()).toContain("limits:");
  });

  test("writes no password into the policy", async () => {
    const { cwd, cli } = folderWith();
    for (const store of ["postgres://u:hunter2@127.0.0.1:1/db", "postgres://127.0.0.1:1/db?password=hunter2"]) {
      const { code, stderr } = await cli(["init", "--store", store]);
      expect([code, stderr, readdirSync(cwd)]).toEqual([2, expect.stringMatching(/^(?!.*hunter2).*PGPASSWORD/), []]);
    }
    expect((await cli(["init", "--store", `postgres://u:\${PASSWORD}@127.0.0.1:1/db`])).code).toBe(0);
  });

  test("writes where --config says, and keeps --store pointing at the same file", async () => {
    const { cli } = folderWith();
    await cli(["init", "--config", "etc/policy.yaml", "--store", "var/ledger.db"]);
    const named = await cli(["pending", "--store", "var/ledger.db"]);
    expect(await cli(["pending", "--config", "etc/policy.yaml"])).toEqual(named);
  });
});

describe("check", () => {
  const withModule = (source) => folderWith({ "countersign.yaml": "module: ./tools.ts", "tools.ts": source });
  const tool = (name, input) => `{ name: "${name}", input: ${JSON.stringify(input)}, execute: (): void => {} }`;

  test("names the file, line and nearest key of each problem", async () => {
    const { cli } = folderWith({ "countersign.yaml": "name: a\nrulez: []\nlimitz: []\n" });
    const { code, stderr } = await cli(["check"]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/^countersign.yaml:2:1: .*"rules"\.\ncountersign.yaml:3:1: .*"limits"\.\n$/);
    expect(JSON.parse((await cli(["check", "--json"])).stderr).error.code).toBe("invalid_policy");
  });

  test("passes an empty policy, with a warning", async () => {
    const { code, stderr } = await folderWith({ "countersign.yaml": "" }).cli(["check"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("sets nothing")]);
  });

  test("reads a policy saved as UTF-16 with CRLF", async () => {
    const saved = Buffer.from("\ufeffrules:\r\n\r\n  - { tool: 退款, then: deny }\r\n", "utf16le");
    expect(await folderWith({ "countersign.yaml": saved }).json(["check"])).toMatchObject({ ok: true, rules: 1 });
  });

  test("fails on each schema that cannot compile, and on a name used twice", async () => {
    const good = tool("good", { type: "object" });
    const { cli } = withModule(`export default [${tool("bad", { type: "objekt" })}, ${good}, ${good}];`);
    const { code, stdout } = await cli(["check", "--json"]);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      problems: [expect.stringContaining('"bad"'), expect.stringContaining('named "good"')],
    });
  });

  test("ends, with clean JSON, though the module logs and leaves a timer", async () => {
    const tools = `export default [${tool("good", { type: "object" })}];`;
    const { json } = withModule(`console.log("connected"); setInterval(() => {}, 1000); ${tools}`);
    expect(await json(["check"])).toMatchObject({ ok: true, tools: 1 });
  });

  test("reports a module that throws", async () => {
    const { code, stderr } = await withModule('throw new Error("no API key");').cli(["check"]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/tools\.ts failed to load: no API key\n$/);
  });
});

describe("in the wrong place", () => {
  test("an empty file is no ledger: it does not verify, and stays empty", async () => {
    const { cwd, cli } = folderWith({ "copy.db": "" });
    const { code, stderr } = await cli(["verify", "--store", "copy.db"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("There is no ledger")]);
    expect(readFileSync(join(cwd, "copy.db"), "utf8")).toBe("");
  });

  test("token create says when it had to make the ledger", async () => {
    const { cli } = folderWith({ "package.json": "{}" });
    const create = async () => (await cli(["token", "create", "--id", "ann", "--kind", "admin"])).stderr;
    expect(await create()).toContain("There was no ledger");
    expect(await create()).not.toContain("There was no ledger");
  });

  test.each([
    [["init", "--config", "policy.json"], "writes YAML"],
    [["backup", "copies/"], "names a folder"],
  ])("%j is refused", async (args, message) => {
    expect(await folderWith().cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});
