import { isAhead } from "../../core/clock.js";
import { Collection } from "../../core/collection.js";
import type { GateServices } from "../../gate/index.js";
import { sha256 } from "../../util/digest.js";
import { HOUR } from "../../util/duration.js";
import type { TokenInfo } from "./token-store.js";
import { findToken, newSecret } from "./tokens.js";

export const SIGN_IN_MS = 12 * HOUR;

const MOST_PER_TOKEN = 20;

interface SignIn {
  /** The hash of the token that it stands for. */
  token: string;
  expiresAt: number;
}

/** By the hash of the cookie's secret. */
const SIGN_INS = new Collection<SignIn>("sign-in/");

/** The secret for a browser's cookie. Sign-ins that have expired, and the token's oldest, make way for it. */
export async function startSignIn(services: GateServices, token: string): Promise<string> {
  const now = services.now();
  const all: (SignIn & { id: string })[] = [];
  for await (const [id, signIn] of services.entries.list(SIGN_INS)) all.push({ id, ...signIn });
  const own = all.filter((each) => each.token === token).sort((left, right) => right.expiresAt - left.expiresAt);
  const ended = new Set([...all.filter((each) => !isValid(each, now)), ...own.slice(MOST_PER_TOKEN - 1)]);

  const secret = newSecret();
  const started = SIGN_INS.put(sha256(secret), { token, expiresAt: now + SIGN_IN_MS });
  await services.entries.write([...[...ended].map(({ id }) => SIGN_INS.remove(id)), started]);
  return secret;
}

/** The token is looked up each time, so revoking it ends the sign-in on every node. */
export async function findSignedIn(services: GateServices, secret: string): Promise<TokenInfo | undefined> {
  const signIn = await services.entries.get(SIGN_INS, sha256(secret));
  return signIn && isValid(signIn, services.now()) ? findToken(services, signIn.token) : undefined;
}

function isValid({ expiresAt }: SignIn, now: number): boolean {
  return expiresAt > now && !isAhead(expiresAt - SIGN_IN_MS, now);
}

export async function endSignIn({ entries }: GateServices, secret: string): Promise<void> {
  const id = sha256(secret);
  if (await entries.get(SIGN_INS, id)) await entries.write([SIGN_INS.remove(id)]);
}
