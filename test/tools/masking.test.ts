import { inspect } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createMasker } from "../../src/core/sensitive.js";
import { fileTools } from "../../src/index.js";
import { openGate, scratch } from "../support/gates.js";
import { fields, gateWith } from "./support.js";

const hidden = (secret, text) => createMasker(["secret"], [{ secret }]).quoted(text);

test("a secret of several lines is masked in a diff", async () => {
  const policy = { workspace: scratch(), tools: { write_file: { sensitive: ["content"] } } };
  const gate = await openGate({ tools: fileTools(), policy });
  const args = { path: ".env", content: "KEY=first-secret\r\n  WORD=second-secret\n" };
  const held = await gate.propose({ session: "s", tool: "write_file", args, hold: true });
  expect(held.preview.details.diff).toContain("+[masked]");
  expect(JSON.stringify([held, await gate.list()])).not.toContain("-secret");
});

test.each([
  [["abc", "cdefgh"], "<abcdefgh>", "<[masked]>"],
  [["hunter2", "ask"], "ask hunter2", "[masked] [masked]"],
  [["abcd", "abcdxy"], "abcdz abcdxy", "[masked]z [masked]"],
  [["abc", "abcdefgh"], "abcde… ab…", "[masked]… ab…"],
  [
    [12, 1234],
    [12, 1234, 12345],
    [12, "[masked]", 12345],
  ],
])("the secrets %j in %j", (secrets, text, expected) => {
  expect(hidden(secrets, text)).toEqual(expected);
});

test("a long secret has one mask, whole or cut short", () => {
  const secret = Array.from({ length: 1000 }, (_, n) => n).join("-");
  expect(hidden(secret, `<${secret}> <${secret.slice(0, 1000)}…`)).toBe("<[masked]> <[masked]…");
});

test("a long list of secrets is masked in a long result", () => {
  const addresses = Array.from({ length: 20_000 }, (_, n) => `user${n}@example.com`);
  const sent = addresses.map((address) => `Sent to ${address}.`);
  expect(new Set(hidden(addresses, sent))).toEqual(new Set(["Sent to [masked]."]));
});

