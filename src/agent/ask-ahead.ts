import { MOST_EARLIER } from "../core/order.js";
import type { Outcome } from "../core/outcome.js";
import type { Proposal } from "../gate/index.js";
import type { LoopContext } from "./loop-context.js";
import type { TurnCall } from "./run.js";
import type { SubAgent } from "./types.js";

/** A call of the turn that has no result yet. */
export interface OpenCall {
  call: TurnCall;
  proposal: Proposal & { callId: string };
  subAgent: SubAgent | undefined;
  isPlan: boolean;
}

/**
 * While a call is held, proposes the later ones that need a person too, so that one pause serves them all. The calls
 * between are held for their turn. Those after the last are left until the run goes on.
 */
export async function askAhead(
  { services, signal }: LoopContext,
  open: OpenCall[],
  onHeld: (call: OpenCall, outcome: Outcome) => Promise<void>,
): Promise<void> {
  // What a sub-agent will do is not known yet, and a plan keeps its own order, so nothing is judged across either.
  const barrier = open.findIndex(({ subAgent, isPlan }) => subAgent || isPlan);
  const reach = open.slice(0, barrier === -1 ? undefined : barrier).slice(0, MOST_EARLIER + 1);
  const after = [...new Set(reach.flatMap(({ call }) => call.actionId ?? []))];
  const later = reach.filter(({ call }) => call.actionId === undefined);

  let needed = 0;
  for (const [index, { proposal }] of later.entries()) {
    const forecast = await services.proposeAhead({ ...proposal, after }, "forecast");
    // A worker could claim an allowed external call while the run is paused.
    if (!forecast || (forecast.external && forecast.status !== "pending")) break;
    if (forecast.status === "pending") needed = index + 1;
  }
  for (const each of later.slice(0, needed)) {
    signal.throwIfAborted();
    const outcome = await services.proposeAhead({ ...each.proposal, after }, "hold");
    if (!outcome) return;
    each.call.actionId = outcome.actionId;
    after.push(outcome.actionId);
    await onHeld(each, outcome);
  }
}
