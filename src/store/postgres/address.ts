import type pg from "pg";
import { CountersignError } from "../../util/errors.js";
import { isPostgresUrl, maskUrl, type PostgresPool } from "../url.js";

export interface Host {
  /** For the driver alone. It names this one host. */
  url: string;
  /** The host and port, as they were written. */
  label: string;
}

export interface Address {
  /** The URL with its password masked. */
  name: string;
  /** The schema that holds the ledger. It needs no escaping, only quotes. */
  schema: string;
  /** The application's pool, or where to open connections. */
  source: { pool: pg.Pool } | { hosts: Host[]; parameters: URLSearchParams };
}

/** The driver reads these otherwise than `psql` does, so they are kept from it. */
const TLS_PARAMETER = /^(ssl(mode|cert|key|rootcert)?|uselibpqcompat)(=|$)/;
/** The start with the credentials, the hosts, the database, and the parameters. */
const PARTS = /^([^/]*\/\/(?:[^/?]*@)?)([^/?]*)([^?]*)\??(.*)$/s;

export function readAddress(location: string | PostgresPool): Address {
  return typeof location === "string" ? readUrl(location) : readPool(location as pg.Pool);
}

export function invalidUrl(name: string, problem: string): CountersignError {
  return new CountersignError("store_unavailable", `The store ${name} is not a valid URL: ${problem}.`);
}

/** A pool that was made from a URL leads to the same ledger as that URL, so that commands find it too. */
function readPool(pool: pg.Pool): Address {
  const { connectionString = "", host = "", database = "" } = pool.options ?? {};
  const name = isPostgresUrl(connectionString) ? maskUrl(connectionString) : `postgres://${host}/${database}`;
  return { name, schema: schemaIn(name, new URLSearchParams(PARTS.exec(connectionString)?.[4])), source: { pool } };
}

function readUrl(url: string): Address {
  const name = maskUrl(url);
  const [, start = "", authority = "", path = "", query = ""] = PARTS.exec(url) ?? [];
  // The parser's own error holds its input, so it is never passed on. The host may be left out for a socket.
  const parses = (host: string): boolean => URL.canParse(`${start}${host || (path && "socket")}${path}`);
  // With such a character in a password, the start of the password would be taken for a port, and be shown.
  if (!authority.split(",").every(parses) || `${path}${query}`.includes("@") || url.includes("#")) {
    const advice = "write postgres://user:password@host:port/database, and percent-encode any @, /, ? or # in a part";
    throw invalidUrl(name, advice);
  }
  const parameters = new URLSearchParams(query);
  const kept = query.split("&").filter((pair) => pair !== "" && !TLS_PARAMETER.test(pair));
  const hosts = hostsIn(name, authority, parameters).map(({ label, inAuthority, overrides }) => ({
    label,
    url: `${start}${inAuthority}${path}?${[...kept, ...overrides].join("&")}`,
  }));
  if (hosts.length > 1 && /standby|read-only/.test(parameters.get("target_session_attrs") ?? "")) {
    throw invalidUrl(name, "its target_session_attrs asks for a standby, and a ledger needs the primary");
  }
  return { name, schema: schemaIn(name, parameters), source: { hosts, parameters } };
}

/** Hosts are listed as `a:1,b:2` before the database, or as `host=a,b&port=1,2` after it. */
function hostsIn(
  name: string,
  authority: string,
  parameters: URLSearchParams,
): { label: string; inAuthority: string; overrides: string[] }[] {
  const listed = authority.split(",");
  const [named, ports] = [parameters.get("host")?.split(","), parameters.get("port")?.split(",") ?? []];
  const labels = named ?? listed;
  if (ports.length > 1 && ports.length !== labels.length) {
    throw invalidUrl(name, "it must give one port, or as many ports as hosts");
  }
  // Of two parameters with one name, the driver takes the last.
  const override = (key: string, values: string[] | undefined, index: number): string[] =>
    values && values.length > 1 ? [`${key}=${encodeURIComponent(values[index] ?? "")}`] : [];
  return labels.map((label, index) => ({
    label,
    inAuthority: listed[index] ?? listed[0] ?? "",
    overrides: [...override("host", named, index), ...override("port", ports, index)],
  }));
}

function schemaIn(name: string, parameters: URLSearchParams): string {
  const schema = parameters.get("schema") ?? "countersign";
  if (/^[a-z_][a-z0-9_]{0,62}$/.test(schema)) return schema;
  const rule = "its schema must be up to 63 lower-case letters, digits and underscores, and not start with a digit";
  throw invalidUrl(name, rule);
}
