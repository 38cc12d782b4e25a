import { type Attributes, context, isSpanContextValid, type Span, SpanStatusCode, trace } from "@opentelemetry/api";
import type { ActionRecord } from "../../core/action.js";
import type { Outcome } from "../../core/outcome.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { maskerFor } from "../../core/sensitive.js";
import { CountersignError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import type { Proposal } from "../types.js";

/** The spans of proposals that were made inside a framework's own `execute_tool` span for the same call. */
const insideToolSpan = new WeakSet<Span>();

export function traceProposal(
  { tool, session, principal, callId }: Proposal,
  propose: () => Promise<Outcome>,
): Promise<Outcome> {
  const isInside = isToolSpan(trace.getActiveSpan(), tool, callId);
  const work = (span: Span): Promise<Outcome> => {
    if (isInside) insideToolSpan.add(span);
    return propose();
  };
  const attributes = {
    "gen_ai.tool.name": clip(tool, 128),
    "gen_ai.conversation.id": session,
    "countersign.tenant": principal?.tenant ?? DEFAULT_TENANT,
  };
  // A model may invent any tool's name, so it stays out of the span's own.
  return inSpan("countersign.propose", attributes, work, (span, { actionId, status, code, rule }) => {
    span.setAttributes({
      "countersign.action.id": actionId,
      "countersign.status": status,
      "countersign.code": code,
      "countersign.rule": rule,
    });
  });
}

// The API cannot read a span, but a recorded span of the SDK's shows its attributes.
function isToolSpan(span: Span | undefined, tool: string, callId: string | undefined): boolean {
  const attributes = (span as { attributes?: Attributes } | undefined)?.attributes;
  if (attributes?.["gen_ai.operation.name"] !== "execute_tool" || "countersign.action.id" in attributes) return false;
  return (
    attributes["gen_ai.tool.name"] === tool || (callId !== undefined && attributes["gen_ai.tool.call.id"] === callId)
  );
}

export function traceAttempt<Run extends { action: ActionRecord }>(
  claimed: ActionRecord,
  withArguments: boolean,
  attempt: () => Promise<Run>,
): Promise<Run> {
  const { state, content } = claimed;
  // A second `execute_tool` span would count the call twice.
  const isSecond = insideToolSpan.has(trace.getActiveSpan() as Span);
  const attributes = {
    "gen_ai.operation.name": isSecond ? undefined : "execute_tool",
    "gen_ai.tool.name": state.tool,
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.id": state.callId,
    "gen_ai.tool.call.arguments": withArguments ? JSON.stringify(maskerFor(claimed).args(content.args)) : undefined,
    "gen_ai.conversation.id": state.session,
    "countersign.action.id": state.id,
    "countersign.attempt": state.attempt,
  };
  const name = isSecond ? "countersign.attempt" : `execute_tool ${state.tool}`;
  return inSpan(name, attributes, attempt, (span, { action: { state: ended } }) => {
    span.setAttribute("countersign.status", ended.status);
    if (ended.status === "failed" || ended.status === "unknown") fail(span, ended.code ?? ended.status);
  });
}

function inSpan<T>(
  name: string,
  attributes: Attributes,
  work: (span: Span) => Promise<T>,
  describe: (span: Span, value: T) => void,
): Promise<T> {
  const span = trace.getTracer("countersign").startSpan(name, { attributes });
  // No SDK is registered, so nothing could be recorded or passed on.
  if (!isSpanContextValid(span.spanContext())) return work(span);
  return context.with(trace.setSpan(context.active(), span), async () => {
    try {
      const value = await work(span);
      describe(span, value);
      return value;
    } catch (error) {
      fail(span, error instanceof CountersignError ? error.code : "_OTHER");
      throw error;
    } finally {
      span.end();
    }
  });
}

// An error's message may quote arguments, so only its code is recorded.
function fail(span: Span, code: string): void {
  span.setAttribute("error.type", code).setStatus({ code: SpanStatusCode.ERROR });
}
