import { execFileSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { servicesOf } from "../../src/gate/index.js";
import { fileTools } from "../../src/index.js";
import { ledgerPath, openGate, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";

const lead = { by: "lead" };

async function workspace(files = {}, policy = {}, tools = fileTools()) {
  const root = realpathSync(scratch());
  const at = (path) => join(root, path);
  for (const [path, content] of Object.entries({
    "countersign.yaml": `${JSON.stringify({ workspace: ".", ...policy })} # needle`,
    ...files,
  })) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  }
  const gate = await openGate({ tools, policy: at("countersign.yaml") });
  const call = (tool, args, rest) => gate.propose({ session: "s1", tool, args, ...rest });
  return { at, gate, call, text: (path) => readFileSync(at(path), "utf8") };
}

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

describe("reading", () => {
  test("read_file gives a long file in parts that join up", async () => {
    const whole = `${"x".repeat(999)}\n`.repeat(250);
    const { call } = await workspace({ long: whole });
    const parts = [];
    for (let line = 1; line; line = parts.at(-1).nextLine)
      parts.push((await call("read_file", { path: "long", line })).result);
    expect(parts).toHaveLength(3);
    expect(parts.map(({ content }) => content).join("")).toBe(whole);
  });

  test.each([
    ["absent", "does not exist"],
    ["sub", "is a folder"],
    ["pipe", "not a regular file"],
    ["binary", "not UTF-8 or UTF-16 text"],
    ["huge", "larger than 4 MiB"],
  ])("reading %s fails with its cause", async (path, cause) => {
    const { at, call } = await workspace({
      "sub/a": "",
      binary: Buffer.from([0xc3, 0x28]),
      huge: Buffer.alloc(5 << 20),
    });
    execFileSync("mkfifo", [at("pipe")]);
    expect(await call("read_file", { path })).toMatchObject({
      status: "failed",
      message: expect.stringContaining(cause),
    });
  });

  test("glob and search follow no link, and skip the gate's own files", async () => {
    const { at, call } = await workspace({
      "a.md": "hay\r\nNeedle\r\n",
      "sub/b (1).md": utf16("needle"),
      ".git/c.md": "needle",
    });
    const outside = scratch();
    writeFileSync(join(outside, "secret.md"), "needle");
    symlinkSync(outside, at("out"));
    symlinkSync(join(outside, "secret.md"), at("link.md"));
    expect((await call("glob", { pattern: "**" })).result.files).toEqual(["a.md", "sub/b (1).md"]);
    expect((await call("glob", { pattern: "* (1).md", path: "sub" })).result.files).toEqual(["b (1).md"]);
    expect((await call("search", { pattern: "needle$", ignore_case: true })).result.matches).toEqual([
      { file: "a.md", line: 2, text: "Needle" },
      { file: "sub/b (1).md", line: 1, text: "needle" },
    ]);
    expect((await call("search", { pattern: "hay", path: "a.md" })).result.matches).toHaveLength(1);
    expect((await call("glob", { pattern: "*", path: "out" })).status).toBe("denied");
    for (const pattern of ["../*", "/etc/*", "*a*a*a*a*a*b"])
      expect((await call("glob", { pattern })).status).toBe("failed");
    expect((await call("search", { pattern: "(" })).message).toContain("pattern:");
  });

  test("their output is bounded, and says so", async () => {
    const { call } = await workspace(
      Object.fromEntries(Array.from({ length: 520 }, (_, n) => [`f${n}`, "a".repeat(900)])),
    );
    const [listed, found] = [await call("glob", { pattern: "*" }), await call("search", { pattern: "(a+)+$" })];
    expect([listed.result.files.length, listed.result.truncated]).toEqual([500, true]);
    expect([found.result.matches.length, found.result.truncated, found.result.matches[0].text.length]).toEqual([
      200,
      true,
      300,
    ]);
  });
});

describe("writing", () => {
  test("a rollback restores every byte and mode, and the old content is shown to nobody", async () => {
    const image = Buffer.from([0, 255, 1]);
    const { at, gate, call, text } = await workspace({ "run.sh": "old-content\n", image });
    chmodSync(at("run.sh"), 0o750);
    await call("write_file", { path: "run.sh", content: "one $&\n" });
    await call("edit_file", { path: "run.sh", old_text: "one", new_text: "$& two" });
    await call("write_file", { path: "new/deep/file", content: "" });
    await call("delete_file", { path: "image" });
    expect([text("run.sh"), statSync(at("run.sh")).mode & 0o777, existsSync(at("image"))]).toEqual([
      "$& two $&\n",
      0o750,
      false,
    ]);
    expect(JSON.stringify([await gate.list(), await gate.events()])).not.toMatch(/old-content|b2xkLWNvbnRlbnQ/);

    expect((await gate.rollback({ session: "s1", ...lead })).ok).toBe(true);
    expect(readdirSync(at(".")).sort()).toEqual(["countersign.yaml", "image", "run.sh"]);
    expect([text("run.sh"), statSync(at("run.sh")).mode & 0o777, readFileSync(at("image"))]).toEqual([
      "old-content\n",
      0o750,
      image,
    ]);
    expect((await gate.verify()).problems).toEqual([]);
  });

  test("undo leaves a file that someone has changed since", async () => {
    const { at, gate, call, text } = await workspace({ a: "1" });
    const { actionId } = await call("write_file", { path: "a", content: "2" });
    writeFileSync(at("a"), "3");
    expect((await gate.undo(actionId, lead)).status).toBe("failed");
    expect(text("a")).toBe("3");
  });

  test("a preview is a diff, and a file that changes during the hold is asked about again", async () => {
    const { at, gate, call, text } = await workspace({ a: "one\ntwo\n" });
    const held = await call("edit_file", { path: "a", old_text: "two", new_text: "2" }, { hold: true });
    expect(held.preview.summary).toBe(`Change ${at("a")} (+1 -1)`);
    expect(held.preview.details.diff).toBe(`--- ${at("a")}\n+++ ${at("a")}\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n`);
    writeFileSync(at("a"), "zero\ntwo\n");
    const again = await gate.approve(held.actionId, { ...lead, digest: held.digest });
    expect(again).toMatchObject({ status: "pending", code: "basis_changed" });
    await gate.approve(held.actionId, { ...lead, digest: again.digest });
    expect(text("a")).toBe("zero\n2\n");
  });

  test.each([
    ["a byte-order mark and CRLF", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
    ["UTF-16LE", utf16],
    ["UTF-16BE", (text) => utf16(text).swap16()],
  ])("an edit or a write keeps %s", async (_, save) => {
    const { at, call } = await workspace({ a: save("一\ntwo\nthree\n") });
    await call("edit_file", { path: "a", old_text: "一\ntwo", new_text: "1\n2" });
    expect(readFileSync(at("a"))).toEqual(save("1\n2\nthree\n"));
    await call("write_file", { path: "a", content: (await call("read_file", { path: "a" })).result.content });
    expect(readFileSync(at("a"))).toEqual(save("1\n2\nthree\n"));
  });

  test("an edit that is absent or ambiguous changes nothing, and says how to mend it", async () => {
    const { call, text } = await workspace({ a: "x x" });
    const edit = (fields) => call("edit_file", { path: "a", new_text: "y", ...fields });
    expect((await edit({ old_text: "z" })).message).toContain("copy the text exactly");
    expect((await edit({ old_text: "x" })).message).toContain("2 times");
    expect(text("a")).toBe("x x");
    await edit({ old_text: "x", replace_all: true });
    expect(text("a")).toBe("y y");
  });

  test("parallel edits all land, and writing A, B, A leaves A", async () => {
    const letters = [..."abcdefgh"];
    const { call, text } = await workspace({ f: letters.join("") });
    await Promise.all(
      letters.map((letter) => call("edit_file", { path: "f", old_text: letter, new_text: letter.toUpperCase() })),
    );
    expect(text("f")).toBe("ABCDEFGH");
    for (const content of "ABA") await call("write_file", { path: "f", content });
    expect(text("f")).toBe("A");
  });
});

test.each([
  ["{a,b}+b.txt", ["a+b.txt"]],
  ["{?,?,?}+z", []],
  ["app/(shop)/*", ["app/(shop)/page.ts"]],
  ["app/\\(shop\\)/*", ["app/(shop)/page.ts"]],
])("the glob %s is no regular expression", async (pattern, files) => {
  const { call } = await workspace({ "a+b.txt": "", "aab.txt": "", abcz: "", "app/(shop)/page.ts": "" });
  expect((await call("glob", { pattern })).result.files).toEqual(files);
});

test("read_file says when it cuts a line short", async () => {
  const { call } = await workspace({ long: `short\n${"x".repeat(150_000)}` });
  expect((await call("read_file", { path: "long" })).result).not.toHaveProperty("truncated");
  expect((await call("read_file", { path: "long", line: 2 })).result.truncated).toBe(true);
});

test("many changes to a file of many lines are previewed by their sizes, and one as a diff", async () => {
  const { call } = await workspace({ zeros: `first\n${"0\n".repeat(200_000)}` });
  const preview = async (edit) =>
    (await call("edit_file", { path: "zeros", replace_all: true, ...edit }, { dryRun: true })).preview.summary;
  expect(await preview({ old_text: "first", new_text: "one" })).toContain("(+1 -1)");
  expect(await preview({ old_text: "0\n".repeat(200), new_text: `${"0\n".repeat(199)}1\n` })).toContain("too large");
});

describe("nothing is lost", () => {
  const edit = { path: "a", old_text: "only", new_text: "no" };

  /** A gate on the ledger of a process that was killed just after its change. */
  async function afterKill(tool, args) {
    const { at } = await workspace({ a: "the only copy" });
    const options = { policy: at("countersign.yaml"), store: ledgerPath() };
    const { ended } = startProgram(`
      const { fileTools } = await import("./dist/index.js");
      const tools = fileTools().map((tool) => ({
        ...tool,
        execute: (...given) => tool.execute(...given).then(() => process.kill(process.pid, "SIGKILL")),
      }));
      const gate = await createGate({ tools, ...${JSON.stringify(options)} });
      await gate.propose(${JSON.stringify({ session: "s1", tool, args })});
    `);
    expect((await ended).signal).toBe("SIGKILL");
    const gate = await openGate({ tools: fileTools(), ...options, clock: { now: () => Date.now() + 600_000 } });
    await expect.poll(async () => (await gate.list()).actions[0].status, { timeout: 30_000 }).toBe("executed");
    return { at, gate };
  }

  test.each([
    ["delete_file", { path: "a" }],
    ["write_file", { path: "a", content: "" }],
    ["edit_file", edit],
    ["write_file", { path: "new/b", content: "" }],
  ])("a kill just after %s %j is recovered and undone", async (tool, args) => {
    const { at, gate } = await afterKill(tool, args);
    expect((await gate.rollback({ session: "s1", ...lead })).ok).toBe(true);
    expect([readFileSync(at("a"), "utf8"), existsSync(at("new"))]).toEqual(["the only copy", false]);
    expect((await gate.verify()).problems).toEqual([]);
  });

  test.each([
    ["an exit", "process.exit()"],
    ["a kill", "process.kill(process.pid, 'SIGKILL')"],
  ])("%s in the middle of a write leaves no partial file, once it is recovered", async (_how, stop) => {
    const { at, text } = await workspace({ a: "the only copy" });
    const options = { policy: at("countersign.yaml"), store: ledgerPath() };
    await startProgram(`
      fs.promises.rename = () => ${stop};
      (await import("node:module")).syncBuiltinESMExports();
      const gate = await createGate({ tools: (await import("countersign")).fileTools(), ...${JSON.stringify(options)} });
      await gate.propose(${JSON.stringify({ session: "s1", tool: "edit_file", args: edit })});
    `).ended;
    expect(readdirSync(at("."))).toHaveLength(stop.includes("exit") ? 2 : 3);
    const gate = await openGate({ tools: fileTools(), ...options, clock: { now: () => Date.now() + 600_000 } });
    await expect.poll(() => readdirSync(at(".")).sort(), { timeout: 60_000 }).toEqual(["a", "countersign.yaml"]);
    expect([text("a"), (await gate.list()).actions[0].status]).toEqual(["the only copy", "unknown"]);
  });

  test("a write that the disk cuts short is refused", async () => {
    const { at, text } = await workspace({ a: "the only copy" });
    const program = `
      const { replaceAtomically } = await import("./dist/util/files/atomic.js");
      await replaceAtomically(process.argv[1], "x".repeat(100_000)).catch(({ code }) => console.log(code));`;
    const limited = ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, "--input-type=module", "-e", program];
    expect(execFileSync("sh", [...limited, at("a")], { encoding: "utf8" })).toBe("EFBIG\n");
    expect([text("a"), readdirSync(at(".")).sort()]).toEqual(["the only copy", ["a", "countersign.yaml"]]);
  });

  test("a file with the longest name can be written", async () => {
    const path = "é".repeat(127);
    const { call, text } = await workspace({ [path]: "old" });
    await call("write_file", { path, content: "new" });
    expect(text(path)).toBe("new");
  });

  test("the copy that is stored first goes with a recorded success, or else with a prune", async () => {
    const copiesIn = (gate) =>
      servicesOf(gate).ledger.transact({ prefixes: ["memento/"] }, ({ entries }) => ({ value: entries.size }));
    const unharmed = await workspace({ a: "the only copy" });
    await unharmed.call("edit_file", edit);
    const { gate } = await afterKill("edit_file", edit);
    expect([await copiesIn(unharmed.gate), await copiesIn(gate)]).toEqual([0, 1]);
    await gate.prune({ session: "s1", ...lead });
    expect(await copiesIn(gate)).toBe(0);
  });

  test.each(["a", "sub", "absent", "../outside"])(
    "deleting a link to %s removes the link, and undo brings it back",
    async (target) => {
      const { at, gate, call, text } = await workspace({ a: "the only copy", "sub/b": "" });
      symlinkSync(target, at("link"));
      const held = await call("delete_file", { path: "link" }, { hold: true });
      expect((await gate.approve(held.actionId, lead)).result).toEqual({ path: at("link"), deleted: true });
      expect([readdirSync(at(".")).sort(), text("a")]).toEqual([["a", "countersign.yaml", "sub"], "the only copy"]);
      await gate.undo(held.actionId, lead);
      expect(readlinkSync(at("link"))).toBe(target);
    },
  );

  test("a file with a hard link is refused", async () => {
    const { at, call, text } = await workspace({ a: "the only copy" });
    linkSync(at("a"), at("b"));
    expect(await call("edit_file", edit)).toMatchObject({
      status: "failed",
      message: expect.stringContaining("hard link"),
    });
    expect([text("a"), statSync(at("a")).nlink]).toEqual(["the only copy", 2]);
  });

  // Only root can make a file of another owner.
  describe.runIf(process.getuid?.() === 0)("a file of another owner", () => {
    test("keeps its owner through an edit, and a deletion that is undone", async () => {
      const { at, gate, call } = await workspace({ a: "the only copy" });
      chownSync(at("a"), 1234, 5678);
      expect((await call("edit_file", edit)).status).toBe("executed");
      expect(statSync(at("a"))).toMatchObject({ uid: 1234, gid: 5678 });
      await gate.undo((await call("delete_file", { path: "a" })).actionId, lead);
      expect(statSync(at("a"))).toMatchObject({ uid: 1234, gid: 5678 });
    });

    test("is refused where the process cannot keep its owner", async () => {
      const { at, text } = await workspace({ a: "the only copy" });
      chmodSync(at("."), 0o777);
      const { ended } = startProgram(`
        const { replaceAtomically } = await import("./dist/util/files/atomic.js");
        process.chdir(${JSON.stringify(at("."))});
        process.setuid(1234);
        await replaceAtomically("a", "new").catch(({ message }) => console.log(message));
      `);
      expect((await ended).output).toContain("would lose its owner");
      expect([text("a"), readdirSync(at(".")).sort()]).toEqual(["the only copy", ["a", "countersign.yaml"]]);
    });
  });
});

describe("secrets, and files that run code", () => {
  test.each([
    [".env", "pending", "pending"],
    ["api/.ENV.production", "pending", "pending"],
    ["keys/id_ed25519", "pending", "pending"],
    ["tls/server.key", "pending", "pending"],
    [".aws/credentials", "pending", "pending"],
    [".git/config", "pending", "pending"],
    [".git/hooks/pre-commit", "executed", "pending"],
    [".github/workflows/ci.yml", "executed", "pending"],
    [".vscode/tasks.json", "executed", "pending"],
    [".env.example", "executed", "executed"],
    [".ssh/id_rsa.pub", "executed", "executed"],
    [".gitignore", "executed", "executed"],
    ["src/env.ts", "executed", "executed"],
    ["src/secrets.ts", "executed", "executed"],
    ["package.json", "executed", "executed"],
  ])("%s: a read is %s, and a change is %s", async (path, read, change) => {
    const { call } = await workspace({ [path]: "KEY=1" });
    const calls = {
      read_file: {},
      edit_file: { old_text: "1", new_text: "2" },
      write_file: { content: "" },
      delete_file: {},
    };
    const statuses = [];
    for (const [tool, args] of Object.entries(calls)) statuses.push((await call(tool, { path, ...args })).status);
    expect(statuses).toEqual([read, change, change, change]);
  });

  test("search skips what a rule keeps from this session and principal, and what would be held", async () => {
    const rules = [
      { tool: "read_file", when: "args.path.endsWith('denied')", then: "deny" },
      { tool: "read_file", when: "args.path.endsWith('hr') && !('hr' in principal.roles)", then: "ask" },
      { tool: "read_file", when: "args.path in facts.written", then: "deny" },
    ];
    const many = Object.fromEntries(Array.from({ length: 520 }, (_, n) => [`f${n}`, ""]));
    const files = { ...many, ".env": "KEY", denied: "KEY", hr: "KEY", open: "KEY" };
    const { call } = await workspace(files, { rules, facts: { written: { from: "write_file", key: "args.path" } } });
    await call("write_file", { path: "written", content: "KEY" });
    const found = async (args, rest) => {
      const { matches, withheld } = (await call("search", { pattern: "KEY", ...args }, rest)).result;
      return [matches.map(({ file }) => file), withheld];
    };
    expect(await found()).toEqual([["open"], 4]);
    expect(await found({ pattern: "absent" })).toEqual([[], 4]);
    expect(await found({ path: ".env" })).toEqual([[], 1]);
    expect(await found({}, { session: "s2", principal: { id: "kim", roles: ["hr"] } })).toEqual([
      ["hr", "open", "written"],
      2,
    ]);
  });

  test.each([
    ["is renamed", { rules: [{ tool: "fs_read_file", then: "deny" }] }, "fs_"],
    ["is not on the allowlist", { allowlist: ["search"] }, ""],
    ["is of tier 3", { tools: { read_file: { tier: 3 } } }, ""],
  ])("search follows a read_file that %s", async (_what, policy, prefix) => {
    const tools = fileTools().map((tool) => ({ ...tool, name: prefix + tool.name }));
    const { call } = await workspace({ a: "KEY" }, policy, tools);
    expect((await call(`${prefix}search`, { pattern: "KEY" })).result).toMatchObject({ matches: [], withheld: 1 });
  });

  test("the approver sees the diff of a secret file, and the model nothing that depends on it", async () => {
    const { gate, call, text } = await workspace({ ".env": "KEY=hunter2\nPORT=1\n" });
    const edit = (old_text, rest) => call("edit_file", { path: ".env", old_text, new_text: "PORT=2" }, rest);
    const told = ({ status, message, preview }) => ({ status, message, preview });
    for (const rest of [{ dryRun: true }, {}])
      expect(told(await edit("KEY=h", rest))).toEqual(told(await edit("KEY=x", rest)));
    const held = await edit("PORT=1");
    expect((await gate.get(held.actionId)).preview.details.diff).toContain("hunter2");
    expect(JSON.stringify([held, await gate.approve(held.actionId, lead)])).not.toContain("hunter2");
    expect(text(".env")).toBe("KEY=hunter2\nPORT=2\n");
  });

  test("an allow rule lets one file through, to read_file and search alike", async () => {
    const rules = [{ tool: "read_file", when: "args.path.endsWith('/.env.test')", then: "allow" }];
    const { call } = await workspace({ ".env": "KEY", ".env.test": "KEY" }, { rules });
    expect((await call("read_file", { path: ".env.test" })).status).toBe("executed");
    expect((await call("read_file", { path: ".env" })).status).toBe("pending");
    expect((await call("search", { pattern: "KEY" })).result.matches).toMatchObject([{ file: ".env.test" }]);
  });

  test("no outcome holds the diff of a file that a rule keeps from read_file", async () => {
    const rules = [{ tool: "read_file", when: "args.path.endsWith('pay')", then: "deny" }];
    const { gate, call } = await workspace({ pay: "hunter2", other: "" }, { rules });
    const dry = await call("delete_file", { path: "pay" }, { dryRun: true });
    const held = await call("delete_file", { path: "other" }, { hold: true });
    const edited = await gate.approve(held.actionId, { ...lead, args: { path: "pay" } });
    expect((await gate.get(held.actionId)).preview.details.diff).toContain("hunter2");
    expect(JSON.stringify([dry, edited])).not.toContain("hunter2");
  });

  test("an edit cannot probe a file that a rule keeps from read_file", async () => {
    const { call } = await workspace({ a: "KEY=hunter2" }, { rules: [{ tool: "read_file", then: "deny" }] });
    const probe = async (text) => (await call("edit_file", { path: "a", old_text: text, new_text: text })).message;
    expect(await probe("KEY=h")).toBe(await probe("KEY=x"));
  });
});
