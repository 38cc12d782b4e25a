import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { CountersignError } from "../../util/errors.js";
import { isObject, type Path } from "../../util/json.js";

/**
 * TOML text with the table at `place` added, or removed if `value` is undefined. Every comment stays. The
 * result is read back, so a layout that this cannot edit is refused and never damaged.
 */
export function withTomlTable(text: string, place: Path, value: object | undefined): string {
  const nested = value && place.reduceRight<object>((inner, key) => ({ [key]: inner }), value);
  const rest = withoutTable(text, place);
  const edited = nested ? `${rest.trimEnd()}\n\n${stringify(nested).trim()}\n`.trimStart() : rest;
  const [before, after] = [text, edited].map((each) => otherValues(parsed(each), place));
  if (after && isDeepStrictEqual(before, after) && (nested || !holds(parsed(edited), place))) return edited;
  throw new CountersignError(
    "invalid_file",
    `${place[0]} is written as one inline table, which cannot be edited. Write each server as [${place[0]}.NAME].`,
  );
}

const STRING_OR_COMMENT = /"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*/gs;

function withoutTable(text: string, place: Path): string {
  let table: string[] = [];
  const isInside = (path: string[]): boolean => place.every((key, index) => path[index] === key);
  const kept = [...statementsOf(text)].map((statement) => {
    const path = firstPath(parsed(statement));
    const isHeader = statement.trimStart().startsWith("[");
    if (isHeader) table = path;
    if (!isInside(isHeader ? table : [...table, ...path])) return statement;
    return (statement.match(STRING_OR_COMMENT) ?? []).map((each) => (each[0] === "#" ? `${each}\n` : "")).join("");
  });
  return kept.join("");
}

/** Each header, key with its value, comment and empty line. A value may run over several lines. */
function* statementsOf(text: string): Generator<string> {
  let statement = "";
  for (const line of text.split(/(?<=\n)/)) {
    const mayEnd = statement === "" || /"""|'''|[\]}]/.test(line);
    statement += line;
    if (!mayEnd || !parsed(statement)) continue;
    yield statement;
    statement = "";
  }
  yield statement;
}

function parsed(text: string): object | undefined {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch {
    return undefined;
  }
}

function firstPath(data: unknown): string[] {
  const [entry] = isObject(data) ? Object.entries(data) : [];
  return entry ? [entry[0], ...firstPath(entry[1])] : [];
}

function holds(data: unknown, [key, ...deeper]: Path): boolean {
  return key === undefined ? data !== undefined : isObject(data) && holds(data[key], deeper);
}

/** The data without what lies at `place`. A table on the way there counts as present, even if it is empty. */
function otherValues(data: object | undefined, [key = "", ...deeper]: Path): object | undefined {
  if (!data) return undefined;
  const { [key]: inner = {}, ...rest } = data as Record<string, object>;
  return deeper.length === 0 ? rest : { ...rest, [key]: otherValues(inner, deeper) };
}
