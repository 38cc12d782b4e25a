import { type CallToolResult, type ContentBlock, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { isLive, isUnderWay } from "../../core/lifecycle.js";
import type { Outcome } from "../../core/outcome.js";
import { stepResults } from "../../core/plan-call.js";
import { maskedDetail, maskedMessageOf } from "../../util/environment.js";
import { isObject, type Json } from "../../util/json.js";
import type { UpstreamResponse } from "../requester.js";

export interface ResultContext {
  /** The name that the gate knows the tool by. */
  tool: string;
  /** Whether results are a server's own, rather than a function's return value. */
  isRelayed: boolean;
  isRead: boolean;
  /** Clients then refuse a success that has no structured content. */
  hasOutputSchema(): boolean;
  response: UpstreamResponse | undefined;
  arePathsGuessed: boolean;
  /** For a plan: `isRelayed` for the step at this position. */
  isStepRelayed(position: number): boolean;
}

const COLLECT = "Make the same call later to collect the result.";

/** An outcome as a client should see it. Throws what must be a JSON-RPC error. */
export function resultOf(outcome: Outcome, context: ResultContext): CallToolResult {
  const { status, code, message, actionId } = outcome;
  const { isRelayed } = context;
  const response: Partial<UpstreamResponse> = context.response?.actionId === actionId ? context.response : {};
  if (code === "unknown_tool") throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  const _meta = { "countersign/outcome": { status, actionId, code } };
  const explain = (...more: string[]): CallToolResult => ({
    content: [text([message, `Action: ${actionId}.`, ...more].join(" "))],
    isError: true,
    _meta,
  });

  const withNote = (result: CallToolResult, note: ContentBlock[]): CallToolResult => ({
    ...result,
    content: [...result.content, ...note],
    _meta: { ...result._meta, ..._meta },
  });

  if (outcome.plan) {
    const report = [message, `Plan: ${actionId}.`, ...(isLive(status) ? [COLLECT] : [])].join(" ");
    const results = stepResults(outcome.plan).flatMap(({ step, result }) => [
      text(`Result of step ${step}:`),
      ...blocksOf(result, context.isStepRelayed(step - 1)),
    ]);
    return { content: [text(report), ...results], isError: status !== "executed" && status !== "duplicate", _meta };
  }
  if (isUnderWay(status)) return explain(COLLECT);
  if (isRelayed && (status === "failed" || status === "unknown")) {
    // A server's error never says what became of a write, so the gate's message goes with it.
    const isPlain = status === "failed" && context.isRead;
    const { cause } = (response.error ?? {}) as Error;
    // A client may answer a JSON-RPC error by sending the call again, which a call in doubt must not invite.
    if (cause instanceof ProtocolError && status === "failed") {
      throw new ProtocolError(cause.code, isPlain ? maskedMessageOf(cause) : message, maskedDetail(cause.data));
    }
    const said = response.result ?? outcome.result;
    if (isToolResult(said)) return isPlain ? said : withNote(said, explain().content);
  }
  if (code === "path" && context.arePathsGuessed) {
    return explain(
      "The gate took this argument for a local file. If that is wrong, its owner can say so under the policy's tools, " +
        `with "${context.tool}: { paths: [] }". Other folders are opened under "workspace".`,
    );
  }
  if (status !== "executed" && status !== "duplicate") return explain();

  const isCut = code === "result_truncated" && response.result === undefined;
  const result = isCut ? undefined : wholeResult(response.result ?? outcome.result, context);
  if (!result) {
    const { bytes, start } = isCut && isObject(outcome.result) ? outcome.result : ({} as Record<string, Json>);
    const more = isCut ? [`Its result had ${bytes} bytes, and only the start was kept: ${start}`] : [];
    return { ...explain(...more), isError: context.hasOutputSchema() };
  }
  // The model must be told that a write was not repeated, or that an approver changed it.
  const needsNote = status === "duplicate" ? !context.isRead : message !== `${context.tool} ran.`;
  return needsNote ? withNote(result, [text(message)]) : result;
}

function wholeResult(value: unknown, { isRelayed, hasOutputSchema }: ResultContext): CallToolResult | undefined {
  if (value === undefined) return undefined;
  if (isRelayed && isToolResult(value)) return value;
  const content = [text(typeof value === "string" ? value : JSON.stringify(value))];
  // What a person entered for an action in doubt has no set shape.
  if (isRelayed) return hasOutputSchema() ? undefined : { content };
  return isObject(value) ? { content, structuredContent: value } : { content };
}

/** One result among others, which cannot have structured content of its own. */
function blocksOf(value: Json, isRelayed: boolean): ContentBlock[] {
  const given: unknown = value;
  if (!isRelayed || !isToolResult(given)) return [text(typeof value === "string" ? value : JSON.stringify(value))];
  const { content, structuredContent: data } = given;
  const json = data === undefined ? undefined : JSON.stringify(data);
  const isSaid = json === undefined || content.some((block) => block.type === "text" && block.text === json);
  return isSaid ? content : [...content, text(json)];
}

function isToolResult(value: unknown): value is CallToolResult {
  return isObject(value) && Array.isArray(value.content);
}

function text(words: string): ContentBlock {
  return { type: "text", text: words };
}
