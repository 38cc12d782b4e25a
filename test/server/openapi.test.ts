import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { openApiOf } from "../../src/server/openapi.js";
import { ROUTES } from "../../src/server/routes/index.js";
import { skipWithout } from "../support/shared.js";

const MATCH = `
import json, re, sys, warnings
warnings.simplefilter("error")
patterns, texts = json.load(sys.stdin.buffer)
print(json.dumps([[bool(re.search(pattern, text)) for text in texts] for pattern in patterns]))`;

test("every pattern in the OpenAPI document compiles in Python, and matches there as it does here", (context) => {
  skipWithout(context, "python3", spawnSync("python3", ["--version"]).status === 0);
  const found = new Set();
  JSON.stringify(openApiOf(ROUTES), (key, value) => {
    if (key === "pattern") found.add(value);
    return value;
  });
  const patterns = [...found];
  expect(patterns).not.toEqual([]);
  const texts = ["", "chat-17", "Zoë 客户 🙂", "a\tb", "a\u0085b", "12.5", "get_*", "x".repeat(513), "🙂".repeat(512)];
  const matched = execFileSync("python3", ["-c", MATCH], { input: JSON.stringify([patterns, texts]) });
  expect(JSON.parse(matched)).toEqual(patterns.map((each) => texts.map((text) => new RegExp(each, "u").test(text))));
});
