import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { createGate } from "../../src/index.js";
import { loadPolicy } from "../../src/policy/load.js";
import { loadModuleTools } from "../../src/policy/module.js";
import { openGate, scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";
import { gateWith } from "../tools/support.js";

function saved(content, name = "countersign.yaml", folder = scratch()) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

describe("a policy file reads like the clean one", () => {
  const YAML =
    "rules:\n  - name: big\n    when: |\n      args.amount > 10 &&\n      args.to == '张三'\n    then: deny\n";
  const DATA = { rules: [{ name: "big", when: "args.amount > 10 &&\nargs.to == '张三'\n", then: "deny" }] };
  const JSON_TEXT = JSON.stringify(DATA, null, "\t");
  const utf16 = (text) => Buffer.from(text, "utf16le");

  test.each([
    ["plain", YAML],
    ["with a byte-order mark", `\ufeff${YAML}`],
    ["with CRLF", YAML.replaceAll("\n", "\r\n")],
    ["in UTF-16LE", utf16(`\ufeff${YAML.replaceAll("\n", "\r\n")}`)],
    ["in UTF-16BE", utf16(`\ufeff${YAML}`).swap16()],
    ["with comments and blank lines", `# Ours\n---\n\n${YAML.replace("big", "big # why")}\n\n# End`],
    ["as JSON", JSON_TEXT],
    [
      "as JSON with comments and a trailing comma",
      `\ufeff// Ours\r\n${JSON_TEXT.replace("]", "], /* more\nlater */")}`,
    ],
  ])("%s", async (_how, content) => {
    const policy = saved(content);
    const { call } = await gateWith({}, { policy });
    expect(await call({ to: "张三", amount: 11 })).toMatchObject({ status: "denied", code: "rule", rule: "big" });
    expect((await loadPolicy(policy)).policy.digest).toBe((await loadPolicy(DATA)).policy.digest);
  });
});

test.each(["", "\ufeff", "# Nothing yet\n", "rules:\n  # - then: deny\nlimits:\ntools:\n"])(
  "%j means the defaults",
  async (content) => {
    const { call } = await gateWith({ tier: undefined }, { policy: saved(content) });
    expect((await call({ to: "a", amount: 1 })).status).toBe("pending");
  },
);

describe("a bad policy opens no gate, and names its place", () => {
  const rule = (lines) => `rules:\n  - then: deny\n    ${lines}\n`;

  test.each([
    ["name: a\nrulez: []", /^2:1: rulez: unknown key\. The nearest valid key is "rules"\.$/],
    [rule("wen: args.a"), /^3:5: rules\[0\]\.wen: .*"when"/],
    [`\ufeff${rule("wen: args.a").replaceAll("\n", "\r\n")}`, /^3:5: rules\[0\]\.wen/],
    ["tools:\n  pay: { teir: 1 }", /^2:10: tools\.pay\.teir: .*"tier"/],
    ['{\n  // note\n  "limts": []\n}', /^3:3: limts: .*"limits"/],
    ["rules:\n  - then: denny", /^2:5: .*Did you mean "deny"\?/],
    ["rules:\n  - tool: pay", /^2:5: rules\[0\]\.then: must be one of/],
    [rule("when: arg.a > 1"), /^3:5: rules\[0\]\.when: .*Did you mean "args"\?/],
    [rule("when:"), /^3:5: .*must be a CEL expression/],
    [rule("when: !has(args.a)"), /^3:11: .*Put quotes around/],
    [rule("when: ! has(args.a)"), /^3:13: .*Put quotes around/],
    [rule('when: "a" in principal.roles'), /^3:15: .*put quotes around the whole/],
    [rule("tool: *_user"), /^3:11: .*Put quotes around/],
    [rule("tool: pay, refund"), /^3:5: .*Write several as a list/],
    [rule("tool: '{get,list_*'"), /^3:5: .*must be one tool's name/],
    [rule("tool: '!pay'"), /^3:5: .*cannot be negated/],
    [rule("approvers: { role: finance }"), /^3:5: .*only with "then: ask"/],
    [rule("then: allow"), /^3:5: .*unique/],
    ["rules:\n  - { name: a, then: deny }\nlimits:\n  - { name: a, max: 1 }", /^4:7: .*is named "a"/],
    ["limits:\n  - max: 5,000", /^2:5: .*no separators/],
    ["limits:\n  - max: 12345678901234567891", /^2:5: .*Put it in quotes/],
    ["limits:\n  - { max: 1, window: 24 }", /^2:15: .*duration with a unit/],
    ["limits:\n  - { max: 1, sum: now }", /^2:15: .*only the call itself/],
    ["allowlist:\n  # - pay", /^1:1: .*Write \[\] to allow nothing/],
    ["dryRun: yes", /^1:1: dryRun: must be true or false/],
    ["tools:\n\tpay: {}", /^2:1: .*Indent with spaces/],
    ["rules:\n  - then: deny\n\ttool: pay", /^3:1: .*Indent with spaces/],
    ["```yaml\nname: a\n```", /^1:1: Remove the ``` lines/],
    ["tools:\n\u00a0\u00a0pay: {}", /^2:1: .*no-break or full-width space/],
    ["name: a\nmode：read_only", /^2:1: .*full-width colon/],
    ["name: a\n---\nname: b", /^2:1: A policy is one YAML document/],
    ['{ "rules": [', /^1:13: /],
    [Buffer.from("name: a\n# caf\xe9\n", "latin1"), /^2: .*Save the file as UTF-8/],
  ])("%j", async (content, message) => {
    const policy = saved(content);
    const error = await createGate({ policy }).catch((thrown) => thrown);
    expect(error.code).toBe("invalid_policy");
    expect(error.message.slice(0, policy.length + 1)).toBe(`${policy}:`);
    expect(error.message.slice(policy.length + 1)).toMatch(message);
    expect(existsSync(join(dirname(policy), ".countersign"))).toBe(false);
  });

  test("every fault is listed, in order", async () => {
    const opening = openGate({ policy: saved("stor: a\nrules:\n  - then: no\nnme: a") });
    await expect(opening).rejects.toThrow(/:1:1: .*\n.*:3:5: .*\n.*:4:1: /);
  });

  test.each([
    ["a missing file", () => join(scratch(), "none.yaml"), /none\.yaml: there is no such file/],
    ["UTF-16 with no mark", () => saved(Buffer.from("name: a", "utf16le")), /UTF-16 with no byte-order mark/],
    ["a compressed file", () => saved(gzipSync("name: a")), /unpack it first/],
    ["a folder", scratch, /it is a folder/],
    ["a huge file", () => saved("#".repeat(1024 * 1024 + 1)), /over the limit/],
    ["endless nesting", () => saved("[".repeat(20_000)), /countersign\.yaml:1:/],
    ["an object", () => ({ rules: [{ then: "deny", tol: "a" }] }), /rules\[0\]\.tol: .*"tool"/],
  ])("%s", async (_what, source, message) => {
    const opening = openGate({ policy: source() });
    await expect(opening).rejects.toMatchObject({ code: "invalid_policy", message: expect.stringMatching(message) });
  });
});

describe("module", () => {
  const TOOL = '{ name: "echo", tier: 1, input: { type: "object" }, execute: () => "heard" }';

  async function toolsOf(name, source) {
    const policy = saved(`module: ./${name}`);
    if (source !== undefined) saved(source, name, dirname(policy));
    return loadModuleTools(await loadPolicy(policy));
  }

  test.each([
    ["tools.ts", `enum Unused { A }\nconst tools: object[] = [${TOOL}];\nexport default tools;`],
    ["tools.js", `export default [${TOOL}];`],
    ["tools.mjs", `export default await Promise.resolve([${TOOL}]);`],
    ["tools.cjs", `module.exports = [${TOOL}];`],
  ])("%s loads from beside the policy", async (name, source) => {
    const gate = await openGate({ tools: await toolsOf(name, source) });
    expect((await gate.propose({ session: "s", tool: "echo" })).result).toBe("heard");
  });

  test.each([
    [undefined, /tools\.ts does not exist\. Correct "module:"/],
    ["export default [", /tools\.ts failed to load/],
    ['throw new Error("no key");', /failed to load: no key/],
    [`export const tools = [${TOOL}];`, /list of tools as its default export/],
    ['export default [{ name: "echo" }];', /Tool "echo": input: /],
  ])("%j is refused", async (source, message) => {
    await expect(toolsOf("tools.ts", source)).rejects.toThrow(message);
  });
});

test("every YAML block in the policy guide is a whole, valid policy", async () => {
  const blocks = [...readFileSync(join(ROOT, "docs/guides/policy.md"), "utf8").matchAll(/^```yaml\r?\n(.*?)^```/gms)];
  expect(blocks.length).toBeGreaterThan(2);
  for (const [, block] of blocks) await expect(loadPolicy(saved(block))).resolves.toMatchObject({ given: true });
});
