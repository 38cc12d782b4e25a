import { type CallToolResult, type ContentBlock, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { isDone, isLive, isUnderWay } from "../../core/lifecycle.js";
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
  /** If so, clients refuse a success that has no structured content. */
  hasOutputSchema(): boolean;
  response: UpstreamResponse | undefined;
  arePathsGuessed: boolean;
  /** For a plan: `isRelayed` for the step at this position. */
  isStepRelayed(position: number): boolean;
}

const COLLECT = "Make the same call later to collect the result.";

/** An outcome as a client should see it. Throws what must be a JSON-RPC error. */
export function resultOf(outcome: Outcome, context: ResultContext): CallToolResult {
  const { status, code, message, actionId, plan } = outcome;
  const response = context.response?.actionId === actionId ? context.response : { actionId };
  if (code === "unknown_tool") throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  if (plan) return planResult(outcome, plan, context);
  if (isUnderWay(status)) return explain(outcome, COLLECT);
  if (context.isRelayed && (status === "failed" || status === "unknown")) return failure(outcome, response, context);
  if (code === "path" && context.arePathsGuessed) {
    return explain(
      outcome,
      "The gate took this argument for a local file. If that is wrong, its owner can say so under the policy's tools, " +
        `with "${context.tool}: { paths: [] }". Other folders are opened under "workspace".`,
    );
  }
  return isDone(outcome) ? success(outcome, response, context) : explain(outcome);
}

function planResult(outcome: Outcome, plan: NonNullable<Outcome["plan"]>, context: ResultContext): CallToolResult {
  const { status, message, actionId } = outcome;
  const report = [message, `Plan: ${actionId}.`, ...(isLive(status) ? [COLLECT] : [])].join(" ");
  const results = stepResults(plan).flatMap(({ step, result }) => [
    text(`Result of step ${step}:`),
    ...blocksOf(result, context.isStepRelayed(step - 1)),
  ]);
  return { content: [text(report), ...results], isError: !isDone(outcome), _meta: metaOf(outcome) };
}

/** A failed read is passed on as it is. A server's error never says what became of a write, so the gate adds that. */
function failure(outcome: Outcome, response: UpstreamResponse, { isRead }: ResultContext): CallToolResult {
  const hasFailed = outcome.status === "failed";
  const { cause } = (response.error ?? {}) as Error;
  // A client may answer a JSON-RPC error by sending the call again, which a call in doubt must not invite.
  if (cause instanceof ProtocolError && hasFailed) {
    throw new ProtocolError(cause.code, isRead ? maskedMessageOf(cause) : outcome.message, maskedDetail(cause.data));
  }
  const said = response.result ?? outcome.result;
  if (!isToolResult(said)) return explain(outcome);
  return hasFailed && isRead ? said : withNote(said, outcome, explain(outcome).content);
}

function success(outcome: Outcome, response: UpstreamResponse, context: ResultContext): CallToolResult {
  const { status, code, message } = outcome;
  const isCut = code === "result_truncated" && response.result === undefined;
  const result = isCut ? undefined : wholeResult(response.result ?? outcome.result, context);
  if (!result) {
    const { bytes, start } = isCut && isObject(outcome.result) ? outcome.result : ({} as Record<string, Json>);
    const more = isCut ? [`Its result had ${bytes} bytes, and only the start was kept: ${start}`] : [];
    return { ...explain(outcome, ...more), isError: context.hasOutputSchema() };
  }
  // The model must be told that a write was not repeated, or that an approver changed it.
  const needsNote = status === "duplicate" ? !context.isRead : message !== `${context.tool} ran.`;
  return needsNote ? withNote(result, outcome, [text(message)]) : result;
}

/** The gate's own words, in place of a result. */
function explain(outcome: Outcome, ...more: string[]): CallToolResult {
  const words = [outcome.message, `Action: ${outcome.actionId}.`, ...more].join(" ");
  return { content: [text(words)], isError: true, _meta: metaOf(outcome) };
}

function withNote(result: CallToolResult, outcome: Outcome, note: ContentBlock[]): CallToolResult {
  return { ...result, content: [...result.content, ...note], _meta: { ...result._meta, ...metaOf(outcome) } };
}

function metaOf({ status, actionId, code }: Outcome): CallToolResult["_meta"] {
  return { "countersign/outcome": { status, actionId, code } };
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
