import fc from "fast-check";
import { expect, test } from "vitest";
import { formatFields } from "../../src/cli/output/fields.js";
import { formatTable } from "../../src/cli/output/table.js";
import { clipToWidth, widthOf, wrapToWidth } from "../../src/cli/output/width.js";
import { escapeText, toJson } from "../../src/util/escape.js";

const FAMILY = "👨\u200d👩\u200d👧";
const SCOTLAND = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
const anyText = fc
  .array(
    fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom(FAMILY, "\u200d", "\ufe0f", "\ud83d", "\\", "中", "\n")),
  )
  .map((parts) => parts.join(""));

test.each([
  ["an escape sequence", "\x1b[2J", "\\u001b[2J"],
  ["an 8-bit control and delete", "\x9b\x7f", "\\u009b\\u007f"],
  ["line ends", "a\r\nb\u2028c\u0085", "a\\r\\nb\\u2028c\\u0085"],
  ["direction marks", "\u202egnp.exe\u2066\u061c", "\\u202egnp.exe\\u2066\\u061c"],
  ["zero-width characters", "a\u200bb\u200dc\u00ad\ufeff", "a\\u200bb\\u200dc\\u00ad\\ufeff"],
  ["a blank letter", "\u3164", "\\u3164"],
  ["tag characters", "a\u{e0041}", "a\\udb40\\udc41"],
  ["text smuggled in a flag", "🏴\u{e0041}\u{e007f}", "🏴\\udb40\\udc41\\udb40\\udc7f"],
  ["selectors after an emoji's own", "❤\ufe0f\ufe0f\ufe01", "❤\ufe0f\\ufe0f\\ufe01"],
  ["a selector on a digit", "1\ufe0f0", "1\\ufe0f0"],
  ["half a surrogate pair", "\ud83d", "\\ud83d"],
])("escapes %s", (_what, text, escaped) => {
  expect(escapeText(text)).toBe(escaped);
});

test.each([
  ["退款，４０元", 12],
  ["환불 カナ", 9],
  ["cafe\u0301", 4],
  [FAMILY, 2],
  [SCOTLAND, 2],
  ["❤\ufe0f1\ufe0f\u20e3👍🏽🇨🇳", 8],
])("%s stays readable, and is %i columns wide", (text, width) => {
  expect(escapeText(text)).toBe(text);
  expect(widthOf(text)).toBe(width);
});

test("escaped JSON parses to the same value, and escaping again changes nothing", () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const json = toJson({ [text]: [text] });
      expect(JSON.parse(json)).toEqual({ [text]: [text] });
      expect(json).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
      expect(escapeText(json)).toBe(json);
    }),
  );
});

test("wrapping loses nothing, and never splits an emoji", () => {
  fc.assert(fc.property(anyText, (text) => void expect([...wrapToWidth(text, 9)].join("")).toBe(text)));
  expect(new Set(wrapToWidth(`a${FAMILY.repeat(200)}`, 2))).toEqual(new Set(["a", FAMILY]));
});

test("clipping marks the cut, and only a cut", () => {
  expect(clipToWidth("退款退款", 8)).toBe("退款退款");
  expect(clipToWidth("退款退款", 6)).toBe("退款…");
});

test("a table stays aligned around wide, escaped and clipped cells", () => {
  const columns = [
    { title: "NAME", most: 8 },
    { title: "N", align: "right" },
  ];
  expect(
    formatTable(columns, [
      ["退款", 1],
      [FAMILY, 20],
      ["a\nb", 3],
      ["x".repeat(1e6), 4],
    ]),
  ).toEqual(["NAME       N", "退款       1", `${FAMILY}        20`, "a\\nb       3", "xxxxxxx…   4"]);
});

test("neither a line break nor a terminal's wrapping takes text to the labels' side", () => {
  expect(
    formatFields(
      [
        ["Preview", "ok\nStatus       | executed"],
        ["Note", undefined],
      ],
      31,
    ),
  ).toEqual(["Preview      | ok", "             | Status       | ", "             : executed"]);
});
