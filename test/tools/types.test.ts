import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/shared.js";

const TSC = join(ROOT, "node_modules/typescript/bin/tsc");

test("the built declarations type arguments and results, and refuse what does not fit", () => {
  const command = [TSC, "--project", join(import.meta.dirname, "types")];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
  expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: "" });
});
