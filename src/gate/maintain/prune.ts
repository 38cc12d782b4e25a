import { pruneRuns, runsIn } from "../../agent/run-store.js";
import { isLive } from "../../core/lifecycle.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { erase, hasContent } from "../../core/steps/erase.js";
import { inGroups } from "../../store/group-commit.js";
import { pages } from "../../store/store.js";
import { CountersignError } from "../../util/errors.js";
import { isNearMiss } from "../../util/near-miss.js";
import { toMillis } from "../../util/time.js";
import type { Context } from "../context.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Pruned, PruneOptions } from "../types.js";
import { sweep } from "./sweep.js";

/** Each action is erased whole, so a prune that is cut short can simply be run again. */
export async function prune(context: Context, options: PruneOptions): Promise<Pruned> {
  const { ledger } = context;
  const { by, dryRun, session, before } = options;
  const tenant = options.tenant ?? (session === undefined ? undefined : DEFAULT_TENANT);
  const cutOff = before === undefined ? Infinity : toMillis(before);
  if (session !== undefined) await requireTenantOf(ledger, session, options.tenant);
  const pruned = { erased: 0, kept: 0 };
  await sweep(context);
  for await (const rows of pages((page) => ledger.store.actions({ ...page, tenant, session }))) {
    const matching = rows
      .map(({ action }) => action)
      .filter((action) => action.state.updatedAt < cutOff && hasContent(action));
    const erased = await inGroups(
      matching,
      ({ state }) => !isLive(state.status) && (dryRun || ledger.run(state, erase(by))),
    );
    for (const done of erased) pruned[done ? "erased" : "kept"] += 1;
  }
  const runs = await pruneRuns(ledger.entries, { session, tenant, cutOff, dryRun });
  if (!dryRun && !(await ledger.store.scrub())) {
    context.warn("A reader kept the write-ahead log in use, so erased content may linger there. Prune again later.");
  }
  return runs.erased + runs.kept > 0 ? { ...pruned, runs } : pruned;
}

/** A prune of the wrong tenant's session would report success, and leave all that it was meant to erase. */
async function requireTenantOf({ store, entries }: Ledger, session: string, given: string | undefined): Promise<void> {
  if ((await store.actions({ session, tenant: given ?? DEFAULT_TENANT, limit: 1 })).length > 0) return;
  const owners = new Set<string>();
  for await (const rows of pages((page) => store.actions({ ...page, session }))) {
    for (const { action } of rows) owners.add(action.state.tenant);
  }
  for await (const run of runsIn(entries)) if (run.session === session) owners.add(run.principal.tenant);
  if (owners.has(given ?? DEFAULT_TENANT)) return;
  if (![...owners].some((owner) => given === undefined || isNearMiss(given, owner))) return;
  const names = [...owners].map((owner) => JSON.stringify(owner)).join(", ");
  throw new CountersignError(
    "invalid_usage",
    `Nothing was erased. The session "${session}" is in the tenant${owners.size > 1 ? "s" : ""} ${names}. Name the one you mean as tenant (--tenant).`,
  );
}
