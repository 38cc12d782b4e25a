// With `allErrors`, Ajv tries every branch of a union on the whole value and keeps every error, so a recursive schema
// costs time and memory exponential in the value's depth. These changes bound both, and alter no verdict.
import { _, type Ajv, type CodeKeywordDefinition, type ErrorObject, type KeywordCxt, Name } from "ajv";
import type { DataValidationCxt, ValidateFunction } from "ajv/dist/types/index.js";
import { MOST_FAULTS } from "./faults.js";

/** The variables in which generated code counts and lists its errors. */
const [errorCount, errorList] = [new Name("errors"), new Name("vErrors")];

/** Each of these applies a schema once for every item or key of the value. */
const LOOPS = [
  "items",
  "additionalItems",
  "unevaluatedItems",
  "contains",
  "additionalProperties",
  "patternProperties",
  "unevaluatedProperties",
  "propertyNames",
];
export const MOST_ERRORS_OF_A_LOOP = 20;

/** A loop keeps only its first errors, and a failed union becomes one error, with its own in `params.branches`. */
export function boundErrors(ajv: Ajv): void {
  for (const keyword of LOOPS) {
    extendKeyword(ajv, keyword, (cxt) => {
      // Otherwise the keys that lead here are escaped again for each item, and a key may be megabytes long.
      Object.assign(cxt.it, { errorPath: cxt.gen.const("place", cxt.it.errorPath) });
      const most = cxt.gen.const("most", _`${errorCount} + ${MOST_ERRORS_OF_A_LOOP}`);
      afterEachSubschema(cxt, () =>
        cxt.gen.if(_`${errorCount} > ${most}`, () =>
          cxt.gen.assign(errorCount, most).assign(_`${errorList}.length`, most),
        ),
      );
    });
  }
  for (const keyword of ["anyOf", "oneOf"]) {
    const definition = extendKeyword(ajv, keyword, (cxt) => {
      const edges = cxt.gen.const("edges", _`[${errorCount}]`);
      afterEachSubschema(cxt, () => cxt.gen.code(_`${edges}.push(${errorCount})`));
      const report = cxt.error.bind(cxt);
      cxt.error = (append) => {
        const split = cxt.gen.scopeValue("func", { ref: splitAt });
        const branches = cxt.gen.const("branches", _`${split}(${errorList}, ${edges})`);
        cxt.reset();
        report(append, { ...cxt.params, branches });
      };
    });
    if (!definition?.error) continue;
    definition.error = {
      message: definition.error.message,
      params: ({ params }) => _`{ branches: ${params.branches}, passingSchemas: ${params.passing ?? null} }`,
    };
  }
}

/** Runs `prepare` before Ajv generates the keyword's code. A draft may lack the keyword. */
function extendKeyword(
  ajv: Ajv,
  keyword: string,
  prepare: (cxt: KeywordCxt) => void,
): CodeKeywordDefinition | undefined {
  const definition = ajv.getKeyword(keyword);
  if (typeof definition !== "object" || !("code" in definition)) return undefined;
  const { code } = definition;
  definition.code = (cxt, ruleType) => {
    const { errorPath } = cxt.it;
    prepare(cxt);
    code(cxt, ruleType);
    Object.assign(cxt.it, { errorPath });
  };
  return definition;
}

function afterEachSubschema(cxt: KeywordCxt, generate: () => void): void {
  const subschema = cxt.subschema.bind(cxt);
  cxt.subschema = (...args) => {
    const applied = subschema(...args);
    generate();
    return applied;
  };
}

function splitAt(errors: ErrorObject[] | null, edges: number[]): ErrorObject[][] {
  return edges.slice(1).map((end, index) => {
    const start = edges[index] ?? 0;
    return errors?.slice(start, Math.min(end, start + MOST_FAULTS)) ?? [];
  });
}

interface Answer {
  place: DataValidationCxt;
  /** Null if the value is valid. */
  errors: ErrorObject[] | null;
  evaluated: ValidateFunction["evaluated"];
}

/** An answer that took fewer references than this is cheaper to work out again than to keep. */
const FEWEST_CALLS_WORTH_KEEPING = 8;

/**
 * Makes each `$ref` of the instance's compiled schemas answer once for each place in a value. Under `passContext`, Ajv
 * follows a reference with `validate.call(…)`, which is replaced here. Call the result after each validation.
 */
export function memoiseReferences(ajv: Ajv): () => void {
  const memos = new Map<ValidateFunction, Map<unknown, Answer>>();
  let calls = 0;
  for (const validate of new Set(ajv.scope.get().validate as ValidateFunction[])) {
    const memo = new Map<unknown, Answer>();
    memos.set(validate, memo);
    const call = (_context: unknown, data: unknown, place: DataValidationCxt): boolean => {
      calls += 1;
      const known = memo.get(data);
      // The caller alters the errors and the evaluated keys that it is given, so it gets copies.
      if (known && isSamePlace(known.place, place)) {
        validate.errors = known.errors && [...known.errors];
        Object.assign(validate.evaluated ?? {}, copyOfEvaluated(known.evaluated));
        calls += FEWEST_CALLS_WORTH_KEEPING;
        return known.errors === null;
      }
      const callsBefore = calls;
      const isValid = validate(data, place);
      const errors = isValid ? null : [...new Set(validate.errors)].slice(0, MOST_FAULTS);
      validate.errors = errors && [...errors];
      if (calls - callsBefore >= FEWEST_CALLS_WORTH_KEEPING)
        memo.set(data, { place, errors, evaluated: copyOfEvaluated(validate.evaluated) });
      return isValid;
    };
    Object.assign(validate, { call });
  }
  return () => {
    for (const [validate, memo] of memos) {
      memo.clear();
      validate.errors = null;
    }
  };
}

function copyOfEvaluated(evaluated: Answer["evaluated"]): Answer["evaluated"] {
  if (typeof evaluated?.props !== "object" || !evaluated.dynamicProps) return evaluated && { ...evaluated };
  return { ...evaluated, props: { ...evaluated.props } };
}

function isSamePlace(left: DataValidationCxt, right: DataValidationCxt): boolean {
  return left.parentData === right.parentData && left.parentDataProperty === right.parentDataProperty;
}
