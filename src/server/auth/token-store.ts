import { Collection } from "../../core/collection.js";

export const TOKEN_KINDS = ["agent", "approver", "admin"] as const;

export type TokenKind = (typeof TOKEN_KINDS)[number];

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

/** By the hash of the secret. */
export const TOKENS = new Collection<TokenInfo>("token/");
