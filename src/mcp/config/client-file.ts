import { type Node, type ParseError, parse, parseTree, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { CountersignError } from "../../util/errors.js";
import { readText } from "../../util/files/encoding.js";
import { isObject, type Path } from "../../util/json.js";

// Claude Code keeps its history in the same file as its servers.
const MOST_BYTES = 64 * 1024 * 1024;

/** Reads one of a client's files: TOML, or JSON that may have comments and trailing commas. */
export async function readClientFile(file: string): Promise<{ text: string; data: unknown }> {
  const text = await readText(file, MOST_BYTES, "invalid_policy");
  return { text, data: isToml(file) ? readToml(text, file) : parseJson(text, file) };
}

export function isToml(file: string): boolean {
  return /\.toml$/i.test(file);
}

function readToml(text: string, file: string): unknown {
  try {
    return parseToml(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold tokens.
    const fault = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
    const hint = fault.includes("escape") ? ". Write each backslash twice" : "";
    throw new CountersignError(
      "invalid_policy",
      `${file}:${error.line}:${error.column}: this is not TOML: ${fault}${hint}.`,
    );
  }
}

export function valueAt(data: unknown, place: Path): unknown {
  return place.reduce((value, key) => (isObject(value) ? value[key] : undefined), data);
}

function parseJson(text: string, file: string): unknown {
  const refuse = (offset: number, fault: string): Error => {
    const lines = text.slice(0, offset).split("\n");
    const place = `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
    return new CountersignError("invalid_policy", `${place}: ${fault}.`);
  };
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) {
    const fault = printParseErrorCode(error.error).replace(/(?<!^)[A-Z]/g, " $&");
    const hint = fault.includes("Escape") ? ". Write each backslash twice" : "";
    throw refuse(error.offset, `this is not JSON: ${fault.toLowerCase()}${hint}`);
  }
  const repeated = tree && repeatedKey(tree);
  if (repeated) throw refuse(repeated.offset, `the key ${JSON.stringify(repeated.value)} is written twice`);
  return parse(text, [], { allowTrailingComma: true });
}

// A pasted second "mcpServers" would otherwise hide the first without a word.
function repeatedKey({ children = [] }: Node, isRoot = true): Node | undefined {
  const seen = new Set<unknown>();
  for (const [key, value] of children.map((property) => property.children ?? [])) {
    const holdsServers = isRoot && ["mcpServers", "servers", "mcp"].includes(key?.value);
    if (seen.has(key?.value) && (holdsServers || !isRoot)) return key;
    seen.add(key?.value);
    const inside = holdsServers && value?.type === "object" ? repeatedKey(value, false) : undefined;
    if (inside) return inside;
  }
  return undefined;
}
