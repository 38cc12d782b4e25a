// Each provider's protocol: what it refuses, and how it streams. Every turn carries reasoning that must come back.
import { createHash } from "node:crypto";
import canonicalize from "canonicalize";

const sign = (...values) => createHash("sha256").update(canonicalize(values)).digest("base64");
const pieces = (text) => text.match(/.{1,7}/gsu) ?? [];
const same = (left, right) => canonicalize(left) === canonicalize(right);
const bearer = ({ authorization }) => authorization?.replace("Bearer ", "");

export function demand(condition, message) {
  if (!condition) throw new Error(message);
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}

function checkTools(tools, pattern) {
  if (tools === undefined) return;
  demand(tools.length > 0, "tools must not be empty");
  demand(new Set(tools.map(([name]) => name)).size === tools.length, "tool names must be unique");
  for (const [name, schema] of tools) {
    demand(pattern.test(name), `bad tool name ${name}`);
    demand(schema?.type === "object" && !schema.anyOf && !schema.oneOf, `bad schema for ${name}`);
  }
}

function checkAnswers(calls, results) {
  demand(results.length <= calls.length, "orphan result");
  demand(results.length === calls.length, "unanswered call");
  demand(same(calls, results), "a result does not match its call");
}

function checkIds(ids) {
  demand(new Set(ids).size === ids.length, "call ids must be unique");
}

function anthropic() {
  const blocksOf = (message) => (Array.isArray(message?.content) ? message.content : []);
  const ofType = (message, type) => blocksOf(message).filter((block) => block.type === type);
  const bound = ({ system, tools }, before, thinking) => sign(system ?? null, tools ?? null, before, thinking);
  const thoughtAfter = new Map();
  return {
    base: "",
    path: /^\/v1\/messages$/,
    keyOf: (headers) => headers["x-api-key"] ?? bearer(headers),
    check(body) {
      const { messages, tools, max_tokens } = body;
      demand(Number.isInteger(max_tokens), "max_tokens is required");
      checkTools(
        tools?.map(({ name, input_schema }) => [name, input_schema]),
        /^[\w-]{1,128}$/,
      );
      demand(!(body.thinking?.budget_tokens >= max_tokens), "max_tokens must be greater than thinking.budget_tokens");
      checkIds(messages.flatMap((message) => ofType(message, "tool_use")).map(({ id }) => id));
      demand(messages[0].role === "user", "the first message must be the user's");
      for (const [index, message] of [...messages, { content: "end" }].entries()) {
        demand(message.content.length > 0, "empty message");
        const answered = ofType(message, "tool_result").map((block) => block.tool_use_id);
        checkAnswers(
          ofType(messages[index - 1], "tool_use").map(({ id }) => id),
          answered,
        );
        demand(
          blocksOf(message)
            .slice(0, answered.length)
            .every(({ type }) => type === "tool_result"),
          "results come first",
        );
        const before = messages.slice(0, index);
        for (const { thinking, signature } of ofType(message, "thinking")) {
          demand(signature === bound(body, before, thinking), "invalid signature in thinking block");
        }
        // Thinking may go only where what came before it has changed.
        for (const { id } of ofType(message, "tool_use")) {
          demand(
            thoughtAfter.get(id) !== bound(body, before, "") || ofType(message, "thinking").length > 0,
            "dropped signature",
          );
        }
      }
    },
    compose({ text, calls, number }, body) {
      const thinking = `Thought ${number}`;
      for (const { id } of calls) thoughtAfter.set(id, bound(body, body.messages, ""));
      return [
        { type: "thinking", thinking, signature: bound(body, body.messages, thinking) },
        { type: "redacted_thinking", data: sign(number) },
        ...(text ? [{ type: "text", text }] : []),
        ...calls.map(({ id, tool, args }) => ({ type: "tool_use", id, name: tool, input: parsed(args) })),
      ];
    },
    stopOf: (hasCalls) => (hasCalls ? "tool_use" : "end_turn"),
    whole: (content, stop_reason) => ({ type: "message", role: "assistant", content, stop_reason, usage: {} }),
    stream(content, stop_reason, calls) {
      const raw = calls.map(({ args }) => args);
      const split = (block) => {
        const { type, text, thinking, signature, citations, input } = block;
        const each = (kind, key, whole) => pieces(whole).map((piece) => ({ type: kind, [key]: piece }));
        if (type === "text") {
          const cited = (citations ?? []).map((citation) => ({ type: "citations_delta", citation }));
          return [
            { ...block, text: "", ...(citations && { citations: [] }) },
            [...cited, ...each("text_delta", "text", text)],
          ];
        }
        if (type === "thinking") {
          const signed = { type: "signature_delta", signature };
          return [{ type, thinking: "", signature: "" }, [...each("thinking_delta", "thinking", thinking), signed]];
        }
        if (!input) return [block, []];
        return [
          { ...block, input: {} },
          each("input_json_delta", "partial_json", raw.shift() ?? JSON.stringify(input)),
        ];
      };
      return [
        {
          type: "message_start",
          message: {
            role: "assistant",
            content: [],
            usage: { input_tokens: 60, cache_read_input_tokens: 20, output_tokens: 1 },
          },
        },
        { type: "ping" },
        ...content
          .map(split)
          .flatMap(([content_block, deltas], index) => [
            { type: "content_block_start", index, content_block },
            ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
            { type: "content_block_stop", index },
          ]),
        { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 20 } },
        { type: "message_stop" },
      ];
    },
    turnsIn: ({ messages }) => messages.filter(({ role }) => role === "assistant").map(blocksOf),
    resultsIn: ({ messages }) =>
      messages.flatMap((message) => ofType(message, "tool_result")).map(({ content }) => content),
  };
}

