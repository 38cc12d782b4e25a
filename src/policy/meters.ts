import { DEFAULT_BOUNDS } from "../core/bounds.js";
import type { Call, MeterDefinition } from "../core/rulebook.js";
import type { Meter, MeterRecord } from "../core/step.js";
import { matcher } from "../util/globs.js";
import { calendarFor } from "./calendar.js";
import { compileApplies, compileGroup, compileSum } from "./expressions.js";

/** A meter's key is its definition, so any process can charge it without the policy that it came from. */
export function compileMeter(record: MeterRecord): Meter {
  const definition: MeterDefinition = JSON.parse(record.key);
  const { when, by, sum, period, timeZone, steps = DEFAULT_BOUNDS.expressionSteps } = definition;
  return {
    ...record,
    ...definition,
    covers: matcher(definition.tools),
    applies: compileOnFirstUse(compileApplies, when, steps),
    group: compileOnFirstUse(compileGroup, by, steps),
    measure: compileOnFirstUse(compileSum, sum, steps),
    calendar: period && calendarFor(period, timeZone),
  };
}

// An earlier version's policy may have stored an expression that is now refused, and the ledger must still open.
function compileOnFirstUse<Value>(
  compile: (source: string, steps: number) => (call: Call) => Value,
  source: string | undefined,
  steps: number,
): ((call: Call) => Value) | undefined {
  if (source === undefined) return undefined;
  let compiled: ((call: Call) => Value) | undefined;
  return (call) => {
    compiled ??= compile(source, steps);
    return compiled(call);
  };
}
