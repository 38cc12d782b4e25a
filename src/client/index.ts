import { awaitsWorker, isUnderWay } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { nextStep } from "../core/plan-call.js";
import type { PlanOutcome } from "../core/plan-outcome.js";
import type { Action } from "../core/views.js";
import type { ActionFilter, ActionPage, Gate, Settlement, WaitOptions } from "../gate/index.js";
import type { DeclarationFormat, Declarations } from "../tools/declarations.js";
import { SECOND } from "../util/duration.js";
import { CountersignError } from "../util/errors.js";
import { encode } from "./encode.js";
import { type Connection, exchange, type RequestSpec } from "./transport.js";

export type { PlanProposal, Proposal } from "../gate/index.js";
export type { Action, ActionPage, Outcome, PlanOutcome };
export { CountersignError };

export interface ClientOptions {
  /** Where the server is. Undefined is refused, so that an environment variable can be passed as it is. */
  url: string | undefined;
  /** An agent's token. */
  token: string | undefined;
  /**
   * How often to send a request again after a lost connection, or a 408, 429, 502, 503 or 504. The default is 6, which
   * takes about 12 seconds.
   */
  retries?: number;
  fetch?: typeof fetch;
}

/**
 * The agent's side of a gate that runs elsewhere. The token is the principal, and `dryRun: false` does not lift the
 * policy's dry run.
 */
export interface Client extends Pick<Gate, "propose" | "wait" | "proposePlan" | "waitPlan"> {
  /** One of the agent's own plans, as it stands. */
  getPlan(id: string, options?: { details?: boolean }): Promise<PlanOutcome>;
  /** Withdraws the steps of one of the agent's own plans that have not started. */
  cancelPlan(id: string): Promise<PlanOutcome>;
  /** One of the agent's own actions, with sensitive arguments masked. */
  get(id: string): Promise<Action>;
  /** An agent sees only its own actions. */
  list(filter?: Omit<ActionFilter, "at">): Promise<ActionPage>;
  /** Withdraws one of the agent's own held actions. */
  cancel(id: string): Promise<Outcome>;
  /**
   * Asks for the right to run one of the agent's own external actions. Run it only if the outcome has `claim`. If the
   * answer that had it is lost, nobody runs the action, and it becomes `unknown`.
   */
  claim(id: string): Promise<Outcome>;
  /** Extends a claim's lease. If the outcome is not `running`, the claim is lost: start nothing more, and `settle`. */
  renew(id: string, renewal: { attempt: number }): Promise<Outcome>;
  /** Records how an attempt that this token claimed has ended. */
  settle(
    id: string,
    settlement: Pick<Settlement, "status" | "result" | "error"> & { attempt: number },
  ): Promise<Outcome>;
  /** From the lists that `connect` fetched. They are fetched again when an answer shows that the policy has changed. */
  declarations<Format extends DeclarationFormat>(format: Format): Declarations[Format][];
  /** Fetches the lists again, for when the server's tools have changed. */
  refresh(): Promise<void>;
  /** Refuses new calls. */
  close(): Promise<void>;
}

const FORMATS: readonly DeclarationFormat[] = ["openai", "anthropic", "gemini", "mcp"];

/** Under the idle limit of common proxies. */
const POLL_MS = 25 * SECOND;

