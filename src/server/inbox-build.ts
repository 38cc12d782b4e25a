// The build replaces this module with its value, so the inbox goes wherever an application's bundler takes the server.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { builtFile } from "../util/package.js";

const folder = builtFile("inbox");

/** What Vite built, by URL path. In base64, so that no bundler rewrites words in it. */
export const INBOX_BUILD: Record<string, string> = Object.fromEntries(
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => [`/${name.replaceAll(sep, "/")}`, readFileSync(join(folder, name), "base64")]),
);
