const PASSWORD_WORD = /(password|passwd|passphrase|secret)s?$|^(pass|pwd|pw)$/;
const KEY_WORD =
  /(token|credential|(api|access|private|secret)key)s?$|^(keys?|auth|authorization|bearer|cookie|creds|jwt|pat|salt|sig|signature)$/;
/** A name that ends so is about a secret, and does not hold one. */
const ABOUT_WORD =
  /^(file|path|dir|sock|name|type|mode|method|provider|algorithm|prefix|user|username|email|domain|host|issuer|audience|scopes?|region|url|uri|endpoint|ttl|expiry|length)$/;
const PLAIN_VALUE =
  /^(\d{1,7}|false|null|undefined|enabled|disabled|required|optional|default|secret|password|postgres|example|localhost|production|development)$/i;

const URL_START = /^[a-z][\w+.:-]{0,30}:\/\//i;
const URL_CREDENTIALS = /:\/\/([^\s:/@]{0,256})(?::(\S{1,1024}))?@/g;
/** In a query, a connection string, a list of headers or JSON. */
const NAMED_VALUE =
  /(?<![\w-])([\w-]{1,64})(?:=|":\s{0,8}(?="))(?:"([^"]*)"|'([^']*)'|((?:Bearer |Basic )?[^\s;&,]+))/g;

/** The parts of an environment variable's value that look secret. An ordinary value has none. */
export function secretsInVariable(name: string, given: string): string[] {
  const value = given.trim();
  const named = [...value.matchAll(NAMED_VALUE)].flatMap(([, key = "", ...forms]) => secretsNamed(key, forms.join("")));
  const hook = /hook/i.test(name) ? /^https?:\/\/[^/]+\/(.{16,})/.exec(value)?.[1] : undefined;
  return [...secretsNamed(name, value), ...named, ...credentialsIn(value), ...(hook ? [hook] : [])];
}

function secretsNamed(name: string, value: string): string[] {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter((word) => word !== "");
  if (ABOUT_WORD.test(words.at(-1) ?? "") || words.includes("public") || words.includes("publishable")) return [];
  const isPassword = words.some((word) => PASSWORD_WORD.test(word));
  if (!isPassword && !words.some((word) => KEY_WORD.test(word))) return [];
  if (isOrdinary(value, isPassword) || (URL_START.test(value) && !isPassword)) return [];
  // It may be a scheme and a token, or an old secret and a new one.
  return [value, ...value.split(/[\s,]+/).filter((part) => part.length >= 16 && !/["{]/.test(part))];
}

function credentialsIn(value: string): string[] {
  return [...value.matchAll(URL_CREDENTIALS)].flatMap(([, user = "", password]) => {
    // A long user name with no password is a token.
    if (password === undefined) return user.length >= 16 ? [user] : [];
    return isOrdinary(password, true) ? [`${user}:${password}`] : [password];
  });
}

/** Masking it would garble messages that only use the same word, number or path. */
function isOrdinary(value: string, isPassword: boolean): boolean {
  // A key in base64 may start with a slash.
  const isRandom = /^[A-Za-z0-9+/=]{20,}$/.test(value) && /\d/.test(value) && /[a-z][A-Z]/.test(value);
  const isPath = /^(~|\.{1,2}|[A-Za-z]:)?[/\\][\w .@/\\-]*$/.test(value) && !isRandom;
  return value.length < (isPassword ? 6 : 8) || PLAIN_VALUE.test(value) || isPath;
}
