export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The longest delay that a timer honours; a longer one would fire at once. */
export const LONGEST_TIMER_MS = 24 * DAY;

const UNITS: Record<string, number> = { w: 7 * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const PART = /(\d+(?:\.\d+)?) ?(ms|[smhdw]) ?/g;

/** Reads `500ms`, `45s`, `1h30m`, `7d`. Undefined when the text is anything else, or absent. */
export function parseDuration(text = ""): number | undefined {
  let total = 0;
  const rest = text.trim().replace(PART, (_, amount: string, unit: string) => {
    total += Number(amount) * (UNITS[unit] ?? 0);
    return "";
  });
  return rest === "" && total >= 1 && total <= 36_500 * DAY ? Math.round(total) : undefined;
}

/** The exact duration in its largest whole unit, up to hours. */
export function formatDuration(ms: number): string {
  if (ms % HOUR === 0) return `${ms / HOUR}h`;
  if (ms % MINUTE === 0) return `${ms / MINUTE}m`;
  return ms % SECOND === 0 ? `${ms / SECOND}s` : `${ms}ms`;
}
