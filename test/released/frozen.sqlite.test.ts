import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FIXTURES } from "./support.js";

// Users cannot write their ledgers again. When a fixture stops working, the code is what must change.
test("the fixtures are the bytes that the release wrote", () => {
  const lines = readFileSync(join(FIXTURES, "SHA256SUMS"), "utf8").trim().split("\n");
  for (const [digest, name] of lines.map((line) => line.split("  "))) {
    expect(hash("sha256", readFileSync(join(FIXTURES, name))), name).toBe(digest);
  }
});
