import type { ActionState, Identity } from "./action.js";
import { isWrite } from "./action.js";
import { canonical, sha256 } from "./digest.js";
import type { JsonObject } from "./json.js";

/** A proposal or an action, as far as recognising it goes. */
export type Claimant = Pick<ActionState, "tenant" | "session" | "tier" | "callId"> & { identity: Identity };

/** The index keys that an action is filed under. */
export interface IdentityKeys {
  /** The same session, tool and arguments. */
  args: string;
  /** Those and the same call id, for a write. */
  delivery?: string;
  /** The same session, tool and arguments as the model gave them, where the schema changed them. */
  given?: string;
  key?: string;
  request?: string;
  /** For a proposed write: the three keys of its session, made from the arguments exactly as they were sent. */
  sent?: { args: string; delivery?: string; given: string };
}

// 160 bits: short enough to index well, and far from any accidental collision.
function short(text: string): string {
  return sha256(text).slice(0, 40);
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

export function deliveryMark(callId: string): string {
  return `:${short(callId).slice(0, 16)}`;
}

export function identityKeys({ tenant, session, tier, callId, identity }: Claimant, sent?: string): IdentityKeys {
  // One start for all of a session's keys keeps them together in the index, so that a commit changes fewer pages.
  const start = short(JSON.stringify([tenant, session])).slice(0, 8);
  const inSession = (kind: string, call: string): string =>
    start + short(JSON.stringify([kind, tenant, session, call]));
  const args = inSession("args", identity.call);
  const mark = callId !== undefined && isWrite(tier) ? deliveryMark(callId) : undefined;
  const given = identity.given && inSession("given", identity.given);
  const keys: IdentityKeys = {
    args,
    delivery: mark && args + mark,
    given,
    key: identity.key,
    request: identity.request,
  };
  if (sent === undefined) return keys;
  const sentArgs = sent === identity.call ? args : inSession("args", sent);
  keys.sent = { args: sentArgs, delivery: mark && sentArgs + mark, given: inSession("given", sent) };
  return keys;
}

/** The keys that find an earlier action. A request key replaces the match by arguments; a tool's key and a redelivery always apply. */
export function keysToSearch({ args, delivery, given, key, request, sent }: IdentityKeys): string[] {
  const byArguments = request === undefined ? [args, given, sent?.args, sent?.given] : [];
  return distinct([...byArguments, delivery, sent?.delivery, key, request]);
}

/** A keyed action is filed by its arguments too, so that a retry which loses its key still finds it. */
export function keysToFile({ args, delivery, given, key, request, sent }: IdentityKeys): string[] {
  const asSent = sent && sent.args !== args ? [sent.given, sent.delivery] : [];
  return distinct([args, delivery, given, key, request, ...asSent]);
}

function distinct(keys: (string | undefined)[]): string[] {
  return [...new Set(keys)].filter((key) => key !== undefined);
}

/** The key under which the inverses of an action are filed. */
export function inverseIdentity(actionId: string): string {
  return `undo:${actionId}`;
}
