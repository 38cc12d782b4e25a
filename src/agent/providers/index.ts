import { CountersignError, messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { clip, didYouMean, sentence } from "../../util/text.js";
import type { Model } from "../model.js";
import { anthropic } from "./anthropic.js";
import { gemini } from "./gemini.js";
import { openaiChat } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";
import type { Connection, Respond } from "./provider.js";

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

export function providerOf(name: string): string {
  return name.split(":", 1)[0] ?? "";
}

/** `name` is `provider:model`, and the model may hold colons of its own. It makes no request. */
export async function openModel(name: string, options: { baseUrl?: string; apiKey?: string }): Promise<Model> {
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
  const { baseUrl } = options;
  const key = [options.apiKey, ...keys.map((each) => process.env[each])].map((each) => each?.trim()).find(Boolean);
  const advice = `Set ${keys.join(" or ")}.`;
  // An SDK would quote such a key in its error, which is stored.
  if (key !== undefined && /[^ -~]/.test(key)) {
    throw new CountersignError(
      "invalid_usage",
      `The key for ${name} holds a line break or an odd character. ${advice}`,
    );
  }
  const respond = await connect({ model, baseUrl, apiKey: key ?? "none" });
  if (key === undefined && (!hasPeers || baseUrl === undefined)) {
    throw new CountersignError("invalid_usage", `There is no key for ${name}. ${advice}`);
  }
  return {
    name,
    respond: (request) =>
      respond(request).catch((error: unknown) => {
        if (!isObject(error)) throw error;
        const message = messageOf(error);
        // Some servers quote the key, and the message is stored. A short key is a stand-in, and may be a common word.
        if (key && key.length >= 8 && message.includes(key)) error.message = message.replaceAll(key, "[the key]");
        if (error.status !== 401) throw error;
        const cause = key === undefined ? "No key was sent." : "The key was refused.";
        throw new Error(`${sentence(messageOf(error))} ${cause} ${advice}`);
      }),
  };
}
