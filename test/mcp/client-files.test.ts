// biome-ignore-all lint/suspicious/noTemplateCurlyInString: clients write their variables so
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { beforeEach, expect, test, vi } from "vitest";
import { parse as parseYaml } from "yaml";
import { fileTools } from "../../src/index.js";
import { readServerFile } from "../../src/mcp/config/server-list.js";
import { specOf } from "../../src/mcp/config/server-spec.js";
import { guessedPaths, likelyPaths } from "../../src/mcp/likely-paths.js";
import { runCli } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { connect, openProject, project, reference, textOf } from "./support.js";

const ENV = { TOKEN: "t0k", API_KEY: "k3y", EMPTY: "" };

// A client's other settings are looked for in the home folder.
beforeEach(() => {
  vi.stubEnv("HOME", scratch());
  return () => void vi.unstubAllEnvs();
});

function save(folder, name, content) {
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return file;
}

async function specsIn(name, content, folder = scratch()) {
  const { servers } = await readServerFile(save(folder, name, content), folder);
  return Promise.all(servers.map((server) => specOf(server, ENV)));
}

test("each client's own spelling is read", async () => {
  const folder = scratch();
  const targetIn = async (name, content) => (await specsIn(name, content, folder))[0].target;
  const one = (entry) => ({ mcpServers: { a: entry } });
  save(folder, ".env", "FROM_FILE='x y'\nPORT=1");

  expect(
    await targetIn(
      "claude_desktop_config.json",
      one({ command: "sh", args: ["-c", "echo $HOME", 8], env: { P: "pa$$w0rd$x" } }),
    ),
  ).toEqual({
    command: "sh",
    args: ["-c", "echo $HOME", "8"],
    env: { P: "pa$$w0rd$x" },
    cwd: folder,
  });
  expect(
    await targetIn(
      ".mcp.json",
      one({ type: "http", url: "${EMPTY:-http://127.0.0.1}/mcp", headers: { A: "Bearer ${TOKEN}" } }),
    ),
  ).toEqual({
    url: new URL("http://127.0.0.1/mcp"),
    headers: { A: "Bearer t0k" },
  });
  const projects = { "/elsewhere": one({ command: "other" }), [folder]: one({ command: "mine" }) };
  expect((await targetIn(".claude.json", { ...one({ command: "global" }), projects })).command).toBe("mine");
  const cursor = one({ command: "${userHome}${/}x", args: ["${workspaceFolder}", "${env:TOKEN}"] });
  expect(await targetIn(".cursor/mcp.json", cursor)).toMatchObject({
    command: join(homedir(), "x"),
    args: [folder, "t0k"],
  });
  const code = {
    inputs: [],
    servers: {
      a: { command: "x", envFile: "${workspaceFolder}/.env", env: { PORT: 2, K: "${input:api-key}", N: null } },
    },
  };
  expect((await targetIn(".vscode/mcp.json", code)).env).toEqual({ FROM_FILE: "x y", PORT: "2", K: "k3y" });

  const gemini = one({ httpUrl: "http://127.0.0.1/$TOKEN/mcp", timeout: "5000", excludeTools: ["rm"] });
  const [{ target, timeoutMs, includes }] = await specsIn(".gemini/settings.json", gemini);
  expect([target.url.pathname, timeoutMs, includes("rm"), includes("ls")]).toEqual(["/t0k/mcp", 5000, false, true]);
});

test("a file as people save it reads like a clean one, without disabled servers or the gateway itself", async () => {
  const text = `\ufeff// Mine\r\n{ "mcpServers": { "a": { "command": "é", }, /* off */ "b": { "command": "b", "disabled": true },\r\n
    "gate": { "command": "npx", "args": ["countersign", "mcp"] }, }, }`;
  for (const content of [text, Buffer.from(text, "utf16le")]) {
    expect((await specsIn("mcp.json", content)).map(({ name, target }) => [name, target.command])).toEqual([
      ["a", "é"],
    ]);
  }
});

