import { stat } from "node:fs/promises";
import { describeObserving } from "../../core/observe.js";
import { loadPolicy, withOverrides } from "../../policy/load.js";
import { sameJson } from "../../util/digest.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import type { Context } from "../context.js";
import { declareTools, reapplyPolicy } from "../tools.js";

const POLL_MS = 500;

const latestReloads = new WeakMap<Context, Promise<void>>();

/**
 * Calls under way finish under the policy that they began with. Reloads take turns, so that the last one asked for
 * is the one in force.
 */
export function reload(context: Context, given: unknown): Promise<void> {
  const replace = (): Promise<void> => replacePolicy(context, given);
  const reloading = latestReloads.get(context)?.then(replace, replace) ?? replace();
  latestReloads.set(context, reloading);
  return reloading;
}

async function replacePolicy(context: Context, given: unknown): Promise<void> {
  const { source: old, policy: inForce } = context;
  if (given === undefined && old.file === undefined) {
    throw new CountersignError("invalid_usage", "reload: this gate has no policy file. Pass the new policy.");
  }
  const { policy, ...source } = withOverrides(await loadPolicy(given ?? old.file), old.overrides);
  if (sameJson(policy.data, inForce.data) && source.file === old.file) return;
  const refuse = (why: string): Error => new CountersignError("invalid_policy", `${source.file ?? "policy"}: ${why}`);
  // An editor empties a file before it writes it, and an empty policy has no rules.
  const isEmptied =
    Object.keys(policy.data).every((key) => key in (old.overrides ?? {})) && policy.digest !== inForce.digest;
  if (source.file !== undefined && isEmptied) throw refuse("it is empty.");
  const fixed = (["name", "store"] as const).find((key) => policy.data[key] !== inForce.data[key]);
  if (fixed) throw refuse(`${fixed} cannot change while the gate is open.`);

  declareTools({ ...context, policy, source });
  Object.assign(context, { policy, source });
  reapplyPolicy(context);
  const observing = describeObserving(policy);
  if (observing !== describeObserving(inForce))
    context.warn(observing ?? "Observe mode is off: the whole policy is enforced.");
  // It is in force even if the ledger is away. A call waits until it is on record, and its limits are filled.
  const { meters, policies } = context.ledger;
  await policies
    .record(inForce)
    .then(() => policies.record(policy))
    .then(() => meters.ensure(policy))
    .catch(() => {});
}

/** Reloads once the file has changed and then stayed still. */
export function watchPolicy(context: Context): void {
  // Nothing counts as loaded at first, since the file may have changed after the gate read it.
  let loaded: string | undefined;
  let seen: string | undefined;
  const look = async (): Promise<void> => {
    const { source, work, warn } = context;
    if (source.file === undefined) return;
    const version = await stat(source.file).then(({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`, messageOf);
    const isStill = version === seen;
    seen = version;
    if (!isStill || version === loaded || work.closing) return;
    loaded = version;
    await work
      .track(() => reload(context, undefined))
      .catch((error) => warn(`The policy was not reloaded, and the old one stays in force. ${messageOf(error)}`));
  };
  context.jobs.add("watch-policy", look, POLL_MS);
}
