// The reasons for which an adapter asks a person about a call, whatever the policy allows.
import type { GateServices, Proposal } from "../gate/index.js";
import type { Tool } from "../tools/define.js";

export const OWN_APPROVAL = "The tool's own needsApproval asks for a person.";

/** A run's own guards, such as middleware, match calls by name, so they would miss the same calls inside a plan. */
export const UNCHECKED_STEPS = "The agent's framework cannot check a plan's steps, so a person must.";

/** The reasons that apply, as one text. Undefined if none does. */
export function joinReasons(...reasons: (string | false | undefined)[]): string | undefined {
  return reasons.filter(Boolean).join(" ") || undefined;
}

/**
 * Why a person must see this call of a tool in a namespace, if the policy or the ledger knows the tool without it.
 * A short name does not say which namespace was meant, so a match by it cannot decide the call.
 */
export async function holdForShortName(
  services: GateServices,
  proposal: Proposal,
  tool: Tool,
  shortName: string,
): Promise<string | undefined> {
  const { tools, rules, limits } = services.policy.data;
  const covered = [...(rules ?? []), ...(limits ?? [])].flatMap((each) => each.tool ?? []);
  const named = [...Object.keys(tools ?? {}), ...covered];
  const precedent = await services.precedentUnderName(proposal, tool, shortName);
  const state = precedent && precedent.kind !== "new" ? precedent.action.state : undefined;
  const earlier =
    precedent?.kind === "new" ? precedent.warning?.detail : state && `Action ${state.id} is ${state.status}.`;
  if (earlier) return `${earlier} It may be this same call, under the name "${shortName}".`;
  if (!named.includes(shortName) || named.includes(proposal.tool)) return undefined;
  return `The policy names "${shortName}", which does not cover this tool. It must name "${proposal.tool}".`;
}
