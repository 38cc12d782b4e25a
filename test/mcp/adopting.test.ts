import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse as parseYaml } from "yaml";
import { adoptClient } from "../../src/cli/adopt-client.js";
import { readServerFile } from "../../src/mcp/config/server-list.js";
import { specOf } from "../../src/mcp/config/server-spec.js";
import { planAdoption } from "../../src/mcp/setup/adopt.js";
import { withJsonValue } from "../../src/mcp/setup/files.js";
import { runCli } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";
import { connect, reference, textOf } from "./support.js";

/** A home folder with a project in it. Files are named from the home folder. */
function user() {
  const home = realpathSync(scratch());
  const app = join(home, "app");
  mkdirSync(app);
  const env = { HOME: home, USERPROFILE: home, XDG_CONFIG_HOME: home, GIT_CONFIG_NOSYSTEM: "1", NODE_ENV: "" };
  for (const name of ["HOME", "USERPROFILE", "XDG_CONFIG_HOME"]) vi.stubEnv(name, home);
  onTestFinished(() => void vi.unstubAllEnvs());
  return {
    app,
    env,
    save(name, data) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), typeof data === "string" ? data : JSON.stringify(data));
    },
    read: (name) => parseYaml(readFileSync(join(home, name), "utf8")),
    servers: async (name) => (await readServerFile(join(home, name), app)).servers,
    plan: (name) =>
      planAdoption({ clientFile: join(home, name), policyFile: join(app, "countersign.yaml"), moves: true }, () => {}),
    async install(name, ...flags) {
      const ran = await runCli(["init", "--install", "--from", join(home, name), ...flags], { cwd: app, env });
      expect(ran.code, ran.stderr).toBe(0);
      return ran;
    },
  };
}

const files = reference("filesystem", ".");
const bank = { command: process.execPath, args: [join(ROOT, "test/mcp/bank.js"), "."] };
const TWO = { mcpServers: { on: { command: "x" }, off: { command: "x" } } };

test("a user-wide server that is given . serves the project, and stays off in projects that turned it off", async () => {
  const { app, env, save, read, install } = user();
  save(".claude.json", {
    mcpServers: { files },
    projects: { "/other": { disabledMcpServers: ["files"] }, "/third": {} },
  });
  save("app/note.txt", "milk");
  await install(".claude.json");
  expect(read("app/countersign.yaml").workspace).toEqual([app]);
  const { mcpServers, projects } = read(".claude.json");
  expect(projects).toEqual({ "/other": { disabledMcpServers: ["files", "countersign"] }, "/third": {} });
  const { call } = await connect("v2", { ...mcpServers.countersign, env });
  expect(textOf(await call("read_text_file", { path: "note.txt" }))).toBe("milk");
  expect(
    textOf(await call("list_allowed_directories"))
      .split("\n")
      .slice(1),
  ).toEqual([app]);
});

test.each([".cursor/mcp.json", ".gemini/settings.countersign.json", ".config/Code/User/mcp.json", "app/.roo/mcp.json"])(
  "the servers of %s start in the project",
  async (name) => {
    const { app, save, servers } = user();
    save(name, TWO);
    expect((await servers(name)).map(({ folder }) => folder)).toEqual([app, app]);
  },
);

test.each([
  ["app/.gemini/settings.json", "app/.gemini/settings.json", () => ({ mcp: { excluded: ["OFF"] } })],
  ["app/.gemini/settings.json", "app/.gemini/settings.json", () => ({ mcp: { allowed: ["on"] } })],
  ["app/.gemini/settings.json", ".gemini/settings.json", () => ({ excludeMCPServers: ["off"], mcp: { allowed: [] } })],
  ["app/.gemini/settings.json", ".gemini/mcp-server-enablement.json", () => ({ off: { enabled: false } })],
  ["app/.gemini/settings.countersign.json", "app/.gemini/settings.json", () => ({ mcp: { excluded: ["off"] } })],
  [".claude.json", ".claude.json", (app) => ({ projects: { [app]: { disabledMcpServers: ["off"] } } })],
  ["app/.mcp.json", ".claude.json", (app) => ({ projects: { [app]: { disabledMcpServers: ["off"] } } })],
  ["app/.mcp.json", "app/.claude/settings.local.json", () => ({ disabledMcpjsonServers: ["off"] })],
])("a server of %s stays off by %s (%#)", async (name, settings, switches) => {
  const { app, save, servers } = user();
  save(name, TWO);
  save(settings, { ...(settings === name && TWO), ...switches(app) });
  expect((await servers(name)).map((server) => server.name)).toEqual(["on"]);
});

