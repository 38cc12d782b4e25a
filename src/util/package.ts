import { join } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../../package.json" with { type: "json" };

export const version = manifest.version;

/** The path of a file in `dist/`. This module is two folders below the package's root, in the source and in the build. */
export function builtFile(path: string): string {
  return join(fileURLToPath(import.meta.url), "../../../dist", path);
}
