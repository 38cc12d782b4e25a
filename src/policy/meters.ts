import { DEFAULT_BOUNDS } from "../core/bounds.js";
import type { Measure, MeterDefinition } from "../core/rulebook.js";
import type { Meter, MeterRecord } from "../core/step.js";
import { matcher } from "../util/globs.js";
import { compileSum } from "./expressions.js";

/** A meter's key is its definition, so any process can charge it without the policy that it came from. */
export function compileMeter(record: MeterRecord): Meter {
  const definition: MeterDefinition = JSON.parse(record.key);
  const { sum, steps = DEFAULT_BOUNDS.expressionSteps } = definition;
  const measure = sum === undefined ? undefined : compileOnFirstUse(sum, steps);
  return { ...record, ...definition, covers: matcher(definition.tools), measure };
}

// An earlier version's policy may have stored a sum that is now refused, and the ledger must still open.
function compileOnFirstUse(sum: string, steps: number): Measure {
  let compiled: Measure | undefined;
  return (call) => {
    compiled ??= compileSum(sum, steps);
    return compiled(call);
  };
}
