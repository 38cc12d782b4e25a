import { iso } from "../core/views.js";
import { calendarFor } from "../policy/calendar.js";
import { zoneNamed } from "../policy/cel/time.js";
import { DAY, MINUTE } from "../util/duration.js";
import { CountersignError, messageOf } from "../util/errors.js";
import { type Period, pointInTime, requireSinceBeforeUntil } from "./options.js";

const DATE = /^\d{4}-\d\d-\d\d$/;
const TIME_WITHOUT_OFFSET = /^\d{4}-\d\d-\d\d[T ][\d:.]+$/;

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

  /** Takes what `pointInTime` does. A date is its first moment. */
  from(text: string): number {
    const asUtc = pointInTime(text);
    if (DATE.test(text)) return this.#startOfDay(asUtc);
    return TIME_WITHOUT_OFFSET.test(text) ? asUtc - this.#offsetAt(asUtc - this.#offsetAt(asUtc)) : asUtc;
  }

  /** The same, but a date is its last moment. */
  upTo(text: string): number {
    return DATE.test(text) ? this.#startOfDay(pointInTime(text) + DAY) - 1 : this.from(text);
  }

  /** Reads `--since` and `--until`. */
  period(since: string | undefined, until: string | undefined): Period {
    const period = { since: since ? this.from(since) : undefined, until: until ? this.upTo(until) : undefined };
    requireSinceBeforeUntil(period);
    return period;
  }

  /** An ISO 8601 time, with the zone's offset. */
  format(utc: string): string {
    const time = Date.parse(utc);
    const offset = Math.round(this.#offsetAt(time) / MINUTE) * MINUTE;
    if (offset === 0) return utc;
    return `${iso(time + offset).slice(0, -1)}${offset < 0 ? "-" : "+"}${iso(Math.abs(offset)).slice(11, 16)}`;
  }

  #startOfDay(utcMidnight: number): number {
    const days = calendarFor("day", this.#zone);
    const date = iso(utcMidnight).slice(0, 10);
    let time = utcMidnight - DAY;
    while (days.periodAt(time) < date) time = days.nextAfter(time);
    return time;
  }
}
