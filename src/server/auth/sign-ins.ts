import { readEntry, writeEntries } from "../../store/entries.js";
import { entriesUnder, type Store } from "../../store/store.js";
import { sha256 } from "../../util/digest.js";
import { HOUR } from "../../util/duration.js";
import { findToken, newSecret, type TokenInfo } from "./tokens.js";

export const SIGN_IN_MS = 12 * HOUR;

const MOST_PER_TOKEN = 20;
const PREFIX = "sign-in/";

interface SignIn {
  /** The hash of the token that it stands for. */
  token: string;
  expiresAt: number;
}

/** The secret for a browser's cookie. Sign-ins that have expired, and the token's oldest, make way for it. */
export async function startSignIn(store: Store, token: string): Promise<string> {
  const now = store.now();
  const all: (SignIn & { key: string })[] = [];
  for await (const { key, text } of entriesUnder(store, PREFIX)) all.push({ key, ...JSON.parse(text) });
  const own = all.filter((each) => each.token === token).sort((left, right) => right.expiresAt - left.expiresAt);
  const ended = new Set([...all.filter(({ expiresAt }) => expiresAt <= now), ...own.slice(MOST_PER_TOKEN - 1)]);

  const secret = newSecret();
  const signIn: SignIn = { token, expiresAt: now + SIGN_IN_MS };
  await writeEntries(store, [...[...ended].map(({ key }) => [key, null] as const), [keyOf(secret), signIn]]);
  return secret;
}

/** The token is looked up each time, so revoking it ends the sign-in on every node. */
export async function findSignedIn(store: Store, secret: string): Promise<TokenInfo | undefined> {
  const signIn = await readEntry<SignIn>(store, keyOf(secret));
  return signIn && signIn.expiresAt > store.now() ? findToken(store, signIn.token) : undefined;
}

export async function endSignIn(store: Store, secret: string): Promise<void> {
  if (await readEntry(store, keyOf(secret))) await writeEntries(store, [[keyOf(secret), null]]);
}

function keyOf(secret: string): string {
  return PREFIX + sha256(secret);
}
