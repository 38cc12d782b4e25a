import fc from "fast-check";
import { expect, test } from "vitest";
import { calendarFor } from "../../src/policy/calendar.js";
import { HOUR } from "../support/time.js";

// Changes at midnight, of half an hour and of two hours; odd offsets; and a day that never came.
const ZONES = `UTC Europe/Berlin America/Sao_Paulo America/Havana America/Santiago Asia/Beirut Australia/Lord_Howe
  Antarctica/Troll Asia/Kathmandu Pacific/Chatham Pacific/Apia Pacific/Kiritimati Africa/Casablanca`.split(/\s+/);
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

test.each(ZONES)("periods in %s agree with Intl's own dates", (timeZone) => {
  const format = new Intl.DateTimeFormat("en-US", {
    timeZone,
    weekday: "short",
    year: "numeric",
    month: "numeric",
    day: "numeric",
  });
  const expected = (period, time) => {
    const { weekday, year, month, day } = Object.fromEntries(
      format.formatToParts(time).map(({ type, value }) => [type, value]),
    );
    const first = { day, week: day - WEEKDAYS.indexOf(weekday), month: 1 }[period];
    return new Date(Date.UTC(year, month - 1, first)).toISOString().slice(0, 10);
  };
  const agrees = (period, time) => {
    const calendar = calendarFor(period, timeZone);
    const next = calendar.nextAfter(time);
    expect([calendar.periodAt(time), expected(period, next - 1)]).toEqual(Array(2).fill(expected(period, time)));
    expect(expected(period, next) > expected(period, time)).toBe(true);
  };
  const times = fc.integer({ min: Date.UTC(2011, 0), max: Date.UTC(2035, 0) });
  fc.assert(fc.property(fc.constantFrom("day", "week", "month"), times, agrees), { seed: 17, numRuns: 60 });
  // Every day of one year, so that no change of its clocks is missed.
  for (let time = Date.UTC(2011, 0, 2); time < Date.UTC(2012, 0, 2); time += 22 * HOUR) agrees("day", time);
});
