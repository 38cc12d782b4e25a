import { isDeepStrictEqual as same } from "node:util";
import { isMcpResult } from "../core/mcp-result.js";
import type { Outcome } from "../core/outcome.js";
import { stepResults } from "../core/plan-call.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { parseObject } from "./loose-json.js";
import type { CallResult } from "./run.js";
import { shorten } from "./run-window.js";

const SUCCESSES: readonly Outcome["status"][] = ["executed", "duplicate", "previewed"];
const MCP_KEYS = ["content", "structuredContent", "isError", "_meta"];

/** What the model is told. The gate's message comes first, so that shortening never takes it. */
export function resultFor({ status, message, result, plan }: Outcome, mostBytes: number): CallResult {
  const ofSteps = plan && stepResults(plan).map((each) => `Result of step ${each.step}: ${resultText(each.result)}`);
  const shown = result === undefined ? undefined : (ofSteps?.join("\n") ?? resultText(result));
  const text = shown === undefined ? message : `${message}\n${shorten(shown, mostBytes)}`;
  return { text: text.toWellFormed(), isError: !SUCCESSES.includes(status) };
}

/** An MCP result is read as its text. As JSON, it would say everything twice, and spell its pictures out in base64. */
function resultText(result: Json): string {
  if (typeof result === "string") return result;
  // One with further keys is sent as JSON, so that the model loses none of them.
  if (!isMcpResult(result) || Object.keys(result).some((key) => !MCP_KEYS.includes(key))) return JSON.stringify(result);
  const { content, structuredContent: data } = result;
  const texts = content.map(blockText);
  const says = (text: string): boolean =>
    same(parseObject(text) ?? text, data) || (isObject(data) && same(Object.values(data), [text]));
  return [...texts, ...(data === undefined || texts.some(says) ? [] : [JSON.stringify(data)])].join("\n");
}

function blockText(block: JsonObject): string {
  const { type, text } = block;
  if (type === "text" && typeof text === "string") return text;
  return type === "image" || type === "audio" ? `[The ${type} is left out.]` : JSON.stringify(block);
}
