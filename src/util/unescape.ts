/** A text with one layer of escapes read. */
export interface Unescaped {
  text: string;
  /** Where each of its characters, and its end, lie in the escaped text. */
  origins: Uint32Array;
}

const HEX = "[0-9a-fA-F]";
const OCTAL = "[0-3][0-7]{2}";
const BYTE = String.raw`(?:%|\\x)${HEX}{2}|\\${OCTAL}`;
const LATER_BYTE = String.raw`(?:%|\\x)[89abAB]${HEX}|\\2[0-7]{2}`;
/** The bytes of one character in UTF-8, or as many as there are. */
const WIDE = String.raw`(?:(?:%|\\x)[c-fC-F]${HEX}|\\3[0-7]{2})(?:${LATER_BYTE}){0,3}`;
const UNFINISHED = String.raw`%${HEX}?|\\(?:[uUx]${HEX}{0,3})?|&#?\w{0,8}`;

// Every form has a bounded length, so a text is read in linear time.
const ESCAPE = new RegExp(
  [
    `(?<cut>(?:${WIDE})(?:${UNFINISHED})?|${UNFINISHED})(?=…)`,
    `(?<bytes>${WIDE}|${BYTE})`,
    String.raw`[\\%]u(?<unit>${HEX}{4})`,
    String.raw`\\U(?<point>${HEX}{8})`,
    String.raw`(?:\\[ux]\{|&#[xX])(?<braced>${HEX}{1,6})[};]`,
    String.raw`&#(?<decimal>\d{1,7});`,
    "&(?<entity>[A-Za-z]{2,8});",
    String.raw`(?<quote>'\\''|'"'"')`,
    String.raw`\\(?<slashed>[^A-Za-z0-9]|[bfnrtv])`,
  ].join("|"),
  "g",
);

const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ENTITIES = new Map(
  Object.entries({
    amp: "&",
    lt: "<",
    gt: ">",
    quot: '"',
    apos: "'",
    nbsp: "\u00a0",
    szlig: "ß",
    euro: "€",
    pound: "£",
  }),
);
/** An entity such as `&eacute;` is a letter and one of these. */
const ACCENTS = new Map(
  Object.entries({ grave: 0x300, acute: 0x301, circ: 0x302, tilde: 0x303, uml: 0x308, ring: 0x30a, cedil: 0x327 }),
);

/** Reads the escapes of URLs, JSON, HTML, shells and string literals, in any mix. Undefined if there are none. */
export function unescapeOnce(escaped: string): Unescaped | undefined {
  if (!/[%\\&]|'"'/.test(escaped)) return undefined;
  const origins = new Uint32Array(escaped.length + 1);
  let [read, written] = [0, 0];
  const keepUpTo = (end: number): void => {
    while (read < end) origins[written++] = read++;
  };
  let text = "";
  for (const { 0: whole, index, groups = {} } of escaped.matchAll(ESCAPE)) {
    const meant = meaningOf(groups);
    if (meant === undefined) continue;
    text += escaped.slice(read, index) + meant;
    keepUpTo(index);
    origins.fill(index, written, written + meant.length);
    written += meant.length;
    read += whole.length;
  }
  if (read === 0) return undefined;
  text += escaped.slice(read);
  keepUpTo(escaped.length + 1);
  return { text, origins };
}

function meaningOf(groups: Record<string, string | undefined>): string | undefined {
  const { cut, bytes, unit, point, braced, decimal, entity, quote, slashed = "" } = groups;
  // What `clip` left of an escape would hide that the text before it starts a secret.
  if (cut) return "";
  if (bytes) return fromBytes(bytes);
  if (quote) return "'";
  if (entity) return fromEntity(entity);
  const hex = unit ?? point ?? braced;
  if (hex === undefined && decimal === undefined) return CONTROLS[slashed] ?? slashed;
  const code = hex === undefined ? Number(decimal) : Number.parseInt(hex, 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
}

/** UTF-8, or else Latin-1, which is what Python means by `\xe9`. */
function fromBytes(written: string): string {
  const codes = written
    .split(/[%\\]/)
    .slice(1)
    .map((code) => (/^\d{3}$/.test(code) ? Number.parseInt(code, 8) : Number.parseInt(code.slice(-2), 16)));
  const text = codes.length === 1 ? undefined : Buffer.from(codes).toString();
  return text === undefined || text.includes("\ufffd") ? String.fromCharCode(...codes) : text;
}

function fromEntity(name: string): string | undefined {
  const accent = ACCENTS.get(name.slice(1));
  return ENTITIES.get(name) ?? (accent === undefined ? undefined : (name[0] + String.fromCharCode(accent)).normalize());
}