test.each([
  ['{\n  "mcpServers": { "a": {} "b": {} } }', /mcp\.json:2:27: this is not JSON: comma expected/],
  ['{ "mcpServers": { "a": { "command": "C:\\Users" } } }', /Write each backslash twice/],
  ['{ "mcpServers": {}, "mcpServers": {} }', /:1:21: the key "mcpServers" is written twice/],
  ["", /mcp\.json:1:1/],
  ["[]", /has no map named "mcpServers"/],
  [{ a: 5 }, /"a": it must be an object/],
  [{ a: {} }, /"a" needs a "command" or a "url"/],
  [{ a: { command: "x", args: "-y" } }, /"a": args: must be a list/],
  [{ a: { command: "x", cwd: "absent" } }, /"a" has a cwd that is no folder/],
  [
    { a: { command: "${A}", env: { B: "${input:my-key}" } } },
    /"a" needs the environment variables A, MY_KEY.*MY_KEY answers \$\{input:my-key\}/,
  ],
  [{ a: { type: "sse", url: "http://127.0.0.1" } }, /"a" uses "sse"/],
  [{ a: { url: "http://me:${TOKEN}@127.0.0.1" } }, /"a" has a password in its url/],
  [{ a: { url: "http://127.0.0.1", headers: { A: "${TOKEN}\nx" } } }, /"a" has a header, "A"/],
])("%j is refused, with the cause and no secret", async (given, message) => {
  const error = await specsIn("mcp.json", typeof given === "string" ? given : { mcpServers: given }).catch(
    (fault) => fault,
  );
  expect(error).toMatchObject({ code: "invalid_policy", message: expect.stringMatching(message) });
  expect(error.message).not.toContain(ENV.TOKEN);
});

test("likely paths are found by name, at any depth", () => {
  const text = { type: "string" };
  const files = { type: "array", items: { type: "object", properties: { filePath: text, content: text } } };
  const inputSchema = {
    properties: {
      source: text,
      jsonPath: text,
      profile: text,
      paths: { items: text },
      files,
      dir: { type: "integer" },
    },
  };
  expect(likelyPaths({ name: "move_file", inputSchema })).toEqual(["source", "paths", "files.filePath"]);
  expect(likelyPaths({ name: "transfer", inputSchema })).not.toContain("source");
});

const described = (description) => ({ type: "string", description });

test.each([
  [{ path: described("Filter cookies by path") }, []],
  [{ target: described("A unique element selector"), paths: { items: described("") } }, ["paths"]],
  [{ method: described(""), path: described("") }, []],
  [{ owner: {}, repo: {}, path: described(""), local_path: described("") }, ["local_path"]],
  [{ url: described(""), path: described("Where to save it") }, ["path"]],
  [{ remotePath: described(""), file: described("A local file to send to the remote host") }, ["file"]],
  [{ job: { $ref: "#/$defs/job" } }, ["job.fileName"]],
])("of %j, the local paths are %j", (properties, paths) => {
  const $defs = { job: { properties: { fileName: described(""), next: { $ref: "#/$defs/job" } } } };
  expect(likelyPaths({ name: "use_file", inputSchema: { properties, $defs } })).toEqual(paths);
});

test.each([
  [{ command: "npx", args: ["files"] }, ["path"]],
  [{ command: "docker", args: ["run", "-i", "files"] }, []],
  [{ command: "npx", args: ["mcp-remote@latest", "http://127.0.0.1/mcp"] }, []],
  [{ url: "http://127.0.0.1/mcp" }, []],
])("the paths of %j are guessed to be %j", async (entry, paths) => {
  const [spec] = await specsIn("mcp.json", { mcpServers: { entry } });
  expect(guessedPaths(spec, { name: "read", inputSchema: { properties: { path: described("") } } })).toEqual(paths);
});

function client() {
  const made = project();
  const servers = {
    files: { ...reference("filesystem", made.work), env: { KEY: "literal-secret", OTHER: "${env:TOKEN}" } },
    lost: { command: "no-such-program" },
  };
  const text = `{\n  // My servers\n  "theme": "dark",\n  "servers": ${JSON.stringify(servers)}\n}\n`;
  const file = save(made.folder, ".vscode/mcp.json", text);
  const config = join(made.folder, "gate/countersign.yaml");
  const init = (...flags) =>
    runCli(["init", "--config", config, "--from", file, ...flags], { cwd: made.folder, env: ENV });
  return { ...made, text, file, config, init };
}

async function firstHeldCall({ config, work }, entry) {
  writeFileSync(config, readFileSync(config, "utf8").replace("hold: 45s", "hold: 1ms"));
  const { call } = await connect("v1", { ...entry, env: ENV });
  expect((await call("list_directory", { path: work })).isError).toBeUndefined();
  expect(textOf(await call("move_file", { source: "a", destination: "../b" }))).toContain("outside the workspace");
  expect(textOf(await call("write_file", { path: "a", content: "a" }))).toContain("Not run yet");
}

