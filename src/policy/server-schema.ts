import { z } from "zod";
import { NOTICE_TYPES } from "../core/notices.js";
import { positive } from "../util/fields.js";
import { oneOf, section, strictObject } from "../util/problems.js";

const HTTP_URL = "must be an http or https URL";

/** Policies are stored in the ledger, so none may hold a password. */
export const httpUrl = z
  .url({ protocol: /^https?$/, error: HTTP_URL, abort: true })
  .refine((text) => new URL(text).username + new URL(text).password === "", "must not hold a user name or password");

export const hostName = z.string().regex(/^[\w-]+(\.[\w-]+)*$/, "must be a host's name, with no scheme or port");

const VARIABLE = "must be the name of an environment variable, not its value";
const variable = z.string(VARIABLE).regex(/^(?!whsec_)[A-Za-z_]\w*$/, VARIABLE);
const count = positive.optional();

const webhook = strictObject({
  name: z
    .string("must be given")
    .regex(/^[\w.-]{1,64}$/, "must be 1 to 64 letters, digits, dots, dashes or underscores"),
  url: httpUrl.optional(),
  urlEnv: variable.optional(),
  secretEnv: variable,
  events: z.array(oneOf(NOTICE_TYPES)).min(1, "must not be empty").optional(),
  tenant: z.string().min(1, "must not be empty").optional(),
}).refine(({ url, urlEnv }) => (url === undefined) !== (urlEnv === undefined), "needs one of url and urlEnv");

export type WebhookData = z.infer<typeof webhook>;

/** The policy's keys for `serve`. */
export const serverShape = {
  server: section(
    strictObject({
      url: httpUrl.optional(),
      hosts: z.array(hostName).optional(),
      requestsPerMinute: count,
      waitsPerToken: count,
      streamsPerToken: count,
    }),
  ),
  webhooks: section(
    z
      .array(webhook)
      .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "must each have a name of their own"),
  ),
};