test("a list of servers that is no list is refused", async () => {
  const { save, servers } = user();
  save("app/.gemini/settings.json", { ...TWO, mcp: { excluded: "off" } });
  await expect(servers("app/.gemini/settings.json")).rejects.toThrow("mcp.excluded must be a list of names");
});

test("Claude Code's deny rules keep a server's tools off", async () => {
  const { save, servers } = user();
  save("app/.mcp.json", TWO);
  save("app/.claude/settings.json", { permissions: { deny: ["mcp__off", "mcp__on__rm", "mcp__only__ls", "Bash"] } });
  const specs = await Promise.all((await servers("app/.mcp.json")).map((server) => specOf(server)));
  expect(specs.map(({ includes }) => ["ls", "rm"].filter(includes))).toEqual([["ls"], []]);
});

test("init --install leaves off what was off, and lets Gemini CLI start the gateway", async () => {
  const { env, save, read, install } = user();
  const name = "app/.gemini/settings.json";
  const mcpServers = { files: { ...files, disabledTools: ["write_file"] }, memory: reference("memory") };
  save(name, { mcpServers, mcp: { allowed: ["files"] } });
  await install(name);
  expect(read(name).mcp.allowed).toEqual(["files", "countersign"]);
  expect(Object.keys(read(name).mcpServers)).toEqual(["memory", "countersign"]);
  const { client, call } = await connect("v2", { ...read(name).mcpServers.countersign, env });
  const offered = (await client.listTools()).tools.map((tool) => tool.name);
  expect(["edit_file", "write_file", "read_graph"].filter((tool) => offered.includes(tool))).toEqual(["edit_file"]);
  await expect(call("write_file", { path: "a", content: "a" })).rejects.toThrow("no such tool");
  expect(textOf(await call("read_text_file", { path: ".gemini/settings.json" }))).toContain("the gate's own files");
});

test.each([[[]], [["--store", "data/my [1].db"]]])(
  "after init --install %j, git stages no token or ledger",
  async (flags) => {
    const { app, env, save, read, install } = user();
    save("app/.mcp.json", { mcpServers: { files: { ...files, env: { TOKEN: "t0k" } } } });
    save("app/.gitignore", "*.log");
    save("app/debug.log", "");
    await install("app/.mcp.json", ...flags);
    const { call } = await connect("v2", { ...read("app/.mcp.json").mcpServers.countersign, env });
    expect((await call("list_directory", { path: "." })).isError).toBeUndefined();
    const git = (...args) =>
      execFileSync("git", args, { cwd: app, env: { PATH: process.env.PATH, ...env }, encoding: "utf8" });
    git("init", "--quiet", "--initial-branch=main");
    git("add", ".");
    const staged = git("ls-files").trim().split("\n");
    expect(staged.filter((file) => !file.endsWith(".gitignore"))).toEqual([".mcp.json", "countersign.yaml"]);
  },
);

test.each([
  ['{\n  // 1\n  "a": 1,\n  // 2\n  "b": 2\n}', undefined, '{\n  // 1\n  // 2\n  "b": 2\n}'],
  ['{\n  "b": 2, // 1\n  "a": [ // 2\n "//" /* 3 */]\n}', undefined, '{\n  "b": 2 // 1\n  // 2\n  /* 3 */\n}'],
  ['{ // 1\n"a": 1 /* 2 */, "b": 2 }', undefined, '{ // 1\n /* 2 */ "b": 2 }'],
  ['{"a": [ // 1\n],}', undefined, "{// 1\n}"],
  ['{\n  "a": [ // 1\n  ]\n}', 2, '{\n  // 1\n  "a": 2\n}'],
])("an edit of %j keeps every comment", (text, value, expected) => {
  expect(withJsonValue(text, ["a"], value)).toBe(expected);
});

