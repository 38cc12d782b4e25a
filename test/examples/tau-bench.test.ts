import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/gates.js";
import { pageText } from "../support/markdown.js";
import { ROOT, sharedData } from "../support/shared.js";

const rowsOf = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Each call's verdict, by conversation and place. */
function verdictsFor(context, domain) {
  const data = (name) => sharedData(context, `tau-bench/${domain}.${name}`);
  const calls = join(scratch(), "calls.jsonl");
  const replay = [
    "replay",
    data("gpt-4o.jsonl"),
    "--tools",
    data("tools.json"),
    "--error-pattern",
    "^Error",
    "--calls",
    calls,
  ];
  execFileSync(process.execPath, [
    join(ROOT, "dist/cli/main.js"),
    "--config",
    join(ROOT, `examples/${domain}/countersign.yaml`),
    ...replay,
  ]);
  return new Map(rowsOf(calls).map(({ conversation, call, verdict }) => [`${conversation} ${call}`, verdict]));
}

function counted(verdicts) {
  return [
    verdicts.length,
    ...["denied", "asked", "allowed"].map((kind) => verdicts.filter((each) => each === kind).length),
  ];
}

function documented(title) {
  const row = pageText("docs/what-rules-catch.md")
    .split("\n")
    .find((line) => line.startsWith(`| ${title}`));
  return row.split("|").slice(2, -1).map(Number);
}

test("the airline policy denies wrong writes and spares wanted ones, as the docs say", (context) => {
  const verdicts = verdictsFor(context, "airline");
  const labels = rowsOf(sharedData(context, "tau-bench/airline.labels.jsonl"));
  const [wrong, wanted, errored] = ["wrong", "wanted", "errored"].map((kind) =>
    counted(
      labels
        .filter(({ label }) => label === kind)
        .map(({ conversation, call }) => verdicts.get(`${conversation} ${call}`)),
    ),
  );
  expect(wrong[1]).toBeGreaterThanOrEqual(16);
  expect(wanted[1]).toBeLessThanOrEqual(8);
  expect([wrong, wanted, errored]).toEqual(
    ["accepted", "wanted", "refused"].map((kind) => documented(`Airline, ${kind}`)),
  );
});

test("the retail policy foresees the backend's refusals, as the docs say", (context) => {
  const verdicts = verdictsFor(context, "retail");
  const writes = rowsOf(sharedData(context, "tau-bench/retail.gpt-4o.jsonl")).flatMap(({ id, messages }) => {
    const results = messages.filter(({ role }) => role === "tool");
    return messages
      .flatMap(({ tool_calls }) => tool_calls ?? [])
      .map((call, n) => ({
        tool: call.function.name,
        refused: results[n]?.content.startsWith("Error"),
        verdict: verdicts.get(`${id} ${n}`),
      }))
      .filter(({ tool }) => /^(cancel|modify|return|exchange)_/.test(tool));
  });
  const [accepted, refused] = [false, true].map((kind) =>
    counted(writes.filter((write) => write.refused === kind).map(({ verdict }) => verdict)),
  );
  expect([accepted, refused]).toEqual([documented("Retail, accepted"), documented("Retail, refused")]);
});
