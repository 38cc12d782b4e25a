import { ProtocolError, ProtocolErrorCode, type Result, type ServerContext } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { digestOf, sha256 } from "../../util/digest.js";
import type { Requester } from "../requester.js";
import { type IncomingRequest, PendingCall } from "./pending-call.js";

// Past these, the oldest call is forgotten. Its action is still in the ledger, and still cannot run twice.
const MOST_BYTES = 64 * 1024 * 1024;
const MOST_BYTES_PER_OWNER = MOST_BYTES / 4;
/** Added to each call's size, for the request that it keeps in memory. */
const CALL_BYTES = 16 * 1024;

/** `PendingCalls.serve`, for a handler of one client's requests. */
export type Serve = (
  context: ServerContext,
  identify: () => unknown[],
  work: (pending: PendingCall) => Promise<Result>,
) => Promise<never>;

/** Finds the call that a request belongs to. The ledger has how a call ended, and this keeps its questions and client. */
export class PendingCalls {
  /** The calls that were answered as held, or with a question, by key. */
  readonly #parked = new Map<string, PendingCall>();
  /** By the state of each question. It stays once answered, so that a resent answer gets the same result. */
  readonly #byState = new Map<string, PendingCall>();
  /** Bounds both maps. Each owner has a share, so that one cannot push out the others' calls. */
  readonly #byOwner = new LRUCache<string, { calls: LRUCache<PendingCall, object> }>({
    maxSize: MOST_BYTES,
    dispose: ({ calls }, _owner, reason) => {
      if (reason === "evict") for (const pending of calls.keys()) this.#forget(pending);
    },
  });
  readonly #waiting: Map<string, Requester>;

  constructor(waiting: Map<string, Requester>) {
    this.#waiting = waiting;
  }

  /** Answers one request. `identify` gives what makes two requests the same call, which few need. `work` does it. */
  async serve(
    incoming: IncomingRequest,
    identify: () => unknown,
    work: (pending: PendingCall) => Promise<Result>,
  ): Promise<Result> {
    const { inputResponses, requestState } = incoming.request;
    const state = requestState();
    let known: string | undefined;
    const key = (): string => (known ??= keyOf(incoming.owner, identify()));

    const parked = this.#parked.size > 0 ? this.#parked.get(key()) : undefined;
    const pending = state === undefined ? (parked ?? new PendingCall(incoming)) : this.#resume(String(state), key());
    if (pending === parked) this.#parked.delete(key());
    pending.attach(incoming);
    const { question } = pending;
    if (state === undefined && !pending.isWorking) pending.start(() => work(pending));
    // An answer with no state is taken for the open question. One with an earlier state was sent twice.
    const answersQuestion = state === undefined ? inputResponses !== undefined : state === question?.state;
    if (answersQuestion) question?.answer(inputResponses ?? {});

    let result: Result | undefined;
    try {
      result = await pending.next();
      return result;
    } finally {
      if (pending.signal.aborted) this.release(pending);
      if (pending.wasAsked || pending.actionId) this.#keep(pending, key(), CALL_BYTES + bytesOf([identify(), result]));
      else this.#byOwner.peek(pending.owner)?.calls.delete(pending);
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
    const pending = this.#byState.get(state);
    if (pending?.key === key) return pending;
    const message = "Invalid or expired requestState. Send the call again without it: a write is not run twice.";
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: "invalid_request_state" });
  }

  #keep(pending: PendingCall, key: string, bytes: number): void {
    const { question, owner } = pending;
    pending.key = key;
    if (question) this.#byState.set(question.state, pending);
    if (!pending.signal.aborted && (question || pending.actionId)) {
      const replaced = this.#parked.get(key);
      if (replaced && replaced !== pending) this.release(replaced);
      this.#parked.set(key, pending);
    }
    // A held action may run, and its server respond, while no request waits for it.
    pending.onResponse = () => {
      const calls = this.#byOwner.get(owner)?.calls ?? this.#newShare();
      // lru-cache takes a new size only with a new value.
      calls.set(pending, {}, { size: Math.min(bytes + bytesOf(pending.response), MOST_BYTES_PER_OWNER) });
      this.#byOwner.set(owner, { calls }, { size: calls.calculatedSize });
    };
    pending.onResponse();
  }

  #newShare(): LRUCache<PendingCall, object> {
    return new LRUCache({
      maxSize: MOST_BYTES_PER_OWNER,
      dispose: (_value, pending, reason) => reason === "set" || this.#forget(pending),
    });
  }

  #forget(pending: PendingCall): void {
    pending.onResponse = undefined;
    for (const state of pending.askedStates) this.#byState.delete(state);
    if (this.#parked.get(pending.key) !== pending) return;
    this.#parked.delete(pending.key);
    this.release(pending);
  }
}

function bytesOf(value: unknown): number {
  try {
    return Buffer.byteLength(JSON.stringify([value]));
  } catch {
    // It is nested too deeply to measure.
    return Infinity;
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