test("an entry named countersign is replaced only by the same", async () => {
  const { save, plan } = user();
  save("app/.mcp.json", { mcpServers: { bank, countersign: { command: "mine" } } });
  await expect(plan("app/.mcp.json")).rejects.toThrow('another entry named "countersign"');
  save("app/.mcp.json", { mcpServers: { bank } });
  const { snippet } = await plan("app/.mcp.json");
  save("app/.mcp.json", { mcpServers: { ...snippet.mcpServers, bank } });
  expect(JSON.parse((await plan("app/.mcp.json")).move.client)).toEqual(snippet);
});

test("a global server that the project's shadows is moved with it, and stays shadowed", async () => {
  const { app, save, plan, servers } = user();
  const both = { mcpServers: { bank: { command: "global" } }, projects: { [app]: { mcpServers: { bank } } } };
  save(".claude.json", both);
  const { move, snippet } = await plan(".claude.json");
  expect(JSON.parse(move.client)).toEqual({ mcpServers: {}, projects: { [app]: snippet } });
  expect(JSON.parse(move.servers)).toEqual(both);
  save(".claude.countersign.json", move.servers);
  expect(await servers(".claude.countersign.json")).toMatchObject([{ entry: bank }]);
});

test.each([
  ["app/.mcp.json", ".claude.json"],
  [".claude.json", "app/.mcp.json"],
  ["app/.cursor/mcp.json", ".cursor/mcp.json"],
  ["app/.gemini/settings.json", ".gemini/settings.json"],
])("a server of %s is not moved while %s has one of the same name", async (name, other) => {
  const { save, plan } = user();
  for (const file of [name, other]) save(file, { mcpServers: { bank } });
  await expect(plan(name)).rejects.toThrow(`${other} also has a server named "bank"`);
});

test("what the client saves while init runs is kept", async () => {
  const { app, save, read, plan } = user();
  const name = "app/.mcp.json";
  // As it starts, this server saves the client's next version.
  save("app/save.cjs", 'require("node:fs").copyFileSync("next.json", ".mcp.json");');
  const mcpServers = { bank: { ...bank, args: ["--require", "./save.cjs", ...bank.args] } };
  save(name, { mcpServers });
  save("app/next.json", { mcpServers: { ...mcpServers, added: bank } });
  await expect(plan(name)).rejects.toThrow("changed while init ran");

  save(name, { mcpServers });
  save("app/next.json", { mcpServers, theme: "dark" });
  expect(JSON.parse((await plan(name)).move.client).theme).toBe("dark");

  const files = { clientFile: join(app, ".mcp.json"), policyFile: join(app, "countersign.yaml") };
  const writePolicy = async () => save(name, { mcpServers, theme: "light" });
  await expect(adoptClient({ ...files, install: true, json: true, writePolicy })).rejects.toThrow("changed while");
  expect([read(name).theme, existsSync(join(app, ".mcp.countersign.json"))]).toEqual(["light", false]);
});

test("init --force does not take a policy from the client that uses it", async () => {
  const { app, env, save, read } = user();
  const policy = { mcpServers: "./.cursor/mcp.countersign.json" };
  save("app/countersign.yaml", policy);
  for (const name of [".cursor/mcp.countersign.json", ".mcp.json"]) save(`app/${name}`, { mcpServers: { bank } });
  for (const flags of [["--from", ".mcp.json", "--install"], []]) {
    const { code, stderr } = await runCli(["init", "--force", ...flags], { cwd: app, env });
    expect([code, stderr]).toEqual([2, expect.stringContaining("a policy of its own")]);
  }
  expect(read("app/countersign.yaml")).toEqual(policy);
});
