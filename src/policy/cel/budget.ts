import { OverBudget, type Work } from "../../core/rulebook.js";

// Whatever grows with an expression's input spends steps, before it allocates much. The count depends only on the expression
// and its values, never on a clock or a cache, so every process and every replay reaches the same verdict.

/** The expressions that share one `Work` may together take this many times the bound. */
const SHARED_BOUNDS = 3;

const CHARACTERS_PER_STEP = 16;
/** An error is slow to make, for its stack trace. */
const ERROR_STEPS = 100;

interface Budget {
  bound: number;
  work: Work;
  /** The most that `work.steps` may reach. */
  ceiling: number;
  paidFor?: Set<string>;
}

// Evaluation is synchronous, so one variable holds the budget in force. Literals are worked out at load, under none.
let current: Budget | undefined;

/** Throws `OverBudget` if the evaluation takes more than `bound` steps, or more than is left to `work`. */
export function withinBudget<Result>(bound: number, work: Work, evaluate: () => Result): Result {
  const outer = current;
  current = { bound, work, ceiling: Math.min(work.steps + bound, SHARED_BOUNDS * bound) };
  try {
    spend(0);
    return evaluate();
  } finally {
    current = outer;
  }
}

export function spend(steps: number): void {
  if (!current) return;
  const { work, ceiling, bound } = current;
  work.steps += steps;
  if (work.steps <= ceiling) return;
  // The refused work was not done, so the other expressions do not pay for it.
  work.steps = ceiling + 1;
  const stated = `the ${bound} steps that bounds.expressionSteps allows`;
  throw new OverBudget(
    ceiling === SHARED_BOUNDS * bound
      ? `with the call's other expressions, it takes more than ${SHARED_BOUNDS} times ${stated}`
      : `it takes more than ${stated}`,
  );
}

export function stepsLeft(): number {
  return current ? current.ceiling - current.work.steps : Infinity;
}

/** For one pass over a text or bytes. Any other value costs nothing. */
export function spendOnText(value: unknown): void {
  if (typeof value === "string" || value instanceof Uint8Array) spend(value.length / CHARACTERS_PER_STEP);
}

/** Call it on catching an error that may be ignored. A spent budget throws again here, so it is never ignored. */
export function spendOnError(): void {
  spend(ERROR_STEPS);
}

/** For something that is cached. Each expression pays for it once, whether or not the cache held it. */
export function payOnce<Made>(key: string, steps: () => number, make: () => Made): Made {
  if (!current) return make();
  current.paidFor ??= new Set();
  if (!current.paidFor.has(key)) spend(steps());
  const made = make();
  current.paidFor.add(key);
  return made;
}
