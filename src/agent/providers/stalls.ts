import { SECOND } from "../../util/duration.js";
import type { Model } from "../model.js";
import { isUsableTurn } from "../run.js";
import type { Respond } from "./provider.js";

/** Ends a request whose turn has stopped arriving. Keep-alive comments would hold its connection open for ever. */
export function endingStalls(respond: Respond, idleTimeoutMs: number): Model["respond"] {
  return async (request) => {
    const stall = new AbortController();
    const message = `The model sent nothing for ${idleTimeoutMs / SECOND} s`;
    const timer = setTimeout(
      () => stall.abort(Object.assign(new Error(message), { code: "ETIMEDOUT" })),
      idleTimeoutMs,
    );
    const signal = AbortSignal.any([request.signal, stall.signal]);
    try {
      const turn = await respond({ ...request, signal, onProgress: () => void timer.refresh() });
      // An aborted stream may end without an error.
      if (!isUsableTurn(turn)) stall.signal.throwIfAborted();
      return turn;
    } catch (error) {
      throw stall.signal.aborted ? stall.signal.reason : error;
    } finally {
      clearTimeout(timer);
    }
  };
}
