import { type ContentBlock, ToolMessage } from "@langchain/core/messages";
import type { StructuredTool } from "@langchain/core/tools";
import { isDone } from "../../core/lifecycle.js";
import { isObject, type Json } from "../../util/json.js";
import { type GateAnswer, inWords, OutcomeError, reportOf } from "../report.js";

type Fields = Pick<StructuredTool, "name"> & Partial<Pick<StructuredTool, "responseFormat" | "returnDirect">>;

interface Command {
  update?: unknown;
}

/** What a gated tool's function returns. Without a call's id, a program called it, and no model reads the answer. */
export function resultOf(answer: GateAnswer, tool: Fields, callId: string | undefined): unknown {
  const { outcome, output, isPlain, thrown } = answer;
  if (output && isPlain) return output.value;
  if (callId === undefined && !isDone(outcome)) throw new OutcomeError(outcome, thrown);
  // An artifact is for the program, and is kept from the model.
  const hasArtifact = tool.responseFormat === "content_and_artifact";
  const [content, artifact] = splitArtifact(output?.value, tool);
  const joined = (first: unknown): unknown => (hasArtifact ? [first, artifact] : first);
  // The start of a result that was cut short may hold the artifact.
  const [stored] = output || !hasArtifact ? splitArtifact(outcome.result, tool) : [];
  if (callId === undefined) return joined(output ? content : reportOf({ ...outcome, result: stored as Json }));

  // An agent gives an error to its model, even from a tool that returns directly.
  const reportWith = (result: unknown): string =>
    tool.returnDirect && isDone(outcome)
      ? inWords(outcome, result)
      : JSON.stringify(reportOf({ ...outcome, result: result as Json }));
  // A picture or a file stays one, with the report beside it.
  const contentOf = (given: unknown, json: unknown): ToolMessage["content"] =>
    hasMedia(given) ? [{ type: "text", text: reportWith(undefined) }, ...given] : reportWith(json);
  const amended = (each: unknown): unknown => {
    if (!isObject(each) || each.tool_call_id !== callId) return each;
    const fields = { ...each, content: contentOf(each.content, each.content) };
    if (!ToolMessage.isInstance(each)) return fields;
    const { id, name, status, artifact, metadata, additional_kwargs, response_metadata } = each;
    const kept = { id, name, status, artifact, metadata, additional_kwargs, response_metadata };
    return new ToolMessage({ ...kept, tool_call_id: callId, content: fields.content });
  };
  if (ToolMessage.isInstance(content)) return joined(amended(content));
  if (isCommand(content)) return joined(withUpdate(content, amended));
  const status = isDone(outcome) ? "success" : "error";
  const fields = { tool_call_id: callId, name: tool.name, status, artifact } as const;
  return joined(new ToolMessage({ ...fields, content: contentOf(content, stored) }));
}

/** A result as its content, followed by its artifact if the tool gives one. */
export function splitArtifact<Value>(result: Value, { responseFormat }: Pick<Fields, "responseFormat">): Value[] {
  return responseFormat === "content_and_artifact" && Array.isArray(result) ? result : [result];
}

/** What a model may see of a step's stored result: no artifact, and nothing of a graph's state. */
export function shownInPlan(result: Json, tool: Fields): Json | undefined {
  const [content] = splitArtifact(result, tool);
  if (!isObject(content) || content.lg_name !== "Command") return content;
  return "It ran, but the change that it asked of the conversation's state was not made: a plan cannot make one.";
}

/** False for one that has been through the ledger, which a graph would not apply. */
export function isCommand(value: unknown): value is Command {
  return isObject(value) && value.lg_name === "Command" && value.lc_direct_tool_output === true;
}

/** What a `Command` writes to each part of the graph's state. Its update is an object, or a list of such pairs. */
export function channelsOf({ update }: Command): [name: string, value: unknown][] {
  if (isObject(update)) return Object.entries(update);
  return Array.isArray(update) && update.every(Array.isArray) ? (update as [string, unknown][]) : [];
}

/** A copy in which each value that it writes, or each item of a list, has been through `change`. */
function withUpdate(command: Command, change: (item: unknown) => unknown): Command {
  const channels = channelsOf(command).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map(change) : change(value),
  ]);
  if (channels.length === 0) return command;
  const update = Array.isArray(command.update) ? channels : Object.fromEntries(channels);
  return Object.assign(Object.create(Object.getPrototypeOf(command)), command, { update });
}

function hasMedia(content: unknown): content is ContentBlock[] {
  if (!Array.isArray(content) || !content.every((block) => typeof block?.type === "string")) return false;
  return content.some(({ type }) => ["image", "image_url", "audio", "video", "file"].includes(type));
}
