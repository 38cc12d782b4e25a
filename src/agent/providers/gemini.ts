import type { GenerateContentParameters } from "@google/genai";
import { isObject, type JsonObject } from "../../util/json.js";
import { objectOf, objectsOf, sumOf, textOf } from "../loose-json.js";
import type { ModelTurn } from "../model.js";
import type { Exchange } from "../run-window.js";
import { rewriteCalls } from "./history.js";
import {
  type Connection,
  type EndingsByStopReason,
  endingOf,
  type ProviderRequest,
  type Respond,
  sdkLoadError,
  wholeAnswer,
} from "./provider.js";

// Gemini has no finish reason for tool calls: a turn of calls ends with STOP.
const ENDINGS: EndingsByStopReason = {
  STOP: "complete",
  MAX_TOKENS: "cut_off",
  CONTINUATION: "cut_off",
  SAFETY: "refused",
  RECITATION: "refused",
  BLOCKLIST: "refused",
  PROHIBITED_CONTENT: "refused",
  SPII: "refused",
  MALFORMED_FUNCTION_CALL: "fault",
  MALFORMED_RESPONSE: "fault",
  UNEXPECTED_TOOL_CALL: "fault",
};

export async function gemini({ model, baseUrl, apiKey }: Connection): Promise<Respond> {
  const { GoogleGenAI } = await importSdk();
  // The SDK's majors differ in the version of the API that they default to.
  const httpOptions = { apiVersion: "v1beta", ...(baseUrl && { baseUrl: baseUrl.replace(/\/v1(beta)?\/*$/, "") }) };
  const client = new GoogleGenAI({ apiKey, vertexai: false, httpOptions });
  return async (request) => {
    const { system, task, tools, history, maxOutputTokens, params, signal } = request;
    // The SDK's errors leave out the headers, and `retry-after` with them.
    let headers: Headers | undefined;
    const fetchNoting: typeof fetch = async (...given) => {
      const response = await fetch(...given);
      headers = response.headers;
      const whole = response.ok && (await wholeAnswer(response));
      return whole ? new Response(`data: ${JSON.stringify(whole)}\n\n`) : response;
    };
    const functionDeclarations = tools.map(({ parameters, ...tool }) => ({
      ...tool,
      parametersJsonSchema: parameters,
    }));
    const asking = {
      model,
      contents: [{ role: "user", parts: [{ text: task }] }, ...history.flatMap(contentsOf)],
      config: {
        ...params,
        ...(maxOutputTokens && { maxOutputTokens }),
        systemInstruction: system,
        tools: tools.length > 0 ? [{ functionDeclarations }] : undefined,
        abortSignal: signal,
        httpOptions: { fetch: fetchNoting },
      },
    } as GenerateContentParameters;
    try {
      return await readStream(await client.models.generateContentStream(asking), request);
    } catch (error) {
      throw isObject(error) ? Object.assign(error, { headers }) : error;
    }
  };
}

async function readStream(
  chunks: AsyncIterable<unknown>,
  { onText, onCall, onProgress }: ProviderRequest,
): Promise<ModelTurn> {
  const parts: JsonObject[] = [];
  let [text, finish, blocked, tokens] = ["", "", "", 0];
  for await (const each of chunks) {
    onProgress();
    const { candidates, promptFeedback, usageMetadata } = objectOf(each);
    const { content, finishReason } = objectOf(objectsOf(candidates).find(({ index }) => !index));
    for (const part of objectsOf(objectOf(content).parts)) {
      append(parts, part);
      const shown = part.thought ? "" : textOf(part.text);
      text += shown;
      onText(shown);
      if (part.functionCall) onCall(textOf(objectOf(part.functionCall).name));
    }
    finish = textOf(finishReason) || finish;
    blocked ||= textOf(objectOf(promptFeedback).blockReason);
    tokens = sumOf(objectOf(usageMetadata).totalTokenCount) || tokens;
  }
  const calls = parts.flatMap(({ functionCall }) => {
    const { id, name, args = {} } = objectOf(functionCall);
    return functionCall ? [{ id: textOf(id) || undefined, tool: textOf(name), args }] : [];
  });
  const ending = blocked ? { ending: "refused" as const, stopReason: blocked } : endingOf(ENDINGS, finish, calls);
  return { native: parts, text, calls, ...ending, tokens };
}

/** Joins the pieces of plain text. A part with anything more, such as a signature, stays as it came. */
function append(parts: JsonObject[], part: JsonObject): void {
  const isPlain = (each: JsonObject): boolean => typeof each.text === "string" && Object.keys(each).length === 1;
  const last = parts.at(-1);
  if (!isPlain(part)) parts.push(part);
  else if (last && isPlain(last)) last.text = textOf(last.text) + textOf(part.text);
  else if (part.text !== "") parts.push(part);
}

function contentsOf({ native, calls, results, followUp }: Exchange): JsonObject[] {
  const said = rewriteCalls(
    objectsOf(native),
    calls,
    ({ functionCall }) => Boolean(functionCall),
    (part, id) => (id ? { ...part, functionCall: { ...objectOf(part.functionCall), id } } : part),
  );
  const answers = results.map(({ text, isError }, index): JsonObject => {
    const { id, tool = "" } = calls[index] ?? {};
    return { functionResponse: { ...(id && { id }), name: tool, response: { [isError ? "error" : "output"]: text } } };
  });
  return [
    { role: "model", parts: said },
    { role: "user", parts: followUp ? [{ text: followUp }] : answers },
  ].filter(({ parts }) => parts.length > 0);
}

async function importSdk() {
  try {
    return await import("@google/genai");
  } catch (error) {
    throw sdkLoadError("@google/genai", error);
  }
}
