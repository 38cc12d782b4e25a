import { randomBytes } from "node:crypto";
import { z } from "zod";
import { Collection } from "../../core/collection.js";
import { DEFAULT_TENANT } from "../../core/principal.js";
import { iso } from "../../core/views.js";
import { type Gate, type GateServices, servicesOf } from "../../gate/index.js";
import { sha256 } from "../../util/digest.js";
import { parseDuration } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";
import { name } from "../../util/fields.js";
import { duration, oneOf, parseInput, strictObject } from "../../util/problems.js";
import { TOKEN_KINDS, TOKENS, type TokenInfo, type TokenKind } from "./token-store.js";

export interface TokenOptions {
  /** Who holds it: an agent's principal id, or the name on a person's votes. */
  id: string;
  kind: TokenKind;
  /** The default is `default`, but an admin's or an auditor's token without one covers every tenant. */
  tenant?: string;
  roles?: readonly string[];
  /** A duration, such as `90d`. The default is never. */
  expires?: string;
}

/** `token` is the secret. Only its hash is kept. */
export type NewToken = TokenInfo & { token: string };

export const TOKEN_PREFIX = "cs_";

/** Who revokes a grant that ends with its granter's tokens. */
export const TOKEN_REVOKED = "token revocation";

/** When a server first started on the ledger. */
const SERVER = new Collection<string>("server/");
const FIRST_START = "first-start";

const tokenOptions = strictObject({
  id: name,
  kind: oneOf(TOKEN_KINDS),
  tenant: name.optional(),
  roles: z.array(name).max(100).optional(),
  expires: duration.optional(),
});

/** Makes a token that every server on this ledger accepts. */
export async function createToken(gate: Gate, options: TokenOptions): Promise<NewToken> {
  const { entries, now } = servicesOf(gate);
  const { token, hash, info } = mint(parseInput(tokenOptions, options, "token"), now());
  await entries.write([TOKENS.put(hash, info)]);
  return { token, ...info };
}

/** An admin token, for the first server that asks on a ledger which has none. */
export async function createFirstToken(gate: Gate): Promise<NewToken | undefined> {
  const { entries, now } = servicesOf(gate);
  const isNeeded = !(await listTokens(gate)).some(({ kind }) => kind === "admin");
  const { token, hash, info } = mint({ id: "admin", kind: "admin" }, now());
  return entries.update([SERVER.key(FIRST_START), TOKENS.key(hash)], (loaded) => {
    if (!isNeeded || SERVER.read(loaded, FIRST_START)) return { value: undefined };
    const saved = [SERVER.put(FIRST_START, info.createdAt), TOKENS.put(hash, info)];
    return { value: { token, ...info }, writes: { entries: saved } };
  });
}

/** Oldest first, with those that have expired or been revoked. */
export async function listTokens(gate: Gate): Promise<TokenInfo[]> {
  return (await allTokens(servicesOf(gate))).map(({ info }) => info);
}

/** Revokes the token with this handle, or all the tokens with this id, and ends their sign-ins and their holder's grants. */
export async function revokeToken(
  gate: Gate,
  handleOrId: string,
  { tenant }: { tenant?: string } = {},
): Promise<TokenInfo[]> {
  const services = servicesOf(gate);
  const all = (await allTokens(services)).filter(({ info }) => tenant === undefined || info.tenant === tenant);
  const byHandle = all.filter(({ hash, info }) => info.handle === handleOrId || hash === sha256(handleOrId));
  const found = byHandle.length > 0 ? byHandle : all.filter(({ info }) => info.id === handleOrId);
  if (found.length === 0) throw new CountersignError("not_found", "No token has that handle or id.");
  if (new Set(found.map(({ info }) => info.tenant)).size > 1) {
    throw new CountersignError(
      "invalid_usage",
      "Several tenants have tokens with that id. Name a tenant, or a handle.",
    );
  }
  const now = iso(services.now());
  const revoked = found.map(({ hash, info }) => [hash, { ...info, revokedAt: info.revokedAt ?? now }] as const);
  await services.entries.write(revoked.map(([hash, info]) => TOKENS.put(hash, info)));
  await endGrantsOf(gate, found[0]?.info.id ?? "");
  return revoked.map(([, info]) => info);
}

/** Ends each grant that the person made with a token, unless they still have one that could make it. */
async function endGrantsOf(gate: Gate, person: string): Promise<void> {
  const { grantsSince, now } = servicesOf(gate);
  const left = (await listTokens(gate)).filter(
    (info) => info.id === person && ["approver", "admin"].includes(info.kind) && stateOf(info, now()) === "active",
  );
  for await (const { grant, source } of grantsSince()) {
    const backs = ({ tenant = source.state.tenant, roles }: TokenInfo): boolean =>
      tenant === source.state.tenant && grant.roles.every((role) => roles.includes(role));
    if (grant.by === person && grant.withToken && !left.some(backs)) await gate.revoke(grant.id, { by: TOKEN_REVOKED });
  }
}

/** The token whose secret has this hash, if it is in force. */
export async function findToken({ entries, now }: GateServices, hash: string): Promise<TokenInfo | undefined> {
  const info = await entries.get(TOKENS, hash);
  return info && stateOf(info, now()) === "active" ? info : undefined;
}

export function stateOf({ revokedAt, expiresAt }: TokenInfo, now: number): "active" | "expired" | "revoked" {
  if (revokedAt !== undefined) return "revoked";
  return expiresAt !== undefined && Date.parse(expiresAt) <= now ? "expired" : "active";
}

/** 256 random bits, so that a plain hash is enough to store. */
export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

function mint(options: TokenOptions, now: number): { token: string; hash: string; info: TokenInfo } {
  const isWide = options.kind === "admin" || options.kind === "auditor";
  const { id, kind, tenant = isWide ? undefined : DEFAULT_TENANT, roles = [], expires } = options;
  const token = TOKEN_PREFIX + newSecret();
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
  return { token, hash, info };
}

async function allTokens({ entries }: GateServices): Promise<{ hash: string; info: TokenInfo }[]> {
  const tokens: { hash: string; info: TokenInfo }[] = [];
  for await (const [hash, info] of entries.list(TOKENS)) tokens.push({ hash, info });
  return tokens.sort((left, right) => Date.parse(left.info.createdAt) - Date.parse(right.info.createdAt));
}
