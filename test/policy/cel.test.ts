import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { environmentFor } from "../../src/policy/cel/environment.js";
import { fromCel } from "../../src/policy/cel/values.js";
import { compileExpression } from "../../src/policy/expressions.js";

const compile = (source) => compileExpression(source, environmentFor("sum"));

/** `x` is an argument, so that it is first seen at evaluation, as a model's is. */
const evaluate = (source, x = null) => fromCel(compile(source.replace(/(?<![\w.'\\])x\b/g, "args.x"))({ args: { x } }));

function gives(cases) {
  test.each(cases)("%s, for %j, gives %j", (source, x, value) => expect(evaluate(source, x)).toEqual(value));
}

function fails(cases) {
  test.each(cases)("%s, for %j, is an error", (source, x, message) =>
    expect(() => evaluate(source, x)).toThrow(message),
  );
}

describe.each([
  ["UTC", 0],
  ["America/New_York", 300],
  ["Australia/Lord_Howe", -660],
])("on a host in %s", (zone, januaryOffset) => {
  beforeAll(() => {
    vi.stubEnv("TZ", zone);
    expect(new Date("2030-01-15T00:00:00Z").getTimezoneOffset()).toBe(januaryOffset);
  });
  afterAll(() => vi.unstubAllEnvs());

  describe("a timestamp", () => {
    gives([
      ["string(timestamp(x))", "2030-01-31T12:00:00.123456+00:00", "2030-01-31T12:00:00.123456Z"],
      ["string(timestamp(x))", "2030-01-31t23:30:00.1234567891-05:30", "2030-02-01T05:00:00.123456789Z"],
      ["string(timestamp(x))", "2028-02-29T00:00:00.000Z", "2028-02-29T00:00:00Z"],
      ["timestamp(x)", "2030-01-31T12:00:00Z", "2030-01-31T12:00:00.000Z"],
      ["timestamp(x) > timestamp('2030-01-31T12:00:00Z')", "2030-01-31T12:00:00.000001Z", true],
      ["date(x) == timestamp(x + 'Z')", "2030-01-31T12:00:00.000001", true],
      ["int(timestamp(x))", "1970-01-02T00:00:00.9Z", 86_400],
      ["int(timestamp(x))", "1969-12-31T23:59:59.5Z", -1],
      ["string(duration('1h') + timestamp(x))", "2030-01-31T23:30:00Z", "2030-02-01T00:30:00Z"],
      ["cel.bind(d, dyn(duration('1h')), d + timestamp(0) > timestamp(0))", null, true],
      ["type(timestamp(timestamp(0))) == google.protobuf.Timestamp", null, true],
    ]);

    fails([
      ...[
        "as soon as you can 1",
        "January 31, 2030 12:00",
        "2030-02-30T12:00:00Z",
        "2030-02-29T12:00:00Z",
        "0001-13-13T12:00:00Z",
        "2030-01-31T24:00:00Z",
        "2030-01-31T12:00:60Z",
        "2030-01-31T12:00:00.000",
        "2030-01-31T12:00:00+24:00",
        "2030-01-31T12:00:00+00:60",
        "2030-01-31 12:00:00Z",
      ].map((text) => ["timestamp(x)", text, /takes a real date/]),
      ["date(x)", "0001-13-13", /date\(\) takes/],
      ["timestamp(x) + duration('24h')", "9999-12-31T12:00:00Z", /years 1 to 9999/],
    ]);
  });

  describe("a clock", () => {
    gives([
      ["timestamp(x).getDayOfYear()", "2030-07-01T12:00:00Z", 181],
      ["timestamp(x).getDayOfYear('Asia/Tokyo')", "2030-06-30T15:10:00Z", 181],
      ["timestamp(x).getDayOfYear('Asia/Tokyo')", "2028-12-31T15:00:00Z", 0],
      // These hours do not exist on the clocks of New York and Lord Howe.
      ["timestamp(x).getHours('UTC')", "2030-03-10T02:30:00Z", 2],
      ["timestamp(x).getMinutes('Europe/Paris')", "2030-10-06T00:10:00Z", 10],
      ["timestamp(x).getHours('America/New_York')", "2030-03-10T06:59:59Z", 1],
      ["timestamp(x).getHours('America/New_York')", "2030-03-10T07:00:00Z", 3],
      ["timestamp(x).getDayOfWeek('-03:30')", "2030-01-01T03:29:00Z", 1],
      ["timestamp(x).getFullYear('Europe/London')", "0042-06-01T00:00:00Z", 42],
      ["timestamp(x).getSeconds('Africa/Monrovia')", "1960-01-01T00:00:00Z", 30],
      ["timestamp(x).getMilliseconds()", "1969-12-31T23:59:59.9995Z", 999],
    ]);

    fails(
      ["Mars/Olympus", "BST", "+5", "+25:00", ""].map((name) => [
        "timestamp(0).getMilliseconds(x)",
        name,
        /a time zone is/,
      ]),
    );

    test("reads as Intl shows it, in any zone", () => {
      const fields =
        "[t.getFullYear(z), t.getMonth(z) + 1, t.getDate(z), t.getHours(z), t.getMinutes(z), t.getSeconds(z)]";
      const source = `cel.bind(t, timestamp(int(x[0])), cel.bind(z, x[1], ${fields}))`;
      const zones = fc.constantFrom(...Intl.supportedValuesOf("timeZone"));
      const property = fc.property(fc.integer(), zones, (seconds, timeZone) => {
        const shown = new Date(seconds * 1000).toLocaleString("sv-SE", { timeZone });
        expect(evaluate(source, [seconds, timeZone])).toEqual(shown.split(/\D/).map(Number));
      });
      fc.assert(property, { seed: 1, numRuns: 100 });
    });
  });
});

describe("a duration", () => {
  gives([
    ["string(duration(x))", "-1.5s", "-1.5s"],
    ["string(duration(x))", "0", "0s"],
    ["string(duration(x))", "1h.5m3μs", "3630.000003s"],
    ["duration(x) - duration('0.75s') == duration('-0.25s')", "0.5s", true],
    ["duration(x) > duration('2000000h')", "2000000h1ns", true],
    ["[duration(x).getSeconds(), duration(x).getMilliseconds()]", "61.25s", [61, 250]],
  ]);

  fails([
    ...["h", ".s", "-", "", "1", "1h ", "1d"].map((text) => ["duration(x)", text, /duration\(\) takes/]),
    ["duration(x)", "3000000h", /292 years/],
  ]);
});

describe("a number", () => {
  gives([
    ["int(x)", "-007", -7],
    ["int(x)", `+${"0".repeat(30)}5`, 5],
    ["int(uint(x))", 2.9, 2],
    ["double(x)", "-.5e1", -5],
    ["x > .5", 0.6, true],
    ["x / 4", 1e-25, 2.5e-26],
    ["x / 64", 1e-15, 1.5625e-17],
    ["x == 1234567890123456800", 1234567890123456800, true],
    ["x in [1u, 2u]", 2, true],
    ["[1u, 2, 0.5].sum()", null, 3.5],
    ["string(-9223372036854775808)", null, "-9223372036854775808"],
  ]);

  fails([
    ...["", " 1", "0b11", "0o17", "0X1F", "1.0", "1e3"].flatMap((text) => [
      ["int(x)", text, /not a whole number/],
      ["uint(x)", text, /not a whole number/],
    ]),
    ...["", "0x10", "0b1", "NaN", "1e999", "1,5"].map((text) => ["double(x)", text, /not a decimal number/]),
    ["int(x)", 1e19, /overflow/],
    ["int(x)", "9223372036854775808", /overflow/],
    ["uint(x)", -0.5, /overflow/],
    ["-int(x)", "-9223372036854775808", /overflow/],
    ["int(x) / -1", "-9223372036854775808", /overflow/],
  ]);
});

describe("text", () => {
  gives([
    ["x.lowerAscii()", "X@BAN\u212A.É", "x@ban\u212A.É"],
    ["x.upperAscii()", "straße ſı", "STRAßE ſı"],
    ["x.trim()", "\u0085 a\ufeff\n", "a\ufeff"],
    ["[x.indexOf('b'), x.lastIndexOf('b'), x.indexOf('b', 2), x.lastIndexOf('b', 2)]", "😀b😀b", [1, 3, 3, 1]],
    ["[x.substring(1), x.substring(0, 1)]", "😀b", ["b", "😀"]],
    ["x.split('')", "a😀", ["a", "😀"]],
    ["x.split(',', 2)", "a,b,c", ["a", "b,c"]],
    ["x < '😀'", "\uff5e", true],
    ["x.max()", ["😀", "\uff5e"], "😀"],
    ["bytes(x) == b'é€😀'", "é€😀", true],
    ["bytes(x) < b'b'", "a", true],
    [String.raw`[r'\', string(br"\n"), '.5 // r"']`, null, ["\\", "\\n", '.5 // r"']],
    ["1 +\f1 // it's .5", null, 2],
  ]);

  fails([
    ["x.substring(2)", "😀", /outside the text/],
    ["x.indexOf('', 9)", "a", /outside the text/],
    [String.raw`string(bytes(x) + b'\xff')`, "a", /not UTF-8/],
  ]);
});

describe("a list or a map", () => {
  gives([
    ["has(x[0].a) && !has(x[0].b) && has({'a': null}.a)", [{ a: null }], true],
    ["x == [1, 2]", [1, 2], true],
    [
      "x[0] == x[1]",
      [
        { a: 1, b: "c" },
        { b: "c", a: 1 },
      ],
      true,
    ],
    ["x == {'a': 1, 'b': 'c'}", { b: "c", a: 1 }, true],
    ["x in {'constructor': 1, 'prototype': 2}", "constructor", true],
    ["x in {1: 'a'}", "1", false],
    ["{1: 'a', 2u: 'b'}[x]", 2, "b"],
    ["{1: 'a'}.map(key, key + 1)", null, [2]],
    ["([1] + x)[1]", ["a"], "a"],
    ["[].all(item, item > 0)", null, true],
    ["[9007199254740992, 9007199254740993, 1, 1.0].distinct().size()", null, 3],
    ["x.map(row, row.map(cell, cell > 1, cell + size(row)))", [[1, 2], [3]], [[4], [4]]],
    ["x.exists(item, item > 1) && !x.all(item, item < 1)", ["a", 2], true],
    ["x.map(item, cel.bind(twice, item * 2, twice + twice))", [1, 2], [4, 8]],
    ["cel.bind(unused, x.missing, 1)", {}, 1],
    ["x.?a.?b.orValue(0)", { a: null }, 0],
    ["x.?a.b.orValue(0)", {}, 0],
    ["x[?3].orValue(0)", [1], 0],
    ["x.?a == optional.of(1) && x.?b == optional.none()", { a: 1 }, true],
  ]);

  fails([
    ["has(x.amount)", '{"amount":5000}', /of type string/],
    ["has(x.amount)", [{ amount: 5000 }], /of type list/],
    ["has(x.amount)", null, /of type null/],
    ["x.?amount.orValue(0)", '{"amount":5000}', /of type string/],
    ["x.?a.b.orValue(0)", { a: null }, /of type null/],
    ["[1, 2][?x].orValue(0)", 0.5, /No such key/],
    ["{x: 1, 'a': 2}", "a", /twice/],
    ["{x: 1}", 1.5, /cannot be of type double/],
    ["dyn(timestamp(0)).all(item, false)", null, /used as a list/],
    ["x.all(item, item > 1)", ["a", 2], /overload/],
    ["x.exists_one(item, item > 1)", [2, "a"], /overload/],
  ]);
});

describe("at load", () => {
  test.each([
    ["int('') < 100", /not a whole number/],
    ["timestamp('as soon as you can 1')", /cannot read "as soon as you can 1"/],
    ["timestamp(args.t).getHours('BST')", /cannot read "BST"/],
    ["args.n < 9223372036854775808", /overflow/],
    ["{'a': 1, 'a': 2}", /twice/],
    ["args.a == args.b in args.c", /put parentheses/],
    ["(args.a != (args.b + 1) * 2 < (3))", /put parentheses/],
    ["args.text.charAt(0)", /no matching overload/],
  ])("%s is refused", (source, message) => expect(() => compile(source)).toThrow(message));

  gives([
    ["x == (')' in ['(', ')'])", true, true],
    ["(x) == ((1) < 2) && 1 < 2 == x", true, true],
  ]);

  test("a long chain of alternatives is taken", () => {
    expect(evaluate(Array.from({ length: 500 }, (_, index) => `x == ${index}`).join(" || "), 499)).toBe(true);
  });
});

test.each(["int", "double", "bool", "duration", "timestamp", "date"])(
  "%s() does not quote what it cannot read",
  (name) => {
    expect(() => evaluate(`${name}(x)`, "hunter2")).toThrow(/^(?!.*hunter2)/);
  },
);
