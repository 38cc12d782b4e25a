import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

/** The peers have a package of their own, so that nobody else installs them. */
export function installPeers(): void {
  if (existsSync(join(import.meta.dirname, "node_modules"))) return;
  console.error("Installing the peers.");
  execSync("npm ci --ignore-scripts", { cwd: import.meta.dirname, stdio: ["ignore", "ignore", "inherit"] });
}