function chat({ reasoning = "" } = {}) {
  const signed = new Set();
  return {
    base: "/v1",
    path: /^\/v1\/chat\/completions$/,
    keyOf: bearer,
    check({ messages, tools }) {
      checkTools(
        tools?.map((tool) => [tool.function.name, tool.function.parameters]),
        /^[\w-]{1,64}$/,
      );
      checkIds(messages.flatMap(({ tool_calls }) => tool_calls ?? []).map(({ id }) => id));
      let [calls, results] = [[], []];
      for (const message of [...messages, { role: "end" }]) {
        if (message.role === "tool") {
          demand(typeof message.content === "string", "a result must be text");
          results.push(message.tool_call_id);
          continue;
        }
        checkAnswers(calls, results);
        demand(message.tool_calls?.length !== 0, "tool_calls must not be empty");
        [calls, results] = [(message.tool_calls ?? []).map(({ id }) => id), []];
        demand(calls.every(Boolean), "a call needs an id");
        if (!signed.has(calls[0])) continue;
        demand(message.reasoning_content === reasoning, "dropped signature: the reasoning has changed");
        demand(message.tool_calls[0].extra_content?.google.thought_signature === sign(calls[0]), "dropped signature");
      }
    },
    compose({ text = null, calls }) {
      if (calls[0]?.id) signed.add(calls[0].id);
      const tool_calls = calls.map(({ id, tool, args }, n) => ({
        id,
        type: "function",
        function: { name: tool, arguments: args },
        ...(n === 0 && id && { extra_content: { google: { thought_signature: sign(id) } } }),
      }));
      return {
        role: "assistant",
        content: text,
        reasoning_content: reasoning,
        ...(calls.length > 0 && { tool_calls }),
      };
    },
    stopOf: (hasCalls) => (hasCalls ? "tool_calls" : "stop"),
    whole: (message, finish_reason) => ({ choices: [{ index: 0, message, finish_reason }] }),
    stream({ tool_calls, ...fields }, finish_reason, _calls, body) {
      const texts = Object.entries(fields).filter(([key, value]) => key !== "role" && typeof value === "string");
      const deltas = [
        {
          ...fields,
          ...Object.fromEntries(texts.map(([key]) => [key, ""])),
          ...(tool_calls === null && { tool_calls }),
        },
        ...texts.flatMap(([key, text]) => pieces(text).map((piece) => ({ role: "assistant", [key]: piece }))),
        ...(tool_calls ?? []).flatMap((call, index) => [
          { tool_calls: [{ ...call, index, function: { ...call.function, arguments: "" } }] },
          ...pieces(call.function.arguments).map((piece) => ({
            tool_calls: [{ index, function: { arguments: piece } }],
          })),
        ]),
      ];
      return [
        ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
        { choices: [{ index: 0, delta: {}, finish_reason }] },
        {
          choices: [],
          ...(body.stream_options?.include_usage && { usage: { prompt_tokens: 80, completion_tokens: 20 } }),
        },
        { raw: "[DONE]" },
      ];
    },
    turnsIn: ({ messages }) => messages.filter(({ role }) => role === "assistant"),
    resultsIn: ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content),
  };
}

