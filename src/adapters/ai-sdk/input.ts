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
  /** What the model sent, by the object that the schema made of it. */
  readonly #sources = new WeakMap<object, { sent: unknown; output: Json | undefined }>();
  /** The same for an output that is not an object, by its text. */
  readonly #plain = noteCache<{ sent: unknown }>();
  readonly #refused = new WeakSet<object>();

  constructor(inputSchema: Tool["inputSchema"]) {
    this.#own = asSchema(inputSchema);
    this.schema = jsonSchema(() => this.#own.jsonSchema, {
      validate: async (sent) => {
        const parsed = await parseWith(this.#own, sent);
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
      const parsed = sent === undefined ? undefined : await parseWith(this.#own, sent);
      if (parsed && isDeepStrictEqual(toJson(parsed.value), output)) return sent;
    }
    if (!(await parseWith(this.#own, output))) return output;
    throw new Error(
      "This call was not sent on, because its input was changed after the schema read it, and the schema would change " +
        "it again. If it was held, it may still be: make the first call again to learn how it stands.",
    );
  }
}

/** The schema's output, or undefined if it refuses. It reads a copy, since a transform may change its input. */
export async function parseWith(schema: Schema, sent: unknown): Promise<{ value: unknown } | undefined> {
  const result = (await schema.validate?.(structuredClone(sent))) ?? { success: true, value: sent };
  return result.success ? result : undefined;
}

function isReference(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
