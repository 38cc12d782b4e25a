import { randomUUID } from "node:crypto";
import {
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type InputRequests,
  LOG_LEVEL_META_KEY,
  type LoggingLevel,
  type LoggingMessageNotificationParams,
  MissingRequiredClientCapabilityError,
  type Progress,
  type Result,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { LONGEST_TIMER_MS } from "../../util/duration.js";
import type { Answers, Requester, UpstreamResponse } from "../requester.js";

/** Starts the key of a question that is the gateway's own. */
export const VOTE_KEY = "countersign/vote/";
const RESERVED_META = /^(progressToken$|io\.modelcontextprotocol\/|countersign\/)/;

/** One request from a client, while it is being answered. */
export interface IncomingRequest {
  request: ServerContext["mcpReq"];
  owner: string;
  capabilities: ClientCapabilities;
  isModern: boolean;
  /** The name under which the client votes, if it can ask its user and this door lets it. */
  voter: string | undefined;
  /** Whether the request's signal aborted because the client cancelled, and not because the connection closed. */
  wasCancelled(): boolean;
  /** Whether an answer would still reach the client. */
  isOpen(): boolean;
}

interface Question {
  /** What the client gets as `requestState`. It is random, and means nothing outside this process. */
  state: string;
  requests: InputRequests;
  answer(answers: Answers): void;
}

/** One call from start to end. It outlasts a single request when it is held, or when the server asks for input. */
export class PendingCall implements Requester {
  response: UpstreamResponse | undefined;
  firstAnswers: Answers | undefined;
  /** The request's answers to the gateway's own questions. Undefined if the request answers nothing. */
  votes: Answers | undefined;
  /** The held action that it stands for, if any. */
  actionId: string | undefined;
  /** What makes two requests the same call. It is set once the call is kept for a later request. */
  key = "";
  /** The `state` of each question so far. */
  readonly askedStates: string[] = [];
  onResponse: (() => void) | undefined;
  isWorking = false;
  /** A plan passes on no progress, since each step's would start from zero, and the values must rise. */
  isPlan = false;
  #incoming: IncomingRequest;
  #isAttached = false;
  #unlisten = (): void => {};
  readonly #cancel = new AbortController();
  readonly #questions: Question[] = [];
  #onQuestion = new Set<() => void>();
  #work: Promise<Result> | undefined;
  /** Heartbeats sent while it was held. The server's own progress goes on from there, since the values must rise. */
  #heartbeats = 0;
  #hasProgressed = false;

  constructor(incoming: IncomingRequest) {
    this.#incoming = incoming;
  }

  get owner(): string {
    return this.#incoming.owner;
  }

  get capabilities(): ClientCapabilities {
    return this.#incoming.capabilities;
  }

  get isModern(): boolean {
    return this.#incoming.isModern;
  }

  get voter(): string | undefined {
    return this.#incoming.voter;
  }

  get meta(): Record<string, unknown> {
    return only(this.#incoming.request._meta ?? {}, (key) => !RESERVED_META.test(key));
  }

  get logLevel(): LoggingLevel | undefined {
    const { isModern, request } = this.#incoming;
    return isModern ? (request.envelope as Record<string, LoggingLevel> | undefined)?.[LOG_LEVEL_META_KEY] : "debug";
  }

  get wantsProgress(): boolean {
    return !this.isPlan && this.#incoming.request._meta?.progressToken !== undefined;
  }

  get signal(): AbortSignal {
    return this.#cancel.signal;
  }

  /** Whether an answer would still reach the latest request. */
  get isConnected(): boolean {
    return this.#isAttached && this.#incoming.isOpen();
  }

  get wasAsked(): boolean {
    return this.askedStates.length > 0;
  }

  get question(): Question | undefined {
    return this.#questions[0];
  }

  start(work: () => Promise<Result>): void {
    const answers = this.#incoming.request.inputResponses;
    this.votes = answers && only(answers, (key) => key.startsWith(VOTE_KEY));
    this.firstAnswers = Object.keys(this.votes ?? {}).length > 0 ? undefined : answers;
    this.#hasProgressed = false;
    this.isWorking = true;
    this.#work = work().finally(() => {
      this.isWorking = false;
    });
    // It may end while no request waits for it.
    this.#work.catch(() => {});
  }

  /** From now on, this request receives the call's progress and can cancel it. */
  attach(incoming: IncomingRequest): void {
    const { signal } = incoming.request;
    const onAbort = (): void => {
      if (incoming.wasCancelled() && (this.#isAttached || !incoming.isModern)) this.#cancel.abort();
    };
    this.#unlisten();
    this.#incoming = incoming;
    this.#isAttached = true;
    // The listener stays between rounds, since an older client's rounds are all one request.
    signal.addEventListener("abort", onAbort);
    this.#unlisten = () => signal.removeEventListener("abort", onAbort);
    if (signal.aborted) onAbort();
  }

  /** The result, or the next question as an `input_required` result. */
  async next(): Promise<Result> {
    const incoming = this.#incoming;
    let wake = (): void => {};
    const asked = new Promise<undefined>((resolve) => {
      wake = () => resolve(undefined);
    });
    this.#onQuestion.add(wake);
    try {
      const result = this.question ? undefined : await Promise.race([this.#work, asked]);
      if (result) return result;
      if (!this.question) return await this.next();
      return { resultType: "input_required", inputRequests: this.question.requests, requestState: this.question.state };
    } finally {
      this.#onQuestion.delete(wake);
      if (this.#incoming === incoming) this.#isAttached = false;
    }
  }

  async ask(requests: InputRequests, signal: AbortSignal): Promise<Answers> {
    requireCapabilities(requests, this.capabilities);
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const withdraw = (): void => {
        signal.removeEventListener("abort", giveUp);
        this.#questions.splice(this.#questions.indexOf(question), 1);
      };
      const giveUp = (): void => {
        withdraw();
        reject(signal.reason);
      };
      const question: Question = {
        state: randomUUID(),
        requests,
        answer(answers) {
          withdraw();
          resolve(answers);
        },
      };
      signal.addEventListener("abort", giveUp);
      this.#questions.push(question);
      this.askedStates.push(question.state);
      for (const wake of this.#onQuestion) wake();
    });
  }

  /** Asks within the open request, as only revisions before 2026-07-28 can. */
  elicit(params: ElicitRequestFormParams, signal: AbortSignal): Promise<unknown> {
    return this.#incoming.request.send({ method: "elicitation/create", params }, { signal, timeout: LONGEST_TIMER_MS });
  }

  /** Tells a waiting client that the call is alive. */
  heartbeat(message: string): void {
    if (!this.#hasProgressed) this.#sendProgress({ progress: ++this.#heartbeats, message });
  }

  progress({ progress, total, message }: Progress): void {
    const offset = this.#heartbeats && this.#heartbeats + 1;
    this.#hasProgressed = true;
    this.#sendProgress({ progress: progress + offset, total: total === undefined ? total : total + offset, message });
  }

  log({ level, data, logger }: LoggingMessageNotificationParams): void {
    if (this.#isAttached) this.#incoming.request.log(level, data, logger).catch(() => {});
  }

  #sendProgress(progress: Progress): void {
    const { notify, _meta: { progressToken } = {} } = this.#incoming.request;
    if (!this.#isAttached || progressToken === undefined) return;
    notify({ method: "notifications/progress", params: { ...progress, progressToken } }).catch(() => {});
  }
}

function only(object: object, keeps: (key: string) => boolean): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).filter(([key]) => keeps(key)));
}

function requireCapabilities(requests: InputRequests, declared: ClientCapabilities): void {
  for (const { method, params } of Object.values(requests)) {
    const [kind] = method.split("/") as ["elicitation" | "sampling" | "roots"];
    const needsUrl = params !== undefined && "mode" in params && params.mode === "url";
    if (needsUrl ? declared.elicitation?.url : declared[kind]) continue;
    throw new MissingRequiredClientCapabilityError({ requiredCapabilities: { [kind]: needsUrl ? { url: {} } : {} } });
  }
}