test("exactly the characters that are part of a secret are hidden", () => {
  const letters = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("x", "y", "z"), minLength, maxLength });
  const property = fc.property(fc.array(letters(3, 6)), letters(0, 60), (secrets, text) => {
    const marked = [...text];
    for (const secret of secrets) {
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1))
        marked.fill("#", at, at + secret.length);
    }
    expect(hidden(secrets, text)).toBe(marked.join("").replace(/#+/g, "[masked]"));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

describe("a secret that is quoted in another form", () => {
  const SECRET = `p@ss w/"rd"+<é'ß>&😀\\n%41`;
  const hex = (code, width) => code.toString(16).padStart(width, "0");
  const json = (text) => JSON.stringify(text).slice(1, -1);
  const units = (text, pattern, write) => text.replace(pattern, (unit) => write(hex(unit.charCodeAt(0), 4)));
  const bytes = (text, write) => text.replace(/[^ -~]+/g, (wide) => [...Buffer.from(wide)].map(write).join(""));
  const NAMED = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", é: "eacute", ß: "szlig" };
  const ENCODERS = {
    "a URL's part": encodeURIComponent,
    "a whole URL": encodeURI,
    "a URL in lower case": (text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
    "a form": (text) => new URLSearchParams({ a: text }).toString().slice(2),
    "a URL in a URL": (text) => encodeURIComponent(encodeURIComponent(text)),
    "Python's JSON": (text) => units(json(text), /[^ -~]/g, (code) => `\\u${code}`),
    "PHP's JSON": (text) => units(json(text), /[^ -~]/g, (code) => `\\u${code}`).replaceAll("/", "\\/"),
    "Go's JSON": (text) => units(json(text), /[<>&]/g, (code) => `\\u${code}`),
    ".NET's JSON": (text) =>
      units(text.replaceAll("\\", "\\\\"), /[^ -~]|["'+<>&]/g, (code) => `\\u${code.toUpperCase()}`),
    "JSON in JSON": (text) => json(json(text)),
    "JSON in a URL": (text) => encodeURIComponent(json(text)),
    "named HTML entities": (text) => text.replace(/[&<>"'éß]/g, (each) => `&${NAMED[each]};`),
    "decimal HTML entities": (text) => text.replace(/\W/gu, (each) => `&#${each.codePointAt(0)};`),
    "hexadecimal HTML entities": (text) => text.replace(/\W/gu, (each) => `&#x${hex(each.codePointAt(0), 2)};`),
    "Python's ascii()": (text) =>
      text.replace(/[\\']/g, "\\$&").replace(/[^ -~]/gu, (each) => {
        const code = each.codePointAt(0);
        return code < 256 ? `\\x${hex(code, 2)}` : `\\U${hex(code, 8)}`;
      }),
    "Python's bytes": (text) => bytes(text.replace(/[\\']/g, "\\$&"), (byte) => `\\x${hex(byte, 2)}`),
    "Python's shlex": (text) => text.replaceAll("'", `'"'"'`),
    "a shell's quotes": (text) => text.replaceAll("'", "'\\''"),
    "a shell's backslashes": (text) => text.replace(/[ "'<>&\\]/g, "\\$&"),
    "a shell's octal": (text) => bytes(text.replace(/[\\']/g, "\\$&"), (byte) => `\\${byte.toString(8)}`),
    "Node's inspect": (text) => inspect(text).slice(1, -1),
    SQL: (text) => text.replaceAll("'", "''"),
    base64: (text) => Buffer.from(text).toString("base64").replaceAll("=", ""),
    base64url: (text) => Buffer.from(text).toString("base64url"),
  };

  test.each(Object.keys(ENCODERS))("is masked in %s, and the rest is left as written", async (form) => {
    const execute = ({ to }) => Promise.reject(new Error(`GET /a%20b?to=${ENCODERS[form](to)} &amp; failed`));
    const { gate, call } = await gateWith({ sensitive: ["to"], execute });
    const { message, actionId } = await call({ to: SECRET, amount: 1 });
    expect(message).toContain("GET /a%20b?to=[masked] &amp; failed");
    expect((await gate.get(actionId)).detail).toBe("GET /a%20b?to=[masked] &amp; failed.");
  });

  test.each(["kim", "lena", "robin"])("is masked in the Basic header of %s", (user) => {
    const header = Buffer.from(`${user}:${SECRET}`).toString("base64");
    expect(hidden(SECRET, header)).toMatch(/^\w{5,9}\[masked\][\w=]{0,3}$/);
  });

  test("is masked wherever its text was cut", () => {
    for (const encode of [encodeURIComponent, ENCODERS["Python's JSON"], ENCODERS["decimal HTML entities"]]) {
      const written = encode("top secret é/€ word");
      for (let end = 4; end <= written.length; end += 1)
        expect(hidden("top secret é/€ word", `<${written.slice(0, end)}…`)).toBe("<[masked]…");
    }
  });

  // With quadratic work, none of these would end.
  test.each(["%", "\\", "%25", "&amp;", "%c3", "a", "1", "1,", "111 ", "'\"'"])("a long run of %j is read", (unit) => {
    const text = `${unit.repeat(2 ** 18 / unit.length)} ${encodeURIComponent(SECRET)}`;
    expect(hidden([SECRET, "111", `${"a".repeat(20)}b`], text).endsWith(" [masked]")).toBe(true);
  });
});

describe("a short number that is secret", () => {
  const shown = (args, text) => createMasker(["cvv", "card"], [args]).quoted(text);

  test.each([
    [1250, "Charge 1250", "Charge 1250"],
    [1250, "1,250.00 or 1.250,00 or 2500 or 250.75 or 0.250", "1,250.00 or 1.250,00 or 2500 or 250.75 or 0.250"],
    [1250, "Charge 1250 with code 250.", "Charge 1250 with code [masked]."],
    [1250, "a=1250&code=%22250%22", "a=1250&code=%22[masked]%22"],
    [1250, "4111111111111111,2027,250", "[masked],2027,[masked]"],
    [1250, "4111111111111111250", "[masked]"],
    [1250, "[250,250]", "[[masked],[masked]]"],
    [250, "Charge 250, or $250.00", "Charge 250, or $250.00"],
    [250, "Charge 250 with CVV: 250", "Charge 250 with CVV: [masked]"],
    [250, '{"amount":250,"cvv":"250"}', '{"amount":250,"cvv":"[masked]"}'],
    [250, { amount: 250, cvv: "250" }, { amount: 250, cvv: "[masked]" }],
    [25_000, "Charge $250", "Charge $250"],
  ])("beside the amount %d, in %j", (amount, text, expected) => {
    const masked = shown({ amount, cvv: "250", card: "4111111111111111" }, text);
    expect(masked).toEqual(expected);
  });

  test("a secret amount is masked however it is written", () => {
    expect(shown({ cvv: 1250.5 }, "1250.5, $1,250.50 and 11250.5")).toBe("[masked], $[masked] and 11250.5");
  });

  const input = fields({ cvv: { type: "string" }, amount: { type: "number" } });
  const limited = (sensitive, sum, max) =>
    gateWith(
      { input, tier: 4, sensitive, preview: ({ amount }) => `Charge ${amount}` },
      {
        policy: {
          limits: [
            { name: "spend", sum, max, per: "session", then: "ask" },
            { name: "calls", max: 9 },
          ],
        },
      },
    );

  test.each([
    [1250, 250],
    [250, 100],
    [500, 250],
  ])("with an amount of %d and a limit of %d, what is shown does not depend on the secret", async (amount, max) => {
    const [matching, other] = await Promise.all(
      ["250", "777"].map(async (cvv) => {
        const { gate, call } = await limited(["cvv"], "args.amount", max);
        const { message, preview, actionId } = await call({ amount, cvv });
        const views = [await gate.get(actionId), ...(await gate.events())];
        return [message, preview, views.map(({ args, detail, explanation }) => ({ args, detail, explanation }))];
      }),
    );
    expect(matching).toEqual(other);
    expect(matching[1].summary).toBe(`Charge ${amount}`);
    expect(matching[2][0].explanation.limits[0].amount).toBe(String(amount));
  });

  test.each([
    [40, "args.amount"],
    [100, "args.amount"],
    [1250, "args.amount / 100.0"],
  ])("a limit does not show the secret amount %d that it measures as %s", async (amount, sum) => {
    const { gate, call } = await limited(["amount"], sum, 5000);
    const { explanation } = await gate.get((await call({ amount })).actionId);
    expect(explanation.limits.map((limit) => limit.amount)).toEqual(["[masked]", "1"]);
  });
});
