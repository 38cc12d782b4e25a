import { isWrite } from "../../core/action.js";
import { identityKeys, identityOf, keysToSearch } from "../../core/identity.js";
import { findPrecedent, type Precedent } from "../../core/same-action.js";
import type { Tool } from "../../tools/define.js";
import type { Context } from "../context.js";
import { isObstacle, keyOf } from "../execute/tool-calls.js";
import { applyPolicy } from "../tools.js";
import type { Proposal } from "../types.js";
import { admit } from "./admit.js";

/** What a write would meet in the ledger if its tool had another name. It writes nothing. */
export async function precedentUnderName(
  context: Context,
  proposal: Proposal,
  ownTool: Tool,
  name: string,
): Promise<Precedent | undefined> {
  const admitted = await admit(context, proposal, applyPolicy(context, ownTool));
  if (admitted.refusal || !isWrite(admitted.draft.state.tier)) return undefined;
  const { draft, tool, value } = admitted;
  const { id, tenant, session, state, content } = draft;
  const key = keyOf(tool, value, content.args);
  if (isObstacle(key)) return undefined;
  const identity = identityOf({ tenant, tool: name, args: content.args, input: content.input }, { key });
  const keys = identityKeys({ tenant, session, identity });
  const candidate = { id, identity, keys, repeat: tool.settings.repeat, callId: state.callId };
  return context.ledger.run(
    { tenant, session, tool: name, principal: state.principal },
    (world) => ({ value: findPrecedent(world, candidate, context.policy) }),
    { identities: keysToSearch(keys) },
  );
}
