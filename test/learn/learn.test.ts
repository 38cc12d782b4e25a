import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { checkPolicy } from "../../src/check/check.js";
import { servicesOf } from "../../src/gate/index.js";
import { guessTier } from "../../src/learn/tiers.js";
import { loadPolicy } from "../../src/policy/load.js";
import { chat, folderWith } from "../replay/support.js";
import { openGate } from "../support/gates.js";
import { learnFrom, times } from "./support.js";

const look = (id) => ["get_order", { id }];
const refund = (order_id, more) => ["refund", { order_id, amount: 40, currency: "EUR", lines: [{ qty: 1 }], ...more }];
const shop = (count = 30, more = () => ({})) =>
  times(count, (n) => chat(n, [look(`A${n}`), refund(`A${n}`, { amount: 10 + n, ...more(n) })]));

/** The verdict and rule for the last call of each conversation. */
async function endings({ judge }, ...conversations) {
  const judged = await judge(conversations.map((calls) => chat("new", calls)));
  return judged.map((calls) => `${calls.at(-1).verdict} ${calls.at(-1).rule ?? ""}`.trim());
}
const after = (more) => [look("B"), refund("B", more)];

describe("what is learnt", () => {
  it("allows the usual, and asks about each kind of oddity", async () => {
    const learnt = await learnFrom(shop());
    const burst = times(4, (n) => [look(`B${n}`), refund(`B${n}`)]).flat();
    const odd = [
      { amount: 101 },
      { amount: -1 },
      { currency: "RUB" },
      { lines: [{ qty: 3 }] },
      { lines: [{}, {}, {}, {}] },
    ];
    expect(await endings(learnt, after({ amount: 100 }), ...odd.map(after), [look("C"), refund("B")], burst)).toEqual([
      "allowed learnt-refund",
      ...["amount", "amount", "currency-value", "lines.qty", "lines-size", "order_id-lookup", "per-session"].map(
        (topic) => `asked learnt-refund-${topic}`,
      ),
    ]);
    expect(learnt.policy).toContain('# Guessed from "get" in its name. 30 calls went well, in 30 sessions.');
    expect(learnt.policy).toContain("# All 30 values, in 30 sessions, were at most 39.");
    const entries = learnt.policy.match(/^ {2}[^#\s]/gm);
    expect(learnt.policy.match(/^ {2}#.*\n {2}[^#\s]/gm)).toHaveLength(entries.length);
  });

  it("gives no rule on thin evidence, however many calls few sessions have", async () => {
    const calls = times(30, (n) => refund(`A${n}`));
    const learnt = await learnFrom(times(4, (n) => chat(n, calls)));
    expect(learnt.data).toEqual({ tools: { refund: { tier: 3, guessed: true } } });
    expect(await endings(learnt, after())).toEqual(["asked"]);
  });

  it("does not allow an amount that it could not bound", async () => {
    const rare = await learnFrom(shop(30, (n) => (n < 2 ? { tip: 1 } : {})));
    expect(await endings(rare, after(), after({ tip: 9000 }))).toEqual(["allowed learnt-refund", "asked"]);
    const priced = await learnFrom(shop(30, () => ({ amount: "$5" })));
    expect(await endings(priced, after({ amount: "$9000" }))).toEqual(["asked"]);
    const secret = await learnFrom(shop(), { policy: "tools: { refund: { sensitive: [amount] } }" });
    expect(await endings(secret, after({ amount: 9000 }))).toEqual(["asked"]);
    expect(secret.policy).not.toContain("39");
  });

  it("bounds an amount that is written as text, and the length of prose", async () => {
    const learnt = await learnFrom(shop(30, (n) => ({ amount: `${n}.50`, note: "x".repeat(150) })));
    const odd = [{ amount: "20.00" }, { amount: "2000.00" }, { amount: "1e9" }, { amount: "1", note: "x".repeat(501) }];
    expect(await endings(learnt, ...odd.map(after))).toEqual([
      "allowed learnt-refund",
      "asked learnt-refund-amount",
      "asked learnt-refund-amount",
      "asked learnt-refund-note-length",
    ]);
  });

  it("is not moved by one outlier, a failure or a refusal", async () => {
    const report = (status) => JSON.stringify({ status, actionId: "act_1", message: "" });
    const answers = ["Error: no", report("denied"), report("pending"), "Tool execution was not approved."];
    const bad = answers.flatMap((answer) => times(4, (n) => chat(n, [[...refund("X", { amount: 5000 }), answer]])));
    const learnt = await learnFrom([...shop(120, (n) => ({ amount: n === 7 ? 5000 : 20 })), ...bad]);
    expect(learnt).toMatchObject({ calls: 240, leftOut: 16 });
    expect(await endings(learnt, after({ amount: 51 }))).toEqual(["asked learnt-refund-amount"]);
  });

  it("expects a read that nearly always comes first, though it shares no argument", async () => {
    const calls = [["find_customer", { query: "x" }], ["think"], ["close_account"]];
    const learnt = await learnFrom(times(6, (n) => chat(n, calls)));
    expect(await endings(learnt, calls, calls.slice(1))).toEqual([
      "allowed learnt-close_account",
      "asked learnt-close_account-lookup",
    ]);
  });

  const field = (type) => ({ type: [type, "null"] });
  const lines = {
    ...field("array"),
    items: { ...field("object"), properties: { qty: { type: ["number", "string"] } } },
  };
  const properties = { order_id: field("string"), amount: field("number"), currency: {}, lines };
  const LOOSE = [{ name: "get_order" }, { name: "refund", parameters: { type: "object", properties } }];

  it("passes a strict check with schemas that it was learnt without", async () => {
    const { file } = await learnFrom(shop());
    const object = (fields) => ({
      type: "object",
      properties: fields,
      required: Object.keys(fields),
      additionalProperties: false,
    });
    const [text, number] = [{ type: "string", maxLength: 20 }, { type: "integer" }];
    const exact = {
      order_id: text,
      amount: number,
      currency: text,
      lines: { type: "array", items: object({ qty: number }) },
    };
    const tools = [
      { name: "get_order", description: "Reads.", parameters: object({ id: text }) },
      { name: "refund", description: "Pays.", parameters: object(exact) },
    ];
    const files = [join(folderWith({ "tools.json": tools }), "tools.json")];
    expect(await checkPolicy(await loadPolicy(file), { files, lint: true })).toMatchObject({
      problems: [],
      warnings: [],
    });
  });

  it.each([
    ["no schema", undefined],
    ["a loose schema", LOOSE],
  ])("never denies, whatever the arguments, with %s", async (_name, tools) => {
    const any = fc.oneof(fc.constantFrom(null, 5, "a", [], {}, [null], [{ qty: "1" }]), fc.jsonValue({ maxDepth: 2 }));
    const args = fc.record({ order_id: any, amount: any, currency: any, lines: any }, { requiredKeys: [] });
    const learnt = await learnFrom(shop(), { tools });
    const calls = fc.sample(args, { seed: 1, numRuns: 150 }).map((each) => [look("a"), ["refund", each]]);
    const verdicts = (await endings(learnt, ...calls)).map((ending) => ending.split(" ")[0]);
    expect(verdicts).toEqual(expect.arrayContaining(["asked", "allowed"]));
    expect(verdicts).not.toContain("denied");
  });
});

describe("tiers", () => {
  it.each([
    ["getRefund", {}, 1],
    ["mcp__crm__list_orders", {}, 1],
    ["get_or_create_user", {}, 3],
    ["mark_read", {}, 3],
    ["frobnicate", {}, 3],
    ["run_query", {}, 4],
    ["frobnicate", { readOnlyHint: true }, 1],
    ["get_token", { readOnlyHint: false }, 3],
    ["delete_all", { readOnlyHint: true }, 4],
  ])("guesses that %s with the hints %j has tier %i", (name, hints, tier) => {
    expect(guessTier(name, hints).tier).toBe(tier);
  });

  it("reads the hints of a list of MCP tools", async () => {
    const tools = [{ name: "whoami", annotations: { readOnlyHint: true } }];
    expect((await learnFrom([chat(1, [["whoami"]])], { tools })).data.tools.whoami.tier).toBe(1);
  });

  it("lowers no tier that the policy declares, nor one in code that it never saw", async () => {
    const learnt = await learnFrom(shop(), { policy: 'tools: { "get_*": { tier: 4 } }' });
    expect(learnt.data.tools).toEqual({ "get_*": { tier: 4 }, refund: { tier: 3, guessed: true } });
    const statusAt = async (tier) => {
      const tools = [{ name: "refund", tier, input: { type: "object" }, execute: () => "ok" }];
      const gate = await openGate({ tools, policy: learnt.file });
      return (await gate.propose({ session: "s", tool: "refund", args: { amount: 5 } })).status;
    };
    expect([await statusAt(undefined), await statusAt(4)]).toEqual(["executed", "pending"]);
  });
});

describe("an existing policy", () => {
  const POLICY = `# Ours
name: shop
tools:
  refund: { timeout: 5s } # slow
rules:
  - { name: small, tool: refund, when: args.amount <= 20, then: allow }
limits:
  # - { max: 5 }
`;

  it("is kept with its comments, and its own allow rule is not widened", async () => {
    const learnt = await learnFrom(shop(), { policy: POLICY });
    for (const kept of ["# Ours", "name: shop", "# slow", "# - { max: 5 }"]) expect(learnt.policy).toContain(kept);
    expect(learnt.data.tools.refund).toEqual({ timeout: "5s", tier: 3, guessed: true });
    expect(await endings(learnt, after({ amount: 20 }), after({ amount: 21 }))).toEqual(["allowed small", "asked"]);
  });

  it("gains nothing from the same calls again", async () => {
    const first = await learnFrom(shop());
    expect((await learnFrom(shop(), { policy: first.policy })).data).toEqual(first.data);
  });

  it("changes no other tool through an alias", async () => {
    const { data } = await learnFrom(shop(), { policy: "tools:\n  refund: &slow { timeout: 5s }\n  wire: *slow\n" });
    expect(data.tools.wire).toEqual({ timeout: "5s" });
  });
});

describe("what is never copied", () => {
  it("is any personal value or secret, however frequent", async () => {
    const personal = {
      assignee: "marguerite",
      buddy: "marguerite",
      reason: "marguerite asked",
      type: "Marguerite",
      kind: "marguerite",
      role: "marguerite_admin",
      plan: "MARGUERITE_DUPONT",
      level: "ZOE",
      to: "marguerite@example.com",
      mode: "sk_live_marguerite77",
      api_token: { type: "marguerite" },
      shares: { marguerite: 5, "marguerite@example.com": { amount: 1 } },
      "marguerite@example.com": 3,
      phone: 7715550123,
      customer_id: 77123,
      amount: 771.23,
      status: "marguerite",
    };
    const policy = "tools: { refund: { sensitive: [status] } }";
    const learnt = await learnFrom(
      shop(30, () => personal),
      { policy },
    );
    expect(learnt.policy).toContain("'EUR'");
    expect(learnt.policy).not.toMatch(/marguerite|zoe|77/i);
  });

  it("does not include a common constant, or a country's code", async () => {
    const { policy } = await learnFrom(shop(30, () => ({ status: "OUT_OF_STOCK", country: "DE", tier: "level_2" })));
    for (const kept of ["OUT_OF_STOCK", "DE", "level_2"]) expect(policy).toContain(`in ['${kept}']`);
  });

  it("is a rare key, which may be data", async () => {
    const rows = shop(30, (n) => (n === 0 ? { marguerite: 5, quentin: { amount: 5 } } : {}));
    for (const tools of [undefined, [{ name: "refund", parameters: { type: "object" } }]]) {
      expect((await learnFrom(rows, { tools })).policy).not.toMatch(/marguerite|quentin/);
    }
  });

  it("is a schema's list of people", async () => {
    const properties = { owner: { enum: ["marguerite", "b"] }, speed: { enum: ["next day", "slow"] } };
    const rows = times(20, (n) => chat(n, [["ship", { owner: "marguerite", speed: "next day" }]]));
    const { policy } = await learnFrom(rows, { tools: [{ name: "ship", parameters: { type: "object", properties } }] });
    expect(policy).toContain("!(args.speed in ['next day'])");
    expect(policy).not.toContain("marguerite");
  });

  it("is anything that could break out of YAML, a comment or an expression", async () => {
    const hostile = [
      "'] || BAD || ['",
      "x\nBAD: 1",
      "x\u2028BAD",
      "$" + "{BAD}",
      "BAD\u202e",
      "BAD\u3164",
      "BAD*",
      '"BAD\\',
    ];
    const awkward = ["in", "null", "a-b", "a b", "金额", "true", "item"];
    const args = Object.fromEntries([...hostile, ...awkward].map((key) => [key, 5]));
    const tools = ["a:b", "null", "1e3", "__proto__x", "退款", "x.y/z"];
    const rows = times(24, (n) =>
      chat(n, [
        ["get-it", { in: n, "a-b": "x" }],
        ...[...tools, ...hostile].map((name) => [name, { ...args, type: hostile[n % hostile.length], id: n }]),
      ]),
    );
    const learnt = await learnFrom(rows);
    expect(learnt.policy).not.toContain("BAD");
    expect(Object.keys(learnt.data.tools).sort()).toEqual(["get-it", ...tools].sort());
    const calls = awkward.map((key) => [["退款", Object.fromEntries([[key, 500]])]]);
    expect(await endings(learnt, ...calls)).toEqual(awkward.map((key) => `asked learnt-退款-${key}`));
  });
});

describe("from a ledger", () => {
  const input = z.object({ order_id: z.string(), amount: z.number(), status: z.string() });
  const tools = [
    { name: "get_order", tier: 1, input: z.object({ id: z.string() }), execute: () => "found" },
    { name: "refund", input, sensitive: ["status"], execute: () => "ok" },
  ];

  /** Sessions overlap: all look up, and then all refund. `decide` ends each held refund. */
  async function learnAfter(amounts, decide) {
    const policy = { rules: [{ tool: "refund", when: "args.amount > 5000", then: "deny" }] };
    const gate = await openGate({ tools, policy });
    for (const n of amounts.keys()) await gate.propose({ session: `s${n}`, tool: "get_order", args: { id: `A${n}` } });
    for (const [n, amount] of amounts.entries()) {
      const args = { order_id: `A${n}`, amount, status: "marguerite" };
      const { status, actionId } = await gate.propose({ session: `s${n}`, tool: "refund", args });
      if (status === "pending") await decide(gate, actionId, args);
    }
    return learnFrom(servicesOf(gate).ledger);
  }
  const upTo =
    (most) =>
    (gate, id, { amount }) =>
      gate[amount <= most ? "approve" : "reject"](id, { by: "ann" });

  it("learns from what ran, and leaves no room for what was rejected or denied", async () => {
    const learnt = await learnAfter([...times(24, () => 40), 60, 9000, 9000], upTo(50));
    expect(learnt).toMatchObject({ sessions: 27, calls: 51, leftOut: 3 });
    expect(learnt.policy).not.toContain("marguerite");
    expect(await endings(learnt, after(), after({ amount: 60 }), [refund("B")])).toEqual([
      "allowed learnt-refund",
      "asked learnt-refund-amount",
      "asked learnt-refund-order_id-lookup",
    ]);
  });

  it.each([
    ["reject", upTo(50)],
    [
      "edit",
      (gate, id, args) => gate.approve(id, { by: "ann", args: args.amount > 50 ? { ...args, amount: 5 } : undefined }),
    ],
  ])("allows no tool whose calls people often %s", async (_name, decide) => {
    const learnt = await learnAfter([...times(6, () => 40), 60], decide);
    expect(learnt.policy).toContain("People often say no");
    expect(await endings(learnt, after())).toEqual(["asked"]);
  });
});
