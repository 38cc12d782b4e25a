// What a grant covers. All of a grant's actions share one session, whose lock orders its uses and its revocation.
import Big from "big.js";
import type { ActionRecord, ActionState, Vote } from "./action.js";
import { stillNeeded } from "./approvers.js";
import { counterWithout, grantCounters } from "./charges.js";
import { isAhead } from "./clock.js";
import type { Projection } from "./events.js";
import { grantIdentity, rejectionIdentities } from "./identity.js";
import { isProposer } from "./people.js";
import type { Call, Rulebook, Work } from "./rulebook.js";
import type { World } from "./step.js";
import type { Judgement } from "./verdict.js";

/** A standing approval for later calls with this action's tool, tenant, principal and session. */
export interface GrantTerms {
  /** How long it lasts, such as `1h`. The most is the policy's `approval.grants`. */
  for: string;
  /** A condition over `args`, `context`, `tool`, `principal` and `confidence`. The default is always. */
  when?: string | undefined;
  /** The most calls that it approves, not counting this one. */
  uses?: number | undefined;
  /** What each call adds towards `max`, such as `args.amount`. */
  sum?: string | undefined;
  /** The most that `sum` may come to, not counting this call. */
  max?: number | string | undefined;
}

/** A standing approval. It is kept in the action that its granter was voting on, so the log vouches for it. */
export interface GrantRecord {
  id: string;
  by: string;
  roles: string[];
  createdAt: number;
  expiresAt: number;
  /** Whether it covers the plain hold of tier 3. */
  plain: boolean;
  /** The `ask` rules that it covers, each with the digest of its text at the time. */
  rules: { name: string; digest: string }[];
  uses?: number;
  /** An exact decimal. */
  max?: string;
  /** It was made with one of the server's tokens. */
  withToken?: boolean;
  /** `byPolicy` means that a change of the policy ended it, and no person. */
  revoked?: { by: string; at: number; byPolicy?: boolean };
}

/** A grant's expressions. They may quote anything, so they are content. */
export interface GrantExpressions {
  when?: string;
  sum?: string;
}

/** A grant, with the action that holds it. */
export interface Granted {
  grant: GrantRecord;
  source: Projection;
}

export type GrantedVote = Omit<Vote, "digest">;

export type GrantEnding = "revoked" | "expired" | "policy_changed" | "erased";

/** A call that a grant might approve. */
type GrantableCall = Pick<
  ActionState,
  "tenant" | "session" | "gate" | "principal" | "onBehalfOf" | "tool" | "scope" | "identity"
>;

export function nextGrantId({ id, grants = [] }: ActionState): string {
  return `grt_${id.slice("act_".length)}_${grants.length + 1}`;
}

/** The id of the action that holds a grant. */
export function sourceOf(grantId: string): string {
  return grantId.replace(/^grt_(\w+)_\d+$/, "act_$1");
}

/** Why it approves nothing more, whatever is left of its bounds. Undefined while it lasts. */
export function endingOf({ grant, source }: Granted, { grants }: Rulebook, now: number): GrantEnding | undefined {
  if (grant.revoked) return grant.revoked.byPolicy ? "policy_changed" : "revoked";
  // One that was made while the clock was ahead would otherwise last for as long again as the clock was wrong.
  if (now >= grant.expiresAt || isAhead(grant.createdAt, now)) return "expired";
  if (source.state.erased) return "erased";
  const isAsGranted = grant.rules.every(({ name, digest }) => grants?.digests.get(name) === digest);
  return grants && isAsGranted && now < grant.createdAt + grants.longestMs ? undefined : "policy_changed";
}

/** Whether the amount would take a grant past its `uses` or its `max`. `world.action`'s own share is left out. */
export function passesBound(world: World, { id, uses, max }: GrantRecord, amount: string): boolean {
  const { calls, sums } = grantCounters(id);
  const [used, spent] = [calls, sums].map((counter) => new Big(counterWithout(world, {}, counter, world.action).total));
  return (
    (uses !== undefined && Boolean(used?.gte(uses))) || (max !== undefined && Boolean(spent?.plus(amount).gt(max)))
  );
}

/** The vote that a grant casts on a new action, if one answers every reason to ask. The oldest is used first. */
export function grantedVote(
  world: World,
  rulebook: Rulebook,
  action: GrantableCall,
  call: Call,
  judgement: Judgement,
): GrantedVote | undefined {
  if (!rulebook.grants || !judgement.grantable) return undefined;
  const work = { steps: 0 };
  for (const granted of grantsFor(world, action)) {
    const use = useOf(world, rulebook, granted, call, judgement, work);
    const { by, roles } = granted.grant;
    if (use && (rulebook.approval.self || !isProposer(action, by))) return { by, roles, at: world.now, grant: use };
  }
  return undefined;
}

/** The same checks again, before the claim of an action that a grant approved. It may not have come to cost more. */
export function grantStillHolds(
  world: World,
  rulebook: Rulebook,
  { state }: ActionRecord,
  call: Call,
  judgement: Judgement,
): boolean {
  const reserved = state.votes?.[0]?.grant;
  const granted = grantsFor(world, state).find(({ grant }) => grant.id === reserved?.id);
  const use = granted && useOf(world, rulebook, granted, call, judgement, { steps: 0 });
  return use !== undefined && new Big(use.amount ?? 0).lte(reserved?.amount ?? 0);
}

/** None if a person has rejected the same call, or another for the same item. */
function grantsFor({ requests }: World, action: GrantableCall): Granted[] {
  const sources = requests.under(grantIdentity(action));
  const rejected = rejectionIdentities(action).flatMap((key) => requests.under(key));
  if (rejected.length > 0) return [];
  return sources.toReversed().flatMap((source) => (source.state.grants ?? []).map((grant) => ({ grant, source })));
}

function useOf(
  world: World,
  rulebook: Rulebook,
  granted: Granted,
  call: Call,
  { verdict, grantable, approvers }: Judgement,
  work: Work,
): Vote["grant"] {
  const { grant, source } = granted;
  if (endingOf(granted, rulebook, world.now)) return undefined;
  const answersRules = grantable?.every((asking) => grant.rules.some(({ name }) => name === asking));
  const answersAll = answersRules && (grant.plain || call.tier < 3) && stillNeeded(approvers, [grant]).length === 0;
  if (verdict.decision !== "allow" && !answersAll) return undefined;
  let amount: string | undefined;
  try {
    const measures = rulebook.grants?.measures(source.content.grantExpressions?.[grant.id] ?? {});
    if (measures?.applies?.(call, work) === false) return undefined;
    amount = measures?.measure?.(call, work);
  } catch {
    // A call that its expressions cannot be worked out for goes to a person.
    return undefined;
  }
  return passesBound(world, grant, amount ?? "0") ? undefined : { id: grant.id, amount };
}
