import { describe, expect, test } from "vitest";
import { isNearMiss } from "../../src/util/near-miss.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

const toolNamed = (name, fields) => recordingTool({ name, tier: 2, ...fields }).tool;
const denying = (tool) => ({ rules: [{ tool, then: "deny" }] });
const when = (source) => ({ rules: [{ when: source, then: "ask" }] });

let calls = 0;
const call = (gate, tool, more) =>
  gate.propose({ session: "chat", tool, args: { to: "ann", amount: ++calls }, ...more });

test.each([
  ...["refunds", "REFUND", "ｒｅｆｕｎｄ", "re_fund", "refnud", "refun", "rfund", "refunded", "refind"].map((slip) => [
    slip,
    "refund",
  ]),
  ...["sendMail", "send-mail", "sendmail", "send_email", "sned_mail", "snd_mail"].map((slip) => [slip, "send_mail"]),
  ["pays", "pay"],
  ["LS", "ls"],
])("%s is a near miss of %s", (slip, name) => {
  expect([isNearMiss(slip, name), isNearMiss(name, slip)]).toEqual([true, true]);
});

test.each(
  [
    "get_user set_user",
    "get_user put_user",
    "lock unlock",
    "encrypt decrypt",
    "import_file export_file",
    "ls cp",
    "cat cut",
    "pay play",
    "read head",
    "git_push git_pull",
    "search_v1 search_v2",
    "tenant-a tenant-b",
    "get_user get_user_id",
  ].map((pair) => pair.split(" ")),
)("%s is no near miss of %s", (left, right) => {
  expect([isNearMiss(left, right), isNearMiss(right, left)]).toEqual([false, false]);
});

describe("a near miss in the policy", () => {
  test.each([
    ["refunds", denying("refunds")],
    ["refunds", denying("{refunds,note}")],
    ["Refund*", denying("Refund*")],
    ["REFUND", { limits: [{ tool: ["note", "REFUND"], max: 0 }] }],
    ["refnud", { tools: { refnud: { tier: 4 } } }],
    ["refunds", { facts: { paid: { from: "refunds", key: "args.to" } } }],
    ["refunds", when("session.calls.refunds > 2")],
    ["Refund", { define: { many: "session.calls['Refund'] > 2" } }],
    ["Refund", when("tool.name == 'Refund'")],
    ["refunds", when("tool.name in ['x', 'refunds']")],
  ])("%s disables that tool alone, in %j", async (slip, policy) => {
    const gate = await openGate({ tools: [toolNamed("refund"), toolNamed("note"), toolNamed("look")], policy });
    const { code, message } = await call(gate, "refund");
    expect(code).toBe("tool_disabled");
    for (const part of [`"${slip}"`, '"refund"', '"tools:"']) expect(message).toContain(part);
    expect((await call(gate, "look")).status).toBe("executed");
  });

  test("comes and goes with a reload, and stops an approved action at its claim", async () => {
    const { tool, effects } = recordingTool({ name: "refund" });
    const gate = await openGate({ tools: [tool] });
    const { actionId } = await call(gate, "refund");
    await gate.reload(denying("refunds"));
    expect(await gate.approve(actionId, { by: "lead" })).toMatchObject({ status: "denied", code: "tool_disabled" });
    expect(effects).toEqual([]);
    await gate.reload(denying("refund"));
    expect((await call(gate, "refund")).code).toBe("rule");
    await gate.reload({ ...denying("refunds"), tools: { refund: null, refunds: null } });
    expect((await call(gate, "refund")).status).toBe("pending");
  });

  test("disables a scoped tool that is added later, until the gate has had a tool of the other name", async () => {
    const gate = await openGate({ policy: denying("get_users") });
    gate.addTools([toolNamed("get_user")], { session: "chat" });
    expect((await call(gate, "get_user")).code).toBe("tool_disabled");
    gate.addTools([toolNamed("get_users")], { tenant: "acme" })();
    expect((await call(gate, "get_user")).status).toBe("executed");
  });

  test("is not seen in another process's tools", async () => {
    const gate = await openGate({
      tools: [toolNamed("set_user"), toolNamed("sender")],
      policy: denying(["get_user", "send_*"]),
    });
    for (const name of ["set_user", "sender"]) expect((await call(gate, name)).status).toBe("executed");
  });
});

describe("a pause", () => {
  /** A gate with no tools and no policy, on a ledger where acme was refunded and a model misspelt the tool. */
  async function operator() {
    const store = ledgerPath();
    const agent = await openGate({ tools: [toolNamed("refund"), toolNamed("refunds_list")], store });
    for (const name of ["refund", "Refund"]) await call(agent, name, { principal: { id: "bot", tenant: "acme" } });
    return { agent, gate: await openGate({ store }) };
  }

  test("on a near miss is refused, with the name that was meant", async () => {
    const { agent, gate } = await operator();
    for (const [scope, words] of [
      [{ tool: "Refund" }, 'Did you mean "refund"?'],
      [{ tool: "Refund*", tenant: "acme" }, 'Did you mean "refund"?'],
      [{ tool: "all" }, "To pause every tool, name none"],
      [{ tenant: "Acme" }, 'Did you mean "acme"?'],
      [{ tenant: "*" }, "To pause every tenant, name none"],
      [{ tenant: "acme*" }, "is a glob"],
    ]) {
      for (const each of [agent, gate]) {
        await expect(each.pause({ by: "ops", ...scope })).rejects.toMatchObject({
          code: "invalid_usage",
          message: expect.stringContaining(words),
        });
      }
    }
    expect(await gate.pauses()).toEqual([]);
  });

  test("on a right name, an unheard-of one or a forced one goes through, and any can be lifted", async () => {
    const { gate } = await operator();
    const scopes = [
      { tool: "refund" },
      { tool: "*" },
      { tool: "ref*" },
      { tenant: "acme" },
      { tool: "wire" },
      { tenant: "globex" },
    ];
    for (const scope of scopes) await gate.pause({ by: "ops", ...scope });
    await gate.pause({ by: "ops", tool: "refunds", force: true });
    expect(await gate.resume({ by: "ops", tool: "refunds" })).toMatchObject(scopes);
  });

  test("on a right name that was last used long ago goes through, beside a newer look-alike", async () => {
    const store = ledgerPath();
    const agent = await openGate({ tools: [toolNamed("get_users"), toolNamed("get_user", { tier: 1 })], store });
    await call(agent, "get_users");
    await Promise.all(Array.from({ length: 2000 }, (_, n) => call(agent, "get_user", { session: `s${n % 50}` })));
    expect(await (await openGate({ store })).pause({ by: "ops", tool: "get_users" })).toHaveLength(1);
  });
});
