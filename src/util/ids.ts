import { randomUUID } from "node:crypto";

/** 120 random bits, in hex. Node draws UUIDs from a pool, which is several times quicker than `randomBytes`. */
export function randomHex(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(9, 13) + uuid.slice(15, 18) + uuid.slice(20, 23) + uuid.slice(24);
}

/** The time comes first, so that new ids land together in an index. */
export function newActionId(now: number): string {
  return `act_${Math.floor(now).toString(36).padStart(9, "0")}${randomHex().slice(0, 16)}`;
}

/** When the action with this id was proposed. */
export function timeOfActionId(id: string): number {
  return Number.parseInt(id.slice(4, 13), 36);
}
