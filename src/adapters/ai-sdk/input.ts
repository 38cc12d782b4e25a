import { isDeepStrictEqual } from "node:util";
import { asSchema, jsonSchema, type Schema, type Tool } from "ai";
import { toJson } from "../../tools/results/json.js";
import type { Json } from "../../util/json.js";
import { noteCache } from "../notes.js";

/**
 * A wrapped tool's input, in its two forms. AI SDK and the application's guards get the schema's output, which is what
 * would run. The gate gets what the model sent, so that it sees a bad call, and applies a transform once.
 */
export class ToolInput {
  /** For AI SDK. It lets through what the tool's own schema refuses, for the gate to refuse and record. */
  readonly schema: Schema;
  readonly #own: Schema;
  readonly #sources = new WeakMap<object, { sent: unknown; output: Json | undefined }>();
  /** The sources of outputs that are no objects, by their text. */
  readonly #plain = noteCache<{ sent: unknown }>();
  readonly #refused = new WeakSet<object>();

  constructor(inputSchema: Tool["inputSchema"]) {
    this.#own = asSchema(inputSchema);
    this.schema = jsonSchema(() => this.#own.jsonSchema, {
      validate: async (sent) => {
        const parsed = await this.#parse(sent);
        const value = parsed ? parsed.value : sent;
        if (isReference(value)) this.#sources.set(value, { sent, output: toJson(value) });
        if (isReference(value) && !parsed) this.#refused.add(value);
        else if (parsed && !isReference(value)) this.#plain.set(JSON.stringify([toJson(value)]), { sent });
        return { success: true, value };
      },
    });
  }

  isRefused(input: unknown): boolean {
    return isReference(input) && this.#refused.has(input);
  }

  /** The arguments of which the schema makes `input`. `recorded` is what the history says that the model sent. */
  async argumentsFor(input: unknown, recorded: unknown): Promise<unknown> {
    const output = toJson(input);
    const source = isReference(input) ? this.#sources.get(input) : undefined;
    if (source && isDeepStrictEqual(source.output, output)) return source.sent;
    // It has been through storage, or the application has changed it.
    const earlier = isReference(input) ? undefined : this.#plain.get(JSON.stringify([output]))?.sent;
    for (const sent of [recorded, earlier, output]) {
      const parsed = sent === undefined ? undefined : await this.#parse(sent);
      if (parsed && isDeepStrictEqual(toJson(parsed.value), output)) return sent;
    }
    if (!(await this.#parse(output))) return output;
    throw new Error(
      "This call was not sent on, because its input was changed after the schema read it, and the schema would change " +
        "it again. If it was held, it may still be: make the first call again to learn how it stands.",
    );
  }

  async #parse(sent: unknown): Promise<{ value: unknown } | undefined> {
    const result = (await this.#own.validate?.(structuredClone(sent))) ?? { success: true, value: sent };
    return result.success ? result : undefined;
  }
}

function isReference(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
