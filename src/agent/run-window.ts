import type { Json } from "../util/json.js";
import { count } from "../util/text.js";
import type { CallResult, ModelCall, RunSettings, RunSetup, TurnRecord } from "./run.js";

/** No tokenizer serves every model. This counts English high, and Chinese about right. */
const BYTES_PER_TOKEN = 3;

/** Allows for the fields that a provider wraps a message or a result in. */
const FRAME_BYTES = 90;

const NOTICE_BYTES = 150;

/** However tight the room, a result keeps its mark and the start of the gate's message. */
export const SHORTEST_RESULT_BYTES = 200;

/** A cut frees this share of the room, so that many requests in a row begin alike and a provider's cache serves them. */
const FREED_SHARE = 1 / 3;

/** A turn of the model's, with one result for each of its calls. */
export interface Exchange {
  native: Json;
  calls: readonly ModelCall[];
  results: readonly CallResult[];
  /** What the user wrote after this turn. Send it as their next message. */
  followUp?: string;
  /** The history before it has changed since the model saw it, so its signed reasoning is no longer valid. */
  rebased: boolean;
}

type Prompt = Pick<RunSetup, "system" | "task" | "tools">;

export function estimateTokens(value: unknown): number {
  return Math.ceil(bytesOf(value) / BYTES_PER_TOKEN);
}

/**
 * The part of a run's history that is sent. It drops whole turns, oldest first, and never the latest. The same turns
 * and settings always give the same window, so a resumed run sends what the first process would have.
 */
export class ContextWindow {
  readonly #prompt: Prompt;
  readonly #settings: Pick<RunSettings, "model" | "contextTokens">;
  readonly #fixedBytes: number;
  readonly #roomBytes: number;
  #kept: { view: string; bytes: number }[] = [];
  #history: Exchange[] = [];
  #bytes = 0;
  #dropped = 0;
  /** The user's latest message, once its turn has been dropped. Like the task, it always stays. */
  #carried = "";

  constructor({ system, task, tools }: Prompt, settings: Pick<RunSettings, "model" | "contextTokens">) {
    this.#prompt = { system, task, tools };
    this.#settings = settings;
    this.#fixedBytes = bytesOf(this.#prompt) + FRAME_BYTES + NOTICE_BYTES;
    this.#roomBytes = settings.contextTokens * BYTES_PER_TOKEN - this.#fixedBytes;
  }

  /** The list itself, which `add` changes. */
  get history(): readonly Exchange[] {
    return this.#history;
  }

  get task(): string {
    const { task } = this.#prompt;
    if (this.#dropped === 0) return task;
    return `${task}\n\n[${count(this.#dropped, "earlier turn")} of yours left out here to save space, with calls that were already made.]${this.#carried}`;
  }

  /** While it stays the same, each request only adds to the one before. */
  get view(): string {
    return `${this.#dropped} ${this.#settings.contextTokens} ${this.#settings.model}`;
  }

  /** An estimate for the whole request. */
  get tokens(): number {
    return Math.ceil((this.#fixedBytes + this.#bytes) / BYTES_PER_TOKEN);
  }

  get contextTokens(): number {
    return this.#settings.contextTokens;
  }

  /** An empty window, with room for half of the history that this one holds. */
  halved(): ContextWindow {
    const contextTokens = Math.ceil((this.#fixedBytes + this.#bytes / 2) / BYTES_PER_TOKEN) + 1;
    return new ContextWindow(this.#prompt, { model: this.#settings.model, contextTokens });
  }

  /** Takes a turn whose calls all have their results. */
  add({ native, view, calls, followUp }: TurnRecord): void {
    const ownBytes =
      bytesOf(native) + FRAME_BYTES * (calls.length + 1) + (followUp ? bytesOf(followUp) + FRAME_BYTES : 0);
    const whole = calls.flatMap(({ result }) => result ?? []);
    const results = fitResults(whole, this.#roomBytes / 2 - ownBytes);
    const bytes = results.reduce((sum, { text }) => sum + bytesOf(text), ownBytes);
    const asked = calls.map(({ id, tool, args }) => ({ id, tool, args }));
    this.#history.push({ native, calls: asked, results, rebased: view !== this.view, ...(followUp && { followUp }) });
    this.#kept.push({ view, bytes });
    this.#bytes += bytes;
    if (this.#bytes > this.#roomBytes) this.#cut();
  }

  #cut(): void {
    let dropping = 0;
    while (this.#bytes > this.#roomBytes * (1 - FREED_SHARE) && dropping < this.#kept.length - 1) {
      this.#bytes -= this.#kept[dropping]?.bytes ?? 0;
      dropping += 1;
    }
    const latest = this.#history.findLastIndex(({ followUp }) => followUp);
    if (latest !== -1) {
      const carried = latest < dropping ? `\n\n[The user's latest message:]\n${this.#history[latest]?.followUp}` : "";
      this.#bytes += bytesOf(carried) - bytesOf(this.#carried);
      this.#carried = carried;
    }
    this.#dropped += dropping;
    this.#kept = this.#kept.slice(dropping);
    this.#history = this.#history
      .slice(dropping)
      .map((exchange, index) => ({ ...exchange, rebased: this.#kept[index]?.view !== this.view }));
  }
}

/** Small results stay whole, and the large ones share what is left. */
function fitResults(results: CallResult[], allowance: number): CallResult[] {
  const sizes = results.map(({ text }) => bytesOf(text)).sort((a, b) => a - b);
  let left = allowance;
  for (const [index, size] of sizes.entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return results.map(({ text, isError }) => ({ text: shorten(text, share), isError }));
    left -= size;
  }
  return results;
}

/** The start of the text and a mark, in at most that many bytes of UTF-8. */
export function shorten(text: string, mostBytes: number): string {
  const [size, most] = [bytesOf(text), Math.max(mostBytes, SHORTEST_RESULT_BYTES)];
  if (size <= most) return text;
  const mark = `\n[Shortened: the whole result is ${size} bytes, and the rest is left out.]`;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(most - mark.length));
  return text.slice(0, read) + mark;
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));
}
