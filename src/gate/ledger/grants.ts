import { type Granted, sourceOf } from "../../core/grants.js";
import { GRANT_LIST } from "../../core/steps/grant.js";
import { iso } from "../../core/views.js";
import { CountersignError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import type { Ledger } from "./ledger.js";

/** The grants that expire at this time or later, soonest first. */
export async function* grantsExpiringFrom(ledger: Ledger, time: number, tenant?: string): AsyncGenerator<Granted> {
  for await (const [, listed] of ledger.entries.list(GRANT_LIST, Infinity, iso(time))) {
    if (tenant === undefined || tenant === listed.tenant) yield await findGrant(ledger, listed.id);
  }
}

export async function findGrant(ledger: Ledger, id: string): Promise<Granted> {
  const source = /^grt_\w{1,100}$/.test(id) ? await ledger.store.action(sourceOf(id)) : undefined;
  const grant = source?.state.grants?.find((each) => each.id === id);
  if (source && grant) return { grant, source };
  throw noSuchGrant(id);
}

export function noSuchGrant(id: string): CountersignError {
  const advice = "Give the whole id, as countersign grant list shows it.";
  return new CountersignError("not_found", `There is no grant ${clip(JSON.stringify(id), 100)}. ${advice}`);
}
