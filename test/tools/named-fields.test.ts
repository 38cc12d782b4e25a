import { jsonSchema, tool } from "ai";
import { type } from "arktype";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { gateTools } from "../../src/adapters/ai-sdk/index.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { fields, gateWith } from "./support.js";

const SECRET = "correct-horse";
const text = { type: "string" };
const password = { type: "string", format: "password" };
const listOf = (items) => ({ type: "array", items });
const masked = (args) => JSON.parse(JSON.stringify(args).replaceAll(SECRET, "[masked]"));

describe("a field that the schema marks is sensitive", () => {
  const zodNode = z.object({
    name: z.string(),
    pin: z.string().meta({ writeOnly: true }),
    get next() {
      return zodNode.optional();
    },
  });
  const chain = { name: "a", pin: SECRET, next: { name: "b", pin: SECRET, next: { name: "c", pin: SECRET } } };
  const flat = { user: "kim", pin: SECRET };
  const deep = { logins: [flat] };
  const login = fields({ user: text, pin: password });

  test.each([
    ["format", login, flat],
    ["writeOnly", fields({ user: text, pin: { writeOnly: true } }), flat],
    ["lists in lists", fields({ a: listOf(listOf(login)) }), { a: [[flat]] }],
    ["a union", { anyOf: [fields({ id: text }, { required: ["id"] }), login] }, flat],
    ["a nullable field", fields({ pin: { anyOf: [{ type: "null" }, password] } }), { pin: SECRET }],
    ["a condition", fields({ user: text, pin: text }, { if: { required: ["user"] }, then: login }), flat],
    ["$ref", fields({ a: { $ref: "#/$defs/login" } }, { $defs: { login } }), { a: flat }],
    ["an anchor", fields({ a: { $ref: "#in" } }, { $defs: { login: { ...login, $anchor: "in" } } }), { a: flat }],
    ["a map", fields({ hosts: { additionalProperties: login } }), { hosts: { "db.example": flat } }],
    [
      "a pattern",
      fields({ env: { patternProperties: { "^K": password } }, id: text }),
      { env: { K: SECRET }, id: "1" },
    ],
    ["recursion", fields({ name: text, pin: password, next: { $ref: "#" } }), chain],
    [
      "zod",
      z.object({ logins: z.array(z.object({ user: z.string(), pin: z.string().meta({ format: "password" }) })) }),
      deep,
    ],
    ["zod, in recursion", zodNode, chain],
    [
      "valibot",
      v.object({
        logins: v.array(v.object({ user: v.string(), pin: v.pipe(v.string(), v.metadata({ writeOnly: true })) })),
      }),
      deep,
    ],
    [
      "valibot, after a transform",
      v.object({ user: v.string(), pin: v.pipe(v.string(), v.transform(String), v.metadata({ format: "password" })) }),
      flat,
    ],
    [
      "arktype",
      type({ logins: type({ user: "string", pin: type("string").configure({ format: "password" }) }).array() }),
      deep,
    ],
  ])("%s", async (_what, input, args) => {
    const execute = (given) => Promise.reject(new Error(`Refused ${JSON.stringify(given)}`));
    const { gate, call, effects } = await gateWith({ input, execute });
    const outcome = await call(args);
    expect(effects).toEqual([args]);
    expect((await gate.get(outcome.actionId)).args).toEqual(masked(args));
    const refused = await call(`{"pin":"${SECRET}"`);
    expect(JSON.stringify([outcome, refused, await gate.list(), await gate.events()])).not.toContain(SECRET);
  });

  test("references that multiply are read, and a mark at their end is found", async () => {
    const $defs = { d40: login };
    for (let n = 0; n < 40; n += 1)
      $defs[`d${n}`] = fields({ a: { $ref: `#/$defs/d${n + 1}` }, b: { $ref: `#/$defs/d${n + 1}` } });
    const args = Array.from({ length: 40 }).reduce((inner) => ({ b: inner }), flat);
    const { gate, call } = await gateWith({ input: { $ref: "#/$defs/d0", $defs } });
    expect((await gate.get((await call(args)).actionId)).args).toEqual(masked(args));
  });

  test("a field that is only named like a mark is not", async () => {
    const { gate, call } = await gateWith({ input: fields({ writeOnly: text, format: { const: "password" } }) });
    const args = { writeOnly: "yes", format: "password" };
    expect((await gate.get((await call(args)).actionId)).args).toEqual(args);
  });

  test("an edit that leaves its mask keeps it", async () => {
    const { gate, call, effects } = await gateWith({ input: zodNode, tier: 4 });
    const { actionId, digest } = await call(chain);
    await gate.approve(actionId, { by: "lead", digest, args: { ...masked(chain), name: "z" } });
    expect(effects).toEqual([{ ...chain, name: "z" }]);
  });

  test("in a wrapped tool", async () => {
    const gate = await openGate();
    const tools = gateTools(gate, {
      session: "s",
      tools: { login: tool({ inputSchema: jsonSchema(login), execute() {} }) },
    });
    await Promise.allSettled([tools.login.execute(flat, { toolCallId: "c1", messages: [] })]);
    expect((await gate.list()).actions.map(({ args }) => args)).toEqual([masked(flat)]);
  });
});

