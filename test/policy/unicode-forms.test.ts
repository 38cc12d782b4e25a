import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fileTools } from "../../src/index.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";

const FORMS = ["NFC", "NFD"];
const PAIRS = FORMS.flatMap((first) => FORMS.map((second) => [first, second]));

async function statusOf(policy, to, tier = 2) {
  const gate = await openGate({ tools: [recordingTool({ tier }).tool], policy });
  return (await gate.propose({ session: "s", tool: "pay", args: { to, amount: 10 } })).status;
}

describe.each(PAIRS)("a policy written in %s, and a name in %s", (written, given) => {
  const spelt = (policy) => JSON.parse(JSON.stringify(policy).normalize(written));
  const jose = "José".normalize(given);

  test.each(FORMS)("a rule keeps a file from a request in %s", async (sent) => {
    const workspace = scratch();
    mkdirSync(join(workspace, "résumés".normalize(given)));
    writeFileSync(join(workspace, "résumés".normalize(given), "a"), "private");
    const policy = spelt({ rules: [{ when: "args.path.contains('/résumés/')", then: "deny" }] });
    const gate = await openGate({ tools: fileTools(), policy: { ...policy, workspace } });
    const args = { path: "résumés/a".normalize(sent) };
    expect(await gate.propose({ session: "s", tool: "read_file", args })).toMatchObject({ code: "rule" });
  });

  test.each([
    "args.to == 'José'",
    "args.to in ['Ann', 'José']",
    "args.to in {'José': 1}",
    "{'José': true}[?args.to].orValue(false)",
    "args.to.endsWith('sé')",
    "args.to.matches('^Jos[é]$')",
    "args.to.indexOf('é') >= 0",
    "isJose",
  ])("%s asks", async (when) => {
    // The first rule works the named expression out, and the second finds it known.
    const rules = [
      { when: "isJose && args.amount > 10", then: "deny" },
      { when, then: "ask" },
    ];
    const policy = spelt({ define: { isJose: "args.to == 'José'" }, rules });
    expect([await statusOf(policy, jose), await statusOf(policy, "Zoë".normalize(given))]).toEqual([
      "pending",
      "executed",
    ]);
  });

  test("a limit counts it", async () => {
    const limits = [{ name: "cap", when: "args.to == 'José'", sum: "args.amount", max: 5, per: "session" }];
    expect(await statusOf(spelt({ limits }), jose)).toBe("denied");
  });

  test("an allow rule does not miss an exception", async () => {
    expect(await statusOf(spelt({ rules: [{ when: "args.to != 'José'", then: "allow" }] }), jose, 3)).toBe("pending");
  });

  test("a list of payees admits no look-alike", async () => {
    const statuses = [
      await statusOf(spelt({ rules: [{ when: "args.to == 'José'", then: "allow" }] }), jose, 3),
      await statusOf(spelt({ rules: [{ when: "!(args.to in ['José'])", then: "deny" }] }), jose),
    ];
    expect(statuses).toEqual(written === given ? ["executed", "executed"] : ["pending", "denied"]);
  });
});

test("the Kelvin sign passes for a k in no list of payees, and for no other letter in a ban", async () => {
  const statusUnder = (when, then, tier) => statusOf({ rules: [{ when, then }] }, "x@ban\u212a.com", tier);
  expect([
    await statusUnder("args.to.lowerAscii() == 'x@bank.com'", "allow", 3),
    await statusUnder("args.to.lowerAscii() != 'x@bank.com'", "deny"),
    await statusUnder("args.to.lowerAscii() == 'x@bank.com'", "deny"),
  ]).toEqual(["pending", "denied", "denied"]);
});
