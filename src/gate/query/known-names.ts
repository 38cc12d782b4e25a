import { STATUSES } from "../../core/lifecycle.js";
import { INVERSE_PREFIX } from "../../core/pause.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { alternativesOf, namedTools } from "../../policy/tool-names.js";
import { TOKENS } from "../../server/auth/token-store.js";
import type { Store } from "../../store/store.js";
import { isGlob } from "../../util/text.js";
import type { Context } from "../context.js";

/** The names are wanted in an emergency, so only this many pages of the newest actions are read. */
const PAGES = 4;
const PAGE_SIZE = 500;

export interface KnownNames {
  tools: string[];
  tenants: string[];
}

/** The names that this gate, its policy, the tokens and the newest actions have. With `tenant`, no other tenant's. */
export async function knownNames({ policy, tools, ledger }: Context, tenant?: string): Promise<KnownNames> {
  const patterns = [...namedTools(policy.data).map(({ pattern }) => pattern), ...(policy.data.allowlist ?? [])];
  const toolNames = new Set([
    ...(tenant === undefined ? tools.names : tools.visibleIn({ tenant }).map(({ name }) => name)),
    ...patterns.flatMap(alternativesOf),
  ]);
  const tenants = new Set([DEFAULT_TENANT, ...tools.tenants]);
  for await (const [, token] of ledger.entries.list(TOKENS)) tenants.add(token.tenant ?? DEFAULT_TENANT);
  let after: number | undefined;
  for (let page = 0; page < PAGES; page++) {
    const rows = await ledger.store.actions({ order: "newest", tenant, after, limit: PAGE_SIZE });
    if (rows.length === 0) break;
    after = rows.at(-1)?.seq;
    for (const { state } of rows.map(({ action }) => action)) {
      tenants.add(state.tenant);
      // Names that a model made up are left out.
      if (state.code !== "unknown_tool" && !state.tool.startsWith(INVERSE_PREFIX)) toolNames.add(state.tool);
    }
  }
  return {
    tools: [...toolNames].filter((name) => !isGlob(name)).sort(),
    tenants: tenant === undefined ? [...tenants].sort() : [tenant],
  };
}

/** Whether any action, however old, shows that the name is real. A denied one may bear a name that a model made up. */
export async function isInLedger(store: Store, name: { tool?: string; tenant?: string }): Promise<boolean> {
  const statuses = "tool" in name ? STATUSES.filter((status) => status !== "denied") : undefined;
  return (await store.actions({ ...name, statuses, order: "newest", limit: 1 })).length > 0;
}