describe("a name in a tool's own settings", () => {
  const json = fields({ file: text, cards: listOf(fields({ number: text })) });
  const zod = z.object({ file: z.string(), cards: z.array(z.object({ number: z.string() })).nullable() });
  const ARGS = { file: "a.txt", cards: [{ number: SECRET }] };

  test.each([
    [json, "paths", "fiel", "file"],
    [json, "sensitive", "Cards", "cards"],
    [json, "sensitive", "cards.numbr", "cards.number"],
    [json, "sensitive", "number", "cards.number"],
    [json, "sensitive", "file.name", "file"],
    [zod, "sensitive", "card.number", "cards.number"],
  ])("closes the tool where the schema rules it out: %#", async (input, setting, name, nearest) => {
    const settings = { [setting]: [name] };
    for (const [code, policy] of [
      [settings, {}],
      [{}, { tools: { pay: settings } }],
    ]) {
      const tools = [recordingTool({ input, tier: 1, ...code }), recordingTool({ name: "other", input, tier: 1 })];
      const warnings = [];
      const gate = await openGate({
        tools: tools.map((each) => each.tool),
        policy,
        onWarning: (said) => warnings.push(said),
      });
      const words = `its "${setting}" setting names "${name}", which its schema rules out. The nearest field is "${nearest}".`;
      const outcome = await gate.propose({ session: "s", tool: "pay", args: ARGS });
      expect(outcome).toMatchObject({
        status: "denied",
        code: "tool_disabled",
        message: expect.stringContaining(words),
      });
      expect(warnings).toEqual([expect.stringContaining(words)]);
      expect(tools[0].effects).toEqual([]);
      if (setting === "sensitive") expect(JSON.stringify(await gate.events())).not.toContain(SECRET);
      expect(gate.declarations("mcp").map((each) => each.name)).toEqual(["other"]);
    }
  });

  test.each([
    ["passes through a list", { input: zod, sensitive: ["cards.number"] }],
    ["is in one branch of a union", { input: { anyOf: [json, fields({ pin: text })] }, sensitive: ["pin"] }],
    ["holds a dot", { input: fields({ ...json.properties, "a.b": text }), sensitive: ["a.b"] }],
    [
      "is inside an open object",
      { input: fields({ ...json.properties, more: { type: "object" } }), sensitive: ["more.a.b"] },
    ],
    ["is an extra that is allowed", { input: json, extraArgs: "allow", sensitive: ["pin"] }],
    ["comes from a transform", { input: zod.transform(({ cards }) => ({ pin: cards[0].number })), sensitive: ["pin"] }],
    ["is a glob's", { input: json }, { tools: { "p*": { sensitive: ["pin"], paths: ["folder"] } } }],
  ])("is taken where it %s", async (_what, settings, policy = {}) => {
    const { call, warnings } = await gateWith(settings, { policy });
    expect([(await call(ARGS)).status, warnings]).toEqual(["executed", []]);
  });

  test("once it is corrected, a reload opens the tool", async () => {
    const policyWith = (name) => ({ tools: { pay: { sensitive: [name] } } });
    const { gate, call } = await gateWith({ input: json }, { policy: policyWith("card") });
    expect((await call(ARGS)).code).toBe("tool_disabled");
    await gate.reload(policyWith("cards"));
    expect((await call(ARGS)).status).toBe("executed");
  });
});

describe("a transform that moves a named field", () => {
  async function call(definition, args) {
    const { tool, effects } = recordingTool({ tier: 2, ...definition });
    const gate = await openGate({ tools: [tool], policy: { workspace: scratch() } });
    return { gate, effects, ...(await gate.propose({ session: "s", tool: tool.name, args })) };
  }

  test.each([
    ["another name", ({ api_key, to }) => ({ apiKey: api_key, recipient: to })],
    ["a header", ({ api_key, to }) => ({ headers: [{ value: `Bearer ${api_key}` }], recipient: to })],
  ])("leaves a secret masked under %s, also after an edit", async (_, transform) => {
    const input = z.object({ api_key: z.string().optional(), to: z.string().trim() }).transform(transform);
    const definition = { input, sensitive: ["api_key"], tier: 4 };
    const given = await call(definition, { api_key: SECRET, to: "ann" });
    const edited = await call(definition, { to: "ann" });
    await edited.gate.approve(edited.actionId, { by: "lee", input: { api_key: SECRET, to: "ann" } });
    for (const { gate, actionId } of [given, edited]) {
      expect(JSON.stringify([await gate.get(actionId), await gate.events()])).not.toContain(SECRET);
      expect((await gate.get(actionId)).args.recipient).toBe("ann");
      expect(JSON.stringify((await gate.get(actionId, { reveal: true })).args)).toContain(SECRET);
    }

    const posing = await call(definition, { api_key: "mallory", to: "mallory " });
    expect((await posing.gate.get(posing.actionId)).args.recipient).toBe("mallory");
  });

  test("leaves a secret masked in another case", async () => {
    const input = z.object({ iban: z.string() }).transform(({ iban }) => ({ account: iban.toUpperCase() }));
    const { gate, actionId } = await call({ input, sensitive: ["iban"] }, { iban: SECRET });
    expect((await gate.get(actionId)).args).toEqual({ account: "[masked]" });
  });

  test("leaves no path unchecked", async () => {
    const input = z.object({ file_path: z.string() }).transform(({ file_path }) => ({ filePath: file_path }));
    const lost = await call({ input, paths: ["file_path"] }, { file_path: "a.txt" });
    expect(lost).toMatchObject({ status: "denied", code: "path", message: expect.stringContaining("renames") });
    for (const paths of [["filePath"], ["file_path", "filePath"]]) {
      expect((await call({ input, paths }, { file_path: "a.txt" })).status).toBe("executed");
      expect((await call({ input, paths }, { file_path: "../a.txt" })).status).toBe("denied");
    }
  });

  test("a star in paths is any key", async () => {
    const definition = { input: z.object({ files: z.record(z.string(), z.string()) }), paths: ["files.*"] };
    expect((await call(definition, { files: { a: "a.txt" } })).status).toBe("executed");
    expect((await call(definition, { files: { a: "a.txt", b: "../b.txt" } })).status).toBe("denied");
  });
});
