import { iso } from "../core/views.js";
import { zoneNamed } from "../policy/cel/time.js";
import { type TimeRange, timeRange } from "../policy/time-range.js";
import { MINUTE } from "../util/duration.js";
import { CountersignError, messageOf } from "../util/errors.js";
import type { Time } from "../util/time.js";

/** Reads and writes times on one zone's clock. */
export class LocalTime {
  readonly #zone: string;
  readonly #offsetAt: (time: number) => number;

  constructor(zone: string) {
    this.#zone = zone;
    try {
      this.#offsetAt = zoneNamed(zone);
    } catch (error) {
      throw new CountersignError("invalid_usage", `There is no time zone "${zone}": ${messageOf(error)}.`);
    }
  }

  /** Reads `--since` and `--until`. */
  period(since: Time | undefined, until: Time | undefined): Partial<TimeRange> {
    const range = timeRange({ since, until, timeZone: this.#zone });
    if (range.since > range.until)
      throw new CountersignError("invalid_usage", "--since is later than --until, so nothing could match.");
    return {
      since: since === undefined ? undefined : range.since,
      until: until === undefined ? undefined : range.until,
    };
  }

  /** An ISO 8601 time, with the zone's offset. */
  format(utc: string): string {
    const time = Date.parse(utc);
    const offset = Math.round(this.#offsetAt(time) / MINUTE) * MINUTE;
    if (offset === 0) return utc;
    return `${iso(time + offset).slice(0, -1)}${offset < 0 ? "-" : "+"}${iso(Math.abs(offset)).slice(11, 16)}`;
  }
}
