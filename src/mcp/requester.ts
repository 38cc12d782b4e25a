import { AsyncLocalStorage } from "node:async_hooks";
import type {
  ClientCapabilities,
  InputRequests,
  LoggingLevel,
  LoggingMessageNotificationParams,
  Progress,
} from "@modelcontextprotocol/client";
import { planIdOf } from "../core/plan.js";
import { PLAN_TOOL } from "../tools/plan-tool.js";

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

/** Leads from an action that is about to run to the client that asked for it. */
export class Requesters {
  /** The client that waits for each held action or plan, by its id. A background job will run it. */
  readonly waiting = new Map<string, Requester>();
  readonly #proposing = new AsyncLocalStorage<{ tool: string; requester?: Requester }>();

  /** Runs `propose`, so that the tool it leads to, and no other run, finds the requester. */
  async onBehalfOf<T>(requester: Requester, tool: string, propose: () => Promise<T>): Promise<T> {
    const proposing: { tool: string; requester?: Requester } = { tool, requester };
    try {
      return await this.#proposing.run(proposing, propose);
    } finally {
      // Timers and sockets that were made meanwhile keep the context.
      proposing.requester = undefined;
    }
  }

  find(actionId: string, tool: string): Requester | undefined {
    const proposing = this.#proposing.getStore();
    const planId = planIdOf(actionId);
    if (proposing?.requester && proposing.tool === (planId ? PLAN_TOOL : tool)) return proposing.requester;
    return this.waiting.get(actionId) ?? this.waiting.get(planId ?? actionId);
  }
}
