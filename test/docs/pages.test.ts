import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { userEnv } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { codeBlocks, PAGES, pageText } from "../support/markdown.js";
import { ROOT } from "../support/shared.js";

const programs = PAGES.flatMap((page) =>
  ["js", "ts"].flatMap((language) =>
    codeBlocks(page, language).map((code, index) => ({ page, language, index, code })),
  ),
);

/** A user's project, with the built package installed. */
function project() {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/countersign"), "junction");
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name), "junction");
  }
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  return folder;
}

/** A block whose first line is a comment with a file's name is that file, for the page's other programs. */
function saveNamedBlocks(page, folder) {
  for (const code of ["js", "ts", "yaml", "json"].flatMap((language) => codeBlocks(page, language))) {
    const name = /^(?:\/\/|#) ([\w-]+\.\w+)\n/.exec(code)?.[1];
    if (name) writeFileSync(join(folder, name), code);
  }
}

function node(cwd, ...args) {
  // Some programs load a provider's SDK, which must find nothing of whoever runs the tests.
  const env = { ...userEnv(), HOME: cwd };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

test.each(programs)("$page: $language program $index runs, and prints what it says", ({ page, language, code }) => {
  const folder = project();
  saveNamedBlocks(page, folder);
  writeFileSync(join(folder, `main.${language}`), code);
  const printed = node(folder, "node_modules/jiti/lib/jiti-cli.mjs", `main.${language}`);
  for (const [, promised] of code.matchAll(/\/\/ → (.*)/g)) expect(printed).toContain(promised);
});

test("the TypeScript programs type-check against the built package", () => {
  const folder = project();
  const typed = programs.filter(({ language }) => language === "ts");
  for (const { page } of typed) saveNamedBlocks(page, folder);
  for (const [n, { code }] of typed.entries()) writeFileSync(join(folder, `program${n}.ts`), code);
  const compilerOptions = { strict: true, module: "nodenext", noEmit: true, skipLibCheck: true, types: ["node"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["*.ts"] }));
  expect(node(folder, "node_modules/typescript/bin/tsc")).toBe("");
});

test.each(PAGES)("%s links only to files that exist", (page) => {
  const targets = [...pageText(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});

test("the README lists every page", () => {
  expect(PAGES.filter((page) => page !== "README.md" && !pageText("README.md").includes(`](${page})`))).toEqual([]);
});