/** Checks the address and the token, and fetches the tool lists, so that `declarations` need not be awaited. */
export async function connect(options: ClientOptions): Promise<Client> {
  const connection = connectionOf(options);
  const { retries = 6 } = options;
  let lists = new Map<string, unknown[]>();
  let listedPolicy: string | null | undefined;
  let isClosed = false;

  async function fetchLists(retries: number): Promise<void> {
    const fetched = await Promise.all(
      FORMATS.map((format) => exchange<unknown[]>(connection, { path: `v1/tools?format=${format}`, retries })),
    );
    lists = new Map(FORMATS.map((format, index) => [format, fetched[index]?.value ?? []]));
    listedPolicy = fetched.every(({ policy }) => policy === fetched[0]?.policy) ? fetched[0]?.policy : undefined;
  }

  let catchingUp: Promise<void> | undefined;
  async function call<T>(request: Omit<RequestSpec, "retries">): Promise<T> {
    if (isClosed) throw new CountersignError("gate_closed", "The client is closed.");
    const { value, policy } = await exchange<T>(connection, { ...request, retries });
    if (policy === listedPolicy) return value;
    // The answer must not be lost for the sake of the lists. The next call tries again.
    catchingUp ??= fetchLists(0)
      .catch(() => {})
      .finally(() => {
        catchingUp = undefined;
      });
    await catchingUp;
    return value;
  }

  function propose<T>(path: string, proposal: { callId?: string | undefined }): Promise<T> {
    const delivery = crypto.randomUUID();
    return call({ path, body: encode({ ...proposal, callId: proposal?.callId || delivery }), delivery });
  }

  async function poll<T>(
    path: string,
    options: WaitOptions,
    isOver: (answer: T, isEarly: boolean) => boolean,
  ): Promise<T> {
    const { timeoutMs = Infinity, signal } = options;
    if (!(timeoutMs >= 0)) throw usage("wait: timeoutMs must be a number, zero or more.");
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const askedAt = performance.now();
      const seconds = Math.min(Math.max(deadline - askedAt, 0), POLL_MS) / SECOND;
      const answer = await call<T>({ path: `${path}?wait=${seconds.toFixed(3)}`, signal });
      if (isOver(answer, performance.now() - askedAt < POLL_MS) || performance.now() >= deadline) return answer;
    }
  }

  // A wrong address should be reported soon.
  await fetchLists(Math.min(retries, 3));
  return {
    propose: async (proposal) => propose("v1/actions", proposal),
    wait: async (id, options = {}) => poll<Outcome>(`${pathOf(id)}/outcome`, options, endsWait),
    proposePlan: async (plan) => propose("v1/plans", plan),
    getPlan: async (id, options = {}) => call({ path: `${pathOf(id, "plan")}?${queryOf(options)}` }),
    waitPlan: async (id, options = {}) =>
      poll<PlanOutcome>(pathOf(id, "plan"), options, (plan, isEarly) => {
        const next = nextStep(plan);
        return !next || endsWait(next, isEarly);
      }),
    cancelPlan: async (id) => call({ path: `${pathOf(id, "plan")}/cancel`, body: "{}" }),
    get: async (id) => call({ path: pathOf(id) }),
    cancel: async (id) => call({ path: `${pathOf(id)}/cancel`, body: "{}" }),
    claim: async (id) => call({ path: `${pathOf(id)}/claim`, body: "{}" }),
    renew: async (id, renewal) => call({ path: `${pathOf(id)}/renew`, body: encode(renewal, "renew") }),
    settle: async (id, settlement) => call({ path: `${pathOf(id)}/settle`, body: encode(settlement, "settle") }),
    list: async (filter = {}) => call({ path: `v1/actions?${queryOf(filter)}` }),
    declarations<Format extends DeclarationFormat>(format: Format) {
      if (!lists.has(format)) throw usage(`declarations: format must be one of ${FORMATS.join(", ")}.`);
      return structuredClone(lists.get(format)) as Declarations[Format][];
    },
    refresh: () => fetchLists(retries),
    async close() {
      isClosed = true;
    },
  };
}

function connectionOf({ url = "", token, retries = 0, fetch = globalThis.fetch }: ClientOptions): Connection {
  const base = URL.canParse(url) ? new URL(url) : undefined;
  if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password) {
    throw usage("connect: url must be an http or https URL, with no password.");
  }
  if (typeof token !== "string" || !/^[!-~]+$/.test(token.trim())) {
    throw usage("connect: token must be a token from `countersign token create`.");
  }
  if (!Number.isInteger(retries) || retries < 0) throw usage("connect: retries must be a whole number, zero or more.");
  if (!base.pathname.endsWith("/")) base.pathname += "/";
  return { base, token: token.trim(), fetch };
}

// Escaping is not enough: an empty id or `..` would name another route.
function pathOf(id: string, kind: "action" | "plan" = "action"): string {
  if (typeof id !== "string") throw usage(`id: must be the ${kind}'s id.`);
  if (!/^\w{1,100}$/.test(id)) throw new CountersignError("not_found", `There is no ${kind} with that id.`);
  return `v1/${kind}s/${id}`;
}

/**
 * The server answers early once an external action can be claimed. If the poll ran its full time instead, a pause or an
 * earlier action is in the way, so the wait goes on.
 */
function endsWait(outcome: Outcome, isEarly: boolean): boolean {
  return !isUnderWay(outcome.status) || (awaitsWorker(outcome) && isEarly);
}

/** A list is joined with commas. */
function queryOf(filter: object): URLSearchParams {
  // A webhook whose field is missing must not match every action.
  if ("ref" in filter && typeof filter.ref !== "string") throw usage("list: ref must be text.");
  const given = Object.entries(filter).filter(([, value]) => value !== undefined && value !== null);
  return new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)]));
}

function usage(message: string): CountersignError {
  return new CountersignError("invalid_usage", message);
}
