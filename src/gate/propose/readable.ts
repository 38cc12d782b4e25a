import type { ActionContent, ActionState } from "../../core/action.js";
import type { Step } from "../../core/step.js";
import { applyRules, judge, withCaution } from "../../core/verdict.js";
import { reasonToHoldRead } from "../../file-tools/guarded.js";
import { READ_DEFAULTS, READ_FILE } from "../../file-tools/reading.js";
import { resolveSettings } from "../../tools/settings.js";
import type { Context } from "../context.js";

type Asker = Pick<ActionState, "tenant" | "session" | "principal" | "confidence"> & Pick<ActionContent, "context">;

/** Those of the paths that `read_file` could read for this session and principal, with nobody asked. Writes nothing. */
export async function readablePaths(
  { ledger, policy, tools }: Context,
  asker: Asker,
  paths: string[],
): Promise<string[]> {
  const { tenant, session, principal, confidence, context } = asker;
  // A program may have renamed the tool, or left it out.
  const reader = tools.visibleIn(asker).find(({ definition }) => definition.caution === reasonToHoldRead);
  const tool = reader?.name ?? READ_FILE;
  const { tier } = reader?.settings ?? resolveSettings({ tier: 1 }, policy.settingsFor(tool));
  if (!policy.allows(tool)) return [];

  const rulebook = { ...policy, ...policy.binding };
  const step: Step<string[]> = (world) => ({
    value: paths.filter((path) => {
      const call = { tool, tier, principal, confidence, context, session, args: { path, ...READ_DEFAULTS } };
      const findings = withCaution(applyRules(world, rulebook, call), reasonToHoldRead({ path }));
      return !world.pause && judge(call, findings).verdict.decision === "allow";
    }),
  });
  return ledger.run({ tenant, session, tool, principal }, step, { factBook: policy.facts });
}
