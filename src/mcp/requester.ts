import type {
  ClientCapabilities,
  InputRequests,
  LoggingLevel,
  LoggingMessageNotificationParams,
  Progress,
} from "@modelcontextprotocol/client";

export type Answers = Record<string, unknown>;

export interface UpstreamResponse {
  actionId: string;
  result?: unknown;
  error?: unknown;
}

/** The client behind a request, as the side that talks to servers sees it. Library calls have none. */
export interface Requester {
  /** The same for all calls of one principal. */
  readonly owner: string;
  readonly capabilities: ClientCapabilities;
  /** Answers that came with the first request, before anything was asked. */
  readonly firstAnswers: Answers | undefined;
  /** The request's `_meta`, without the keys that belong to the protocol or to the gateway. */
  readonly meta: Record<string, unknown>;
  readonly logLevel: LoggingLevel | undefined;
  readonly wantsProgress: boolean;
  /** Aborts when the client cancels. A closed connection does not abort it. */
  readonly signal: AbortSignal;
  progress(progress: Progress): void;
  log(message: LoggingMessageNotificationParams): void;
  /** Puts a server's questions to the client. Rejects if it cannot answer them, or when `signal` aborts. */
  ask(requests: InputRequests, signal: AbortSignal): Promise<Answers>;
  /** The server's whole response to its latest action. The ledger may keep less. */
  response?: UpstreamResponse;
  /** Called once `response` has its result or its error. Never throws. */
  onResponse?(): void;
}
