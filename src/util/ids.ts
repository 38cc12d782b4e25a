import { randomUUID } from "node:crypto";

/** 120 random bits, in hex. Node draws UUIDs from a pool, which is several times quicker than `randomBytes`. */
export function randomHex(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(9, 13) + uuid.slice(15, 18) + uuid.slice(20, 23) + uuid.slice(24);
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
  return firstActionIdAt(now) + randomHex().slice(0, 16);
}

/** When the action with this id was proposed. */
export function timeOfActionId(id: string): number {
  return Number.parseInt(id.slice(4, 13), 36);
}
