import { hash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** Each file's name, digest and modification time. Every reader writes to a `-shm` file, so only its name counts. */
export function filesIn(folder) {
  return readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return name.endsWith("-shm") ? [name] : [name, hash("sha256", readFileSync(path)), statSync(path).mtimeMs];
  });
}
