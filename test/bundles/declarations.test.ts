// In a slow suite, since it checks the declarations of every framework too.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/shared.js";

const TSC = join(ROOT, "node_modules/typescript/bin/tsc");

test("the published declarations have no error of their own", () => {
  const { exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const entries = Object.values(exports).flatMap(({ types }) => types ?? []);
  const flags = "--ignoreConfig --noEmit --listFiles --strict --module nodenext --target esnext --types node".split(
    " ",
  );
  const { stdout } = spawnSync(process.execPath, [TSC, ...flags, ...entries], { cwd: ROOT, encoding: "utf8" });
  expect(stdout).toContain("dist/adapters/tool-runner.d.ts");
  // The frameworks' own declarations may have some.
  expect(stdout.split("\n").filter((line) => /^dist.*error/.test(line))).toEqual([]);
});
