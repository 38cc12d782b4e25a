import { expect, test } from "vitest";
import { policyFromData } from "../../src/policy/load.js";
import { check, object } from "./support.js";

const SCHEMAS = {
  pay: object({ to: { type: "string" }, amount: { type: "number" }, card: { type: "string" } }, ["to"]),
};
const pay = (args, more) => ({ tool: "pay", args: { to: "a", ...args }, ...more });

test.each([
  [{ period: "day", timeZone: "Europe/Berlim" }, 'limits[0].timeZone: there is no time zone "Europe/Berlim"'],
  [{ period: "day", timeZone: "BST" }, 'there is no time zone "BST"'],
  [{ period: "day", window: "24h" }, 'cannot go with "window"'],
  [{ timeZone: "UTC" }, 'applies only with "period"'],
  [{ max: "1,000" }, "no separators"],
  [{ max: "contxt.cap" }, 'Did you mean "context"'],
  [{ when: "session.tainted" }, "only the call itself"],
  [{ by: "[args.to]" }, "not text or a number"],
])("the limit %j is refused", (limit, message) => {
  expect(() => policyFromData({ limits: [{ max: 1, ...limit }] })).toThrow(message);
});

test.each(["args", "session", "now", "facts", "int", "map", "type", "cel", "optional", "google", "null", "true"])(
  "a define may not be named %s",
  (name) => expect(() => policyFromData({ define: { [name]: 1 } })).toThrow("this name is taken"),
);

test("a policy that defined context or url before they were built in keeps its meaning", async () => {
  const define = { context: "args.to", url: "'x'" };
  const rules = [{ when: "context + url == 'ax'", then: "deny", reason: `To \${context}` }];
  const report = await check({ define, rules, tests: [pay({}, { expect: "denied", message: "To a." })] }, SCHEMAS);
  expect([report.problems, report.warnings]).toEqual([
    [],
    [expect.stringContaining("define.context: this name is built in")],
  ]);
});

test("a limit's expressions are type-checked, with its `when` as their guard", async () => {
  const faults = async (limit) => {
    const { problems, warnings } = await check({ limits: [{ max: 1, ...limit }] }, SCHEMAS);
    return [...problems, ...warnings].join("\n");
  };
  expect(await faults({ when: "has(args.card)", by: "args.card", max: "context.cap" })).toBe("");
  expect(await faults({ by: "args.card" })).toContain("limits[0].by: args.card is optional");
  expect(await faults({ when: "args.too == 'a'" })).toContain("limits[0].when: there is no args.too");
  expect(await faults({ max: "args.amuont" })).toContain("limits[0].max: there is no args.amuont");
  expect(await faults({ by: "url(args.to).host" })).toBe("");
  expect(await faults({ by: "url(args.to).hostname" })).toContain("there is no url().hostname");
});

test("url() reads a URL as fetch does, and denies what fetch would refuse", async () => {
  const parts = "cel.bind(u, url(args.to), [u.scheme, u.host, string(u.port), u.path].join(' '))";
  const cases = {
    "HTTPS://good.example@Evil.example./a/%2e%2e/b?q#f": "https evil.example 443 /b.",
    " https://evil.example\\@good.example:8443": "https evil.example 443 /@good.example:8443.",
    "http://0xc0.0.2.1:8080": "http 192.0.2.1 8080 /.",
    "http://bü\tcher。example": "http xn--bcher-kva.example 80 /.",
    "good.example/a": "takes a whole URL",
  };
  const tests = Object.entries(cases).map(([to, message]) => pay({ to }, { expect: "denied", message }));
  const rules = [{ when: "url(args.to).port > 0", then: "deny", reason: `\${${parts}}` }];
  expect(await check({ rules, tests }, SCHEMAS)).toMatchObject({ problems: [], tests: { passed: 5 } });
});

test("a policy test takes a context, a call that is still held, and approvers", async () => {
  const rules = [
    { when: "context.?risk.orValue(0) > 0.8", then: "ask", approvers: { role: "fraud", quorum: 2 } },
    { when: "session.held > 0", then: "deny" },
  ];
  const risky = { context: { risk: 0.9 }, expect: "asked" };
  const tests = [
    pay({}, { ...risky, approvers: { role: "fraud", quorum: 2 } }),
    pay({}, { given: [pay({ to: "b" }, { held: true })], expect: "denied" }),
    pay({}, { ...risky, approvers: [{ role: "fraud" }] }),
  ];
  expect((await check({ rules, tests }, SCHEMAS)).problems).toEqual([
    expect.stringContaining("tests[2]: expected it to need 1 person with the role fraud, but it needs 2 people"),
  ]);
});
