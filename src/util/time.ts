/** A date, ISO 8601 text, or milliseconds since 1970. */
export type Time = Date | string | number;

const ISO_8601 = /^(\d{4}-(?:0\d|1[0-2])-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;

/** Milliseconds since 1970, or NaN. Text with no offset is UTC, as the log's times are. */
export function toMillis(time: unknown): number {
  if (time instanceof Date || typeof time === "number") return new Date(time).getTime();
  const match = typeof time === "string" ? ISO_8601.exec(time) : null;
  if (!match) return Number.NaN;
  const [text, day = "", clock, , , offset] = match;
  // `Date` would read 30 February as a day in March.
  if (new Date(day).getUTCDate() !== Number(day.slice(8))) return Number.NaN;
  return Date.parse(clock && !offset ? `${text}Z` : text);
}

/** As `toMillis`, for text that a person typed, where a space may stand for the T. */
export function typedTime(text: string): number {
  return toMillis(text.replace(" ", "T"));
}
