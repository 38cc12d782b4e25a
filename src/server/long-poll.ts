import { z } from "zod";
import type { WaitOptions } from "../gate/index.js";
import { SECOND } from "../util/duration.js";
import { strictObject } from "../util/problems.js";
import { type CallerRequest, requireSameRights } from "./auth/callers.js";
import { QUOTAS } from "./auth/quotas.js";
import type { Caller } from "./auth/token-store.js";
import type { RouteCall } from "./route.js";

const WAIT = `must be a number of seconds, from 0 to ${QUOTAS.waitSeconds}`;
export const waitQuery = strictObject({
  wait: z.number(WAIT).min(0, WAIT).max(QUOTAS.waitSeconds, WAIT).optional().describe("Seconds to wait for it to end."),
});

/** Only an answer to the agent marks an outcome as delivered. A person who looks at the action does not. */
export function isProposerConnected({ caller, request }: CallerRequest): () => boolean {
  return () => caller.kind === "agent" && !request.signal.aborted;
}

/** Returns early if the server stops. */
export async function waitIfAsked(
  call: RouteCall<{ wait?: number }, unknown, Caller>,
  wait: (id: string, options: WaitOptions) => Promise<unknown> = call.gate.wait,
): Promise<void> {
  const { server, caller, id, query, request } = call;
  if (!query.wait) return;
  const most = server.services.policy.data.server?.waitsPerToken ?? QUOTAS.waitsPerToken;
  const { signal, release } = server.waits.acquire(caller.handle, most, request);
  try {
    await wait(id, { timeoutMs: query.wait * SECOND, signal, isConnected: isProposerConnected(call) });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    release();
  }
  await requireSameRights(call);
}
