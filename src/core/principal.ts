import type { ActionState, Principal } from "./action.js";

export const DEFAULT_TENANT = "default";
const DEFAULT_ID = "agent";

/** Who proposes, and in which session. */
export interface Asker {
  principal: Pick<Principal, "id">;
  session: string;
}

/** Whether the asker may see an action's details. Anyone may be the default principal, so its session must match. */
export function isOwnAction(action: Asker, { principal: { id }, session }: Asker): boolean {
  return action.principal.id === id && (id !== DEFAULT_ID || action.session === session);
}

interface GivenPrincipal {
  id?: string;
  tenant?: string;
  roles?: readonly string[];
}

/** A copy, with the defaults for whatever the caller left out. */
export function completePrincipal({
  id = DEFAULT_ID,
  tenant = DEFAULT_TENANT,
  roles = [],
}: GivenPrincipal = {}): Principal {
  return { id, tenant, roles: [...roles] };
}

type ToolUse = Pick<ActionState, "tenant" | "session" | "tool" | "scope"> & { principal: { id: string } };

/** A tool that came with a call may run only the actions that share this key with that call. */
export function callerToolKey({ tenant, session, principal, tool, scope }: ToolUse): string {
  return [tenant, session, principal.id, tool, scope].join("\n");
}
