import { linkSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, win32 } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { isWithin, pathFault } from "../../src/util/files/paths.js";
import { openGate, scratch } from "../support/gates.js";

/** home/{work/{a.txt, sub/, links}, work2/, outside/secret, countersign.yaml, ledger.db} */
async function project(policy = "workspace: ./work") {
  const home = realpathSync(scratch());
  const at = (path) => join(home, path);
  for (const folder of ["work/sub", "work2", "outside/deep"]) mkdirSync(at(folder), { recursive: true });
  for (const file of ["work/a.txt", "outside/secret", "tools.js", "mcp.json"]) writeFileSync(at(file), "");
  const links = {
    "work/out": "../outside",
    "work/deep": "../outside/deep",
    "work/in": "sub",
    "work/dangling-out": "../outside/new",
    "work/dangling-in": "sub/new",
    "work/roundabout": "deep/../new",
    "work/loop": "loop",
    door: "work",
  };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, at(link));
  writeFileSync(at("countersign.yaml"), `module: ./tools.js\nmcpServers: ./mcp.json\n${policy}`);
  const input = z.object({ path: z.any().optional(), moves: z.array(z.object({ to: z.string() })).optional() });
  const tool = (name, tier) =>
    defineTool({ name, tier, input, paths: ["path", "moves.to"], repeat: "allow", execute: (args) => args });
  const open = (tools) => openGate({ tools, policy: at("countersign.yaml"), store: at("ledger.db") });
  const gate = await open([tool("read", 1), tool("write", 2)]);
  const send = (name, path, rest) => gate.propose({ session: "s1", tool: name, args: { path }, ...rest });
  return { at, gate, send, open };
}

describe("workspace mode", () => {
  test.each([
    ["a.txt", "work/a.txt"],
    ["./sub/../a.txt", "work/a.txt"],
    ["not/there/yet.txt", "work/not/there/yet.txt"],
    ["in/new.txt", "work/sub/new.txt"],
    ["dangling-in", "work/sub/new"],
    ["..hidden", "work/..hidden"],
    ["../door/a.txt", "work/a.txt"],
    [".", "work"],
  ])("the tool receives %s as the absolute path that was checked", async (path, real) => {
    const { at, send } = await project();
    expect((await send("write", path)).result).toEqual({ path: at(real) });
  });

  test.each([
    ["../outside/secret", "outside the workspace"],
    ["../work2/x", "outside the workspace"],
    ["/", "outside the workspace"],
    ["~/notes", "outside the workspace"],
    ["out/secret", "outside the workspace"],
    ["out/new/file", "outside the workspace"],
    ["dangling-out", "outside the workspace"],
    ["roundabout", "outside the workspace"],
    ["loop", "ELOOP"],
    ["a.txt/x", "ENOTDIR"],
    ["a\0b", "NUL"],
    ["C:\\Users\\x", "Windows path"],
    ["..\\..\\x", "Windows path"],
    [["a.txt", "../x"], "path[1]: leads outside"],
    [{ href: "x" }, "must be a path"],
  ])("%j is denied", async (path, why) => {
    const { send } = await project();
    const outcome = await send("read", path);
    expect(outcome).toMatchObject({ status: "denied", code: "path" });
    expect(outcome.message).toContain(why);
  });

  test("paths inside lists of objects are checked, and two spellings are one action", async () => {
    const { at, gate, send } = await project();
    const move = (to) => gate.propose({ session: "s1", tool: "write", args: { moves: [{ to: "a.txt" }, { to }] } });
    expect((await move("out/x")).message).toContain("moves[1].to: leads outside");
    expect((await move("b")).result.moves[1].to).toBe(at("work/b"));
    const held = await send("write", "a.txt", { hold: true });
    expect((await send("write", at("door/a.txt"))).actionId).toBe(held.actionId);
  });

  test("a root may be a link, and there may be several", async () => {
    const { at, send } = await project("workspace: [./door, ./work2]");
    expect((await send("read", "a.txt")).result.path).toBe(at("work/a.txt"));
    expect((await send("read", at("work2/x"))).status).toBe("executed");
    expect((await send("read", "out/secret")).status).toBe("denied");
  });

  test("each tenant has its own root, and no id leads out of it", async () => {
    const { at, send } = await project('workspace: "./work/{tenant}"');
    const as = (tenant) => ({ principal: { id: "agent", tenant } });
    expect((await send("write", "x", as("acme"))).result.path).toBe(at("work/acme/x"));
    expect((await send("write", "../acme/x", as("other"))).status).toBe("denied");
    for (const tenant of ["..", ".", "acme/..", "a\\b"])
      expect((await send("read", "x", as(tenant))).status).toBe("denied");
  });

  test("a folder that becomes a link during the hold is denied at the claim", async () => {
    const { at, gate, send } = await project();
    const { actionId } = await send("write", "sub/x", { hold: true });
    rmSync(at("work/sub"), { recursive: true });
    symlinkSync("../outside", at("work/sub"));
    expect(await gate.approve(actionId, { by: "lead" })).toMatchObject({ status: "denied", code: "path" });
  });

  test("an edit is checked, with the tool or without it", async () => {
    const { gate, send, open } = await project();
    const { actionId } = await send("write", "a.txt", { hold: true });
    for (const editor of [gate, await open([])]) {
      const edit = editor.approve(actionId, { by: "lead", args: { path: "out/x" } });
      await expect(edit).rejects.toThrow("leads outside");
    }
    const { result } = await gate.approve(actionId, { by: "lead", args: { path: "sub/b.txt" } });
    expect(result.path).toMatch(/work\/sub\/b.txt$/);
  });

  test("no path that passes leads outside", async () => {
    const { at, send } = await project();
    const part = fc.constantFrom("..", ".", "", "sub", "in", "out", "deep", "work", "door", "dangling-out", "new");
    const property = fc.asyncProperty(fc.array(part, { maxLength: 6 }), async (parts) => {
      const { result } = await send("read", parts.join("/"));
      if (!result) return;
      expect(`${result.path}/`.startsWith(at("work/"))).toBe(true);
      expect(result.path.slice(at("work").length)).not.toMatch(/^\/(in|out|deep|dangling-out)(\/|$)|\.\./);
    });
    await fc.assert(property, { seed: 4, numRuns: 200 });
  });
});

