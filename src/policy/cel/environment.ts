import { Environment } from "@marcbachmann/cel-js";
import { UNDECLARED_SIGNATURES } from "./functions.js";
import { DURATION, TIMESTAMP } from "./time.js";

/** `conditionWithoutContext` is for a policy whose own `define` has that name. */
type ExpressionKind = "key" | "sum" | "fact" | "condition" | "conditionWithoutContext";

/** The operators that the library's type checker lacks. */
const OPERATORS = [
  ...["+", "-", "*", "/", "%"].flatMap((sign) => [
    `dyn<double> ${sign} double: dyn`,
    `dyn<double> ${sign} int: dyn`,
    `dyn<int> ${sign} double: dyn`,
  ]),
  ...["<", "<=", ">", ">="].map((sign) => `bytes ${sign} bytes`),
  `dyn<${DURATION}> + ${TIMESTAMP}: dyn`,
  "optional<A> == optional<A>",
];

let environments: Record<ExpressionKind, Environment> | undefined;

/**
 * The variables, functions and operators that an expression may use. The library parses and checks types with these.
 * It evaluates nothing: many of its operators and functions depart from CEL, and it lets none of them be replaced.
 */
export function environmentFor(kind: ExpressionKind): Environment {
  environments ??= createEnvironments();
  return environments[kind];
}

function createEnvironments(): Record<ExpressionKind, Environment> {
  const key = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true });
  key.registerVariable("args", "map<string, dyn>");
  for (const signature of UNDECLARED_SIGNATURES) key.registerFunction(signature, declaredOnly);
  for (const signature of OPERATORS) key.registerOperator(signature, declaredOnly);
  const call = key
    .clone()
    .registerVariable({ name: "tool", schema: { name: "string", tier: "int" } })
    .registerVariable({ name: "principal", schema: { id: "string", tenant: "string", roles: "list<string>" } })
    .registerVariable("confidence", "dyn");
  const conditionWithoutContext = call
    .clone()
    .registerVariable("now", TIMESTAMP)
    .registerVariable({
      name: "session",
      schema: { id: "string", tainted: "bool", held: "int", calls: "map<string, int>" },
    });
  const fact = call.clone().registerVariable("result", "dyn").registerVariable("item", "dyn");
  const withContext = (base: Environment): Environment => base.clone().registerVariable("context", "map<string, dyn>");
  const [sum, condition] = [withContext(call), withContext(conditionWithoutContext)];
  return { key, sum, fact, condition, conditionWithoutContext };
}

function declaredOnly(): never {
  throw new Error("An environment only checks types. Evaluate with compileExpression.");
}
