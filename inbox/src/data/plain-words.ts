const COMPARISONS: Record<string, string> = {
  ">": "more than",
  ">=": "at least",
  "<": "less than",
  "<=": "at most",
  "": "exactly",
};

export const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a set of fields",
};

const BOUND = String.raw`(?:exactly )?([<>]=?|) ?(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)`;
const RECEIVED = String.raw` but received (?:other text|[\w.+-]*\w)`;
const TYPE = "(string|number|integer|int|boolean|array|object)";
const WRONG_FORM = "is not written as this field needs";

const mustBe = (_: string, sign = "", bound = ""): string => `must be ${COMPARISONS[sign]} ${bound}`;
const mustHave = (_: string, sign = "", bound = ""): string => `must have ${COMPARISONS[sign]} ${bound}`;
const mustBeOfType = (_: string, type = ""): string => `must be ${TYPE_WORDS[type === "int" ? "integer" : type]}`;

/** The stock messages of zod, then valibot, then JSON Schema. */
const REWORDINGS: [pattern: string, reword: (found: string, ...parts: string[]) => string][] = [
  [`Too (?:small|big): expected \\w+ to be ${BOUND}`, mustBe],
  [`Too (?:small|big): expected \\w+ to have ${BOUND}`, mustHave],
  [`expected ${TYPE}, received \\w+`, mustBeOfType],
  [String.raw`Invalid string: must match pattern /.*?/[a-z]*(?=\.( |$))`, () => WRONG_FORM],
  ["Invalid option: expected one of (\\S+)", (_, options = "") => `must be one of ${options.replaceAll("|", ", ")}`],
  [`Invalid value: Expected ${BOUND}${RECEIVED}`, mustBe],
  [
    `Invalid length: Expected ${BOUND}${RECEIVED}`,
    (_, sign = "", n) => `must have a length of ${COMPARISONS[sign]} ${n}`,
  ],
  [`Expected ${TYPE}${RECEIVED}`, mustBeOfType],
  [`Invalid format: Expected /.*?/[a-z]*${RECEIVED}`, () => WRONG_FORM],
  [`must be (?=[<>])${BOUND}`, mustBe],
  [`must be ${TYPE}\\b`, mustBeOfType],
  [String.raw`must match pattern ".*?"(?=\.( |$))`, () => WRONG_FORM],
];

/** Validators write for programmers and models. A message that a schema's author wrote stays as it is. */
export function inPlainWords(message: string): string {
  return REWORDINGS.reduce(
    (text, [pattern, reword]) => text.replace(new RegExp(`(?<=: )${pattern}`, "g"), reword),
    message,
  );
}
