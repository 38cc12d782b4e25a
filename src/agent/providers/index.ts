import { MINUTE } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";
import { clip, didYouMean } from "../../util/text.js";
import type { Model } from "../model.js";
import { anthropic } from "./anthropic.js";
import { gemini } from "./gemini.js";
import { withDistinctIds } from "./history.js";
import { openaiChat } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";
import type { Connection, Respond } from "./provider.js";
import { explained } from "./refusals.js";
import { endingStalls } from "./stalls.js";

interface Provider {
  connect(connection: Connection): Promise<Respond>;
  /** The environment variables that may hold its key. */
  keys: string[];
  /** Other servers speak its protocol, and a local one may want no key. */
  hasCompatibleServers?: boolean;
}

const PROVIDERS = new Map<string, Provider>([
  ["anthropic", { connect: anthropic, keys: ["ANTHROPIC_API_KEY"] }],
  ["openai", { connect: openaiChat, keys: ["OPENAI_API_KEY"], hasCompatibleServers: true }],
  ["openai-responses", { connect: openaiResponses, keys: ["OPENAI_API_KEY"], hasCompatibleServers: true }],
  ["gemini", { connect: gemini, keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"] }],
]);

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
  const { connect, keys, hasCompatibleServers } = provider;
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
  if (key === undefined && (!hasCompatibleServers || baseUrl === undefined)) {
    throw new CountersignError("invalid_usage", `There is no key for ${name}. ${advice}`);
  }
  return {
    name,
    respond: (request) =>
      respond({ ...request, history: withDistinctIds(request.history) }).catch((error: unknown) => {
        throw explained(error, { name, key, advice }, request.tools);
      }),
  };
}
