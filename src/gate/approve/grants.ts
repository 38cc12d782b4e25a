import Big from "big.js";
import type { ActionRecord, ActionState } from "../../core/action.js";
import { grantCounters } from "../../core/charges.js";
import { describeGrant } from "../../core/grant-words.js";
import { endingOf, type GrantEnding, type Granted, type GrantTerms } from "../../core/grants.js";
import { isSamePerson } from "../../core/people.js";
import { maskerFor } from "../../core/sensitive.js";
import { draftGrant, revokeGrant, voteAndGrant } from "../../core/steps/grant.js";
import type { Ballot } from "../../core/steps/vote.js";
import { iso } from "../../core/views.js";
import type { Policy } from "../../policy/compile.js";
import { merge } from "../../util/json.js";
import { parseInput } from "../../util/problems.js";
import { toMillis } from "../../util/time.js";
import type { Context } from "../context.js";
import { inputs } from "../inputs.js";
import { findGrant, grantsExpiringFrom } from "../ledger/grants.js";
import { current } from "../maintain/sweep.js";
import type { Approval, Time } from "../types.js";
import { policyFor } from "./contract.js";

/** A standing approval. Times are ISO 8601, and amounts are exact decimals. */
export interface Grant {
  id: string;
  /** Only an `active` one approves calls. One that is `used_up` gets room back if a call is given up or fails. */
  status: "active" | "used_up" | GrantEnding;
  /** What it covers, in plain words. */
  covers: string;
  /** Its granter, in whose name it votes. */
  by: string;
  roles: string[];
  /** The action that it was made from. */
  actionId: string;
  tool: string;
  tenant: string;
  principal: string;
  session: string;
  /** The `ask` rules that it answers. */
  rules: string[];
  when?: string;
  uses?: number;
  sum?: string;
  max?: string;
  /** What the calls that it approved have reserved or spent. */
  used: { calls: number; sum?: string };
  createdAt: string;
  expiresAt: string;
  revokedBy?: string;
  revokedAt?: string;
}

export interface GrantFilter {
  tenant?: string | undefined;
  /** Also lists those that have expired since this time. */
  since?: Time | undefined;
}

function policyOver(context: Context, state: ActionState): Promise<Policy> {
  return policyFor(context, state, context.tools.find(state.tool, state) !== undefined);
}

/** Gives the action, and its grant unless the action had expired. */
export async function castWithGrant(
  context: Context,
  { state }: ActionRecord,
  ballot: Ballot,
  terms: GrantTerms,
  withToken?: boolean,
): Promise<{ voted: ActionRecord; grant?: Grant }> {
  const step = voteAndGrant(ballot, terms, await policyOver(context, state), withToken);
  const voted = await context.ledger.run(state, step);
  const grant = voted.state.grants?.find(({ by }) => isSamePerson(by, ballot.by));
  return { voted, grant: grant && (await viewGrant(context, { grant, source: voted })) };
}

/** What `approve` with this `grant` would cover, in plain words. It throws for terms that would be refused. */
export async function previewGrant(
  context: Context,
  id: string,
  options: Pick<Approval, "by" | "roles"> & { grant: GrantTerms },
): Promise<{ covers: string }> {
  const { by, roles = [], grant } = parseInput(inputs.grantPreview, options, "previewGrant");
  const action = await current(context, await context.ledger.find(id));
  const policy = await policyOver(context, action.state);
  return { covers: describeGrant(draftGrant(action, { by, roles }, grant, policy, context.ledger.store.now())) };
}

/** The soonest to expire comes first. */
export async function listGrants(context: Context, { tenant, since }: GrantFilter): Promise<Grant[]> {
  const grants: Grant[] = [];
  for await (const granted of grantsSince(context, tenant, since)) grants.push(await viewGrant(context, granted));
  return grants;
}

export function grantsSince({ ledger }: Context, tenant?: string, since?: Time): AsyncGenerator<Granted> {
  return grantsExpiringFrom(ledger, since === undefined ? ledger.store.now() + 1 : toMillis(since), tenant);
}

export async function revoke(context: Context, id: string, { by }: { by: string }): Promise<Grant> {
  await context.ledger.run((await findGrant(context.ledger, id)).source.state, revokeGrant(id, by));
  return viewGrant(context, await findGrant(context.ledger, id));
}

async function viewGrant(context: Context, granted: Granted): Promise<Grant> {
  const { store } = context.ledger;
  const { id, by, roles, rules, uses, max, createdAt, expiresAt, revoked } = granted.grant;
  const { state, content } = granted.source;
  const ids = Object.values(grantCounters(id));
  const [calls = "0", spent = "0"] = await store.transact({ counters: ids.map((id) => ({ id })) }, ({ counters }) => ({
    value: ids.map((each) => counters.find((counter) => counter.id === each)?.total),
  }));
  const isUsedUp = (uses !== undefined && Number(calls) >= uses) || (max !== undefined && new Big(spent).gte(max));
  const ending = endingOf(granted, await policyOver(context, state), store.now());
  const mask = maskerFor(granted.source);
  const { when, sum } = content.grantExpressions?.[id] ?? {};
  const view: Grant = {
    id,
    status: ending ?? (isUsedUp ? "used_up" : "active"),
    covers: mask.quoted(describeGrant(granted)),
    by,
    roles,
    actionId: state.id,
    tool: state.tool,
    tenant: state.tenant,
    principal: state.principal.id,
    session: state.session,
    rules: rules.map(({ name }) => name),
    used: { calls: Number(calls), ...(max !== undefined && { sum: spent }) },
    createdAt: iso(createdAt),
    expiresAt: iso(expiresAt),
  };
  const revocation = revoked && { revokedBy: revoked.by, revokedAt: iso(revoked.at) };
  return merge(view, { when: mask.quoted(when), uses, sum, max, ...revocation });
}
