import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith } from "../cli/support.js";
import { runCli } from "../support/cli.js";
import { ROOT, sharedData } from "../support/shared.js";
import { check, moduleOf, object } from "./support.js";

const string = { type: "string" };

describe("names that match nothing", () => {
  const TOOLS = { send: object({ file: string, cards: { type: "array", items: object({ number: string }) } }) };
  const POLICY = `allowlist: [send, "get_*"]
tools:
  sned: { tier: 1 }
  sen?: { paths: [file, fiel], sensitive: [cards.number, cards.pin, file.name] }
facts:
  a: { from: look, key: result }
rules:
  - { tool: [send, "x*"], then: deny }
limits:
  - { tool: Send, max: 1 }
`;

  test("each get a warning at their place, and a near miss is a problem", async () => {
    const { problems, warnings } = await check(POLICY, TOOLS);
    expect(problems).toEqual([
      expect.stringMatching(/^p.yaml:3:3: tools.sned: "sned" matches no tool, .* "send"/),
      expect.stringMatching(
        /^p.yaml:10:7: limits\[0\].tool: "Send" matches no tool, .* "send", which is therefore disabled/,
      ),
    ]);
    expect(warnings).toEqual([
      'p.yaml:1:19: allowlist[1]: "get_*" matches no tool.',
      'p.yaml:6:8: facts.a.from: "look" matches no tool.',
      'p.yaml:8:20: rules[0].tool[1]: "x*" matches no tool.',
      'p.yaml:4:25: tools["sen?"].paths[1]: there is no argument "fiel" in send, so no path is checked. Did you mean "file"?',
      expect.stringContaining('no argument "cards.pin" in send, so nothing is masked'),
      expect.stringContaining('no argument "file.name"'),
    ]);
  });

  test("are a problem under the tool's exact name, since they disable it", async () => {
    const { problems } = await check("tools: { send: { paths: [fiel] } }", TOOLS);
    expect(problems).toEqual([expect.stringContaining('rules out. The nearest field is "file"')]);
  });

  test("are not claimed while tools are unseen", async () => {
    expect((await check(POLICY)).warnings).toEqual([]);
    const { warnings } = await check(`${POLICY}mcpServers: { a: { command: unused } }`, TOOLS);
    expect(warnings.join()).not.toContain("matches no tool");
  });
});

test("the lint names each kind of fault once, and only in tools that are offered", async () => {
  const bounded =
    "z.object({ a: z.string().max(9), b: z.uuid(), c: z.enum(['x']), d: z.string().regex(/^[+a-z]{2}$/) })";
  const tools = [
    `{ name: "good", description: "d", input: ${bounded}, preview() {}, reconcile() {}, execute() {} }`,
    `{ name: "safe", description: "d", retrySafe: true, input: z.object({ mode: z.enum(["add", "delete"]) }), preview() {}, execute() {} }`,
    `{ name: "file", tier: 2, input: z.object({ mode: z.enum(["read", "write"]), lines: z.array(z.string()) }), execute() {} }`,
    `{ name: "pay", description: "d", input: { type: "object", properties: { to: { type: "string" }, next: { $ref: "#" } } }, execute() {} }`,
    `{ name: "off", input: z.object({}), execute() {} }`,
  ];
  const policy = { module: "tools.mjs", allowlist: ["good", "safe", "file", "pay"] };
  const { lint, warnings } = await check(policy, undefined, { module: moduleOf(tools), lint: true });
  expect(lint).toEqual({
    modeSwitch: ["file.mode"],
    noDescription: ["file"],
    unboundedText: ["file.lines[]", "pay.to", "pay.next.to"],
    noPreview: ["pay"],
    noReconcile: ["pay"],
  });
  expect(warnings).toHaveLength(5);
});

test("a null description does not disable a tool, and null stays a value", async () => {
  const properties = { description: { type: "string", description: null }, a: { const: { title: null } } };
  const tests = [
    { tool: "t", args: { description: "d", a: { title: null } }, expect: "asked" },
    { tool: "t", args: { description: 1, a: {} }, expect: "invalid" },
  ];
  const report = await check({ tests }, { t: { ...object(properties), description: null, title: null } });
  expect(report).toMatchObject({ problems: [], tests: { passed: 2 } });
});

describe("the command", () => {
  test("exits 1 on a failed test, and on a warning only under --strict", async () => {
    const { cli } = folderWith({
      "countersign.yaml": "tests: [{ tool: a, expect: asked }]",
      "bad.yaml": "tests: [{ tool: a, expect: asked }, { tool: a, expect: denied }]",
      "tools.json": '[{ "name": "a" }]',
    });
    expect(await cli(["check", "--tools", "tools.json"])).toEqual({
      code: 0,
      stdout: "countersign.yaml is valid: 0 rules, 0 limits, 1 tool. 1 test passed.\n",
      stderr: expect.stringMatching(/^Warning: 1 tool with no description/),
    });
    expect((await cli(["check", "--tools", "tools.json", "--strict"])).code).toBe(1);
    expect((await cli(["check", "--tools", "tools.json", "--strict", "--no-lint"])).code).toBe(0);
    expect(await cli(["check", "--config", "bad.yaml"])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^bad.yaml:1:37: .*\nbad.yaml has 1 problem. 1 of 2 tests passed.\n$/),
    });
  });

  test("takes tools and tiers from MCP servers, and passes over one that cannot start", async () => {
    const server = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
    const policyWith = (command) =>
      JSON.stringify({
        mcpServers: { files: { command, args: [server, "."] } },
        rules: [{ tool: "delete_*", then: "deny" }],
        tests: [{ tool: "list_allowed_directories", expect: command === process.execPath ? "allowed" : "asked" }],
      });
    const { json } = folderWith({ "countersign.yaml": policyWith(process.execPath), "b.json": policyWith("./absent") });
    expect(await json(["check", "--no-lint"])).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining('"delete_*" matches no tool')],
    });
    expect(await json(["check", "--config", "b.json"])).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining('"files"')],
    });
    expect(await json(["check", "--no-servers"])).toMatchObject({ tools: 0, warnings: [] });
  });

  test.for(["airline", "retail"])("finds nothing wrong with the %s example", async (domain, context) => {
    const flags = ["check", "--config", join(ROOT, `examples/${domain}/countersign.yaml`), "--strict", "--no-lint"];
    const passed = { code: 0, stdout: expect.stringContaining("4 tests passed"), stderr: "" };
    expect(await runCli(flags)).toEqual(passed);
    expect(await runCli([...flags, "--tools", sharedData(context, `tau-bench/${domain}.tools.json`)])).toEqual(passed);
  });

  test("says little about GitHub's 117 tools", async (context) => {
    const { cli } = folderWith({ "countersign.yaml": "rules: [{ when: args.owner != 'us', then: deny }]" });
    const { code, stdout, stderr } = await cli(["check", "--tools", sharedData(context, "github-mcp/tools.jsonl")]);
    expect([code, stdout]).toEqual([0, expect.stringContaining("117 tools")]);
    expect(stderr).toMatch(/there is no args.owner in .* and \d+ more/);
    expect(stderr.length).toBeLessThan(1000);
  });
});
