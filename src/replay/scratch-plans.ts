// A plan on the scratch gate. Its steps are external there, so that each runs only when the replay says that it did.
import { stepId } from "../core/plan.js";
import { mostVotes, nextVoter } from "../core/stand-ins.js";
import { type PlanProposal, servicesOf } from "../gate/index.js";
import { CountersignError } from "../util/errors.js";
import type { Json } from "../util/json.js";
import type { ToolOutline } from "./outlines.js";
import { verdictOfStep } from "./recorded-action.js";
import { askedOf, externalStandIn, type ScratchGate } from "./scratch-gate.js";
import type { Ruling } from "./tally.js";

export class ScratchPlans {
  readonly #scratch: ScratchGate;
  readonly #seen = new Set<string>();
  /** For each plan that waits for a person: the arguments that its approvers gave to some steps, by the step's id. */
  readonly #edits = new Map<string, Map<string, Json>>();

  constructor(scratch: ScratchGate) {
    this.#scratch = scratch;
  }

  /** A ruling for each step, with its id if it is held. `edited` has what an approver later made of each. */
  async propose(
    plan: PlanProposal,
    outlines: ToolOutline[],
    edited: (Json | undefined)[],
  ): Promise<{ ruling: Ruling; heldId?: string }[]> {
    const services = servicesOf(this.#scratch.gate);
    const tools = outlines.map(externalStandIn);
    const { planId, status, steps } = await services.proposePlanWithTools({ ...plan, dryRun: false }, tools);
    if (this.#seen.has(planId))
      return steps.map(() => ({ ruling: { verdict: status === "rejected" ? "denied" : "duplicate" } }));
    this.#seen.add(planId);
    const edits = edited.flatMap((args, position) => (args ? [[stepId(planId, position), args] as const] : []));
    if (status === "pending") this.#edits.set(planId, new Map(edits));

    const actions = await Promise.all(steps.map((_, position) => services.ledger.action(stepId(planId, position))));
    return actions.flatMap((action) => {
      if (!action) return [];
      const { id, verdict, hold } = action.state;
      const ruling = {
        verdict: verdictOfStep(action.state),
        ...(verdict?.rule !== undefined && { rule: verdict.rule }),
      };
      return { ruling: { ...ruling, ...(ruling.verdict === "asked" && askedOf(hold)) }, heldId: hold && id };
    });
  }

  /** Makes the edits, and votes until the plan has all that it needs. A plan that waits for nobody is left alone. */
  async approve(planId: string): Promise<void> {
    const { gate } = this.#scratch;
    const edits = this.#edits.get(planId);
    if (!edits) return;
    this.#edits.delete(planId);
    for (const [id, args] of edits) {
      const action = await gate.get(id);
      if (action.status !== "pending") continue;
      const editor = await this.#scratch.nextVoter(action, "stand-in-editor");
      await gate.approve(id, { ...editor, digest: action.digest, args }).catch((error) => {
        if (!(error instanceof CountersignError) || error.code !== "edit_refused") throw error;
        return gate.cancel(id, { by: "stand-in-operator" });
      });
    }
    for (let vote = 1; ; vote++) {
      const { digest, status, actions = [] } = await gate.getPlan(planId, { details: true });
      const asked = actions.filter(({ approvers }) => approvers);
      const next = asked.find(
        (step) => step.status === "pending" && step.stages?.some((stage) => stage.status === "open"),
      );
      const step = next ?? asked[0];
      if (status !== "pending" || !step || vote > asked.reduce((sum, each) => sum + mostVotes(each), 1)) return;
      await gate.approvePlan(planId, { ...nextVoter(step, `stand-in-approver-${vote}`), digest });
    }
  }
}
