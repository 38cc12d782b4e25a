import { z } from "zod";

// Shared by the policy, tool definitions and the gate's methods, so that each fault is worded one way.

export const flag = z.boolean("must be true or false").optional();

const SHARE = "must be a number from 0 to 1";
export const share = z.number(SHARE).min(0, SHARE).max(1, SHARE);

export const positive = z.int("must be a whole number").positive("must be at least 1");

const NAME = "must be text of 1 to 512 characters, with no control characters";

/** A session, tenant, person, role or key. */
export const name = z
  .string(NAME)
  .regex(/^[^\p{Cc}\p{Cs}]{1,512}$/u, NAME)
  // JSON Schemas get a pattern that other languages can compile: Python's `re` has no `\p`.
  .meta({ pattern: "^[^\\x00-\\x1f\\x7f-\\x9f]{1,512}$" });
