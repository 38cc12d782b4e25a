// What the writers of each format's fixture share.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { POSTGRES_BIN, startPostgres } from "../support/postgres.js";

/** Writes a ledger of each store under `target`. `fill` makes one, and saves what the tests need to know of it. */
export async function writeFixture(target, fill) {
  if (!target) throw new Error("Name the folder to write to.");
  const { privateKey, publicKey } = generateKeyPairSync("ed25519", {
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
  const fillIn = (folder, store) => {
    const save = (name, value) => writeFileSync(join(target, folder, name), `${JSON.stringify(value, null, 2)}\n`);
    mkdirSync(join(target, folder), { recursive: true });
    return fill(store, { privateKey, save });
  };

  const file = resolve(target, "sqlite/ledger.db");
  for (const suffix of ["", "-wal", "-shm"]) rmSync(file + suffix, { force: true });
  await fillIn("sqlite", file);

  const server = await startPostgres();
  await fillIn("postgres", server.url);
  const flags = ["--schema=countersign", "--inserts", "--no-owner", "--no-privileges"];
  const dump = execFileSync(join(POSTGRES_BIN, "pg_dump"), [...flags, server.url], { encoding: "utf8" });
  // Without psql's own two commands, any client can run it.
  writeFileSync(join(target, "postgres/ledger.sql"), dump.replace(/^\\(un)?restrict .*\n/gm, ""));

  writeFileSync(join(target, "public-key.pem"), publicKey);
  const sums = readdirSync(target, { recursive: true })
    .filter((name) => statSync(join(target, name)).isFile() && !["SHA256SUMS", "write.ts"].includes(name))
    .sort()
    .map((name) => `${hash("sha256", readFileSync(join(target, name)))}  ${name}\n`);
  writeFileSync(join(target, "SHA256SUMS"), sums.join(""));
}
