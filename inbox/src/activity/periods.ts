// Days and hours are the viewer's own.
import { HOUR } from "../../../src/util/duration.js";

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** One column of the chart. */
export interface Slot {
  start: number;
  /** The first moment after it. */
  end: number;
  name: string;
  /** The lines under its column. Most columns of a long period have none. */
  ticks: string[];
}

const format = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(undefined, options).format;
const dayName = format({ weekday: "short", month: "short", day: "numeric" });
const weekday = format({ weekday: "short" });
const dayOfMonth = format({ day: "numeric" });
const date = format({ month: "short", day: "numeric" });
const clock = format({ hour: "numeric", minute: "2-digit" });

function midnight(now: number, daysLater: number): number {
  const today = new Date(now);
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() + daysLater).getTime();
}

/** So many days that end with today, or for one day its hours. */
export function slotsOf(days: number, now: number): Slot[] {
  if (days === 1) {
    const [first, end] = [midnight(now, 0), midnight(now, 1)];
    return Array.from({ length: Math.ceil((end - first) / HOUR) }, (_, index) => {
      const start = first + index * HOUR;
      const ticks = index % 6 === 3 ? [clock(start)] : [];
      return { start, end: Math.min(start + HOUR, end), name: clock(start), ticks };
    });
  }
  const tickEvery = Math.round(days / 4);
  return Array.from({ length: days }, (_, index) => {
    const start = midnight(now, index + 1 - days);
    const sparse = index % tickEvery === Math.floor(tickEvery / 2) ? [date(start)] : [];
    const ticks = days <= 7 ? [weekday(start), dayOfMonth(start)] : sparse;
    return { start, end: midnight(now, index + 2 - days), name: dayName(start), ticks };
  });
}
