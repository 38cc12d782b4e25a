import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readRecords, recordsIn } from "../../src/util/files/records.js";
import { scratch } from "../support/gates.js";

async function collect(records) {
  const all = [];
  for await (const record of records) all.push(record);
  return all;
}

function* chunked(bytes, sizes) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = sizes[turn % sizes.length];
    yield bytes.subarray(at, at + size);
    at += size;
  }
}

const read = (text, limits) => collect(recordsIn([Buffer.from(text)], limits));
const outline = (records) => records.map(({ line, value, fault }) => (fault ? `broken at ${line}` : value));
const compact = (row) => JSON.stringify(row);

const LAYOUTS = {
  lines: (rows) => `${rows.map(compact).join("\n")}\n`,
  spacedLines: (rows) => `\n \n${rows.map(compact).join(" \n\n\t\n")}`,
  joined: (rows) => rows.map(compact).join(""),
  pretty: (rows) => rows.map((row) => JSON.stringify(row, null, 2)).join("\n"),
  list: (rows) => JSON.stringify(rows),
  listOfLines: (rows) => `[\n${rows.map(compact).join(",\n")}\n]\n`,
  prettyList: (rows) => JSON.stringify(rows, null, "\t"),
  unindentedList: (rows) => JSON.stringify(rows, null, 1).replace(/\n +/g, "\n"),
};
const ENCODINGS = {
  utf8: (text) => Buffer.from(text),
  utf16le: (text) => Buffer.from(text, "utf16le"),
  utf16be: (text) => Buffer.from(text, "utf16le").swap16(),
};

const awkwardText = fc.string({ unit: fc.constantFrom(...'"\\{}[],:\n\r é漢😀\ufeff\ufffd\u2028') });
const anyRow = fc
  .dictionary(awkwardText, fc.oneof(awkwardText, fc.jsonValue({ maxDepth: 3, stringUnit: "binary" })), { maxKeys: 4 })
  .map((row) => JSON.parse(compact(row)));
const anySizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });
const SEEDED = { seed: 8785, numRuns: 400 };

describe("any chunking", () => {
  it("gives the same rows for every saved form", async () => {
    const form = fc.record({
      layout: fc.constantFrom(...Object.keys(LAYOUTS)),
      encoding: fc.constantFrom(...Object.keys(ENCODINGS)),
      lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
      isMarked: fc.boolean(),
    });
    const property = fc.asyncProperty(fc.array(anyRow), form, anySizes, async (rows, saved, sizes) => {
      const text = LAYOUTS[saved.layout](rows);
      const mark = saved.isMarked || saved.encoding !== "utf8" ? "\ufeff" : "";
      const bytes = ENCODINGS[saved.encoding](mark + text.replaceAll("\n", saved.lineEnd));
      const records = await collect(recordsIn(chunked(bytes, sizes)));
      expect(outline(records)).toEqual(rows);
      expect(records.map(({ line }) => line)).toEqual((await read(text)).map(({ line }) => line));
    });
    await fc.assert(property, SEEDED);
  });

  it("loses only the lines that are cut off, wherever the cuts fall", async () => {
    const lines = fc.array(fc.tuple(anyRow, fc.option(fc.nat(), { freq: 2 })));
    const property = fc.asyncProperty(lines, anySizes, async (rows, sizes) => {
      const cutOff = (text, cut) => (cut === null ? text : text.slice(0, 1 + (cut % (text.length - 1))));
      const bytes = Buffer.from(rows.map(([row, cut]) => cutOff(compact(row), cut)).join("\n"));
      expect(outline(await collect(recordsIn(chunked(bytes, sizes))))).toEqual(
        rows.map(([row, cut], index) => (cut === null ? row : `broken at ${index + 1}`)),
      );
    });
    await fc.assert(property, SEEDED);
  });

  it("gives the same rows and faults for text that is not JSON at all", async () => {
    const noise = fc.string({ unit: fc.constantFrom(...'{{}}[]"",:1 \n\n\r\\'), maxLength: 200, size: "max" });
    const limits = { bytes: 30, depth: 4 };
    const property = fc.asyncProperty(noise, anySizes, async (text, sizes) => {
      const records = await collect(recordsIn(chunked(Buffer.from(text), sizes), limits));
      expect(outline(records)).toEqual(outline(await read(text, limits)));
    });
    await fc.assert(property, SEEDED);
  });
});

