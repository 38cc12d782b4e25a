/** A message in protobuf's text format. Every field is a list, since the text does not say which ones repeat. */
export type Message = { [field: string]: Field[] | undefined };

/** Quoted text is its bytes. A number or a word stays as it was written. */
export type Field = Message | Buffer | string;

const TOKEN = /#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\[[\w./]+\](?=\s*:?\s*[{<])|[\w.+-]+|\S/g;
const ESCAPE = /(\\(?:[0-7]{1,3}|[xX][\da-fA-F]{1,2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.))/;
const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Reads the text with no schema. */
export function parseTextproto(text: string): Message {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !/^[#,;:]/.test(token)).reverse();
  const take = (): string => tokens.pop() ?? fail();
  const isQuoted = (): boolean => /^["']/.test(tokens.at(-1) ?? "");

  function message(end: string | undefined): Message {
    const fields: Message = {};
    while (tokens.at(-1) !== end) {
      const name = take();
      fields[name] = [...(fields[name] ?? []), ...values()];
    }
    tokens.pop();
    return fields;
  }

  function values(): Field[] {
    const pieces: Buffer[] = [];
    while (isQuoted()) pieces.push(unquote(take()));
    if (pieces.length > 0) return [Buffer.concat(pieces)];
    const token = take();
    if (token === "{" || token === "<") return [message(token === "{" ? "}" : ">")];
    if (token !== "[") return [token];
    const items: Field[] = [];
    while (tokens.at(-1) !== "]") items.push(...values());
    take();
    return items;
  }

  return message(undefined);
}

function fail(): never {
  throw new Error("The text ends in the middle of a message.");
}

function unquote(token: string): Buffer {
  const pieces = token.slice(1, -1).split(ESCAPE);
  return Buffer.concat(pieces.map((piece, index) => (index % 2 ? escaped(piece.slice(1)) : Buffer.from(piece))));
}

function escaped(code: string): Buffer {
  if (/^[0-7]/.test(code)) return Buffer.of(Number.parseInt(code, 8));
  if (/^x./i.test(code)) return Buffer.of(Number.parseInt(code.slice(1), 16));
  if (/^u./i.test(code)) return Buffer.from(String.fromCodePoint(Number.parseInt(code.slice(1), 16)));
  return Buffer.from(CONTROLS[code] ?? code);
}
