// PostgreSQL's text holds neither NUL nor a lone surrogate. U+0001 escapes them, and itself, keeping the order of keys.
const MARK = "\u0001";
const UNSTORABLE = new RegExp(`[\0${MARK}\\p{Cs}]`, "gu");
const ESCAPED = new RegExp(`${MARK}([0-9a-f]{4})`, "g");

export function toStored(text: string): string {
  if (!text.includes("\0") && !text.includes(MARK) && text.isWellFormed()) return text;
  return text.replace(UNSTORABLE, (unit) => MARK + unit.charCodeAt(0).toString(16).padStart(4, "0"));
}

export function fromStored(text: string): string {
  if (!text.includes(MARK)) return text;
  return text.replace(ESCAPED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** JSON in which every string is storable. */
export function storedJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!/\\u(000[01]|d)/.test(json)) return json;
  return JSON.stringify(value, (_, each: unknown) => (typeof each === "string" ? toStored(each) : each));
}
