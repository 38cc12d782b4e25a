import { type Attributes, type Span, SpanStatusCode, trace } from "@opentelemetry/api";
import type { ActionRecord } from "../../core/action.js";
import type { Outcome } from "../../core/outcome.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { maskerFor } from "../../core/sensitive.js";
import { CountersignError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import type { Proposal } from "../types.js";

export function traceProposal(
  { tool, session, principal }: Proposal,
  propose: () => Promise<Outcome>,
): Promise<Outcome> {
  const attributes = {
    "gen_ai.tool.name": clip(tool, 128),
    "gen_ai.conversation.id": session,
    "countersign.tenant": principal?.tenant ?? DEFAULT_TENANT,
  };
  // A model may invent any tool's name, so it stays out of the span's own.
  return inSpan("countersign.propose", attributes, propose, (span, { actionId, status, code, rule }) => {
    span.setAttributes({
      "countersign.action.id": actionId,
      "countersign.status": status,
      "countersign.code": code,
      "countersign.rule": rule,
    });
  });
}

export function traceAttempt<Run extends { action: ActionRecord }>(
  claimed: ActionRecord,
  withArguments: boolean,
  attempt: () => Promise<Run>,
): Promise<Run> {
  const { state, content } = claimed;
  const attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": state.tool,
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.id": state.callId,
    "gen_ai.tool.call.arguments": withArguments ? JSON.stringify(maskerFor(claimed).args(content.args)) : undefined,
    "gen_ai.conversation.id": state.session,
    "countersign.action.id": state.id,
    "countersign.attempt": state.attempt,
  };
  return inSpan(`execute_tool ${state.tool}`, attributes, attempt, (span, { action: { state: ended } }) => {
    span.setAttribute("countersign.status", ended.status);
    if (ended.status === "failed" || ended.status === "unknown") fail(span, ended.code ?? ended.status);
  });
}

function inSpan<T>(
  name: string,
  attributes: Attributes,
  work: () => Promise<T>,
  describe: (span: Span, value: T) => void,
): Promise<T> {
  return trace.getTracer("countersign").startActiveSpan(name, { attributes }, async (span) => {
    try {
      const value = await work();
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
