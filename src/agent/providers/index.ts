import { MINUTE } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { clip, didYouMean, sentence } from "../../util/text.js";
import type { Model } from "../model.js";
import type { DeclaredTool } from "../run.js";
import { anthropic } from "./anthropic.js";
import { gemini } from "./gemini.js";
import { withDistinctIds } from "./history.js";
import { openaiChat } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";
import { type Connection, objectOf, type Respond } from "./provider.js";
import { endingStalls } from "./stalls.js";

interface Provider {
  connect(connection: Connection): Promise<Respond>;
  /** The environment variables that may hold its key. */
  keys: string[];
  /** Other servers speak its protocol, and a local one may want no key. */
  hasPeers?: boolean;
}

const PROVIDERS = new Map<string, Provider>([
  ["anthropic", { connect: anthropic, keys: ["ANTHROPIC_API_KEY"] }],
  ["openai", { connect: openaiChat, keys: ["OPENAI_API_KEY"], hasPeers: true }],
  ["openai-responses", { connect: openaiResponses, keys: ["OPENAI_API_KEY"], hasPeers: true }],
  ["gemini", { connect: gemini, keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"] }],
]);

/** Servers of one protocol have different limits, and a local one has none, so only the first request can tell. */
const TOO_MANY_TOOLS = /too many (tools|functions)|(max of|at most) \d+ (tools|function)|'tools': array too long/i;

export function providerOf(name: string): string {
  return name.split(":", 1)[0] ?? "";
}

/** `name` is `provider:model`, and the model may hold colons of its own. It makes no request. */
export async function openModel(
  name: string,
  options: { baseUrl?: string; apiKey?: string; idleTimeoutMs?: number },
): Promise<Model> {
  const provider = PROVIDERS.get(providerOf(name));
  const model = name.slice(providerOf(name).length + 1);
  if (!provider || model === "") {
    const known = [...PROVIDERS.keys()];
    const hint = provider ? "" : didYouMean(providerOf(name), known);
    throw new CountersignError(
      "invalid_usage",
      `The model ${clip(JSON.stringify(name), 100)} is not PROVIDER:NAME with a provider of ${known.join(", ")}.${hint}`,
    );
  }
  const { connect, keys, hasPeers } = provider;
  const { baseUrl, idleTimeoutMs = 10 * MINUTE } = options;
  const key = [options.apiKey, ...keys.map((each) => process.env[each])].map((each) => each?.trim()).find(Boolean);
  const advice = `Set ${keys.join(" or ")}.`;
  // An SDK would quote such a key in its error, which is stored.
  if (key !== undefined && /[^ -~]/.test(key)) {
    throw new CountersignError(
      "invalid_usage",
      `The key for ${name} holds a line break or an odd character. ${advice}`,
    );
  }
  const respond = endingStalls(await connect({ model, baseUrl, apiKey: key ?? "none" }), idleTimeoutMs);
  if (key === undefined && (!hasPeers || baseUrl === undefined)) {
    throw new CountersignError("invalid_usage", `There is no key for ${name}. ${advice}`);
  }
  return {
    name,
    respond: (request) =>
      respond({ ...request, history: withDistinctIds(request.history) }).catch((error: unknown) => {
        if (!isObject(error)) throw error;
        const message = messageOf(error);
        // Some servers quote the key, and the message is stored. A short key is a stand-in, and may be a common word.
        if (key && key.length >= 8 && message.includes(key)) error.message = message.replaceAll(key, "[the key]");
        const blamed = error.status === 400 ? clip(toolsBlamedBy(message, request.tools).join(" or "), 200) : "";
        if (blamed) error.message = `The provider refuses the tool ${blamed}: ${messageOf(error)}`;
        else if (error.status === 400 && TOO_MANY_TOOLS.test(message)) {
          const remedy = "Start a run with fewer, by its `tools` or the policy's `allow`.";
          error.message = `${name} refuses ${request.tools.length} tools in one request. ${remedy} ${messageOf(error)}`;
        }
        if (error.status !== 401) throw error;
        const cause = key === undefined ? "No key was sent." : "The key was refused.";
        throw new Error(`${sentence(messageOf(error))} ${cause} ${advice}`);
      }),
  };
}

/** Providers point at a tool by its place in the list, or by a field of its schema, and seldom by its name. */
function toolsBlamedBy(message: string, tools: readonly DeclaredTool[]): string[] {
  const place = /function_declarations\[(\d+)/.exec(message) ?? /\btools[.[](\d+)\]?\.(?!function_decl)/.exec(message);
  const field = /At path 'properties\.([^.']+)/.exec(message)?.[1];
  const isBlamed = ({ parameters }: DeclaredTool, index: number): boolean =>
    place ? index === Number(place[1]) : field !== undefined && Object.hasOwn(objectOf(parameters.properties), field);
  return tools.filter(isBlamed).map(({ name }) => name);
}
