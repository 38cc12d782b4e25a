import { ProtocolError, ProtocolErrorCode, type Result } from "@modelcontextprotocol/server";
import { digestOf, sha256 } from "../../util/digest.js";
import type { Requester } from "../requester.js";
import { Flight, type Visit } from "./flight.js";

/** Past this many, the oldest is forgotten. Its action is still in the ledger, and still cannot run twice. */
const MOST_KEPT = 1000;

/** Finds the call that a request belongs to. */
export class Flights {
  /** Those that have answered "not yet" or asked for input, by caller and call. */
  readonly #parked = new Map<string, Flight>();
  /** Each question that has been put. It stays once answered, so that a resent answer gets the same result. */
  readonly #byState = new Map<string, { key: string; flight: Flight }>();
  readonly #waiting: Map<string, Requester>;

  constructor(waiting: Map<string, Requester>) {
    this.#waiting = waiting;
  }

  /** Answers one request. `call` is what makes two requests the same call, and `work` does it. */
  async serve(visit: Visit, call: unknown, work: (flight: Flight) => Promise<Result>): Promise<Result> {
    const { inputResponses, requestState } = visit.request;
    const state = requestState();
    let known: string | undefined;
    const key = (): string => (known ??= keyOf(visit.owner, call));

    const parked = this.#parked.size > 0 ? this.#parked.get(key()) : undefined;
    const flight = state === undefined ? (parked ?? new Flight(visit)) : this.#resume(String(state), key());
    if (flight === parked) this.#parked.delete(key());
    flight.attend(visit);
    const { question } = flight;
    if (state === undefined && !flight.isWorking) flight.start(() => work(flight));
    if (state === undefined ? inputResponses : state === question?.state) question?.answer(inputResponses ?? {});

    try {
      return await flight.next();
    } finally {
      if (flight.question) this.#keep(this.#byState, flight.question.state, { key: key(), flight });
      if (flight.signal.aborted) this.release(flight);
      else if (flight.question || flight.actionId) this.#park(key(), flight);
    }
  }

  /** Lets the run of a held action find its client. */
  hold(flight: Flight, actionId: string): void {
    this.release(flight);
    flight.actionId = actionId;
    this.#waiting.set(actionId, flight);
  }

  release(flight: Flight): void {
    if (flight.actionId && this.#waiting.get(flight.actionId) === flight) this.#waiting.delete(flight.actionId);
    flight.actionId = undefined;
  }

  #resume(state: string, key: string): Flight {
    const asked = this.#byState.get(state);
    if (asked?.key === key) return asked.flight;
    const message = "Invalid or expired requestState. Send the call again without it: a write is not run twice.";
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: "invalid_request_state" });
  }

  #park(key: string, flight: Flight): void {
    const replaced = this.#parked.get(key);
    const forgotten = this.#keep(this.#parked, key, flight);
    for (const each of [replaced, forgotten]) if (each && each !== flight) this.release(each);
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
