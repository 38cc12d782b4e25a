import type { RecordedCall, RecordedResult } from "./recording.js";

/** A result, with whatever it says about the call that it answers. */
export interface Answer {
  callId?: string;
  tool?: string;
  result: RecordedResult;
}

/** The calls that the model made at once, and the answers that came before its next calls. */
export interface Turn {
  calls: RecordedCall[];
  answers: Answer[];
}

/**
 * Gives each call its result: by id, then by name, then by order. Models reuse ids, so a turn is paired by itself.
 * Each pass ends before the next starts, so that a vague answer never takes the call of an exact one.
 */
export function pairResults({ calls, answers }: Turn): void {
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
