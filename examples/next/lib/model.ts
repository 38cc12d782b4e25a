// Stands in for a real model: it refunds the order that the customer names, and says what came of that.
import { simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export const model = new MockLanguageModelV3({
  async doStream({ prompt }) {
    const last = prompt.at(-1);
    const result = last?.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined;
    if (result) return say(answerTo(result.output));
    const orderId = /\b[A-Z]\d+\b/.exec(JSON.stringify(last?.content))?.[0];
    return orderId ? refund(orderId) : say("Which order is it about?");
  },
});

function answerTo(output: { type: string; value?: unknown }) {
  if (output.type === "json") return "That order has been refunded.";
  const status = /"status":"(\w+)"/.exec(String(output.value))?.[1] ?? "";
  if (status === "pending") return "Once you have confirmed that refund, our finance team can approve it.";
  if (["invalid", "denied", "rejected", "failed"].includes(status)) return "Sorry, I cannot refund that order.";
  return "I cannot confirm that refund yet.";
}

function say(text: string) {
  const chunks = [
    { type: "text-start", id: "text" },
    { type: "text-delta", id: "text", delta: text },
    { type: "text-end", id: "text" },
    { type: "finish", finishReason: { unified: "stop", raw: "stop" }, usage },
  ] as const;
  return { stream: simulateReadableStream({ chunks: [...chunks] }) };
}

function refund(orderId: string) {
  const chunks = [
    { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "refund", input: JSON.stringify({ orderId }) },
    { type: "finish", finishReason: { unified: "tool-calls", raw: "tool_calls" }, usage },
  ] as const;
  return { stream: simulateReadableStream({ chunks: [...chunks] }) };
}
