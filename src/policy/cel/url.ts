import { spend } from "./budget.js";

/** Turning a long host name into ASCII costs its length squared. */
const LONGEST_URL = 16_384;

const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "ws:": 80, "https:": 443, "wss:": 443, "ftp:": 21 };

/** The parts of a URL as `fetch` reads it. A host's final dot is dropped, since it names the same host. */
export function parseUrl(text: string): { scheme: string; host: string; port: bigint; path: string } {
  if (text.length > LONGEST_URL) throw new Error(`url() takes at most ${LONGEST_URL} characters`);
  spend(10 + text.length);
  if (!URL.canParse(text)) throw new Error("url() takes a whole URL, such as https://example.com/a");
  const { protocol, hostname, port, pathname } = new URL(text);
  return {
    scheme: protocol.slice(0, -1),
    host: hostname.toLowerCase().replace(/\.$/, ""),
    port: BigInt(port || (DEFAULT_PORTS[protocol] ?? 0)),
    path: pathname,
  };
}
