import { readFile } from "node:fs/promises";
import { getMimeType } from "hono/utils/mime";
import { builtFile } from "../util/package.js";
import { Refusal, type Reply } from "./problem.js";

/** No part starts with a dot, so a path that fits cannot leave the folder. */
const FILE = /^(\/[\w-][\w.-]*)+\.\w+$/;

/** One of the inbox's built files, if the path names one. Its pages are all in the URL's hash. */
export async function inboxFile(path: string): Promise<Reply | undefined> {
  const name = path === "/" ? "/index.html" : path;
  const body =
    name.length < 200 && FILE.test(name) && (await readFile(builtFile(`inbox${name}`)).catch(() => undefined));
  if (!body && path === "/")
    throw new Refusal(404, "not_found", "This build has no inbox. The API is at /openapi.json.");
  if (!body) return undefined;
  // The bundler puts a digest in each name under assets/.
  const caching = name.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache";
  const headers = { "content-type": getMimeType(name) ?? "application/octet-stream", "cache-control": caching };
  return { status: 200, headers, body };
}
