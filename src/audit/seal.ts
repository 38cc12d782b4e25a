import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { z } from "zod";
import { CountersignError } from "../util/errors.js";
import { parseInput } from "../util/problems.js";
import type { Link } from "./chains.js";

/** Plain JSON. Keep it where whoever can write to the ledger cannot reach it. */
export interface Seal {
  format: "countersign.seal.1";
  at: string;
  /** PEM. */
  publicKey: string;
  /** The end of every chain. */
  heads: Link[];
  /** Ed25519 over the JSON text of `[format, at, heads]`, in base64. */
  signature: string;
}

const sealSchema = z.object({
  format: z.literal("countersign.seal.1", "this is not a seal that this version can read"),
  at: z.string(),
  publicKey: z.string(),
  heads: z.array(z.tuple([z.string(), z.string(), z.int(), z.string()])),
  signature: z.string(),
});

export function readSeal(given: unknown): Seal {
  return parseInput(sealSchema, given, "The seal", "invalid_file");
}

export function readKey(pem: string, kind: "private" | "public"): KeyObject {
  try {
    const key = kind === "private" ? createPrivateKey(pem) : createPublicKey(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // OpenSSL's own message says nothing that would help.
  }
  throw new CountersignError("invalid_file", `The key is not an unencrypted Ed25519 ${kind} key in PEM form.`);
}

export function signHeads(heads: Link[], now: number, key: KeyObject): Seal {
  const unsigned = { format: "countersign.seal.1", at: new Date(now).toISOString(), heads } as const;
  const publicKey = createPublicKey(key).export({ type: "spki", format: "pem" }).toString();
  return { ...unsigned, publicKey, signature: sign(null, signedBytes(unsigned), key).toString("base64") };
}

export function isSignedBy(seal: Seal, key: KeyObject): boolean {
  return verify(null, signedBytes(seal), key, Buffer.from(seal.signature, "base64"));
}

function signedBytes({ format, at, heads }: Pick<Seal, "format" | "at" | "heads">): Buffer {
  return Buffer.from(JSON.stringify([format, at, heads]));
}
