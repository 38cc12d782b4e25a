import type { ElicitRequestFormParams, InputRequiredResult } from "@modelcontextprotocol/server";
import { isForAnyone } from "../../core/approvers.js";
import { isPlanId } from "../../core/plan-call.js";
import type { Action } from "../../core/views.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { escapeLines, escapeText, toJson } from "../../util/escape.js";
import { isObject, type Json } from "../../util/json.js";
import { clip, count } from "../../util/text.js";
import { settingsOf } from "../settings.js";
import { type PendingCall, VOTE_KEY } from "./pending-call.js";
import type { GatewayParts } from "./tool-calls.js";

// With `mcp.ask: client`, a held action is put to the client's user as well. It stays in the ledger meanwhile.

/** A vote covers what was shown, so nothing is clipped. An action that takes more than this is left to the ledger. */
const LONGEST_MESSAGE = 20_000;

/** Some clients accept a form with no fields unasked, so approval is a field that a person must set. */
const FORM: ElicitRequestFormParams["requestedSchema"] = {
  type: "object",
  properties: {
    approve: { type: "boolean", title: "Run it" },
    note: { type: "string", title: "Note for the model" },
  },
  required: ["approve"],
};

interface VoteQuestion {
  actionId: string;
  digest: string | undefined;
  by: string;
  params: ElicitRequestFormParams;
}

/**
 * From 2026-07-28, a question is the answer to one request, and the vote comes with the next. Gives the question, or
 * nothing if the call should now wait. The key names the action and its digest, so the gateway need remember nothing.
 */
export async function askBetweenRequests(
  gateway: GatewayParts,
  actionId: string,
  pending: PendingCall,
): Promise<InputRequiredResult | undefined> {
  const { votes } = pending;
  const keyOf = ({ digest }: VoteQuestion): string => `${VOTE_KEY}${actionId}/${digest}`;
  let question = await questionAbout(gateway, actionId, pending);
  if (question && votes && Object.hasOwn(votes, keyOf(question))) {
    await recordVote(gateway, question, votes[keyOf(question)]);
    question = await questionAbout(gateway, actionId, pending, question);
  } else if (votes && Object.keys(votes).length === 0) {
    // The client came back without an answer.
    return undefined;
  }
  if (!question) return undefined;
  const request = { method: "elicitation/create" as const, params: question.params };
  return { resultType: "input_required", inputRequests: { [keyOf(question)]: request } };
}

/** Before 2026-07-28, the question is asked while the call waits. `signal` withdraws it. Never rejects. */
export async function askDuringRequest(
  gateway: GatewayParts,
  actionId: string,
  pending: PendingCall,
  signal: AbortSignal,
): Promise<void> {
  try {
    let question = await questionAbout(gateway, actionId, pending);
    while (question && !signal.aborted) {
      await recordVote(gateway, question, await pending.elicit(question.params, signal));
      question = await questionAbout(gateway, actionId, pending, question);
    }
  } catch (error) {
    if (!signal.aborted) gateway.services.warn(`The client gave no vote on action ${actionId}: ${messageOf(error)}`);
  }
}

/** Nothing, unless this client may decide the action as it stands, and has not just been asked the same. */
async function questionAbout(
  { gate, services }: GatewayParts,
  actionId: string,
  { voter }: PendingCall,
  asked?: VoteQuestion,
): Promise<VoteQuestion | undefined> {
  if (voter === undefined || settingsOf(services.policy).ask !== "client") return undefined;
  const plan = isPlanId(actionId) ? await gate.getPlan(actionId, { details: true }) : undefined;
  const actions = plan?.actions ?? [await gate.get(actionId)];
  const first = actions[0] as Action;
  // A call that matches a step of a plan waits for it. The step is decided with the others.
  if (first.plan && !plan) return undefined;
  const { status, digest } = plan ?? first;
  if (status !== "pending" || digest === asked?.digest) return undefined;
  const waiting = actions.filter((action) => action.status === "pending");
  if (!waiting.every(({ approvers = [] }) => isForAnyone(approvers))) return undefined;
  const message = plan ? describePlan(actionId, waiting) : describe(first);
  if (message.length > LONGEST_MESSAGE) return undefined;
  return { actionId, digest, by: voter, params: { message, requestedSchema: FORM } };
}

/** A yes approves and a no rejects. Anything else, such as closing the dialog, leaves the action pending. */
async function recordVote(
  { gate }: GatewayParts,
  { actionId, digest = "", by }: VoteQuestion,
  answer: unknown,
): Promise<void> {
  const { action, content } = isObject(answer) ? answer : ({} as Record<string, unknown>);
  const form = action === "accept" && isObject(content) ? content : {};
  const note = typeof form.note === "string" && form.note.trim() !== "" ? clip(form.note, 2000) : undefined;
  try {
    const [approve, reject] = isPlanId(actionId) ? [gate.approvePlan, gate.rejectPlan] : [gate.approve, gate.reject];
    if (form.approve === true) await approve(actionId, { by, digest, note });
    else if (form.approve === false || action === "decline") await reject(actionId, { by, note });
  } catch (error) {
    // The action has moved on since it was shown.
    const isLate =
      error instanceof CountersignError && ["not_pending", "stale_digest", "missing_role"].includes(error.code);
    if (!isLate) throw error;
  }
}

function describe(action: Action): string {
  return [`Countersign holds a call to ${nameOf(action)} Run it?`, ...fieldsOf(action)].join("\n");
}

function describePlan(planId: string, waiting: Action[]): string {
  const steps = waiting.flatMap((step) => [
    "",
    `Step ${(step.plan?.position ?? 0) + 1}: ${nameOf(step)}`,
    ...fieldsOf(step),
  ]);
  return [`Countersign holds the plan ${planId}. Run ${count(waiting.length, "step")}, in order?`, ...steps].join("\n");
}

function nameOf({ tool, tier }: Action): string {
  return `${escapeText(tool)}.${tier === 4 ? " It cannot be undone." : ""}`;
}

function fieldsOf({ id, detail, repeats, preview, args }: Action): string[] {
  // Lines after a field's first are indented, so that none of the model's text can pass for a field.
  const field = (label: string, value: Json | undefined): string[] => {
    if (value === undefined) return [];
    return [`${label}: ${escapeLines(typeof value === "string" ? value : toJson(value, 2)).join("\n    ")}`];
  };
  return [
    ...field("Held because", detail),
    ...field("Repeats", repeats),
    ...field("Preview", preview?.summary),
    ...field("Details", preview?.details),
    ...field("Arguments", args),
    ...field("Action", id),
  ];
}
