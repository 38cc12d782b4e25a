// What the policy's expressions may use. The names come from the evaluator, and a name with no text here is an error.
import { Environment } from "@marcbachmann/cel-js";
import { environmentFor } from "../../src/policy/cel/environment.js";
import { SIGNATURES } from "../../src/policy/cel/functions.js";
import { MACROS } from "../../src/policy/cel/macros.js";
import { type Block, code, entry, item, paragraph } from "./markdown.js";

const VARIABLES: Record<string, string> = {
  args: "The arguments, after repairs, defaults and transforms.",
  tool: "Its `name` and `tier`.",
  principal: "Who proposes the call: `id`, `tenant`, and `roles`, a list.",
  confidence: "The proposal's, else `args.confidence`, from 0 to 1; or `null`.",
  context: "What the application knows: the tool's `context`, laid over the proposal's.",
  now: "The time, as a timestamp.",
  session: `\`id\`; \`tainted\`, which is true once the session has been shown an \`untrusted\` tool's result, error or
    preview; \`held\`, the number of its other writes that were held for a person and have not ended;
    and \`calls\`, the number of its other live and executed actions by tool name, 0 where there are none. Write
    \`session.calls["stock.move"]\` for a name that is no identifier.`,
  facts: `A map for each name under \`facts\`. Reading a key that it lacks is an error: test with \`key in facts.orders\`,
    or write \`facts.orders[?key].orValue(…)\`.`,
  result: "The tool's result. JSON text is parsed, and an MCP result gives its structured content, else its text.",
  item: "One item of `each`.",
};

type Explained = [meaning: string, trueExample: string];

const MONDAY = "timestamp('2030-02-04T17:30:45.250Z')";

/** A test evaluates each example. */
export const FUNCTIONS: Record<string, Explained> = {
  has: ["Whether a field is there. An error on text, a number, a list or `null`.", "!has({'a': 1}.b)"],
  all: ["Whether every item passes.", "[1, 2].all(n, n > 0)"],
  exists: ["Whether some item passes.", "[1, 2].exists(n, n > 1)"],
  exists_one: ["Whether exactly one passes.", "[1, 2].exists_one(n, n > 1)"],
  filter: ["The items that pass.", "[1, 2].filter(n, n > 1) == [2]"],
  map: ["A value for each item.", "[1, 2].map(n, n * 2) == [2, 4]"],
  "cel.bind": ["Names a value, which is worked out once.", "cel.bind(n, 2 + 3, n * n) == 25"],
  size: ["The length of text, bytes, a list or a map.", "size([1, 2]) == 2"],
  sum: ["The exact total of numbers or decimal texts.", "[0.1, '0.2'].sum() == 0.3"],
  min: ["The least number, text or date.", "[2, 1].min() == 1"],
  max: ["The greatest number, text or date.", "[2, 1].max() == 2"],
  flatten: ["Removes one level of nesting.", "[[1], [2]].flatten() == [1, 2]"],
  distinct: ["Removes repeats.", "[1, 1, 2].distinct() == [1, 2]"],
  values: ["A map's values.", "{'a': 1}.values() == [1]"],
  join: ["Joins a list of texts.", "['a', 'b'].join('-') == 'a-b'"],

  contains: ["Whether text holds a part.", "'refund'.contains('fun')"],
  startsWith: ["Whether text starts with a part.", "'refund'.startsWith('re')"],
  endsWith: ["Whether text ends with a part.", "'refund'.endsWith('fund')"],
  matches: [
    "Searches with an RE2 pattern, which has no lookaround or back references. Anchor it with `^` and `$`.",
    "'A12'.matches('^A[0-9]+$')",
  ],
  lowerAscii: ["Lowers the case of ASCII letters.", "'Ab'.lowerAscii() == 'ab'"],
  upperAscii: ["Raises the case of ASCII letters.", "'Ab'.upperAscii() == 'AB'"],
  trim: ["Removes space at both ends.", "' a '.trim() == 'a'"],
  indexOf: ["Where a part first starts, or -1.", "'abab'.indexOf('b') == 1"],
  lastIndexOf: ["Where it last starts, or -1.", "'abab'.lastIndexOf('b') == 3"],
  substring: ["From one position up to another, or to the end.", "'refund'.substring(2, 5) == 'fun'"],
  url: [
    "The `scheme`, `host`, `port` and `path` that `fetch` would use. The host is in lower-case ASCII, with no final dot.",
    "url('https://a.example@B.example/x/../y').host == 'b.example'",
  ],
  split: ["Splits at a separator.", "'a@b'.split('@') == ['a', 'b']"],

  orValue: ["An optional's value, or a default. `.?name` and `[?key]` give optionals.", "{'a': 1}.?b.orValue(0) == 0"],
  or: ["The first optional that has a value.", "{'a': 1}.?b.or({'a': 1}.?a).hasValue()"],
  hasValue: ["Whether an optional has a value.", "{'a': 1}.?a.hasValue()"],
  value: ["An optional's value, or an error.", "{'a': 1}.?a.value() == 1"],
  "optional.of": ["An optional with this value.", "optional.of(1).hasValue()"],
  "optional.none": ["An optional with no value.", "!optional.none().hasValue()"],

  timestamp: ["From RFC 3339 text, or seconds since 1970.", "timestamp('1970-01-01T00:01:00Z') == timestamp(60)"],
  date: ["A timestamp from a date, or a time. With no offset, it is UTC.", "date('1970-01-01') == timestamp(0)"],
  duration: ["From text. Text that is written out may count days and weeks.", "duration('1d') == duration('24h')"],
  getFullYear: [
    "The year. Each `get…` of a timestamp takes a time zone, such as `Europe/Paris` or `-05:00`, and uses UTC without one.",
    `${MONDAY}.getFullYear() == 2030`,
  ],
  getMonth: ["The month, from 0.", `${MONDAY}.getMonth() == 1`],
  getDate: ["The day of the month, from 1.", `${MONDAY}.getDate() == 4`],
  getDayOfMonth: ["The day of the month, from 0.", `${MONDAY}.getDayOfMonth() == 3`],
  getDayOfWeek: ["The day of the week, from 0, which is Sunday.", `${MONDAY}.getDayOfWeek() == 1`],
  getDayOfYear: ["The day of the year, from 0.", `${MONDAY}.getDayOfYear() == 34`],
  getHours: ["The hour, or a duration in whole hours.", `${MONDAY}.getHours('Europe/Paris') == 18`],
  getMinutes: ["The minute, or a duration in whole minutes.", "duration('2h').getMinutes() == 120"],
  getSeconds: ["The second, or a duration in whole seconds.", "duration('2m').getSeconds() == 120"],
  getMilliseconds: ["The milliseconds past the second.", `${MONDAY}.getMilliseconds() == 250`],

  int: ["Converts to an integer, dropping any fraction.", "int('12') == int(12.9)"],
  uint: ["Converts to an unsigned integer.", "uint(12) == 12u"],
  double: ["Converts to a decimal.", "double('1.5') == 1.5"],
  bool: ["Converts text to true or false.", "bool('true')"],
  string: ["Converts to text.", "string(12) == '12'"],
  bytes: ["Converts text to its UTF-8.", "size(bytes('é')) == 2"],
  hex: ["Bytes as hexadecimal text.", "b'A'.hex() == '41'"],
  base64: ["Bytes as base64.", "b'A'.base64() == 'QQ=='"],
  json: ["Parses bytes as JSON.", `bytes('{"a": 1}').json().a == 1`],
  at: ["The byte at a position.", "b'A'.at(0) == 65"],
  type: ["A value's type.", "type('a') == string"],
  dyn: ["Leaves a value's type to be checked when it is evaluated.", "dyn(1) == 1.0"],
};

