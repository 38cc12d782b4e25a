import { canonical, sha256 } from "../util/digest.js";
import type { JsonObject } from "../util/json.js";
import type { ActionState, Identity } from "./action.js";

/** The index keys that an action is filed under. */
export interface IdentityKeys {
  /** The same session, tool and arguments. */
  args: string;
  /** The same session, tool and arguments as the model gave them, where the schema changed them. */
  given?: string;
  key?: string;
  request?: string;
  /** For a proposal: the same session and call id. Only the latest action is filed under it. */
  callId?: string;
  /** For a proposed write: where ledger format 1 filed the same arguments and call id. Nothing new is filed there. */
  delivery?: string;
  /** For a proposed write: `args` and `given`, made from the arguments exactly as they were sent. */
  sent?: { args: string; given: string };
}

/** 160 bits: short enough to index well, and far from any accidental collision. */
const DIGEST_LENGTH = 40;

function short(text: string): string {
  return sha256(text).slice(0, DIGEST_LENGTH);
}

export function callDigest(tool: string, args: JsonObject): string {
  return short(`["call",${JSON.stringify(tool)},${canonical(args)}]`);
}

/** The `callDigest` of what the model sent for an action. Unlike the rest of its identity, no schema or edit changes it. */
export function sentDigest({ sent, proposedGiven, proposedCall, identity }: ActionState): string | undefined {
  return sent ?? proposedGiven ?? proposedCall ?? identity?.given ?? identity?.call;
}

export function identityOf(
  { tenant, tool, args, input }: { tenant: string; tool: string; args: JsonObject; input?: JsonObject | null },
  { key, requestKey }: { key?: string; requestKey?: string },
): Identity {
  const identity: Identity = { call: callDigest(tool, args) };
  if (input) identity.given = callDigest(tool, input);
  if (key !== undefined) identity.key = short(JSON.stringify(["key", tenant, tool, key]));
  if (requestKey !== undefined) identity.request = short(JSON.stringify(["request", tenant, requestKey]));
  return identity;
}

type SessionScope = Pick<ActionState, "tenant" | "session">;

function keyMaker({ tenant, session }: SessionScope): (kind: string, value: string) => string {
  // One prefix for all of a session's keys keeps them together in the index, so that a commit changes fewer pages.
  const start = short(JSON.stringify([tenant, session])).slice(0, 8);
  return (kind, value) => start + short(JSON.stringify([kind, tenant, session, value]));
}

/** Whether only one session files actions under this key. Such a key has that session's prefix before its digest. */
export function isSessionKey(key: string): boolean {
  return key.length > DIGEST_LENGTH;
}

/** The key of the session's latest action with this call id. */
export function callIdKey(scope: SessionScope, callId: string): string {
  return keyMaker(scope)("callId", callId);
}

/** Only a proposal gives `sent` and `callId`. A held action that is indexed again keeps its old links for them. */
export function identityKeys(
  action: SessionScope & { identity: Identity },
  { sent, callId }: { sent?: string; callId?: string } = {},
): IdentityKeys {
  const { identity } = action;
  const inSession = keyMaker(action);
  const args = inSession("args", identity.call);
  const given = identity.given && inSession("given", identity.given);
  const keys: IdentityKeys = { args, given, key: identity.key, request: identity.request };
  if (callId !== undefined) keys.callId = inSession("callId", callId);
  if (sent !== undefined && callId !== undefined) keys.delivery = underCallId(args, callId);
  if (sent !== undefined)
    keys.sent = { args: sent === identity.call ? args : inSession("args", sent), given: inSession("given", sent) };
  return keys;
}

/** The keys that find an earlier action. A request key replaces the match by arguments; a tool's key and a call id always apply. */
export function keysToSearch({ args, given, key, request, callId, delivery, sent }: IdentityKeys): string[] {
  const byArguments = request === undefined ? [args, given, sent?.args, sent?.given] : [];
  return distinct([...byArguments, callId, delivery, key, request]);
}

/** A keyed action is filed by its arguments too, so that a retry which loses its key still finds it. */
export function keysToFile({ args, given, key, request, callId, sent }: IdentityKeys): string[] {
  return distinct([args, given, key, request, callId, sent?.args === args ? undefined : sent?.given]);
}

function distinct(keys: (string | undefined)[]): string[] {
  return keys.filter((key, place): key is string => key !== undefined && keys.indexOf(key) === place);
}

/** The key of a session's latest plan with these calls, each as its digest. */
export function planIdentity(
  step: SessionScope & Pick<ActionState, "gate" | "principal" | "plan">,
  calls: string[],
): string {
  return keyMaker(step)("plan", JSON.stringify([step.gate, step.principal.id, step.plan?.onFailure, calls]));
}

/** A call's or a plan's key, narrowed to one call id. */
export function underCallId(key: string, callId: string): string {
  return `${key}:${short(callId).slice(0, 16)}`;
}

/** The key under which the inverses of an action are filed. */
export function inverseIdentity(actionId: string): string {
  return `undo:${actionId}`;
}

/** The key under which an action is filed while it has a grant for calls like this one. */
export function grantIdentity(
  call: Pick<ActionState, "tenant" | "session" | "gate" | "principal" | "tool" | "scope">,
): string {
  return keyMaker(call)("grant", JSON.stringify([call.gate, call.principal.id, call.tool, call.scope]));
}

/** The keys under which a rejected action is filed for good, by its arguments and its item, so that no grant runs it. */
export function rejectionIdentities(action: SessionScope & Pick<ActionState, "identity" | "proposedCall">): string[] {
  const { identity, proposedCall } = action;
  const inSession = keyMaker(action);
  const byArguments = distinct([identity?.call, proposedCall]).map((call) => inSession("rejected", call));
  return identity?.key === undefined ? byArguments : [...byArguments, short(`rejected ${identity.key}`)];
}

/** The key under which a deferred action is filed by the outside system's name for it. */
export function refIdentity(ref: string): string {
  return short(JSON.stringify(["ref", ref]));
}
