import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixtureOf } from "./support.js";

// Users cannot write their ledgers again. When a fixture stops working, the code is what must change.
test.for([1, 2])("the fixtures of format %i are the bytes that its release wrote", (format) => {
  const { folder } = fixtureOf(format);
  const lines = readFileSync(join(folder, "SHA256SUMS"), "utf8").trim().split("\n");
  for (const [digest, name] of lines.map((line) => line.split("  "))) {
    expect(hash("sha256", readFileSync(join(folder, name))), name).toBe(digest);
  }
});
