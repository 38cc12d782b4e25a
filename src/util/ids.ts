import { randomFillSync } from "node:crypto";

/** Filling this costs about as much as one call of `randomBytes`, and serves hundreds. */
const pool = Buffer.alloc(4096);
let used = pool.length;

export function randomHex(bytes = 15): string {
  if (used + bytes > pool.length) {
    randomFillSync(pool);
    used = 0;
  }
  used += bytes;
  return pool.toString("hex", used - bytes, used);
}

/** The latest time that fits an id's nine digits. */
const LAST_ID_TIME = 36 ** 9 - 1;

/** Sorts before every id that is made from this time on, and after every earlier one. */
export function firstActionIdAt(time: number): string {
  const digits = Math.floor(Math.min(Math.max(time, 0), LAST_ID_TIME)).toString(36);
  return `act_${digits.padStart(9, "0")}`;
}

/** The time comes first, so that new ids land together in an index. */
export function newActionId(now: number): string {
  return firstActionIdAt(now) + randomHex(8);
}

/** When the action with this id was proposed. */
export function timeOfActionId(id: string): number {
  return Number.parseInt(id.slice(4, 13), 36);
}
