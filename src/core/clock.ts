import { SECOND } from "../util/duration.js";

/** Clocks that differ by no more than this are taken to agree. */
export const CLOCK_TOLERANCE_MS = 10 * SECOND;

/**
 * Whether the time of something that has already happened lies in the future, so that the clock has gone back since.
 * Its real age is then unknown, and whatever counts from it starts again now. A wait may then end late, but never early.
 */
export function isAhead(time: number, now: number): boolean {
  return time > now + CLOCK_TOLERANCE_MS;
}
