import { DAY } from "../util/duration.js";
import { type Time, toMillis } from "../util/time.js";
import { zoneNamed } from "./cel/time.js";

const DATE = /^\d{4}-\d\d-\d\d$/;
const TIME_WITHOUT_OFFSET = /T[\d:.]+$/;

/** Milliseconds since 1970. Both ends are included. */
export type TimeRange = { since: number; until: number };

type OffsetAt = (time: number) => number;

/** Reads a `since` and an `until`. A date stands for its whole day, and text with no offset is on the zone's clock. */
export function timeRange({
  since,
  until,
  timeZone = "UTC",
}: {
  since?: Time | undefined;
  until?: Time | undefined;
  timeZone?: string | undefined;
}): TimeRange {
  const offsetAt = zoneNamed(timeZone);
  return {
    since: since === undefined ? -Infinity : spanOf(since, offsetAt).since,
    until: until === undefined ? Infinity : spanOf(until, offsetAt).until,
  };
}

function spanOf(time: Time, offsetAt: OffsetAt): TimeRange {
  const asUtc = toMillis(time);
  const text = typeof time === "string" ? time : "";
  if (DATE.test(text)) return { since: startOfDay(asUtc, offsetAt), until: startOfDay(asUtc + DAY, offsetAt) - 1 };
  const moment = TIME_WITHOUT_OFFSET.test(text) ? asUtc - offsetAt(asUtc - offsetAt(asUtc)) : asUtc;
  return { since: moment, until: moment };
}

/** It searches, because a zone may skip its midnight or have it twice. */
function startOfDay(utcMidnight: number, offsetAt: OffsetAt): number {
  let [before, start] = [utcMidnight - DAY, utcMidnight + DAY];
  while (start - before > 1) {
    const middle = Math.floor((before + start) / 2);
    if (middle + offsetAt(middle) < utcMidnight) before = middle;
    else start = middle;
  }
  return start;
}
