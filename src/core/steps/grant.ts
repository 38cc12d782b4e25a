import Big from "big.js";
import { sameJson } from "../../util/digest.js";
import { formatDuration, parseDuration } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { sentence } from "../../util/text.js";
import type { ActionRecord } from "../action.js";
import { combineApprovers, stillNeeded } from "../approvers.js";
import { callOf } from "../charges.js";
import { Collection } from "../collection.js";
import { type GrantExpressions, type Granted, type GrantRecord, type GrantTerms, nextGrantId } from "../grants.js";
import { grantIdentity } from "../identity.js";
import { isSamePerson } from "../people.js";
import { record } from "../record.js";
import type { Call, Rulebook } from "../rulebook.js";
import { createMasker } from "../sensitive.js";
import { type Step, subjectOf } from "../step.js";
import { iso } from "../views.js";
import { type Ballot, isApprover, requireVoter, vote } from "./vote.js";

/** Every grant, for lists. A key starts with when the grant expires, so that old ones are never read. */
export const GRANT_LIST = new Collection<{ id: string; tenant: string }>("grant/");

/** The grant that these terms would make, in the action as it would then be. Throws if they make none. */
export function draftGrant(
  action: ActionRecord,
  ballot: Ballot,
  terms: GrantTerms,
  rulebook: Rulebook,
  now: number,
): Granted {
  const { state, content } = action;
  const { grants } = rulebook;
  const { by, roles } = ballot;
  const forMs = parseDuration(terms.for) ?? Infinity;
  if (!grants) throw refused("The policy allows none: it has no approval.grants.");
  if (forMs > grants.longestMs) throw refused(`for: the policy allows at most ${formatDuration(grants.longestMs)}.`);
  if (state.status !== "pending") throw refused(`Action ${state.id} is ${state.status}, so it takes no vote.`);
  if (state.awaitsPlan) throw refused(`Action ${state.id} is decided with its plan.`);
  requireVoter(state, ballot);
  if (!isApprover(state, ballot)) throw refused("A requester confirms each call by itself.");
  if (state.tier === 4) throw refused(`${state.tool} has tier 4, so it needs a person every time.`);

  const rules = rulebook.rules.flatMap(({ name, approvers = [] }) => {
    const digest = grants.digests.get(name);
    const isEnough = stillNeeded(combineApprovers(approvers), [{ roles }]).length === 0;
    return digest !== undefined && isEnough && state.verdict?.matched.includes(name) ? { name, digest } : [];
  });
  const plain = state.tier === 3;
  if (!plain && rules.length === 0)
    throw refused(`It would cover nothing: no rule that ${by} can approve alone is holding this action.`);

  const expressions = expressionsOf(terms);
  try {
    // A misspelt argument compiles, and fails only on a call.
    const { applies, measure } = grants.measures(expressions);
    for (const [key, evaluate] of Object.entries({ when: applies, sum: measure })) tryOn(action, key, evaluate);
  } catch (error) {
    throw refused(createMasker(state.sensitive, [content.args, content.input]).quoted(messageOf(error)));
  }

  const id = nextGrantId(state);
  const grant = { id, by, roles, createdAt: now, expiresAt: now + forMs, plain, rules, ...boundsOf(terms) };
  const grantExpressions = { ...content.grantExpressions, [id]: expressions };
  return { grant, source: { state, content: { ...content, grantExpressions } } };
}

function tryOn(action: ActionRecord, key: string, evaluate: ((call: Call) => unknown) | undefined): void {
  try {
    evaluate?.(callOf(action));
  } catch (error) {
    throw new Error(`${key}: it cannot be worked out for this call: ${messageOf(error)}`);
  }
}

function expressionsOf({ when, sum }: GrantTerms): GrantExpressions {
  return { when: when?.trim(), sum: sum?.trim() };
}

function boundsOf({ uses, max }: GrantTerms): Pick<GrantRecord, "uses" | "max"> {
  return { uses, max: max === undefined ? undefined : new Big(max).toFixed() };
}

function refused(why: string): CountersignError {
  return new CountersignError("grant_refused", `No grant was made, and no vote was cast. ${sentence(why)}`);
}

/** A vote and its grant, both or neither. A person makes one grant from an action, so the same again changes nothing. */
export function voteAndGrant(
  ballot: Ballot,
  terms: GrantTerms,
  rulebook: Rulebook,
  withToken?: boolean,
): Step<ActionRecord> {
  return (world) => {
    const action = subjectOf(world);
    const voted = vote(ballot)(world);
    const { state } = voted.value;
    if (state.status === "expired") return voted;
    const earlier = state.grants?.find(({ by }) => isSamePerson(by, ballot.by));
    if (earlier) {
      const { id, createdAt, expiresAt, uses, max } = earlier;
      const made = [expiresAt - createdAt, { uses, max }, action.content.grantExpressions?.[id] ?? {}];
      if (sameJson(made, [parseDuration(terms.for) ?? 0, boundsOf(terms), expressionsOf(terms)]) && !voted.writes)
        return voted;
      throw refused(`${ballot.by} has already made the grant ${id} from this action.`);
    }

    const { grant, source } = draftGrant(action, ballot, terms, rulebook, world.now);
    const { value, writes } = record(
      { ...world, action: voted.value, session: voted.writes?.session ?? world.session },
      {
        type: "granted",
        by: ballot.by,
        grant: grant.id,
        state: { status: state.status, grants: [...(state.grants ?? []), { ...grant, withToken }] },
        content: { grantExpressions: source.content.grantExpressions },
      },
    );
    const identity = grantIdentity(state);
    const filed = world.requests.under(identity).map((each) => each.state);
    const spent = filed.filter(
      ({ id, grants }) =>
        id !== state.id && grants?.every(({ revoked, expiresAt }) => revoked || expiresAt <= world.now),
    );
    return {
      value,
      writes: {
        // Neither event changes what the action is charged, but either may bring a meter up to date.
        ...(voted.writes ?? writes),
        action: value,
        session: writes.session,
        events: [...(voted.writes?.events ?? []), ...(writes.events ?? [])],
        link: filed.some(({ id }) => id === state.id) ? [] : [{ identity, actionId: state.id }],
        unlink: spent.map(({ id }) => ({ identity, actionId: id })),
        entries: [GRANT_LIST.put(`${iso(grant.expiresAt)} ${grant.id}`, { id: grant.id, tenant: state.tenant })],
      },
    };
  };
}

/** Revoking it again changes nothing. */
export function revokeGrant(id: string, by: string, byPolicy?: true): Step<ActionRecord> {
  return (world) => {
    const action = subjectOf(world);
    const { status, grants = [] } = action.state;
    if (!grants.some((grant) => grant.id === id && !grant.revoked)) return { value: action };
    const revoked = grants.map((grant) =>
      grant.id === id ? { ...grant, revoked: { by, at: world.now, byPolicy } } : grant,
    );
    return record(world, { type: "revoked", by, state: { status, grants: revoked }, grant: id });
  };
}
