import type { Pause, PauseScope } from "../../core/pause.js";
import { PAUSE_NEEDS, type PauseChange, switchPause } from "../../core/steps/pause.js";
import { iso } from "../../core/views.js";
import { alternativesOf, narrowlyMisses } from "../../policy/tool-names.js";
import { CountersignError } from "../../util/errors.js";
import { matcher } from "../../util/globs.js";
import { isNearMiss } from "../../util/near-miss.js";
import { isGlob } from "../../util/text.js";
import type { Context } from "../context.js";
import { isInLedger, knownNames } from "../query/known-names.js";
import type { PauseOptions, PauseView } from "../types.js";

const MEANS_ALL = /^(all|any|every(thing|one)?|\*+)$/i;

export interface ChangeOptions extends PauseOptions {
  reason?: string;
  force?: boolean;
  /** The caller belongs to `tenant`. So that name is right, and no answer may depend on another tenant's names. */
  isOwnTenant?: boolean;
}

export async function changePause(
  context: Context,
  type: PauseChange["type"],
  { by, tenant, tool, reason, force, isOwnTenant = false }: ChangeOptions,
): Promise<PauseView[]> {
  const change = { type, by, scope: { tenant, tool }, reason: reason?.toWellFormed() };
  if (type === "paused" && !force) {
    // A fault in looking up names must not stand in the way of an emergency stop.
    const typo = await findTypo(context, change.scope, isOwnTenant).catch(() => undefined);
    if (typo) {
      const hint = "If the name is right, pause it with force (--force).";
      throw new CountersignError("invalid_usage", `Nothing was paused. ${typo} ${hint}`);
    }
  }
  return viewPauses(
    await context.ledger.store.transact(PAUSE_NEEDS, (snapshot, now) => switchPause(snapshot, now, change)),
  );
}

export function viewPauses(pauses: Pause[]): PauseView[] {
  return pauses.map((pause) => JSON.parse(JSON.stringify({ ...pause, at: iso(pause.at) })));
}

/** A pause on a misspelt name stops nothing, and looks just like one that works. */
async function findTypo(
  context: Context,
  { tenant, tool }: PauseScope,
  isOwnTenant: boolean,
): Promise<string | undefined> {
  return (
    (tenant === undefined || isOwnTenant ? undefined : await tenantTypo(context, tenant)) ??
    (tool === undefined ? undefined : await toolTypo(context, tool, tenant, isOwnTenant))
  );
}

async function tenantTypo(context: Context, tenant: string): Promise<string | undefined> {
  if (await isInLedger(context.ledger.store, { tenant })) return undefined;
  const { tenants } = await knownNames(context);
  if (tenants.includes(tenant)) return undefined;
  if (!MEANS_ALL.test(tenant) && isGlob(tenant)) return `"${tenant}" is a glob, and a pause takes one tenant's name.`;
  const meant = tenants.find((known) => isNearMiss(tenant, known));
  return describeTypo("tenant", tenant, meant);
}

async function toolTypo(
  context: Context,
  tool: string,
  tenant: string | undefined,
  isOwnTenant: boolean,
): Promise<string | undefined> {
  const isKnownToGate = (pattern: string): boolean => !isOwnTenant && context.tools.knows(pattern);
  const unknown = alternativesOf(tool).filter((pattern) => !/^\*+$/.test(pattern) && !isKnownToGate(pattern));
  if (unknown.length === 0) return undefined;
  const { tools } = await knownNames(context, tenant);
  for (const pattern of unknown) {
    if (tools.some(matcher([pattern]))) continue;
    const meant = tools.find((known) => narrowlyMisses(pattern, known) && !matcher([tool])(known));
    const typo = describeTypo("tool", pattern, meant);
    if (typo && !(await isInLedger(context.ledger.store, { tool: pattern, tenant: isOwnTenant ? tenant : undefined })))
      return typo;
  }
  return undefined;
}

function describeTypo(kind: keyof PauseScope, name: string, meant: string | undefined): string | undefined {
  const unknown = `No ${kind} is known as "${name}".`;
  if (MEANS_ALL.test(name)) return `${unknown} To pause every ${kind}, name none.`;
  return meant === undefined ? undefined : `${unknown} Did you mean "${meant}"?`;
}
