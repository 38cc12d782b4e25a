import { generateKeyPairSync } from "node:crypto";
import { readKey, readSeal, type Seal } from "../audit/seal.js";
import { CountersignError, messageOf } from "../util/errors.js";
import { readText } from "../util/files/encoding.js";
import { refuseExisting, writeNewFile } from "./new-file.js";

const MOST_KEY_BYTES = 64 * 1024;
const MOST_SEAL_BYTES = 500 * 1024 * 1024;

/** Writes a private key that only its owner can read, and the public key beside it. Returns the latter's path. */
export async function createKeyFiles(path: string): Promise<string> {
  const publicPath = `${path}.pub`;
  for (const each of [path, publicPath]) refuseExisting(each);
  const { privateKey, publicKey } = generateKeyPairSync("ed25519", {
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
  await writeNewFile(path, privateKey, 0o600);
  await writeNewFile(publicPath, publicKey);
  return publicPath;
}

export function readKeyFile(path: string, kind: "private" | "public"): Promise<string> {
  return readChecked(path, MOST_KEY_BYTES, (pem) => {
    readKey(pem, kind);
    return pem;
  });
}

export function readSealFile(path: string): Promise<Seal> {
  return readChecked(path, MOST_SEAL_BYTES, (text) => readSeal(parseSeal(text)));
}

// The parser's own message quotes the text, which may be a private key that was named by mistake.
function parseSeal(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("It is not a seal: it is not JSON, or it was cut short.");
  }
}

async function readChecked<T>(path: string, mostBytes: number, check: (text: string) => T): Promise<T> {
  const text = await readText(path, mostBytes, "invalid_file");
  try {
    return check(text);
  } catch (error) {
    throw new CountersignError("invalid_file", `${path}: ${messageOf(error)}`, { cause: error });
  }
}
