import { randomBytes } from "node:crypto";
import { z } from "zod";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { iso } from "../../core/views.js";
import { name } from "../../gate/inputs.js";
import { insideOf } from "../../gate/inside.js";
import { TOKEN_PREFIX } from "../../gate/query/known-names.js";
import type { Gate } from "../../gate/types.js";
import { readEntry, writeEntries } from "../../store/entries.js";
import { entriesUnder, type Store } from "../../store/store.js";
import { sha256 } from "../../util/digest.js";
import { parseDuration } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";
import { duration, oneOf, parseInput, strictObject } from "../../util/problems.js";

export const TOKEN_KINDS = ["agent", "approver", "admin"] as const;

export type TokenKind = (typeof TOKEN_KINDS)[number];

export interface TokenOptions {
  /** Who holds it: an agent's principal id, or the name on a person's votes. */
  id: string;
  kind: TokenKind;
  /** The default is `default`, but an admin token without one covers every tenant. */
  tenant?: string;
  roles?: readonly string[];
  /** A duration, such as `90d`. The default is never. */
  expires?: string;
}

/** All that the ledger knows of a token. */
export interface TokenInfo {
  /** Names this token in lists and logs. It is no secret. */
  handle: string;
  id: string;
  kind: TokenKind;
  /** Absent on an admin token that covers every tenant. */
  tenant?: string;
  roles: string[];
  createdAt: string;
  expiresAt?: string;
  revokedAt?: string;
}

/** `token` is the secret. Only its hash is kept. */
export type NewToken = TokenInfo & { token: string };

const FIRST_START = "server/first-start";

const tokenOptions = strictObject({
  id: name,
  kind: oneOf(TOKEN_KINDS),
  tenant: name.optional(),
  roles: z.array(name).max(100).optional(),
  expires: duration.optional(),
});

export async function createToken(gate: Gate, options: TokenOptions): Promise<NewToken> {
  const { store } = insideOf(gate).ledger;
  const { token, key, info } = mint(parseInput(tokenOptions, options, "token"), store.now());
  await writeEntries(store, [[key, info]]);
  return { token, ...info };
}

/** An admin token, for the first server that asks on a ledger which has none. */
export async function createFirstToken(gate: Gate): Promise<NewToken | undefined> {
  const { store } = insideOf(gate).ledger;
  const isNeeded = !(await listTokens(gate)).some(({ kind }) => kind === "admin");
  const { token, key, info } = mint({ id: "admin", kind: "admin" }, store.now());
  return store.transact({ entries: [FIRST_START, key] }, ({ entries }) => {
    if (!isNeeded || entries.has(FIRST_START)) return { value: undefined };
    const saved = [
      { key: FIRST_START, text: JSON.stringify(info.createdAt) },
      { key, text: JSON.stringify(info) },
    ];
    return { value: { token, ...info }, writes: { entries: saved } };
  });
}

/** Oldest first, with those that have expired or been revoked. */
export async function listTokens(gate: Gate): Promise<TokenInfo[]> {
  return (await allTokens(insideOf(gate).ledger.store)).map(({ info }) => info);
}

/** Revokes the token with this handle, or all the tokens with this id, and ends their sign-ins. */
export async function revokeToken(
  gate: Gate,
  handleOrId: string,
  { tenant }: { tenant?: string } = {},
): Promise<TokenInfo[]> {
  const { store } = insideOf(gate).ledger;
  const all = (await allTokens(store)).filter(({ info }) => tenant === undefined || info.tenant === tenant);
  const byHandle = all.filter(
    ({ key, info }) => info.handle === handleOrId || key === TOKEN_PREFIX + sha256(handleOrId),
  );
  const found = byHandle.length > 0 ? byHandle : all.filter(({ info }) => info.id === handleOrId);
  if (found.length === 0) throw new CountersignError("not_found", "No token has that handle or id.");
  if (new Set(found.map(({ info }) => info.tenant)).size > 1) {
    throw new CountersignError(
      "invalid_usage",
      "Several tenants have tokens with that id. Name a tenant, or a handle.",
    );
  }
  const now = iso(store.now());
  const revoked = found.map(({ key, info }) => [key, { ...info, revokedAt: info.revokedAt ?? now }] as const);
  await writeEntries(store, revoked);
  return revoked.map(([, info]) => info);
}

/** The token whose secret has this hash, if it is in force. */
export async function findToken(store: Store, hash: string): Promise<TokenInfo | undefined> {
  const info = await readEntry<TokenInfo>(store, TOKEN_PREFIX + hash);
  return info && stateOf(info, store.now()) === "active" ? info : undefined;
}

export function stateOf({ revokedAt, expiresAt }: TokenInfo, now: number): "active" | "expired" | "revoked" {
  if (revokedAt !== undefined) return "revoked";
  return expiresAt !== undefined && Date.parse(expiresAt) <= now ? "expired" : "active";
}

/** 256 random bits, so that a plain hash is enough to store. */
export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

function mint(options: TokenOptions, now: number): { token: string; key: string; info: TokenInfo } {
  const { id, kind, tenant = kind === "admin" ? undefined : DEFAULT_TENANT, roles = [], expires } = options;
  const token = `cs_${newSecret()}`;
  const hash = sha256(token);
  const expiresAt = expires === undefined ? undefined : iso(now + (parseDuration(expires) ?? 0));
  const info = {
    handle: `tok_${hash.slice(0, 12)}`,
    id,
    kind,
    tenant,
    roles: [...roles],
    createdAt: iso(now),
    expiresAt,
  };
  return { token, key: TOKEN_PREFIX + hash, info };
}

async function allTokens(store: Store): Promise<{ key: string; info: TokenInfo }[]> {
  const tokens: { key: string; info: TokenInfo }[] = [];
  for await (const { key, text } of entriesUnder(store, TOKEN_PREFIX)) tokens.push({ key, info: JSON.parse(text) });
  return tokens.sort((left, right) => Date.parse(left.info.createdAt) - Date.parse(right.info.createdAt));
}
