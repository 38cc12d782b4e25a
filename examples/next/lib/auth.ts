// Stands in for your own sign-in. It has two accounts, and no limit on guesses.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { cookies } from "next/headers";
import { pool } from "./db";

const PEOPLE = [
  { id: "customer", role: "customer", passwordVariable: "CUSTOMER_PASSWORD" },
  { id: "finance", role: "finance", passwordVariable: "FINANCE_PASSWORD" },
] as const;

const hash = (text: string) => createHash("sha256").update(text).digest();

/** A secret that is not set matches nothing. */
export function isSecret(given: string, secret: string | undefined) {
  return !!secret && timingSafeEqual(hash(given), hash(secret));
}

export async function signIn(id: string, password: string) {
  const person = PEOPLE.find((each) => each.id === id);
  if (!person || !isSecret(password, process.env[person.passwordVariable])) return false;
  const token = randomBytes(32).toString("base64url");
  await pool.query("INSERT INTO sessions VALUES ($1, $2, now() + interval '8 hours')", [hash(token), id]);
  const secure = process.env.NODE_ENV === "production";
  (await cookies()).set("session", token, { httpOnly: true, sameSite: "lax", secure });
  return true;
}

export async function signOut() {
  await pool.query("DELETE FROM sessions WHERE token_hash = $1", [await tokenHash()]);
  (await cookies()).delete("session");
}

export async function currentPerson() {
  const token = await tokenHash();
  const { rows } = await pool.query("SELECT person FROM sessions WHERE token_hash = $1 AND expires > now()", [token]);
  return PEOPLE.find(({ id }) => id === rows[0]?.person);
}

async function tokenHash() {
  return hash((await cookies()).get("session")?.value ?? "");
}
