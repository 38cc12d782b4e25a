import type { RecordedCall, RecordedResult } from "./recording.js";

/** A result, with whatever it says about the call that it answers. */
export interface Answer {
  callId?: string;
  tool?: string;
  result: RecordedResult;
}

/** What one message adds to a conversation. */
export interface Message {
  fromModel: boolean;
  calls: RecordedCall[];
  answers: Answer[];
}

/** The calls that the model made at once, and the answers that came before its next calls. */
interface Turn {
  calls: RecordedCall[];
  answers: Answer[];
}

/** Gathers a conversation's calls and results, message by message. */
export class Turns {
  readonly #turns: Turn[] = [];
  /** Some logs give each of a turn's parallel calls a message of its own. */
  #open: Turn | undefined;
  /** By call id. A slow tool may answer after the model's next calls. */
  readonly #awaited = new Map<string | undefined, Turn>();

  get hasCalls(): boolean {
    return this.#turns.length > 0;
  }

  add({ fromModel, calls, answers }: Message): void {
    if (!fromModel) this.#open = undefined;
    for (const call of calls) {
      if (!this.#open) {
        this.#open = { calls: [], answers: [] };
        this.#turns.push(this.#open);
      }
      this.#open.calls.push(call);
      if (call.callId !== undefined) this.#awaited.set(call.callId, this.#open);
    }
    for (const answer of answers) {
      (this.#awaited.get(answer.callId) ?? this.#turns.at(-1))?.answers.push(answer);
      this.#awaited.delete(answer.callId);
    }
  }

  pairedCalls(): RecordedCall[] {
    for (const turn of this.#turns) pairResults(turn);
    return this.#turns.flatMap(({ calls }) => calls);
  }
}

/**
 * Gives each call its result: by id, then by name, then by order. Models reuse ids, so a turn is paired by itself.
 * Each pass ends before the next starts, so that a vague answer never takes the call of an exact one.
 */
function pairResults({ calls, answers }: Turn): void {
  const withoutId = pairBy(calls, answers, ({ callId }) => callId);
  const withoutName = pairBy(calls, withoutId, ({ tool }) => tool);
  pairBy(calls, withoutName, () => "any");
}

/** Returns the answers that found no call. */
function pairBy(
  calls: readonly RecordedCall[],
  answers: readonly Answer[],
  keyOf: (side: RecordedCall | Answer) => string | undefined,
): Answer[] {
  const waiting = new Map<string | undefined, RecordedCall[]>();
  for (const call of calls.toReversed()) {
    const key = keyOf(call);
    if (key === undefined || call.result) continue;
    const latestFirst = waiting.get(key);
    if (latestFirst) latestFirst.push(call);
    else waiting.set(key, [call]);
  }
  return answers.filter((answer) => {
    const call = waiting.get(keyOf(answer))?.pop();
    if (call) call.result = answer.result;
    return !call;
  });
}
