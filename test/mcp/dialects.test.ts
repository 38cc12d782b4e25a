// biome-ignore-all lint/suspicious/noTemplateCurlyInString: clients write their variables so
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "smol-toml";
import { expect, onTestFinished, test, vi } from "vitest";
import { readServerFile } from "../../src/mcp/config/server-list.js";
import { specOf } from "../../src/mcp/config/server-spec.js";
import { withTomlTable } from "../../src/mcp/setup/toml.js";
import { runCli } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";
import { connect, textOf } from "./support.js";

/** A home folder with a project in `app`. */
function user() {
  const home = realpathSync(scratch());
  const app = join(home, "app");
  mkdirSync(app);
  const env = { HOME: home, XDG_CONFIG_HOME: "", TOKEN: "t0k" };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const save = (name, content) => {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(home, name);
  };
  const specs = async (name, content) =>
    Promise.all((await readServerFile(save(name, content), app)).servers.map((server) => specOf(server, env)));
  return { home, app, env, save, specs };
}

test.each([".codex/config.toml", "app/.codex/config.toml", "elsewhere/config.toml"])(
  "Codex's %s is read",
  async (name) => {
    const { app, specs } = user();
    const [local, remote, ...others] = await specs(
      name,
      `[mcp_servers.local]
    command = "sh"
    args = ["-c", "echo \${UNSET}"]
    env = { PRICE = "5 $USD" }
    env_vars = ["TOKEN", { name = "UNSET" }]
    tool_timeout_sec = 0.5
    enabled_tools = ["ls", "rm"]
    disabled_tools = ["rm"]
    [mcp_servers.remote]
    url = "http://127.0.0.1/mcp"
    bearer_token_env_var = "TOKEN"
    http_headers = { A = "a" }
    env_http_headers = { B = "TOKEN", C = "UNSET" }
    [mcp_servers.off]
    command = "off"
    enabled = false`,
    );
    expect(local.target).toEqual({
      command: "sh",
      args: ["-c", "echo ${UNSET}"],
      env: { PRICE: "5 $USD", TOKEN: "t0k" },
      cwd: app,
    });
    expect([local.timeoutMs, ["ls", "rm", "cp"].filter(local.includes), others]).toEqual([500, ["ls"], []]);
    expect(remote.target.headers).toEqual({ A: "a", B: "t0k", Authorization: "Bearer t0k" });
  },
);

test.each([
  ['[mcp_servers.a]\nenv = { KEY = "hunter2 }', /config\.toml:2:\d+: this is not TOML/],
  ['model = "o"', /has no map named "mcp_servers"/],
  [
    '[mcp_servers.a]\nurl = "http://127.0.0.1"\nbearer_token_env_var = "UNSET"',
    /"a" needs the environment variable UNSET/,
  ],
  ['[mcp_servers.a]\ncommand = "a"\ndisabled_tools = "rm"', /"a": disabled_tools: must be a list/],
])("%j is refused, with the cause and no secret", async (text, message) => {
  const error = await user()
    .specs(".codex/config.toml", text)
    .catch((fault) => fault);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("hunter2");
});

test.each([".config/opencode/opencode.json", "app/opencode.jsonc", "app/.opencode/opencode.json"])(
  "%s is read",
  async (name) => {
    const { app, save, specs } = user();
    save(join(dirname(name), "key"), "k3y\n");
    save("app/opencode.json", { mcp: { elsewhere: { enabled: false } } });
    const mcp = {
      local: {
        type: "local",
        command: ["sh", "${X}"],
        environment: { A: "{env:TOKEN}", B: "{file:key}" },
        timeout: 5000,
      },
      remote: { type: "remote", url: "http://127.0.0.1/mcp", headers: { A: "Bearer {env:TOKEN}" } },
      off: { type: "local", command: ["off"], enabled: false },
      elsewhere: { type: "local", command: ["off"] },
    };
    const rules = {
      tools: { "remote*": false, remote_l_s: true },
      permission: { local_r_m: "deny", "local_c?": "ask" },
    };
    const [local, remote, ...others] = await specs(name, { mcp, ...rules });
    expect(local.target).toEqual({ command: "sh", args: ["${X}"], env: { A: "t0k", B: "k3y" }, cwd: app });
    expect([local.timeoutMs, remote.target.headers, others]).toEqual([undefined, { A: "Bearer t0k" }, []]);
    expect([local, remote].map(({ includes }) => ["l_s", "r.m", "cp"].filter(includes))).toEqual([
      ["l_s", "cp"],
      ["l_s"],
    ]);
  },
);

