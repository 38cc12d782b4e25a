import { USED_POLICIES } from "../core/policies.js";
import { Entries } from "../store/entries.js";
import type { Store } from "../store/store.js";
import { sha256 } from "../util/digest.js";
import { CountersignError } from "../util/errors.js";
import { count } from "../util/text.js";
import { type ChainWatcher, checkChains, type Link } from "./chains.js";
import { Findings, nameChain, type VerifyProblem } from "./findings.js";
import { checkHistories } from "./histories.js";
import { isSignedBy, readKey, readSeal, type Seal, signHeads } from "./seal.js";

export interface Verification {
  ok: boolean;
  /** The first hundred. */
  problems: VerifyProblem[];
  problemCount: number;
  events: number;
  actions: number;
}

export const SEAL_NEEDS_KEY =
  "Anyone can rewrite a ledger and seal it with a key of their own, so the key inside a seal proves nothing.";

export async function verify(store: Store, options: { seal?: unknown; publicKey?: string }): Promise<Verification> {
  const findings = new Findings();
  const unmet = new Map<string, Link>();
  const keyOf = ([tenant, session]: Link): string => `${tenant}\n${session}`;
  if (options.seal !== undefined) {
    const seal = readSeal(options.seal);
    if (options.publicKey === undefined) {
      throw new CountersignError(
        "invalid_usage",
        `verify: a seal needs publicKey, your own copy of its key. ${SEAL_NEEDS_KEY}`,
      );
    }
    if (isSignedBy(seal, readKey(options.publicKey, "public"))) {
      for (const head of seal.heads) unmet.set(keyOf(head), head);
    } else findings.add({ code: "bad_seal", message: "The seal was changed, or was not signed with this key." });
  } else if (options.publicKey !== undefined) {
    throw new CountersignError("invalid_usage", "verify: a public key needs a seal to check.");
  }

  const onLink = (link: Link): void => {
    const sealed = unmet.size > 0 ? unmet.get(keyOf(link)) : undefined;
    if (sealed?.[2] === link[2] && sealed[3] === link[3]) unmet.delete(keyOf(link));
  };
  const counts = await check(store, findings, { onLink });
  for (const [tenant, session, length] of unmet.values()) {
    const message = `The seal covers ${count(length, "event")} of ${nameChain(tenant, session)}. They have since been removed, cut short or rewritten.`;
    findings.add({ code: "not_as_sealed", message, tenant, session });
  }
  return { ok: findings.count === 0, problems: findings.listed, problemCount: findings.count, ...counts };
}

/** A signature vouches for what it covers, so a ledger that does not verify is not sealed. */
export async function seal(store: Store, privateKey: string): Promise<Seal> {
  const key = readKey(privateKey, "private");
  const findings = new Findings();
  const heads: Link[] = [];
  const now = store.now();
  await check(store, findings, { onHead: (head) => heads.push(head) });
  const [first] = findings.listed;
  if (first)
    throw new CountersignError("not_verified", `The ledger does not verify, so it was not sealed. ${first.message}`);
  return signHeads(heads, now, key);
}

async function check(
  store: Store,
  findings: Findings,
  watcher: ChainWatcher,
): Promise<Pick<Verification, "events" | "actions">> {
  const ledger = await store.freeze();
  const policies = new Set<string>();
  const counts = { events: 0, actions: 0 };
  try {
    counts.events = await checkChains(ledger, findings, { ...watcher, onPolicy: (digest) => policies.add(digest) });
    counts.actions = await checkHistories(ledger, findings);
  } finally {
    await ledger.close();
  }
  // A stored policy never changes, so it need not be read as of the same moment.
  for await (const [digest] of new Entries(store).list(USED_POLICIES)) policies.add(digest);
  for (const digest of policies) {
    const text = await store.document(String(digest));
    if (text !== undefined && sha256(text) === digest) continue;
    const message = `The policy ${digest} was ${text === undefined ? "removed" : "changed"}.`;
    findings.add({ code: "altered_policy", message });
  }
  return counts;
}
