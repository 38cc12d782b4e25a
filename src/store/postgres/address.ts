import { CountersignError } from "../../util/errors.js";
import { maskUrl } from "../url.js";

export interface Address {
  /** For the driver alone. */
  url: string;
  /** The URL with its password masked. */
  name: string;
  /** The schema that holds the ledger. It needs no escaping, only quotes. */
  schema: string;
  /** Neither the URL nor the environment says whether to use TLS. */
  isTlsUnspecified: boolean;
}

export function readAddress(url: string): Address {
  const name = maskUrl(url);
  const refuse = (problem: string): CountersignError =>
    new CountersignError("store_unavailable", `The store ${name} is not a valid URL: ${problem}.`);
  // The parser's own error holds its input, so it is never passed on. The host may be left out for a socket.
  const parsed = URL.parse(url) ?? URL.parse(url.replace("@/", "@socket/"));
  // With such a character in a password, the start of the password would be taken for a port, and be shown.
  if (!parsed || `${parsed.pathname}${parsed.search}`.includes("@") || url.includes("#")) {
    throw refuse("write postgres://user:password@host:port/database, and percent-encode any @, /, ? or # in a part");
  }
  const schema = parsed.searchParams.get("schema") ?? "countersign";
  if (!/^[a-z_][a-z0-9_]{0,62}$/.test(schema)) {
    throw refuse("its schema must be up to 63 lower-case letters, digits and underscores, and not start with a digit");
  }
  const namesTls = [...parsed.searchParams.keys()].some((key) => key.startsWith("ssl"));
  return { url, name, schema, isTlsUnspecified: !namesTls && !process.env.PGSSLMODE };
}