/** The evaluator treats these as syntax, so they are in none of its tables. */
const SPECIAL_FORMS = ["has", "cel.bind", "or", "orValue", "optional.of", "optional.none"];

export function conditionBlocks(): Block[] {
  const namesIn = (kind: Parameters<typeof environmentFor>[0]): string[] =>
    environmentFor(kind)
      .getDefinitions()
      .variables.map(({ name }) => name);
  const builtIn = new Environment({ enableOptionalTypes: true });
  const everywhere = namesIn("sum").filter((name) => !builtIn.hasVariable(name));
  const only = (kind: "condition" | "fact"): string[] => namesIn(kind).filter((name) => !namesIn("sum").includes(name));
  const inRules = [...only("condition"), "facts"];
  requireExplained(VARIABLES, [...everywhere, ...inRules, ...only("fact")]);
  const called = SIGNATURES.map((signature) => /(\w+)\(/.exec(signature)?.[1] ?? signature);
  requireExplained(FUNCTIONS, [...called, ...Object.keys(MACROS), ...SPECIAL_FORMS]);

  const list = (names: string[]): string[] => names.map((name) => entry(code(name), VARIABLES[name]));
  return [
    "## Conditions",
    [
      `A rule that errors denies, whatever its \`then\`. Reading an absent argument is an error, so guard an optional one
        with \`has(args.x)\` or \`args.?x.orValue(0)\`. Where \`address\` may be null, write \`args.?address.?zip\`.`,
      `Integers and decimals mix freely, and arithmetic is decimal: \`0.1 + 0.2 == 0.3\`. JSON numbers are decimals.
        Dividing one integer by another, as in \`size(args.items) / 2\`, drops the remainder.`,
      "No value is NaN. Dividing by zero, arithmetic on infinity and `double('NaN')` are errors.",
      "`a == b < c` and `a == b in c` are refused until parentheses show which comes first.",
      `In YAML, quote an expression that starts with \`!\` or a quote, or that holds a colon or a \`#\`. Inside \`{ }\`,
        quote one with commas or brackets too.`,
      `Work is counted in steps, up to [\`bounds.expressionSteps\`](#bounds), and never timed. One pass over 100,000
        values fits the default. A pass for each item, as in \`xs.exists(x, x > xs.sum() / 2)\`, stops at about 700
        items: name the inner part with \`define\` or \`cel.bind\`.`,
      `A step is about four names, values or operators, one item of a list, or 16 characters of text. \`matches\` costs that times its pattern's size, unless the pattern is anchored and simple.`,
    ].map((text) => item(text)),
    "### Names",
    "In every expression, apart from `context` under `facts`:",
    list(everywhere),
    paragraph("In a rule's `when`, a `reason` and under `define`, also each name that `define` gives, and:"),
    list(inRules),
    "Under `facts`, also:",
    list(only("fact")),
    "### Functions",
    "Each has an example, which gives true.",
    Object.entries(FUNCTIONS).map(([name, [meaning, example]]) => entry(code(name), `${meaning} ${code(example)}`)),
  ];
}

function requireExplained(texts: object, names: string[]): void {
  const missing = names.filter((name) => !Object.hasOwn(texts, name));
  const surplus = Object.keys(texts).filter((name) => !names.includes(name));
  if (missing.length + surplus.length === 0) return;
  throw new Error(`In scripts/reference/conditions.ts, add [${missing}] and remove [${surplus}].`);
}
