import { isWrite } from "../core/action.js";
import { identityKeys, identityOf, keysToSearch } from "../core/identity.js";
import { findPrecedent } from "../core/same-action.js";
import type { Context } from "../gate/context.js";
import { isObstacle, keyOf } from "../gate/execute/tool-calls.js";
import { admit } from "../gate/propose/admit.js";
import type { Proposal } from "../gate/types.js";

/**
 * Why a person must see this call of a tool in a namespace, if the policy or the ledger knows the tool without it.
 * A short name does not say which namespace was meant, so it never answers for the call. It only holds it.
 */
export async function holdForShortName(
  context: Context,
  proposal: Proposal,
  shortName: string,
): Promise<string | undefined> {
  const { tools, rules, limits } = context.policy.data;
  const covered = [...(rules ?? []), ...(limits ?? [])].flatMap(({ tool }) => tool ?? []);
  const named = [...Object.keys(tools ?? {}), ...covered];
  const earlier = await precedentUnder(context, proposal, shortName);
  if (earlier) return `${earlier} It may be this same call, under the name "${shortName}".`;
  if (!named.includes(shortName) || named.includes(proposal.tool)) return undefined;
  return `The policy names "${shortName}", which does not cover this tool. It must name "${proposal.tool}".`;
}

async function precedentUnder(context: Context, proposal: Proposal, name: string): Promise<string | undefined> {
  const admitted = await admit(context, proposal);
  if (admitted.refusal || !isWrite(admitted.draft.state.tier)) return undefined;
  const { draft, tool, value } = admitted;
  const { id, tenant, session, state, content } = draft;
  const key = keyOf(tool, value);
  if (isObstacle(key)) return undefined;
  const identity = identityOf({ tenant, tool: name, args: content.args, input: content.input }, { key });
  const keys = identityKeys({ tenant, session, identity });
  const candidate = { id, identity, keys, repeat: tool.settings.repeat, callId: state.callId };
  const precedent = await context.ledger.run(
    { tenant, session, tool: name, principal: state.principal },
    (world) => ({ value: findPrecedent(world, candidate, context.policy) }),
    { identities: keysToSearch(keys) },
  );
  if (precedent.kind === "new") return precedent.warning?.detail;
  return `Action ${precedent.action.state.id} is ${precedent.action.state.status}.`;
}
