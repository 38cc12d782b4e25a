import { Collection } from "../../core/collection.js";

export const TOKEN_KINDS = ["agent", "approver", "admin", "auditor", "requester"] as const;

export type TokenKind = (typeof TOKEN_KINDS)[number];

/** All that the ledger knows of a token. */
export interface TokenInfo {
  /** Names this token in lists and logs. It is no secret. */
  handle: string;
  id: string;
  kind: TokenKind;
  /** Absent on an admin's or an auditor's token that covers every tenant. */
  tenant?: string;
  roles: string[];
  createdAt: string;
  expiresAt?: string;
  revokedAt?: string;
}

/** Who sent a request, by a token or the application's sign-in. Callers with one `handle` have the same rights. */
export interface Caller extends Pick<TokenInfo, "handle" | "id" | "kind" | "roles" | "expiresAt"> {
  /** What it may see and change. */
  tenants: readonly string[] | "all";
  /** Its tenant, if it has exactly one, as an agent always does. Without it, `tenants` may still be a list. */
  tenant?: string;
}

/** By the hash of the secret. */
export const TOKENS = new Collection<TokenInfo>("token/");
