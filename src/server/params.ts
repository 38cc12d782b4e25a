import { z } from "zod";
import { STATUSES } from "../core/lifecycle.js";
import { name } from "../util/fields.js";
import { oneOf } from "../util/problems.js";
import { toMillis } from "../util/time.js";

/** Query parameters and body fields that several routes take. */
export const params = {
  name: name.optional(),
  args: z.unknown().optional(),
  statuses: z.array(oneOf(STATUSES)).optional(),
  limit: z.int().min(1).max(1000).optional().describe("The most rows. The default is 100."),
  time: z
    .string()
    .refine((text) => !Number.isNaN(toMillis(text)), "must be ISO 8601 text, such as 2030-01-31T12:00:00Z")
    .optional()
    .describe("An ISO 8601 time or a whole day, which is included."),
};

export const nameFilters = { tenant: params.name, session: params.name, tool: params.name, principal: params.name };

export const NO_FIELDS = z.strictObject({}, "unknown key");
