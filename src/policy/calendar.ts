import type { Period } from "../core/action.js";
import type { Calendar } from "../core/rulebook.js";
import { DAY } from "../util/duration.js";
import { zoneNamed } from "./cel/time.js";

/** Longer than any period, whatever its zone's clock does. */
const BEYOND_ANY_PERIOD_MS = 34 * DAY;

export function isTimeZone(zone: string): boolean {
  try {
    zoneNamed(zone);
    return true;
  } catch {
    return false;
  }
}

/** A period goes by the date on the zone's clock, so a day may have 23 or 25 hours. Throws if there is no such zone. */
export function calendarFor(period: Period, timeZone = "UTC"): Calendar {
  const offsetAt = zoneNamed(timeZone);
  const periodAt = (time: number): string => {
    const clock = new Date(time + offsetAt(time));
    if (period === "month") clock.setUTCDate(1);
    // A week starts on Monday.
    if (period === "week") clock.setUTCDate(clock.getUTCDate() - ((clock.getUTCDay() + 6) % 7));
    return clock.toISOString().slice(0, 10);
  };
  return {
    periodAt,
    // It searches, because a zone may skip its midnight or have it twice.
    nextAfter(time) {
      const current = periodAt(time);
      let [inside, beyond] = [Math.floor(time), Math.floor(time) + BEYOND_ANY_PERIOD_MS];
      while (beyond - inside > 1) {
        const middle = Math.floor((inside + beyond) / 2);
        if (periodAt(middle) > current) beyond = middle;
        else inside = middle;
      }
      return beyond;
    },
  };
}
