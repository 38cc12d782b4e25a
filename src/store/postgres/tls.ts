import { readFileSync } from "node:fs";
import nodeTls, { type ConnectionOptions } from "node:tls";
import type pg from "pg";
import { CountersignError, messageOf } from "../../util/errors.js";
import { invalidUrl } from "./address.js";

export interface Security {
  /** How to connect, best first. The second is for a server that refuses the first. `false` is without TLS. */
  transports: (ConnectionOptions | false)[];
  channelBinding: string | undefined;
}

const MODES = ["disable", "allow", "prefer", "no-verify", "require", "verify-ca", "verify-full"];
const BINDINGS = ["disable", "prefer", "require"];
/** The driver's own parameter `ssl`, as a mode. */
const SSL_FLAGS = new Map(Object.entries({ true: "require", 1: "require", false: "disable", 0: "disable" }));
const BOUND_MECHANISM = "SCRAM-SHA-256-PLUS";

/** Reads a URL's TLS parameters as `psql` does, except that `require` checks the certificate and the host's name. */
export function readSecurity(name: string, parameters: URLSearchParams): Security {
  const requireOneOf = (key: string, value: string | undefined, known: string[]): void => {
    if (value !== undefined && !known.includes(value))
      throw invalidUrl(name, `${key} must be one of ${known.join(", ")}`);
  };
  const mode = modeIn(parameters);
  const channelBinding = parameters.get("channel_binding") || process.env.PGCHANNELBINDING || undefined;
  requireOneOf("sslmode", mode, MODES);
  requireOneOf("channel_binding", channelBinding, BINDINGS);
  const root = parameters.get("sslrootcert");
  if (root === "system" && !/^(require|verify-)/.test(mode)) {
    throw invalidUrl(name, `sslrootcert=system checks the certificate, and sslmode=${mode} does not. Use verify-full`);
  }
  if (mode === "disable") {
    if (channelBinding === "require") throw invalidUrl(name, "channel_binding=require needs TLS, which it disables");
    return { transports: [false], channelBinding };
  }

  const read = (key: string): Buffer | undefined => {
    const path = parameters.get(key);
    try {
      return path ? readFileSync(path) : undefined;
    } catch (error) {
      throw new CountersignError("store_unavailable", `The ${key} of ${name} cannot be read: ${messageOf(error)}.`);
    }
  };
  const ca = root === "system" ? systemRoots() : read("sslrootcert");
  const tls: ConnectionOptions = { ca, cert: read("sslcert"), key: read("sslkey") };
  const isOptional = mode === "allow" || mode === "prefer";
  const isLenient = isOptional || (mode === "require" && parameters.get("uselibpqcompat") === "true");
  if (mode === "no-verify" || (isLenient && !root)) tls.rejectUnauthorized = false;
  // A public authority signs for anyone, so only a private one's signature is enough without the host's name.
  else if ((isLenient || mode === "verify-ca") && root && root !== "system") tls.checkServerIdentity = () => undefined;
  return { transports: isOptional && channelBinding !== "require" ? [tls, false] : [tls], channelBinding };
}

function modeIn(parameters: URLSearchParams): string {
  const flag = parameters.get("ssl");
  const given = parameters.get("sslmode") || (flag && (SSL_FLAGS.get(flag) ?? flag));
  if (given) return given;
  const impliesTls =
    ["sslrootcert", "sslcert", "sslkey"].some((key) => parameters.get(key)) ||
    parameters.get("sslnegotiation") === "direct";
  return impliesTls ? "verify-full" : process.env.PGSSLMODE || "prefer";
}

/** Node's own roots, and from Node 22.15 the operating system's too. */
function systemRoots(): string[] | undefined {
  const { getCACertificates } = nodeTls as { getCACertificates?(kind: string): string[] };
  return getCACertificates && [...getCACertificates("default"), ...getCACertificates("system")];
}

/**
 * Fails a sign-in that is not bound to its TLS connection, before any password is sent. The driver only prefers
 * binding. Call it before the client connects, so that these listeners come before the driver's.
 */
export function requireChannelBinding({ connection }: pg.Client): void {
  let isBound = false;
  const refuse = (): void => {
    connection.stream.destroy();
    const problem = `channel_binding=require, but the server did not sign in with ${BOUND_MECHANISM}`;
    connection.emit(
      "error",
      new Error(`${problem}. Give the role a scram-sha-256 password, and ask for it in pg_hba.conf`),
    );
  };
  connection
    .on("authenticationCleartextPassword", refuse)
    .on("authenticationMD5Password", refuse)
    .on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      if (!mechanisms.includes(BOUND_MECHANISM)) refuse();
    })
    // The driver checks the server's proof in this message, and fails the sign-in if it is wrong.
    .on("authenticationSASLFinal", () => {
      isBound = true;
    })
    .once("readyForQuery", () => isBound || refuse());
}
