import { ProtocolError, ProtocolErrorCode, type Result } from "@modelcontextprotocol/server";
import { digestOf, sha256 } from "../../util/digest.js";
import type { Requester } from "../requester.js";
import { type IncomingRequest, PendingCall } from "./pending-call.js";

/** Past this many, the oldest is forgotten. Its action is still in the ledger, and still cannot run twice. */
const MOST_KEPT = 1000;

/** Finds the call that a request belongs to. */
export class PendingCalls {
  /** The calls that were answered as held, or with a question, by caller and call. */
  readonly #parked = new Map<string, PendingCall>();
  /** Each question that has been put. It stays once answered, so that a resent answer gets the same result. */
  readonly #byState = new Map<string, { key: string; pending: PendingCall }>();
  readonly #waiting: Map<string, Requester>;

  constructor(waiting: Map<string, Requester>) {
    this.#waiting = waiting;
  }

  /** Answers one request. `call` is what makes two requests the same call, and `work` does it. */
  async serve(
    incoming: IncomingRequest,
    call: unknown,
    work: (pending: PendingCall) => Promise<Result>,
  ): Promise<Result> {
    const { inputResponses, requestState } = incoming.request;
    const state = requestState();
    let known: string | undefined;
    const key = (): string => (known ??= keyOf(incoming.owner, call));

    const parked = this.#parked.size > 0 ? this.#parked.get(key()) : undefined;
    const pending = state === undefined ? (parked ?? new PendingCall(incoming)) : this.#resume(String(state), key());
    if (pending === parked) this.#parked.delete(key());
    pending.attach(incoming);
    const { question } = pending;
    if (state === undefined && !pending.isWorking) pending.start(() => work(pending));
    if (state === undefined ? inputResponses : state === question?.state) question?.answer(inputResponses ?? {});

    try {
      return await pending.next();
    } finally {
      if (pending.question) this.#keep(this.#byState, pending.question.state, { key: key(), pending });
      if (pending.signal.aborted) this.release(pending);
      else if (pending.question || pending.actionId) this.#park(key(), pending);
    }
  }

  /** Lets the run of a held action find its client. */
  hold(pending: PendingCall, actionId: string): void {
    this.release(pending);
    pending.actionId = actionId;
    this.#waiting.set(actionId, pending);
  }

  release(pending: PendingCall): void {
    if (pending.actionId && this.#waiting.get(pending.actionId) === pending) this.#waiting.delete(pending.actionId);
    pending.actionId = undefined;
  }

  #resume(state: string, key: string): PendingCall {
    const asked = this.#byState.get(state);
    if (asked?.key === key) return asked.pending;
    const message = "Invalid or expired requestState. Send the call again without it: a write is not run twice.";
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: "invalid_request_state" });
  }

  #park(key: string, pending: PendingCall): void {
    const replaced = this.#parked.get(key);
    const forgotten = this.#keep(this.#parked, key, pending);
    for (const each of [replaced, forgotten]) if (each && each !== pending) this.release(each);
  }

  /** Gives the entry that had to make room, if any. */
  #keep<Value>(map: Map<string, Value>, key: string, value: Value): Value | undefined {
    map.set(key, value);
    const [oldest] = map;
    if (!oldest || map.size <= MOST_KEPT) return undefined;
    map.delete(oldest[0]);
    return oldest[1];
  }
}

function keyOf(owner: string, call: unknown): string {
  try {
    return digestOf([owner, call]);
  } catch {
    // The gate refuses such arguments, with its own message.
    return sha256(JSON.stringify([owner, call]));
  }
}
