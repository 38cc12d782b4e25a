// A test that no command of .ci/run reaches could fail for ever, and nobody would see it.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { startProcess } from "./support/cli.js";
import { ROOT } from "./support/shared.js";

const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** The test files that an npm script runs, by Vitest's own account. */
async function filesOf(script) {
  const flags = /vitest run (.*)/.exec(scripts[script])[1].split(" ");
  const args = [join(ROOT, "node_modules/vitest/vitest.mjs"), "list", ...flags, "--filesOnly", "--json"];
  const { code, stdout, stderr } = await startProcess(process.execPath, args, { cwd: ROOT }).done;
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout).map(({ file }) => relative(import.meta.dirname, file));
}

test("CI runs every test file, and those that depend on the version of Node on each", async () => {
  const sections = readFileSync(join(ROOT, ".ci/run"), "utf8").split(/^ +use_node (?=\d)/m);
  const lists = {};
  const onNode = {};
  for (const section of sections.slice(1)) {
    const called = [...section.matchAll(/^ +npm (?:run )?(test(?::\w+)?)$/gm)].map(([, script]) => script);
    const files = await Promise.all(called.map((script) => (lists[script] ??= filesOf(script))));
    onNode[Number.parseInt(section, 10)] = files.flat();
  }

  const all = readdirSync(import.meta.dirname, { recursive: true }).filter((file) => file.endsWith(".test.ts"));
  const missing = (pattern, run) => all.filter((file) => pattern.test(file) && !run.includes(file));
  expect(missing(/./, Object.values(onNode).flat())).toEqual([]);
  expect(missing(/^clients\b/, onNode[20])).toEqual([]);
  // The MCP conformance suite does not run on Node 20.
  expect(missing(/^(clients|conformance)\b/, onNode[24])).toEqual([]);
  // A file that both stores run must not be left to PostgreSQL's project alone.
  const { "test:postgres": _postgres, ...others } = lists;
  expect(missing(/^(?!postgres\b|soak.cluster\b)/, (await Promise.all(Object.values(others))).flat())).toEqual([]);
});
