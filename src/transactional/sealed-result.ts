// A receipt outlives its action's content, and `prune` cannot reach the application's database. So the result in it is
// encrypted with the action's salt, and erasing the action makes it unreadable.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { fromExactText, toExactText } from "../tools/results/exact.js";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

function keyOf(salt: string): Buffer {
  return createHash("sha256").update(`countersign.receipt.1 ${salt}`).digest();
}

/** Empty for a result that cannot be written down. Its work is done all the same. */
export function sealResult(result: unknown, salt: string): string {
  try {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, keyOf(salt), nonce);
    const text = [cipher.update(toExactText(result)), cipher.final()];
    return Buffer.concat([nonce, ...text, cipher.getAuthTag()]).toString("base64");
  } catch {
    return "";
  }
}

/** Undefined if it is empty or damaged. */
export function unsealResult(sealed: string, salt: string): unknown {
  try {
    const bytes = Buffer.from(sealed, "base64");
    const decipher = createDecipheriv(CIPHER, keyOf(salt), bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const text = [decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()];
    return fromExactText(Buffer.concat(text).toString());
  } catch {
    return undefined;
  }
}
