import { z } from "zod";
import { LATEST_POLICIES } from "../../core/policies.js";
import { sha256 } from "../../util/digest.js";
import { strictObject } from "../../util/problems.js";
import { badCredentials, callerOf, cookieHeader, cookieOf, countRequest } from "../auth/callers.js";
import { endSignIn, startSignIn } from "../auth/sign-ins.js";
import type { Caller } from "../auth/token-store.js";
import { findToken } from "../auth/tokens.js";
import { json, Refusal } from "../problem.js";
import { route, WITH_REQUESTER } from "../route.js";
import { answers } from "../schemas.js";
import type { ServerState } from "../state.js";

async function describeCaller(server: ServerState, caller: Caller): Promise<object> {
  const isStaff = caller.kind !== "agent" && caller.kind !== "requester";
  const observing = isStaff ? await whatOnlyObserves(server) : undefined;
  const longestGrant = isStaff ? server.services.policy.data.approval?.grants : undefined;
  const selfApproval = (isStaff && server.services.policy.approval.self) || undefined;
  return { ...caller, can: server.routesFor(caller), observing, longestGrant, selfApproval };
}

/** A server with no tools judges no call, so the policy that the other gates last took up counts too. */
async function whatOnlyObserves({ services: { policy, tools, entries } }: ServerState): Promise<object | undefined> {
  const latest = tools.isEmpty ? await entries.get(LATEST_POLICIES, policy.name) : undefined;
  const enforce = policy.enforce && (latest?.enforce ?? true);
  const unenforced = [...new Set([...policy.unenforced, ...(latest?.unenforced ?? [])])];
  return enforce && unenforced.length === 0 ? undefined : { enforce, unenforced };
}

function requireOwnSignIn({ options }: ServerState): void {
  if (options.authenticate) throw new Refusal(404, "not_found", "People sign in and out through the application.");
}

export const access = [
  route({
    id: "me",
    method: "GET",
    path: "/v1/me",
    summary: "Whose token or sign-in this is, and the ids of the routes that it may call.",
    who: WITH_REQUESTER,
    answer: answers.Me,
    handle: async ({ server, caller }) => json(await describeCaller(server, caller)),
  }),
  route({
    id: "signIn",
    method: "POST",
    path: "/v1/sign-in",
    summary: "Exchange a person's token for a browser's cookie, which lasts 12 hours.",
    who: "anyone",
    body: strictObject({ token: z.string("must be a token") }),
    answer: answers.Me,
    async handle(call) {
      const { server, body } = call;
      requireOwnSignIn(server);
      const hash = sha256(body.token.trim());
      const token = await findToken(server.services, hash);
      if (!token) throw badCredentials(call);
      const caller = callerOf(token);
      countRequest(server, caller);
      if (caller.kind === "agent") throw new Refusal(403, "forbidden", "An agent's token cannot sign in.");
      if (caller.kind === "requester") throw new Refusal(403, "forbidden", "The inbox is not for a requester.");
      const me = await describeCaller(server, caller);
      return json(me, 200, cookieHeader(call, await startSignIn(server.services, hash)));
    },
  }),
  route({
    id: "signOut",
    method: "POST",
    path: "/v1/sign-out",
    summary: "End this browser's sign-in.",
    who: "anyone",
    answer: answers.Ok,
    async handle(call) {
      requireOwnSignIn(call.server);
      const cookie = cookieOf(call);
      if (cookie !== undefined) await endSignIn(call.server.services, cookie);
      return json({ ok: true }, 200, cookieHeader(call));
    },
  }),
];
