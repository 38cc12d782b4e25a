import { LRUCache } from "lru-cache";
import { DAY, HOUR, MINUTE, SECOND } from "../../util/duration.js";
import { toMillis, typedTime } from "../../util/time.js";
import { payOnce, spend } from "./budget.js";

export const TIMESTAMP = "google.protobuf.Timestamp";
export const DURATION = "google.protobuf.Duration";

export const NANOS = { ns: 1n, us: 1000n, ms: 10n ** 6n, s: 10n ** 9n, m: 60n * 10n ** 9n, h: 3600n * 10n ** 9n };

const YEAR_1 = -62_135_596_800n * NANOS.s;
const YEAR_10000 = 253_402_300_800n * NANOS.s;

/** Nanoseconds since 1970. */
export class Timestamp {
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    if (nanos < YEAR_1 || nanos >= YEAR_10000) throw new Error("a timestamp must lie in the years 1 to 9999");
    this.nanos = nanos;
  }

  static fromMillis(millis: number): Timestamp {
    return new Timestamp(BigInt(Math.trunc(millis)) * NANOS.ms);
  }

  /** Whole units since 1970, rounded down. */
  count(unit: bigint): bigint {
    return (this.nanos - YEAR_1) / unit + YEAR_1 / unit;
  }

  /** RFC 3339 in UTC, with at least this many decimals. */
  toString(decimals = 0): string {
    spend(12);
    const seconds = this.count(NANOS.s);
    const clock = new Date(Number(seconds) * SECOND).toISOString().slice(0, 19);
    return `${clock}${fraction(this.nanos - seconds * NANOS.s, decimals)}Z`;
  }
}

export class Duration {
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    if (BigInt.asIntN(64, nanos) !== nanos) throw new Error("a duration may be at most 292 years");
    this.nanos = nanos;
  }

  toString(): string {
    const size = this.nanos < 0n ? -this.nanos : this.nanos;
    return `${this.nanos < 0n ? "-" : ""}${size / NANOS.s}${fraction(size % NANOS.s, 0)}s`;
  }
}

function fraction(nanos: bigint, decimals: number): string {
  const digits = String(nanos).padStart(9, "0").replace(/0+$/, "").padEnd(decimals, "0");
  return digits && `.${digits}`;
}

const RFC_3339 = /^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

export function parseTimestamp(text: string): Timestamp {
  const timestamp = RFC_3339.test(text) ? precisely(text.toUpperCase(), toMillis) : undefined;
  if (!timestamp) throw new Error("timestamp() takes a real date and time, written as 2030-01-31T12:00:00Z is");
  return timestamp;
}

export function parseDate(text: string): Timestamp {
  const timestamp = precisely(text, typedTime);
  if (!timestamp) throw new Error("date() takes text such as 2030-01-31 or 2030-01-31T12:00:00");
  return timestamp;
}

/** Reads the fraction of a second apart, since `read` keeps only milliseconds. */
function precisely(text: string, read: (text: string) => number): Timestamp | undefined {
  spend(4);
  const [decimals = "", digits = ""] = /(?<=:\d\d:\d\d)\.(\d+)(?=[Z+-]|$)/.exec(text) ?? [];
  const millis = read(text.replace(decimals, decimals && ".0"));
  if (Number.isNaN(millis)) return undefined;
  return new Timestamp(BigInt(millis) * NANOS.ms + BigInt(digits.slice(0, 9).padEnd(9, "0")));
}

const DURATION_PART = /(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(ns|[uµμ]s|ms|s|m|h)/gy;

export function parseCelDuration(text: string): Duration {
  spend(2 * text.length);
  const unsigned = text.replace(/^[+-]/, "");
  let total = 0n;
  const rest = unsigned.replace(DURATION_PART, (_, whole: string, decimals = "", unit: string) => {
    const size = NANOS[unit.replace(/[µμ]/, "u") as keyof typeof NANOS];
    total += (BigInt(whole + decimals) * size) / 10n ** BigInt(decimals.length);
    return "";
  });
  if (unsigned !== "0" && (unsigned === "" || rest !== "")) {
    throw new Error("duration() takes text such as 90s, 1h30m or -1.5h");
  }
  return new Duration(text.startsWith("-") ? -total : total);
}

/** What each method of a timestamp reads from a date whose UTC fields show the zone's clock. */
export const CLOCK_FIELDS: Record<string, (clock: Date) => number> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDate: (clock) => clock.getUTCDate(),
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getDayOfYear: (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY,
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
};

/** A date whose UTC fields show the clock in that zone. The host's own zone plays no part. */
export function clockIn(timestamp: Timestamp, zone = "UTC"): Date {
  const millis = Number(timestamp.count(NANOS.ms));
  const offsetAt = payOnce(
    `zone ${zone}`,
    () => 2000,
    () => zones.memo(zone),
  );
  spend(2);
  return new Date(millis + offsetAt(millis));
}

/** `Intl` also takes abbreviations that are no zones, and reads BST as Bangladesh. These few are real. */
const SHORT_ZONES = /^(UTC|UCT|GMT|[CEMW]ET|[EHM]ST|PRC|RO[CK])$/i;

const zones = new LRUCache<string, (millis: number) => number>({ max: 500, memoMethod: zoneNamed });

/** Gives the zone's offset at a moment, in milliseconds. Throws if there is no such zone. */
export function zoneNamed(zone: string): (millis: number) => number {
  if (zone === "UTC" || /^[+-]?([01]\d|2[0-3]):[0-5]\d$/.test(zone)) {
    const offset = offsetIn(zone);
    return () => offset;
  }
  const isName = /^[a-z]{3}$/i.test(zone) ? SHORT_ZONES.test(zone) : /^[a-z]/i.test(zone);
  const format = isName ? offsetFormat(zone) : undefined;
  if (!format) throw new Error("a time zone is a name such as Europe/Paris, or an offset such as -05:00");
  return (millis) => {
    spend(20);
    return offsetIn(format.format(millis));
  };
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return undefined;
  }
}

/** The offset that ends the text, such as -05:00, or 0 if there is none. */
function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([-−]?)(\d\d):(\d\d)(?::(\d\d))?$/.exec(text) ?? [];
  return (sign ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND);
}