describe("a broken row", () => {
  it.each([
    ["a title", 'Exported on Monday\n{"a":1}', ["broken at 1", { a: 1 }]],
    ["a missing start", '{"a":"x\n"b":[{"c":1}]}\n{"a":1}', ["broken at 1", "broken at 2", { a: 1 }]],
    ["a bracket that closes early", '{"m":["x":1},{"y":2}]}\n{"a":1}', ["broken at 1", { a: 1 }]],
    ["a list on one line", '[{"a":1},{"a":oops},{"a":3}]', [{ a: 1 }, "broken at 1", { a: 3 }]],
    ["a list of lines", '[\n{"a":[1,\n{"a":2},\n{"a":3}\n]', ["broken at 2", { a: 2 }, { a: 3 }]],
    ["a pretty list", '[\n {\n  "a": [\n   {"b": "x\n  ]\n },\n {\n  "a": 2\n }\n]', ["broken at 2", { a: 2 }]],
    ["a list that is cut off between rows", '[\n{"a":1},\n', [{ a: 1 }, "broken at 1"]],
    ["joined files with byte-order marks", '\ufeff{"a":\n\ufeff{"a":2}\n', ["broken at 1", { a: 2 }]],
  ])("does not hide its neighbours: %s", async (_name, text, expected) => {
    expect(outline(await read(text))).toEqual(expected);
  });

  it("names the cause and the place", async () => {
    const [record] = await read('\n{\n  "a": 1\n  "b": 2\n}');
    expect(record).toEqual({ line: 2, fault: 'the row is not JSON: a comma is expected on line 4 at `"b": 2`' });
  });

  it.each([
    ['{"reward": NaN}', "JSON has no such value, so write null at `NaN}`"],
    ['{"reward": -Infinity}', "JSON has no such value"],
    ['{"a": [1, ]}', "a trailing comma must be removed"],
    ["{'a': 1}", "a string must be in double quotes"],
    ["```json", "a Markdown fence must be removed"],
    ["// exported", "a comment is not allowed"],
  ])("names the habit behind %s", async (text, fault) => {
    expect(await read(text)).toEqual([{ line: 1, fault: expect.stringContaining(fault) }]);
  });

  it("is refused when it is in a legacy code page, though a real replacement character is kept", async () => {
    const bytes = Buffer.concat([Buffer.from('{"a":"café"}\n', "latin1"), Buffer.from('{"a":"\ufffd"}')]);
    expect(await collect(recordsIn([bytes]))).toEqual([
      { line: 1, fault: expect.stringContaining("Save the file as UTF-8") },
      { line: 2, value: { a: "\ufffd" } },
    ]);
  });
});

describe("limits", () => {
  const limits = { bytes: 100, depth: 5 };

  it("refuses a row as soon as it is too large, without waiting for its end", async () => {
    let chunksRead = 0;
    function* endless() {
      yield Buffer.from('{"a":"');
      for (; ; chunksRead++) yield Buffer.alloc(64, "x");
    }
    const { value } = await recordsIn(endless(), limits).next();
    expect(value).toEqual({ line: 1, fault: "the row is over the limit of 100 bytes" });
    expect(chunksRead).toBeLessThan(3);
  });

  it.each(["lines", "list", "prettyList"])("goes on after rows that are too large or deep, in %s", async (layout) => {
    const records = await read(LAYOUTS[layout]([{ a: "}".repeat(200) }, { a: [[[[[1]]]]] }, { a: 3 }]), limits);
    expect(records.map(({ fault, value }) => fault ?? value)).toEqual([
      "the row is over the limit of 100 bytes",
      "the row is nested deeper than the limit of 5 levels",
      { a: 3 },
    ]);
  });
});

it.each([
  ["UTF-16LE with no mark", ENCODINGS.utf16le('{"a":1}'), "UTF-16 with no byte-order mark"],
  ["UTF-16BE with no mark", ENCODINGS.utf16be('{"a":1}'), "UTF-16 with no byte-order mark"],
  ["UTF-16 with half a pair", ENCODINGS.utf16le('\ufeff{"a":"\ud83d"}'), "cut off or damaged"],
  ["UTF-16 with half a character", ENCODINGS.utf16le('\ufeff{"a":1}\n').subarray(0, -1), "cut off or damaged"],
])("refuses %s, and names the cause", async (_name, bytes, cause) => {
  const path = join(scratch(), "log.jsonl");
  writeFileSync(path, bytes);
  await expect(collect(readRecords(path))).rejects.toThrow(cause);
});

it("says why a file cannot be read at all", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "log.gz"), gzipSync('{"a":1}'));
  await expect(collect(readRecords(join(folder, "log.gz")))).rejects.toThrow(/log\.gz: .* unpack it first/);
  await expect(collect(readRecords(join(folder, "absent")))).rejects.toThrow(/absent: there is no such file/);
  await expect(collect(readRecords(folder))).rejects.toMatchObject({ code: "invalid_file" });
});
