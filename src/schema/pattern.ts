import { RE2JS } from "re2js";

const SPACES = "\\t-\\r \\u00a0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff";
const NOT_SPACES =
  "\\x00-\\x08\\x0e-\\x1f!-\\x9f\\xa1-\\u167f\\u1681-\\u1fff\\u200b-\\u2027\\u202a-\\u202e\\u2030-\\u205e" +
  "\\u2060-\\u2fff\\u3001-\\ufefe\\uff00-\\u{10ffff}";
const INSIDE_A_CLASS: Record<string, string> = { "\\s": SPACES, "\\S": NOT_SPACES };
const OUTSIDE_A_CLASS: Record<string, string> = {
  "\\s": `[${SPACES}]`,
  "\\S": `[^${SPACES}]`,
  ".": "[^\\n\\r\\u2028\\u2029]",
};

export interface Pattern {
  test(text: string): boolean;
  toString(): string;
}

/**
 * A JSON Schema `pattern`, matched in linear time so that a model's text cannot stall the process. A pattern that RE2
 * cannot express (lookaround, back references) falls back to the built-in engine.
 */
export function compilePattern(source: string): Pattern {
  const builtIn = compileBuiltIn(source);
  try {
    const linear = RE2JS.compile(RE2JS.translateRegExp(withEcmaScriptClasses(withWholeCharacters(source))));
    return { test: (text) => linear.test(text), toString: () => String(builtIn) };
  } catch {
    return builtIn;
  }
}

// Real schemas escape characters, such as `\_`, that Unicode mode forbids escaping.
function compileBuiltIn(source: string): RegExp {
  try {
    return new RegExp(source, "u");
  } catch {
    return new RegExp(source);
  }
}

// RE2's `\s` and `.` know only ASCII spaces and line ends.
function withEcmaScriptClasses(source: string): string {
  return source.replace(/\[(?:\\.|[^\]\\])*\]|\\.|\./gs, (token) => {
    if (!token.startsWith("[")) return OUTSIDE_A_CLASS[token] ?? token;
    return token.replace(/\\./gs, (inner) => INSIDE_A_CLASS[inner] ?? inner);
  });
}

// RE2 reads code points, so the two escaped halves of one would never match.
function withWholeCharacters(source: string): string {
  const escapes = /\\u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})|\\./gis;
  return source.replace(escapes, (text, high?: string, low?: string) =>
    high && low ? String.fromCharCode(Number.parseInt(high, 16), Number.parseInt(low, 16)) : text,
  );
}