describe("in every mode", () => {
  const OWN = ["countersign.yaml", "ledger.db", "ledger.db-wal", "ledger.db-journal", "tools.js", "mcp.json"];

  test.each(["mode: full\nworkspace: .", "workspace: ."])(
    "the gate's own files are out of reach (%j)",
    async (policy) => {
      const { at, send } = await project(policy);
      symlinkSync("../countersign.yaml", at("work/soft"));
      linkSync(at("tools.js"), at("work/hard"));
      for (const path of [...OWN, "Countersign.YAML", "work/soft", "work/hard"]) {
        expect((await send("read", path)).message).toContain("the gate's own files");
      }
      expect((await send("write", ".")).message).toContain("a folder that holds");
      expect((await send("read", ".")).status).toBe("executed");
      expect((await send("write", "work")).status).toBe("executed");
    },
  );

  test("full lets other paths go anywhere", async () => {
    const { at, send } = await project("mode: full\nworkspace: ./work");
    expect((await send("write", "out/secret")).result.path).toBe(at("outside/secret"));
  });

  test("read_only denies every write, leaves it undeclared, and still checks paths", async () => {
    const { gate, send } = await project("mode: read_only\nworkspace: ./work");
    expect(await send("write", "a.txt")).toMatchObject({ status: "denied", code: "read_only" });
    expect((await send("read", "a.txt")).status).toBe("executed");
    expect((await send("read", "out/secret")).status).toBe("denied");
    expect(gate.declarations("mcp").map(({ name }) => name)).toEqual(["read"]);
  });
});

describe("by Windows' rules", () => {
  test.each([
    ["E:/jobs/a", true],
    ["e:\\JOBS", true],
    ["E:\\jobs2\\a", false],
    ["E:\\jobs\\..\\x", false],
    ["D:\\jobs\\a", false],
    ["\\\\host\\share\\jobs", false],
  ])("%s within e:\\jobs is %s", (path, within) => {
    expect(isWithin("e:\\jobs", path, win32)).toBe(within);
  });

  test("names that Windows would rewrite are refused", () => {
    const aliases = ["ledger.db::$DATA", "ledger.db.", "ledger.db ", "sub\\NUL.txt", "E:jobs", "\\\\?\\E:\\jobs\\a"];
    expect(aliases.filter((path) => !pathFault(path, win32))).toEqual([]);
    expect(["E:\\jobs\\a.txt", "..\\a", ".\\console.log"].filter((path) => pathFault(path, win32))).toEqual([]);
  });
});

test("no folder can be made where the ledger's journal goes", async () => {
  const { send } = await project("workspace: .");
  expect(await send("write", "ledger.db-journal/note")).toMatchObject({ status: "denied", code: "path" });
  expect((await send("write", "ledger.db-journals/note")).status).toBe("executed");
});

test("a link that passes through a missing folder cannot lead outside", async () => {
  const { at, send } = await project();
  symlinkSync("missing/../out/secret", at("work/detour"));
  expect(await send("write", "detour")).toMatchObject({ status: "denied", code: "path" });
});

test("one call may name 10,000 paths, and no more", async () => {
  const { send } = await project();
  const paths = Array.from({ length: 10_000 }, (_, n) => `file-${n}`);
  expect((await send("read", paths)).status).toBe("executed");
  expect((await send("read", [...paths, "more", "../outside"])).message).toContain("past the limit of 10,000 paths");
});
