import { expect, test } from "vitest";
import { mockProvider } from "../agent/mock-server.js";
import { blocksOf, pageText } from "../support/markdown.js";
import { Reader } from "./reader.js";

test("docs/zh.md runs with a mock in DeepSeek's place, and a repeated refund is not paid", async () => {
  const refund = { calls: [{ tool: "refund", args: { orderId: "A1", amount: 140 } }] };
  const mock = await mockProvider("openai", [refund, refund, "退款已完成。"], { key: "sk-xxxx" });
  const text = pageText("docs/zh.md").replaceAll("https://api.deepseek.com", new URL(mock.baseUrl).origin);
  // No live service may be called.
  expect(blocksOf(text).filter(({ code }) => code.includes("https://"))).toEqual([]);

  await new Reader().follow(text);
  expect(mock.requests.map(({ model }) => model)).toEqual(Array(3).fill("deepseek-flash"));
  expect(mock.resultsIn()).toEqual([expect.stringContaining("refund ran"), expect.stringContaining("Already done")]);
});
