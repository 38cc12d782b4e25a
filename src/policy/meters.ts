import type { MeterDefinition } from "../core/rulebook.js";
import type { Meter, MeterRecord } from "../core/step.js";
import { compileSum } from "./expressions.js";
import { matcher } from "./globs.js";

/** A meter's key is its definition, so any process can charge it without the policy that it came from. */
export function compileMeter(record: MeterRecord): Meter {
  const definition: MeterDefinition = JSON.parse(record.key);
  const { sum } = definition;
  // Compiled at first use: an earlier version's policy may have stored a sum that is now refused, and the gate must open.
  let compiled: Meter["measure"];
  const measure: Meter["measure"] = sum === undefined ? undefined : (call) => (compiled ??= compileSum(sum))(call);
  return { ...record, ...definition, covers: matcher(definition.tools), measure };
}
