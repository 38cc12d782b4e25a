import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ERROR_CODES } from "../../scripts/reference/code-tables.js";
import { FUNCTIONS } from "../../scripts/reference/conditions.js";
import { anchorOf } from "../../scripts/reference/markdown.js";
import { PAGES } from "../../scripts/reference/pages.js";
import { withinBudget } from "../../src/policy/cel/budget.js";
import { environmentFor } from "../../src/policy/cel/environment.js";
import { compileExpression } from "../../src/policy/expressions.js";
import { loadPolicy } from "../../src/policy/load.js";
import { QUOTAS } from "../../src/server/auth/quotas.js";
import { refusalFor } from "../../src/server/problem.js";
import { parseDuration } from "../../src/util/duration.js";
import { CountersignError } from "../../src/util/errors.js";
import { ROOT } from "../support/shared.js";

const FOLDER = join(ROOT, "docs/reference");
const committed = (name) => readFileSync(join(FOLDER, name), "utf8");
const anchorsIn = (name) => [...committed(name).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));

test("the folder holds the generated pages and no others", () => {
  expect(readdirSync(FOLDER).sort()).toEqual(Object.keys(PAGES).sort());
});

test.each(Object.keys(PAGES))("%s is what the code gives", (name) => {
  expect(committed(name), "It is stale. Run: npm run docs").toBe(PAGES[name]());
});

test.each(Object.keys(PAGES))("%s has short lines, and each of its links leads to one heading", (name) => {
  const text = committed(name);
  expect(text.split("\n").filter((line) => line.length > 120)).toEqual([]);
  const links = [...text.matchAll(/\]\(([\w-]+\.md)?#([^)]+)\)/g)];
  const anchors = Object.fromEntries(Object.keys(PAGES).map((page) => [page, anchorsIn(page)]));
  const broken = links.filter(
    ([, page = name, anchor]) => anchors[page].filter((each) => each === anchor).length !== 1,
  );
  expect(links.length).toBeGreaterThan(0);
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the library's page has inherited and unexported options, and nothing that is @internal", () => {
  const text = committed("library.md");
  expect(/^### Tool\n(.*?)^###/ms.exec(text)[1]).toContain("- `retrySafe?: boolean`");
  expect(text).toContain("### RollbackOptions");
  expect(text).not.toMatch(/@internal|isConnected|memento|biome-ignore/);
});

test.each(Object.entries(FUNCTIONS))("the example of %s is true", (_name, [, example]) => {
  const evaluate = compileExpression(example, environmentFor("condition"));
  expect(withinBudget(10_000, { steps: 0 }, () => evaluate({}))).toBe(true);
});

test("the defaults that the policy's page states are those in force", async () => {
  const { bounds, approval, recovery } = (await loadPolicy({})).policy;
  const { requestsPerMinute, waitsPerToken, streamsPerToken } = QUOTAS;
  const inForce = {
    ...bounds,
    requestsPerMinute,
    waitsPerToken,
    streamsPerToken,
    expires: approval.expiresMs,
    attempts: recovery.attempts,
    backoff: recovery.backoffMs,
    within: recovery.withinMs,
  };
  const items = committed("policy.md").replaceAll("\n  ", " ").split("\n");
  const stated = Object.keys(inForce).map((key) => {
    const [, text] = /Default: ([\w,]+)/.exec(items.find((item) => item.startsWith(`- \`${key}\``)));
    return [key, parseDuration(text) ?? Number(text.replaceAll(",", ""))];
  });
  expect(Object.fromEntries(stated)).toEqual(inForce);
});

test("each error code has the HTTP status that the server sends with it", () => {
  const folder = join(ROOT, "src/server");
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".ts"));
  const source = files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n");
  const written = [...source.matchAll(/\b([45]\d\d),\s+"(\w+)"/g)].map(([, status, code]) => ({ status, code }));
  const mapped = Object.keys(ERROR_CODES).map((code) => refusalFor(new CountersignError(code, "")));
  const pairs = (rows) => [...new Set(rows.map(({ status, code }) => `${code} ${status}`))].sort();
  const listed = Object.entries(ERROR_CODES).flatMap(([code, row]) =>
    (row.with ?? []).map((status) => ({ status, code })),
  );
  expect(pairs(listed)).toEqual(pairs([...written, ...mapped]));
});
