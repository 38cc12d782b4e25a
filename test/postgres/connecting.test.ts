// The URLs that `psql` takes, against a server with TLS.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createGate } from "../../src/index.js";
import { ledgerPath } from "../support/gates.js";
import {
  freePort,
  POSTGRES_BIN,
  serverFolder,
  startPostgres,
  startStandby,
  unprivileged,
} from "../support/postgres.js";
import { startProgram } from "../support/processes.js";
import { changed, increment, relayTo, storeAt } from "./support.js";

/** Each role signs in by one method. The certificate is for `localhost` alone. */
const ROLES = {
  scram: "host all scram 127.0.0.1/32 scram-sha-256",
  plain: "hostnossl all plain 127.0.0.1/32 scram-sha-256",
  cleartext: "host all cleartext 127.0.0.1/32 password",
  trusted: "host all trusted 127.0.0.1/32 trust",
};
let server: Awaited<ReturnType<typeof startPostgres>>;
let folder = "";
let certificate = "";
let connections = 0;

beforeAll(async () => {
  if (!POSTGRES_BIN) return;
  folder = serverFolder();
  const [key, rules] = [join(folder, "key.pem"), join(folder, "hba.conf")];
  certificate = join(folder, "certificate.pem");
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  const request = ["req", "-x509", "-nodes", "-newkey", "rsa:2048", ...subject, "-keyout", key, "-out", certificate];
  execFileSync(...unprivileged("openssl", request), { cwd: folder, stdio: "ignore" });
  chmodSync(key, 0o600);
  writeFileSync(rules, [...Object.values(ROLES), "host all,replication gate 127.0.0.1/32 md5", ""].join("\n"));
  const tls = { ssl: "on", ssl_key_file: key, ssl_cert_file: certificate };
  server = await startPostgres({ ...tls, hba_file: rules, fsync: "off" });
  const roles = Object.keys(ROLES).map((role) => `CREATE ROLE ${role} SUPERUSER LOGIN PASSWORD 'secret'`);
  await server.query(["SET password_encryption = 'scram-sha-256'", ...roles].join(";"));
});

afterAll(() => {
  server?.remove();
  if (folder) rmSync(folder, { recursive: true, force: true });
});

function urlOf(who, search) {
  const [username, hostname] = who.split("@");
  const password = username === "gate" ? new URL(server.url).password : "secret";
  return `${changed(server.url, { username, password, hostname })}?${search.replace("FILE", certificate)}`;
}

async function transportOf(url) {
  const name = `test_${++connections}`;
  await increment(await storeAt(`${url}&application_name=${name}`));
  const own = `pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '${name}'`;
  return server.query(`SELECT DISTINCT CASE WHEN ssl THEN 'TLS' ELSE 'plain' END FROM ${own}`);
}

test.each([
  ["gate@localhost", "", "TLS"],
  ["gate@localhost", "sslmode=prefer", "TLS"],
  ["gate@localhost", "sslmode=disable", "plain"],
  ["gate@localhost", "sslmode=require&sslrootcert=FILE", "TLS"],
  ["gate@localhost", "sslmode=require&uselibpqcompat=true", "TLS"],
  ["gate@127.0.0.1", "sslmode=verify-ca&sslrootcert=FILE", "TLS"],
  ["plain@localhost", "", "plain"],
  ["plain@localhost", "sslmode=prefer", "plain"],
  ["plain@localhost", "sslmode=allow", "plain"],
  ["scram@localhost", "channel_binding=require", "TLS"],
  ["scram@localhost", "channel_binding=require&sslmode=require&sslrootcert=FILE", "TLS"],
  ["gate@localhost", "channel_binding=prefer", "TLS"],
])("%s?%s connects by %s", async (who, search, transport) => {
  expect(await transportOf(urlOf(who, search))).toBe(transport);
});

test.each([
  ["gate@localhost", "sslmode=require", "self-signed certificate"],
  ["gate@localhost", "ssl=true", "self-signed certificate"],
  ["gate@localhost", "sslmode=verify-ca", "self-signed certificate"],
  ["gate@localhost", "sslmode=verify-full", "self-signed certificate"],
  ["gate@localhost", "sslrootcert=system", "self-signed certificate"],
  ["gate@127.0.0.1", "sslmode=require&sslrootcert=FILE", "does not match certificate"],
  ["plain@localhost", "sslmode=require&sslrootcert=FILE", "pg_hba.conf"],
  ["plain@localhost", "channel_binding=require", "pg_hba.conf"],
  ["gate@localhost", "channel_binding=require", "did not sign in with SCRAM-SHA-256-PLUS"],
  ["cleartext@localhost", "channel_binding=require", "did not sign in with SCRAM-SHA-256-PLUS"],
  ["trusted@localhost", "channel_binding=require", "did not sign in with SCRAM-SHA-256-PLUS"],
])("%s?%s is refused: %s", async (who, search, problem) => {
  const refusal = { code: "store_unavailable", message: expect.stringContaining(problem) };
  await expect(createGate({ store: urlOf(who, search) })).rejects.toMatchObject(refusal);
});

test("a server with no TLS serves `prefer`, and gets no password under `require`", async () => {
  const relay = await relayTo(ledgerPath());
  for (const search of ["sslmode=require", "channel_binding=require"]) {
    await expect(createGate({ store: `${relay.url}&${search}` })).rejects.toThrow("does not support SSL");
  }
  expect(relay.sent.join()).not.toContain("gate");
  expect(await increment(await storeAt(`${relay.url}&sslmode=prefer`))).toBe(1);
});

test("the environment gives what the URL leaves out", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PGSSLMODE", "require");
  await expect(createGate({ store: urlOf("gate@localhost", "") })).rejects.toThrow("self-signed certificate");
  vi.stubEnv("PGCHANNELBINDING", "require");
  await expect(createGate({ store: urlOf("gate@localhost", "sslmode=prefer") })).rejects.toThrow("SCRAM-SHA-256-PLUS");
});

test("sslrootcert=system trusts the roots of the process, for the right host alone", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("NODE_EXTRA_CA_CERTS", certificate);
  const stores = ["gate@localhost", "gate@127.0.0.1"].map((who) => urlOf(who, "sslrootcert=system"));
  const { output } = await startProgram(`
    for (const store of ${JSON.stringify(stores)}) {
      console.log(await createGate({ store }).then(() => "open", ({ message }) => message));
    }`).ended;
  expect(output).toMatch(/^open\n.*does not match certificate/);
});

// It stops the server, so it comes last.
test("of a list of hosts the primary is used, before a failover and after it", async () => {
  const standby = await startStandby(server);
  onTestFinished(standby.remove);
  const ports = [await freePort(), new URL(standby.url).port, new URL(server.url).port];
  const listing = (some) => server.url.replace(/@.*\//, `@${some.map((port) => `127.0.0.1:${port}`)}/`);
  await expect(createGate({ store: listing(ports.slice(0, 2)) })).rejects.toThrow(/ECONNREFUSED.*it is a standby/);

  const asParameters = `${server.url.replace(/@.*\//, "@/")}?host=${ports.map(() => "127.0.0.1")}&port=${ports}`;
  const stores = [await storeAt(`${listing(ports)}?schema=listed`), await storeAt(`${asParameters}&schema=listed`)];
  expect([await increment(stores[0]), await increment(stores[1])]).toEqual([1, 2]);
  await server.stop("immediate");
  await standby.promote();
  expect([await increment(stores[0]), await increment(stores[1])]).toEqual([3, 4]);
});
