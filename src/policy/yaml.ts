import { visit as visitJson } from "jsonc-parser";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { CountersignError, messageOf } from "../util/errors.js";
import type { Path } from "../util/json.js";
import { describeProblem } from "../util/problems.js";
import { sentence } from "../util/text.js";
import { compilePolicy, type Policy } from "./compile.js";

const QUOTE_IT = 'Put quotes around a value that starts with "!" or "*".';
const ONE_DOCUMENT = 'A policy is one YAML document. Remove this "---".';
const HINTS: Record<string, string> = {
  TAG_RESOLVE_FAILED: QUOTE_IT,
  BAD_ALIAS: QUOTE_IT,
  UNEXPECTED_TOKEN: "If this is in a condition, put quotes around the whole of it.",
  DUPLICATE_KEY: "Put these entries under the first key of that name.",
  TAB_AS_INDENT: "Indent with spaces.",
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around a value that holds ": ".',
};

/** Slips of copying and typing. The parser stumbles over them with words that do not name the cause. */
const SLIPS: [RegExp, string][] = [
  [/^```/m, "Remove the ``` lines. They belong to the page that this was copied from."],
  [/^ *\t[ \t]*(- |\w+:)/m, "This line is indented with a tab. Indent with spaces."],
  [/^[ -]*(\w+:)?[\u00a0\u3000]/m, "This line has a no-break or full-width space. Type an ordinary space."],
  [/^[ -]*\w+：/m, 'This line has a full-width colon. Type ": " after the key.'],
];

const places = new WeakMap<Policy, (path: Path) => string>();

/** `file:line:column` of one part of a policy that was read from a file. */
export function placeIn(policy: Policy, path: Path): string {
  return places.get(policy)?.(path) ?? "policy";
}

/** Each problem is one line of the error: `file:line:column: what is wrong`. */
export function parsePolicyText(text: string, file: string): Policy {
  const lineCounter = new LineCounter();
  const document = parseDocument(withoutJsonComments(text, file), { lineCounter, prettyErrors: false, merge: true });
  const placeAt = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const refuse = (faults: { offset: number; message: string }[]): CountersignError => {
    const slips = SLIPS.map(([slip, message]) => ({ offset: text.search(slip), message }));
    const lines = [...slips.filter(({ offset }) => offset >= 0), ...faults]
      .toSorted((left, right) => left.offset - right.offset)
      .map(({ offset, message }) => `${placeAt(offset)}: ${message}`);
    return new CountersignError("invalid_policy", lines.slice(0, 20).join("\n"));
  };

  // Warnings count too: an unquoted `!has(x)` is only a warning to YAML, which then drops it.
  const faults = [...document.errors, ...document.warnings].map(({ pos, message, code }) => ({
    offset: pos[0],
    message: code === "MULTIPLE_DOCS" ? ONE_DOCUMENT : `${sentence(message)} ${HINTS[code] ?? ""}`.trim(),
  }));
  visit(document, {
    Alias(_key, node) {
      if (node.resolve(document)) return;
      faults.push({ offset: node.range?.[0] ?? 0, message: `"*${node.source}" reads as a YAML alias. ${QUOTE_IT}` });
    },
    Scalar(_key, node) {
      // A bare `!` is a valid tag, so `when: ! x` would silently lose its negation.
      if (node.tag === "!")
        faults.push({ offset: node.range?.[0] ?? 0, message: `"!" reads as a YAML tag. ${QUOTE_IT}` });
    },
  });
  // After one slip the parser stumbles over the rest of the line, which tells the reader nothing more.
  const lastToFirst = faults.toSorted((left, right) => right.offset - left.offset);
  const firstOfEachLine = new Map(lastToFirst.map((fault) => [lineCounter.linePos(fault.offset).line, fault]));
  if (faults.length > 0) throw refuse([...firstOfEachLine.values()]);

  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    throw refuse([{ offset: 0, message: messageOf(error) }]);
  }
  const policy = compilePolicy(data);
  if (!Array.isArray(policy)) {
    places.set(policy, (path) => placeAt(offsetOf(document, path)));
    return policy;
  }
  throw refuse(
    policy.map((problem) => ({ offset: offsetOf(document, problem.path), message: describeProblem(problem) })),
  );
}

/** JSON is YAML, except for its comments. They become spaces, so that lines and columns stay true. */
function withoutJsonComments(text: string, file: string): string {
  if (!/^\s*[{/]/.test(text)) return text;
  let isJson = true;
  let blanked = "";
  const onComment = (offset: number, length: number): void => {
    blanked += text.slice(blanked.length, offset) + text.slice(offset, offset + length).replace(/[^\n]/g, " ");
  };
  const onError = (): void => {
    isJson = false;
  };
  visitJson(text, { onComment, onError }, { allowTrailingComma: true, allowEmptyContent: true });
  return isJson || /\.jsonc?$/i.test(file) ? blanked + text.slice(blanked.length) : text;
}

/** Where the deepest part of the path that exists is written. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const part of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    const written = pair?.key ?? node;
    if (!isNode(written)) break;
    offset = written.range?.[0] ?? offset;
  }
  return offset;
}
