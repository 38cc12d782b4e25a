import { DAY } from "../../util/duration.js";
import { counterPrefix, LATEST_CHARGED, recharge } from "../charges.js";
import { type Decided, type MeterRecord, type MeterTable, type Step, subjectOf } from "../step.js";

/** How often a gate renews the meters that it uses. */
const RENEW_AFTER_MS = DAY;
/** A meter that no policy has used for this long is dropped. If it returns, it is filled from history again. */
const RETIRE_AFTER_MS = 30 * DAY;

export function metersAreCurrent({ meters }: MeterTable, keys: readonly string[], now: number): boolean {
  return keys.every((key) => meters.some((m) => m.key === key && m.ready && unusedMs(m, now) < RENEW_AFTER_MS));
}

/** A time in the future counts like one in the past, or its meter would be neither renewed nor retired until then. */
function unusedMs({ seenAt }: MeterRecord, now: number): number {
  return Math.abs(now - seenAt);
}

/**
 * From this commit on, every process charges these meters. A new one is not `ready` until history is charged too. Those
 * whose ids are in `misdated` are replaced by new ones.
 */
export function enrolMeters(
  table: MeterTable,
  keys: readonly string[],
  misdated: readonly number[],
  now: number,
): Decided<MeterTable> {
  if (metersAreCurrent(table, keys, now) && !table.meters.some(({ id }) => misdated.includes(id)))
    return { value: table };
  let version = table.version + 1;
  const isRetired = (meter: MeterRecord): boolean =>
    keys.includes(meter.key) ? misdated.includes(meter.id) : unusedMs(meter, now) > RETIRE_AFTER_MS;
  const meters = table.meters
    .filter((meter) => !isRetired(meter))
    .map((meter) => (keys.includes(meter.key) ? { ...meter, seenAt: now } : meter));
  for (const key of keys) {
    if (!meters.some((meter) => meter.key === key)) meters.push({ id: version++, key, ready: false, seenAt: now });
  }
  const meterTable = { version, meters };
  const dropCounters = table.meters.filter(isRetired).map(counterPrefix);
  const dropEntries = dropCounters.map((prefix) => LATEST_CHARGED.key(prefix));
  return { value: meterTable, writes: { meterTable, dropCounters, dropEntries } };
}

export function markMetersReady({ version, meters }: MeterTable, ids: readonly number[]): Decided<MeterTable> {
  const meterTable = {
    version: version + 1,
    meters: meters.map((meter) => (ids.includes(meter.id) ? { ...meter, ready: true } : meter)),
  };
  return { value: meterTable, writes: { meterTable } };
}

/** Charges an action from history to the meters that came after it. Safe to run twice, and from two processes. */
export const chargeHistory: Step<undefined> = (world) => {
  const action = subjectOf(world);
  const { charges, ...writes } = recharge(world, action);
  if (writes.counters.length === 0) return { value: undefined };
  return { value: undefined, writes: { ...writes, action: { ...action, charges } } };
};
