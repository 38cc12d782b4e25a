import { isDeepStrictEqual } from "node:util";
import type { ModelMessage, ToolApprovalRequest, ToolCallPart, ToolResultPart } from "ai";
import { sha256 } from "../../util/digest.js";
import { UNANSWERED } from "../report.js";

type Part = Exclude<ModelMessage["content"], string>[number];

function partsOf(message: ModelMessage | undefined): Part[] {
  return Array.isArray(message?.content) ? message.content : [];
}

function isResponseTo(part: Part, { approvalId }: ToolApprovalRequest): boolean {
  return part.type === "tool-approval-response" && part.approvalId === approvalId;
}

function requestsIn(message: ModelMessage): ToolApprovalRequest[] {
  return partsOf(message).filter((part) => part.type === "tool-approval-request");
}

/** Whether the history ends with an approval response for this call, and no result for it. */
export function isResumedCall(messages: readonly ModelMessage[], toolCallId: string): boolean {
  const last = partsOf(messages.at(-1));
  if (!last.some((part) => part.type === "tool-approval-response")) return false;
  if (last.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return false;
  return messages
    .flatMap(requestsIn)
    .some((request) => request.toolCallId === toolCallId && last.some((part) => isResponseTo(part, request)));
}

/** A call that the history turns down. */
export interface Denial {
  call: ToolCallPart;
  /**
   * Present once the model has had a later turn, where it may have made the call anew: the ids that the refused action
   * can have. A repeat joins the action of an earlier identical call, and an id that is used again is the newer call's.
   */
  callIds?: string[];
}

export function denialsIn(messages: readonly ModelMessage[]): Denial[] {
  const parts = messages.flatMap(partsOf);
  // `convertToModelMessages` drops a turn that is still paused, so two user messages may have had one between them.
  const lastUser = messages.findLastIndex(({ role }) => role === "user");
  const lastTurn = messages.findLastIndex(({ role }, at) => role === "assistant" || (role === "user" && at < lastUser));
  const latest = messages.slice(lastTurn + 1).flatMap(partsOf);
  const requests = messages.flatMap(requestsIn);
  return parts.flatMap((part) => {
    if (part.type !== "tool-approval-response" || part.approved) return [];
    const request = requests.findLast((each) => isResponseTo(part, each));
    if (!request) return [];
    const calls = parts.slice(0, parts.indexOf(request)).filter((each) => each.type === "tool-call");
    const call = calls.findLast(({ toolCallId }) => toolCallId === request.toolCallId);
    if (!call) return [];
    if (latest.includes(part)) return { call };
    const isLastWithId = (each: ToolCallPart): boolean =>
      each === parts.findLast((other) => other.type === "tool-call" && other.toolCallId === each.toolCallId);
    const same = calls.filter(
      ({ toolName, input }) => toolName === call.toolName && isDeepStrictEqual(input, call.input),
    );
    return { call, callIds: same.filter(isLastWithId).map(({ toolCallId }) => toolCallId) };
  });
}

/** Whether the history shows another call with exactly this input. */
export function showsInput(messages: readonly ModelMessage[], toolCallId: string, input: unknown): boolean {
  const calls = messages.flatMap(partsOf).filter((part) => part.type === "tool-call");
  return calls.some((call) => call.toolCallId !== toolCallId && isDeepStrictEqual(call.input, input));
}

/** What the model sent for a paused call, where AI SDK has kept that beside the schema's output. */
export function sentInput(messages: readonly ModelMessage[], toolCallId: string): unknown {
  const request = messages.flatMap(requestsIn).findLast((each) => each.toolCallId === toolCallId);
  return (request as { inputSchemaInput?: unknown } | undefined)?.inputSchemaInput;
}

/**
 * The history as a model can take it, when the conversation went on past a paused call. That call gets a stand-in
 * result, and is stated again just before a later approval response. Pass it the stored history on each request.
 */
export function answerHeldCalls(history: readonly ModelMessage[]): ModelMessage[] {
  const messages = [...history];
  for (let at = 0; at < messages.length; at += 1) {
    for (const request of requestsIn(messages[at] as ModelMessage)) answer(messages, at, request);
  }
  return messages;
}

function answer(messages: ModelMessage[], at: number, request: ToolApprovalRequest): void {
  const isCall = (part: Part): part is ToolCallPart =>
    part.type === "tool-call" && part.toolCallId === request.toolCallId;
  const call = partsOf(messages[at]).find(isCall);
  const next = messages.findIndex(({ role }, index) => index > at && role !== "tool");
  if (!call || call.providerExecuted || next === -1) return;
  const replies = messages.slice(at + 1, next).flatMap(partsOf);
  if (replies.some((part) => part.type === "tool-result" && part.toolCallId === call.toolCallId)) return;

  const wakeUp = messages.findIndex(
    (message, index) => index > next && partsOf(message).some((part) => isResponseTo(part, request)),
  );
  // Providers refuse one id on two calls, and the later statement must keep the id that the ledger knows.
  const toolCallId = wakeUp === -1 ? call.toolCallId : `held_${sha256(request.approvalId).slice(0, 24)}`;
  if (wakeUp !== -1) restate(messages, wakeUp, [call, request]);
  const response = replies
    .filter((part) => part.type === "tool-approval-response")
    .find((part) => isResponseTo(part, request));
  const isDenied = wakeUp === -1 && response?.approved === false;
  // A refusal stays in the history, where it cancels the action.
  for (let index = at; index < next && !isDenied; index += 1) {
    const content = partsOf(messages[index])
      .filter((part) => part !== request && !isResponseTo(part, request))
      .map((part) => (part === call ? { ...call, toolCallId } : part));
    messages[index] = { ...messages[index], content } as ModelMessage;
  }
  const output: ToolResultPart["output"] = isDenied
    ? { type: "execution-denied", reason: response.reason }
    : { type: "text", value: UNANSWERED };
  const result: ToolResultPart = { type: "tool-result", toolCallId, toolName: call.toolName, output };
  messages.splice(at + 1, 0, { role: "tool", content: [result] });
}

/** Adds a call to the assistant's turn that the tool message at `wakeUp` answers, or opens such a turn. */
function restate(messages: ModelMessage[], wakeUp: number, parts: Part[]): void {
  const at = messages.findLastIndex(({ role }, index) => index < wakeUp && role !== "tool");
  const turn = messages[at];
  const hasCalls = partsOf(turn).some((part) => part.type === "tool-call");
  if (hasCalls) messages[at] = { ...turn, content: [...partsOf(turn), ...parts] } as ModelMessage;
  else messages.splice(at + 1, 0, { role: "assistant", content: parts } as ModelMessage);
}
