import { USED_POLICIES } from "../core/policies.js";
import { iso } from "../core/views.js";
import type { Entries } from "../store/entries.js";
import type { LedgerReader } from "../store/store.js";
import { sha256 } from "../util/digest.js";
import { environmentHider } from "../util/environment.js";
import { CountersignError } from "../util/errors.js";
import type { JsonObject } from "../util/json.js";
import { clip } from "../util/text.js";

interface Source {
  ledger: LedgerReader;
  entries: Pick<Entries, "list">;
}

export interface UsedPolicy {
  digest: string;
  name: string;
  version?: string;
  enforce: boolean;
  /** Ledger format 1 did not record it. */
  firstUsedAt?: string;
}

const SHORTEST_DIGEST = 8;

/** The policies that gates have used on this ledger, oldest first. */
export async function usedPolicies({ ledger, entries }: Source): Promise<UsedPolicy[]> {
  const used: UsedPolicy[] = [];
  for await (const [digest, { firstUsedAt }] of entries.list(USED_POLICIES))
    used.push({ ...summaryOf(digest, await readPolicy(ledger, digest)), firstUsedAt: iso(firstUsedAt) });
  return used.sort((left, right) => Date.parse(left.firstUsedAt ?? "") - Date.parse(right.firstUsedAt ?? ""));
}

/** The one policy that has this version, or whose digest starts so. Throws if there is none, or more than one. */
export async function findPolicy(source: Source, wanted: string): Promise<UsedPolicy & { policy: JsonObject }> {
  const start = wanted.length < SHORTEST_DIGEST ? undefined : wanted.toLowerCase();
  const found = (await usedPolicies(source)).filter(
    ({ version, digest }) => version === wanted || (start !== undefined && digest.startsWith(start)),
  );
  const quoted = clip(JSON.stringify(wanted), 120);
  if (found.length > 1) {
    const each = found.map(({ digest, name, firstUsedAt }) => `\n  ${digest} (${name}, first used ${firstUsedAt})`);
    const message = `${found.length} different policies go by ${quoted}. Give the digest that the action shows:`;
    throw new CountersignError("invalid_usage", message + each.join(""));
  }
  // Ledger format 1 kept the policies of held actions, and no list of them.
  const digest = found[0]?.digest ?? wanted;
  if (found.length === 0 && !(/^[0-9a-f]{64}$/.test(digest) && (await isPolicy(source.ledger, digest)))) {
    const advice = "List those that it has with: countersign policy";
    throw new CountersignError("not_found", `The ledger has no policy with the version or digest ${quoted}. ${advice}`);
  }
  const policy = await readPolicy(source.ledger, digest);
  return { ...summaryOf(digest, policy), ...found[0], policy };
}

/** The other documents are tools' schemas. */
async function isPolicy(ledger: LedgerReader, digest: string): Promise<boolean> {
  const text = await ledger.document(digest);
  return text !== undefined && !text.startsWith('{"schema":');
}

async function readPolicy(ledger: LedgerReader, digest: string): Promise<JsonObject> {
  const text = await ledger.document(digest);
  if (text === undefined || sha256(text) !== digest)
    throw new CountersignError("not_verified", `The ledger's policy ${digest} was removed or changed.`);
  // Ledger format 1 stored the webhooks too, and a receiver's URL can be its password.
  const { webhooks: _webhooks, ...policy } = JSON.parse(text);
  return environmentHider().hide(policy);
}

function summaryOf(digest: string, { name = "default", version, enforce }: JsonObject): UsedPolicy {
  return { digest, name: String(name), version: version?.toString(), enforce: enforce !== false };
}