function responses() {
  const reasoningOf = new Map();
  const whole = (output, stop) => ({
    status: ["completed", "cancelled"].includes(stop) ? stop : "incomplete",
    incomplete_details: ["completed", "cancelled"].includes(stop) ? null : { reason: stop },
    output,
    usage: { input_tokens: 80, output_tokens: 20 },
  });
  const ofType = (input, type) => input.filter((item) => item.type === type);
  return {
    base: "/v1",
    path: /^\/v1\/responses$/,
    keyOf: bearer,
    check({ input, tools, store }) {
      checkTools(
        tools?.map(({ name, parameters }) => [name, parameters]),
        /^[\w-]{1,64}$/,
      );
      demand(tools?.every(({ strict }) => strict === false) ?? true, "a strict schema must require every field");
      checkAnswers(
        ...["function_call", "function_call_output"].map((type) => ofType(input, type).map((item) => item.call_id)),
      );
      checkIds(ofType(input, "function_call").map(({ call_id }) => call_id));
      for (const [index, { type, id, encrypted_content }] of input.entries()) {
        if (type === "reasoning") {
          demand(store !== false || encrypted_content === sign(id), "dropped signature: the item is not stored");
          demand(reasoningOf.get(input[index + 1]?.id) === id, "reasoning without its following item");
        } else if (reasoningOf.has(id)) {
          demand(
            input.slice(0, index).some((item) => item.id === reasoningOf.get(id)),
            "dropped signature: no reasoning item",
          );
        }
      }
    },
    compose({ text, calls, number }, { include }) {
      const id = `rs_${number}`;
      const phase = calls.length > 0 ? "commentary" : "final_answer";
      const content = [{ type: "output_text", text, annotations: [] }];
      const items = [
        ...(text
          ? [{ type: "message", id: `msg_${number}`, role: "assistant", status: "completed", phase, content }]
          : []),
        ...calls.map((call, n) => ({
          type: "function_call",
          id: `fc_${number}_${n}`,
          call_id: call.id,
          name: call.tool,
          arguments: call.args,
        })),
      ];
      for (const item of items) reasoningOf.set(item.id, id);
      const encrypted = include?.includes("reasoning.encrypted_content") && { encrypted_content: sign(id) };
      return [{ type: "reasoning", id, summary: [], ...encrypted }, ...items];
    },
    stopOf: () => "completed",
    whole,
    stream: (output, stop) => [
      { type: "response.created", response: { status: "in_progress", output: [] } },
      ...output.flatMap((item, output_index) => [
        { type: "response.output_item.added", output_index, item: { type: item.type, id: item.id, name: item.name } },
        ...pieces(item.content?.[0].text ?? "").map((delta) => ({
          type: "response.output_text.delta",
          output_index,
          delta,
        })),
        ...pieces(item.arguments ?? "").map((delta) => ({
          type: "response.function_call_arguments.delta",
          output_index,
          delta,
        })),
        { type: "response.output_item.done", output_index, item },
      ]),
      ...(stop === null
        ? []
        : [
            {
              type: stop === "completed" ? "response.completed" : "response.incomplete",
              response: whole(output, stop),
            },
          ]),
    ],
    turnsIn({ input }) {
      const turns = [];
      for (const item of input.filter(({ id }) => id)) {
        if (item.type === "reasoning") turns.push([]);
        turns.at(-1).push(item);
      }
      return turns;
    },
    resultsIn: ({ input }) => ofType(input, "function_call_output").map(({ output }) => output),
  };
}

function gemini() {
  const partsWith = (content, key) => content?.parts.filter((part) => part[key]) ?? [];
  const named = (content, key) => partsWith(content, key).map((part) => [part[key].name, part[key].id ?? null]);
  return {
    base: "",
    path: /^\/v1beta\/models\/test-model:streamGenerateContent\?alt=sse$/,
    keyOf: (headers) => headers["x-goog-api-key"],
    check({ contents, tools }) {
      const declared = tools?.flatMap(({ functionDeclarations }) => functionDeclarations);
      checkTools(
        declared?.map(({ name, parametersJsonSchema }) => [name, parametersJsonSchema]),
        /^[A-Za-z_][\w.:-]{0,127}$/,
      );
      demand(
        contents[0].role === "user" && contents.at(-1).role === "user",
        "the first and last turns must be the user's",
      );
      checkIds(contents.flatMap((content) => named(content, "functionCall")).flatMap(([, id]) => id ?? []));
      for (const [index, content] of contents.entries()) {
        demand(content.parts.length > 0 && content.parts.every((part) => part.text !== ""), "empty part");
        checkAnswers(named(contents[index - 1], "functionCall"), named(content, "functionResponse"));
        const [first] = partsWith(content, "functionCall");
        demand(!first || first.thoughtSignature === sign(first.functionCall.name), "dropped signature");
        for (const part of partsWith(content, "functionResponse"))
          demand(typeof part.functionResponse.response === "object", "a response must be an object");
      }
    },
    compose: ({ text, calls }) => [
      { text: "Thinking it over", thought: true },
      ...(text ? [{ text }] : []),
      ...calls.map(({ id, tool, args }, n) => ({
        functionCall: { ...(n % 2 === 1 && { id }), name: tool, args: parsed(args) },
        ...(n === 0 && { thoughtSignature: sign(tool) }),
      })),
    ],
    stopOf: () => "STOP",
    whole: (parts, finishReason) => ({ candidates: [{ content: { role: "model", parts }, finishReason }] }),
    stream(parts, finishReason) {
      const chunk = (part, more) => ({
        candidates: [{ index: 0, content: { role: "model", parts: [part] }, ...more }],
      });
      return [
        ...parts
          .flatMap((part) => (part.text && !part.thought ? pieces(part.text).map((text) => ({ text })) : [part]))
          .map((part) => chunk(part)),
        { ...chunk({ text: "" }, { finishReason }), usageMetadata: { totalTokenCount: 100 } },
      ];
    },
    turnsIn: ({ contents }) => contents.filter(({ role }) => role === "model").map(({ parts }) => parts),
    resultsIn: ({ contents }) =>
      contents
        .flatMap((content) => partsWith(content, "functionResponse"))
        .map(({ functionResponse: { response } }) => response.output ?? response.error),
  };
}

export const WIRES = { anthropic, openai: chat, "openai-responses": responses, gemini };