test("init --from writes a policy that works, copies no secret, and leaves the client's file alone", async () => {
  const made = client();
  const { code, stdout, stderr } = await made.init();
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/"lost" cannot start.*not behind the gate/);
  expect(stdout).toMatch(/files +move_file +3 +held +source, destination/);
  const policy = readFileSync(made.config, "utf8");
  expect(parseYaml(policy)).toMatchObject({
    workspace: [made.work],
    tools: {
      read_multiple_files: { tier: 1 },
      create_directory: { tier: 2 },
      write_file: { tier: 3 },
    },
    mcp: { skip: ["lost"], pins: { files: { write_file: expect.stringMatching(/^[0-9a-f]{64}$/) } } },
  });
  expect(policy + stdout + stderr).not.toMatch(/literal-secret|t0k/);
  expect(readFileSync(made.file, "utf8")).toBe(made.text);
  expect((await made.init()).stderr).toContain("--force");

  const entry = JSON.parse(/^\{$.*^\}$/ms.exec(stdout)[0]).servers.countersign;
  expect(entry.env).toEqual({ TOKEN: "${env:TOKEN}" });
  await firstHeldCall(made, entry);
});

test("init --install moves the servers that it reached, and keeps the rest of the client's file", async () => {
  const made = client();
  const { movedTo } = JSON.parse((await made.init("--install", "--json")).stdout);
  const text = readFileSync(made.file, "utf8");
  expect(text).toMatch(/\/\/ My servers\n {2}"theme": "dark"/);
  expect(Object.keys(parseJson(text).servers)).toEqual(["lost", "countersign"]);
  expect(parseJson(readFileSync(movedTo, "utf8"))).toEqual({ servers: { files: parseJson(made.text).servers.files } });
  expect(statSync(movedTo).mode & 0o077).toBe(0);
  for (const flags of [["--install"], ["--force"], ["--install", "--force"]]) {
    expect(await made.init(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining("To add a server") });
  }
  await firstHeldCall(made, parseJson(text).servers.countersign);
});

test("init --install keeps a project's servers to that project", async () => {
  const made = project();
  const projects = { [made.folder]: { mcpServers: { own: made.bank() } } };
  const file = save(made.folder, ".claude.json", { mcpServers: { everywhere: made.bank() }, projects });
  const { code, stderr } = await made.cli("init", "--force", "--install", "--from", file);
  expect([code, stderr]).toEqual([0, expect.stringContaining("Other projects get none")]);
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({
    mcpServers: {},
    projects: { [made.folder]: { mcpServers: { countersign: expect.anything() } } },
  });
});

test("init --from turns on the prefix where names clash, and a name cannot add to the policy", async () => {
  const made = project();
  const odd = 'b"\nmode: full #';
  const file = save(made.folder, "mcp.json", { mcpServers: { null: made.bank(), [odd]: made.bank() } });
  expect((await made.cli("init", "--force", "--from", file)).code).toBe(0);
  const { mode, mcp, tools } = parseYaml(readFileSync(made.config, "utf8"));
  expect([mode, mcp.prefix, Object.keys(mcp.pins), tools.null__jot]).toEqual([
    undefined,
    true,
    ["null", odd],
    { tier: 2 },
  ]);
  expect((await made.cli("pin", "--check")).code).toBe(0);

  const withoutPins = () => readFileSync(made.config, "utf8").replace(/^ {4}.*\n/gm, "");
  const before = withoutPins();
  save(made.folder, "tools.json", { pay: { description: "Other" } });
  expect((await made.cli("pin")).stdout).toContain("Pinned 2 changes");
  expect(withoutPins()).toBe(before);
  expect((await made.cli("pin", "--check")).code).toBe(0);
});

test("no path reaches a server's envFile, through its own tools or the gate's, before or after a reload", async () => {
  const policyOf = ({ work }) => ({
    mcpServers: { files: { ...reference("filesystem", work), envFile: "work/.env" } },
    mcp: { prefix: true },
    tools: { files__read_text_file: { paths: ["path"] } },
  });
  const made = project(policyOf);
  const secrets = save(made.work, ".env", "KEY=secret");
  save(made.work, "notes.txt", "milk");
  const { gate, propose } = await openProject(made, { tools: fileTools() });
  const attempts = async () => [
    await propose("files__read_text_file", { path: ".env" }),
    await propose("write_file", { path: ".env", content: "KEY=other" }),
  ];
  const refusal = { status: "denied", message: expect.stringContaining("the gate's own files") };

  expect(await attempts()).toMatchObject([refusal, refusal]);
  made.write({ ...policyOf(made), approval: { expires: "1h" } });
  await gate.reload();
  expect(await attempts()).toMatchObject([refusal, refusal]);
  expect(readFileSync(secrets, "utf8")).toBe("KEY=secret");
  expect(JSON.stringify(await propose("search", { pattern: "secret|milk" }))).toMatch(/^(?!.*secret).*milk/);
});
