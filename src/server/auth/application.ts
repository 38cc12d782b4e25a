import { z } from "zod";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { digestOf } from "../../util/digest.js";
import { SECOND } from "../../util/duration.js";
import { endsWithin } from "../../util/ends-within.js";
import { messageOf } from "../../util/errors.js";
import { name } from "../../util/fields.js";
import { describeProblem, oneOf, problemsOf, strictObject } from "../../util/problems.js";
import { QUOTAS } from "./quotas.js";
import { type Caller, TOKEN_KINDS, type TokenKind } from "./token-store.js";

/** Who the application says that a request comes from. */
export interface Identity {
  /** The name on a person's votes, or an agent's principal id. No two people may share it. */
  id: string;
  /** It grants what a token of this kind does. */
  kind: TokenKind;
  roles?: readonly string[];
  /** Up to 100, and one for an agent. The default is `["default"]`. An empty list is the same as signed out. */
  tenants?: readonly string[] | "all";
}

/** Gives nothing for someone who is signed out, or has no business here. It has 10 seconds, and must not read the body. */
export type Authenticate = (request: Request) => Identity | null | undefined | Promise<Identity | null | undefined>;

const TENANTS = 'must be "all", or a list of up to 100 names';

const identity = strictObject({
  id: name,
  kind: oneOf(TOKEN_KINDS),
  roles: z.array(name, "must be a list of names").max(100).default([]),
  tenants: z.union([z.literal("all"), z.array(name).max(100, TENANTS)], TENANTS).default([DEFAULT_TENANT]),
}).refine(({ kind, tenants }) => kind !== "agent" || (tenants !== "all" && tenants.length <= 1), {
  path: ["tenants"],
  error: "must name one tenant for an agent",
});

/** A fault in `authenticate` is thrown as a plain error, whose message only the log gets. */
export async function askApplication(authenticate: Authenticate, request: Request): Promise<Caller | undefined> {
  const answer = await answerInTime(authenticate, request);
  if (answer === undefined || answer === null) return undefined;
  const { data, error } = identity.safeParse(answer);
  if (error) {
    const problems = problemsOf(error).map(describeProblem).join(" ");
    throw new Error(`authenticate must return { id, kind, roles?, tenants? }, or nothing. ${problems}`);
  }
  const tenants = data.tenants === "all" ? "all" : [...new Set(data.tenants)].sort();
  if (tenants.length === 0) return undefined;
  const rights = { ...data, roles: data.roles.toSorted(), tenants };
  const tenant = tenants !== "all" && tenants.length === 1 ? tenants[0] : undefined;
  return { handle: `app_${digestOf(rights).slice(0, 24)}`, ...data, tenant, tenants };
}

async function answerInTime(authenticate: Authenticate, request: Request): Promise<unknown> {
  const seconds = QUOTAS.authenticateSeconds;
  const answer = Promise.resolve(request)
    .then(authenticate)
    .catch((error: unknown) => Promise.reject(new Error(`authenticate threw: ${messageOf(error)}`)));
  if (await endsWithin(answer, seconds * SECOND)) return answer;
  throw new Error(`authenticate gave no answer in ${seconds} s.`);
}
