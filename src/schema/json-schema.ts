import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { LRUCache } from "lru-cache";
import { messageOf } from "../util/errors.js";
import { isObject, type Json, type JsonObject, type Path } from "../util/json.js";
import type { Problem } from "../util/problems.js";
import { explain, type Fault, MOST_FAULTS, UNDECLARED } from "./faults.js";
import { replaceKeywords } from "./keywords.js";
import { boundErrors, memoiseReferences } from "./linear-ajv.js";
import { compilePattern } from "./pattern.js";
import { pointerParts } from "./references.js";
import { standardForm } from "./rewrite.js";

const DRAFTS = { "draft-07": Ajv, "2020-12": Ajv2020 };
type Draft = keyof typeof DRAFTS;

/** It gives no problems for a valid value. */
type Validator = (value: Json) => Problem[];

const OPTIONS: Options = {
  strict: false,
  allErrors: true,
  ownProperties: true,
  addUsedSchema: false,
  validateSchema: false,
  passContext: true,
  logger: false,
  code: { regExp: Object.assign((source: string) => compilePattern(source), { code: "compilePattern" }) },
};

function createAjv(draft: Draft, meta: boolean): Ajv {
  const ajv = new DRAFTS[draft]({ ...OPTIONS, meta });
  formats.default(ajv);
  replaceKeywords(ajv);
  return ajv;
}

/** These only check schemas against their draft, so they keep none. */
const schemaCheckers: Partial<Record<Draft, Ajv>> = {};

// Tools that are added for each session bring the same schemas, and compiling one costs more than judging a call.
const validators = new LRUCache<string, Validator>({
  maxSize: 32 * 1024 * 1024,
  // An estimate of the bytes that an instance of Ajv and the schema's code take.
  sizeCalculation: (_validator, text) => 64 * 1024 + 32 * text.length,
  memoMethod: (text) => compile(standardForm(JSON.parse(text))),
});

/** Throws if the schema cannot compile. */
export function compileJsonSchema(schema: JsonObject): Validator {
  return validators.memo(JSON.stringify(schema));
}

function compile({ $schema, ...rest }: JsonObject): Validator {
  // An asynchronous validator returns a promise, which would read as "valid".
  if (rest.$async) throw new Error("$async schemas are not supported");
  // Without an id, Ajv cannot resolve `"$ref": "#"` in a schema that it does not keep.
  const schema = { $id: "countersign:/schema", ...rest };
  if (/draft-0[467]/.test(String($schema))) return compileAs("draft-07", schema);
  try {
    return compileAs("2020-12", schema);
  } catch (error) {
    if (String($schema).includes("2020-12")) throw error;
    return compileAs("draft-07", schema);
  }
}

function compileAs(draft: Draft, schema: JsonObject): Validator {
  schemaCheckers[draft] ??= createAjv(draft, true);
  const checker = schemaCheckers[draft];
  if (!checker.validateSchema(schema)) throw new Error(`schema is invalid: ${checker.errorsText()}`);
  // An instance keeps all that it has compiled, so each schema has its own, which is freed with it.
  // Adding the drafts' own schemas to it is slow, and few schemas refer to them.
  const ajv = createAjv(draft, JSON.stringify(schema).includes("json-schema.org"));
  boundErrors(ajv);
  const validate: ValidateFunction = ajv.compile(schema);
  const forget = memoiseReferences(ajv);
  return (value) => {
    try {
      if (validate(value)) return [];
      const problems = explain(faultsOf(validate.errors ?? [], value));
      return problems.length > 0 ? problems : [{ path: [], message: "The value does not fit the schema" }];
    } catch (error) {
      // Such as a schema that refers to itself without end.
      return [{ path: [], message: `The schema could not be applied: ${messageOf(error)}` }];
    } finally {
      forget();
    }
  };
}

function faultsOf(errors: ErrorObject[], root: Json): Fault[] {
  // A failed `if` only repeats the errors of its `then` or `else`.
  return errors
    .filter(({ keyword }) => keyword !== "if")
    .slice(0, MOST_FAULTS)
    .map((error) => faultOf(error, root));
}

function faultOf({ keyword, instancePath, params, message = "is invalid" }: ErrorObject, root: Json): Fault {
  const path = pathOf(instancePath, root);
  switch (keyword) {
    case "required":
      return { path: [...path, params.missingProperty], message: "is required", kind: "missing" };
    case "additionalProperties":
    case "unevaluatedProperties":
      return { path: [...path, params.additionalProperty ?? params.unevaluatedProperty], message: UNDECLARED };
    case "type":
      return { path, message: `must be ${[params.type].flat().join(" or ")}`, kind: "type" };
    case "const":
    case "enum":
      return { path, message, kind: "constant" };
    case "anyOf":
    case "oneOf": {
      if (params.passingSchemas) return { path, message };
      const branches = (): Fault[][] => params.branches.map((errors: ErrorObject[]) => faultsOf(errors, root));
      return { path, message: "fits none of its allowed forms", branches };
    }
    default:
      return { path, message: message.replace("NOT", "not") };
  }
}

function pathOf(pointer: string, root: Json): Path {
  let value: Json | undefined = root;
  return pointerParts(pointer).map((part) => {
    const parent = value;
    value = Array.isArray(parent) ? parent[Number(part)] : isObject(parent) ? parent[part] : undefined;
    return Array.isArray(parent) ? Number(part) : part;
  });
}
