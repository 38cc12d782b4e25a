import { DEFAULT_TENANT } from "../../core/principal.js";
import { toMillis } from "../../util/time.js";
import type { PruneOptions } from "../types.js";

/** What a prune covers, in actions and runs alike. An undefined field covers all. */
export function pruneScope({ before, session, tenant }: Omit<PruneOptions, "by">): {
  session: string | undefined;
  tenant: string | undefined;
  cutOff: number;
} {
  return {
    session,
    tenant: tenant ?? (session === undefined ? undefined : DEFAULT_TENANT),
    cutOff: before === undefined ? Infinity : toMillis(before),
  };
}
