import { z } from "zod";
import { inputs, type Time } from "../gate/index.js";
import { parseDuration } from "../util/duration.js";
import { duration, parseInput } from "../util/problems.js";
import { toMillis } from "../util/time.js";

export interface FakeClock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Moves it forward by a duration such as `"24h"`, or by milliseconds. */
  advance(by: string | number): void;
}

const STEP = 'must be a duration such as "24h", or milliseconds from 0';
const step = z.union([duration, z.number().nonnegative(STEP)], STEP);

/** A clock for `createGate` that moves only when told to. It leaves `Date` and timers alone. */
export function fakeClock(start: Time = Date.now()): FakeClock {
  parseInput(inputs.get.shape.at, start, "fakeClock: start");
  let now = toMillis(start);
  return {
    now: () => now,
    advance(by) {
      const given = parseInput(step, by, "advance");
      now += typeof given === "number" ? given : (parseDuration(given) ?? 0);
    },
  };
}
