import { getMimeType } from "hono/utils/mime";
import { ownValue } from "../util/json.js";
import type { Reply } from "./problem.js";

/** One of the inbox's built files, if the path names one. Its pages are all in the URL's hash. */
export async function inboxFile(path: string): Promise<Reply | undefined> {
  const name = path === "/" ? "/index.html" : path;
  const encoded = ownValue((await import("./inbox-build.js")).INBOX_BUILD, name);
  if (encoded === undefined) return undefined;
  // The bundler puts a digest in each name under assets/.
  const caching = name.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache";
  const headers = { "content-type": getMimeType(name) ?? "application/octet-stream", "cache-control": caching };
  return { status: 200, headers, body: Buffer.from(encoded, "base64") };
}