test.each([
  ["app/.roo/mcp.json", 1200, 1_200_000],
  ["app/.roo/mcp.countersign.json", 30, 30_000],
  ["storage/settings/cline_mcp_settings.json", 300, 300_000],
  ["app/.mcp.json", 1200, 1200],
  ["app/.mcp.json", 60, undefined],
])("in %s, a timeout of %i is %s ms", async (name, timeout, timeoutMs) => {
  const { app, specs } = user();
  expect(await specs(name, { mcpServers: { a: { command: "a", timeout } } })).toMatchObject([
    { timeoutMs, target: { cwd: app } },
  ]);
});

test("what a project's Codex file turns off stays off", async () => {
  const { save, specs } = user();
  save("app/.codex/config.toml", 'mcp_servers.a.disabled_tools = ["rm"]\nmcp_servers.b.enabled = false');
  const found = await specs(".codex/config.toml", 'mcp_servers.a.command = "a"\nmcp_servers.b.command = "b"');
  expect(found.map(({ name, includes }) => [name, ["ls", "rm"].filter(includes)])).toEqual([["a", ["ls"]]]);
});

test("a table leaves a TOML file however it was written, and all else stays as it is", () => {
  const top = '# Mine\nprompt = """\n[mcp_servers.a]\n"""\n';
  const end = "[mcp_servers.ab] # stays\ncommand = 'b'\n";
  for (const table of [
    '[ mcp_servers."a" ]\nargs = [\n  ["]"], # one\n]\n\n[mcp_servers.a.env]\nA = "#1" # "two"\n',
    'mcp_servers.a.command = """a"\n#""" # one\nmcp_servers.a.args = [] # "two"\n',
  ]) {
    expect(withTomlTable(top + table + end, ["mcp_servers", "a"], undefined)).toBe(`${top}# one\n# "two"\n${end}`);
  }
  expect(withTomlTable('[mcp_servers]\na = { command = "a" }\nb = {}', ["mcp_servers", "a"], undefined)).toBe(
    "[mcp_servers]\nb = {}",
  );
  for (const value of [undefined, { command: "c" }]) {
    expect(() => withTomlTable("mcp_servers = { a = {}, b = {} }", ["mcp_servers", "a"], value)).toThrow(
      "inline table",
    );
  }
});

test.each([
  {
    name: ".codex/config.toml",
    text: (command, args) =>
      `# Mine\n${stringify({ mcp_servers: { bank: { command, args, env_vars: ["TOKEN"], tool_timeout_sec: 600 } } })}`,
    entryIn: (text) => parse(text).mcp_servers,
    expected: { env_vars: ["TOKEN"], tool_timeout_sec: 645 },
  },
  {
    name: "app/opencode.json",
    text: (...words) => ({
      mcp: { bank: { type: "local", command: words.flat(), environment: { TOKEN: "{env:TOKEN}" } } },
    }),
    entryIn: (text) => JSON.parse(text).mcp,
    expected: { type: "local", environment: { TOKEN: "{env:TOKEN}" } },
  },
  {
    name: "app/.roo/mcp.json",
    text: (command, args) => ({
      mcpServers: { bank: { command, args, env: { TOKEN: "${env:TOKEN}" }, timeout: 600 } },
    }),
    entryIn: (text) => JSON.parse(text).mcpServers,
    expected: { env: { TOKEN: "${env:TOKEN}" }, timeout: 645 },
  },
])("init --install gives $name a gateway in its own format", async ({ name, text, entryIn, expected }) => {
  const { app, env, save } = user();
  const file = save(name, text(process.execPath, [join(ROOT, "test/mcp/bank.js"), "."]));
  const { code, stderr } = await runCli(["init", "--from", file, "--install"], { cwd: app, env });
  expect(code, stderr).toBe(0);
  const { countersign: entry, ...others } = entryIn(readFileSync(file, "utf8"));
  expect([entry, Object.keys(others)]).toMatchObject([expected, []]);

  const [command, ...args] = [entry.command, entry.args ?? []].flat();
  const { call } = await connect("v1", { command, args, env });
  expect(JSON.parse(textOf(await call("balance", { how: "env" }))).TOKEN).toBe("t0k");
  expect(readFileSync(join(app, "pids"), "utf8").trim().split("\n")).toHaveLength(2);
});
