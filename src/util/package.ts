import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../../package.json" with { type: "json" };

export const version = manifest.version;

/** The path of a file in `dist/`. This module is two folders below the package's root, in the source and in the build. */
export function builtFile(path: string): string {
  return join(fileURLToPath(import.meta.url), "../../../dist", path);
}

let wasFoundBundled: boolean | undefined;

/** Whether this code runs as part of an application's bundle, and not from the package's own files. */
export function isBundled(): boolean {
  // Found once, since the process may later lose sight of the package: it drops privileges, or a deploy replaces it.
  wasFoundBundled ??= runsOutsideThePackage();
  return wasFoundBundled;
}

function runsOutsideThePackage(): boolean {
  try {
    const file = runningFile();
    const path = file.startsWith("file:") ? fileURLToPath(file) : file;
    return JSON.parse(readFileSync(join(path, "../../../package.json"), "utf8")).name !== manifest.name;
  } catch {
    return true;
  }
}

/** Bundlers make `import.meta.url` name the original file, and source maps do that to a stack's text. */
function runningFile(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, {
      stackTraceLimit: 1,
      prepareStackTrace: (_: Error, [site]: NodeJS.CallSite[]) => site?.getFileName(),
    });
    return String(new Error().stack);
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
