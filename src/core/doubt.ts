import { McpToolError, OutcomeUnknownError, ToolError } from "../util/errors.js";
import { isWrite, type Tier } from "./action.js";
import { type ErrorReading, isRefusal, type Reply, readError } from "./failure.js";

/** An HTTP request, as far as it is watched. Only its method and host are ever recorded. */
export interface SentRequest {
  method: string;
  /** With its port, unless that is the scheme's own. */
  host: string;
  path: string;
  /** Absent until it is answered, and for good if the answer is lost. */
  reply?: Reply;
  /** The tool's `harmless` setting covers it. */
  isHarmless?: boolean;
}

/** The requests that the process sent during one attempt, ordered by their latest activity. */
export interface Traffic {
  own: readonly SentRequest[];
  /** Sent for some attempt, and it cannot be told which. */
  unmatched: readonly SentRequest[];
  /** Seemingly sent for another attempt, or for none. */
  others: readonly SentRequest[];
}

export const NO_TRAFFIC: Traffic = { own: [], unmatched: [], others: [] };

/** What a tool's definition says about the cost of a repeat. */
export interface Stakes {
  tier: Tier;
  /** Its code or the policy says tier 4, where a default or a server's hint does not count. */
  isDeclaredTier4: boolean;
  hasKey: boolean;
  /** It has `reconcile`, or is `retrySafe`. */
  canRecover: boolean;
}

export interface Failure {
  status: "failed" | "unknown";
  /** It failed, but nothing shows that it did none of its work. */
  partlyDone?: true;
  /** Why it is in doubt, where the error alone does not say. */
  why?: string;
}

/** CONNECT only opens a tunnel. The requests that go through it are watched separately. */
const CHANGES_NOTHING = new Set(["GET", "HEAD", "OPTIONS", "CONNECT"]);
const MOST_NAMED = 3;

/** Whether an attempt that threw did not happen, or may have. Its requests can only add doubt to its error. */
export function judgeFailure(error: unknown, traffic: Traffic, stakes: Stakes): Failure {
  if (!isWrite(stakes.tier)) return { status: "failed" };
  const reading = readError(error);
  const byError = judgeByError(error, reading, stakes);

  // The tool has read the last answer, so its error is believed even if that answer was a 2xx.
  const last = traffic.own.at(-1);
  const isExplained = (error instanceof ToolError || error instanceof McpToolError) && isSuccess(last);
  const own = traffic.own.filter((request) => mayHaveTakenEffect(request) && !(isExplained && request === last));
  const suspected = suspectedOf(traffic, reading).filter(mayHaveTakenEffect);
  if (own.length + suspected.length === 0) return byError;

  const why = [describeRequests(own)];
  if (suspected.length > 0) why.push("Another request may have been this call's:", describeRequests(suspected));
  if (byError.status === "failed" && couldBeHarmless([...own, ...suspected], traffic)) {
    why.push('If such a request changes nothing, as one for a token does, list it in the tool\'s "harmless" setting.');
  }
  return { status: "unknown", why: why.join(" ").trim() };
}

function judgeByError(error: unknown, { verdict }: ErrorReading, stakes: Stakes): Failure {
  const { tier, isDeclaredTier4, hasKey, canRecover } = stakes;
  if (error instanceof OutcomeUnknownError) return { status: "unknown" };
  const inDoubt: Failure = { status: "unknown", why: "That does not rule out that the work was done." };
  const partlyDone: Failure = { status: "failed", partlyDone: true };
  // An MCP error may be a refusal or a crash. A guessed tier is ignored, or each typo would need a person.
  if (error instanceof McpToolError) return hasKey || isDeclaredTier4 ? inDoubt : partlyDone;
  if (verdict === "refused") return { status: "failed" };
  return verdict === "in_doubt" || tier > 2 || hasKey || canRecover ? inDoubt : partlyDone;
}

export function mayHaveTakenEffect({ method, reply, isHarmless }: SentRequest): boolean {
  return !isHarmless && !CHANGES_NOTHING.has(method) && !isRefusal(reply);
}

/**
 * A queue may run one call's requests as if they were another's. That shows when the error quotes a refusal which only
 * someone else was seen to get. Any request of that time may then have been this attempt's.
 */
function suspectedOf({ own, unmatched, others }: Traffic, { refusals }: ErrorReading): readonly SentRequest[] {
  const rest = [...unmatched, ...others];
  const got = (requests: readonly SentRequest[], refusal: Reply): boolean =>
    requests.some(({ reply }) => reply === refusal);
  return refusals.some((refusal) => !got(own, refusal) && got(rest, refusal)) ? rest : unmatched;
}

/** An address that also had a failed request probably does the real work, so it is never suggested as harmless. */
function couldBeHarmless(doubtful: readonly SentRequest[], { own }: Traffic): boolean {
  const troubled = own.filter((request) => !isSuccess(request));
  return doubtful.every((request) => isSuccess(request) && !troubled.some((each) => isSameAddress(each, request)));
}

function isSuccess(request: SentRequest | undefined): boolean {
  return typeof request?.reply === "number" && request.reply >= 200 && request.reply < 300;
}

function isSameAddress(left: SentRequest, right: SentRequest): boolean {
  return left.host === right.host && left.path === right.path;
}

// A path may hold a secret, as a chat's webhook does, so it is left out.
function describeRequests(requests: readonly SentRequest[]): string {
  const sentences = requests.map(
    ({ method, host, reply }) =>
      `${method} to ${host} was sent, and ${reply === undefined ? "got no answer" : `was answered ${reply}`}.`,
  );
  const distinct = [...new Set(sentences)];
  return [...distinct.slice(0, MOST_NAMED), ...(distinct.length > MOST_NAMED ? ["There were more."] : [])].join(" ");
}
