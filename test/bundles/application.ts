// The Next.js example as a user has it: taken from the packed package, with that package installed.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../support/shared.js";

/** What programs/frameworks.js imports beside the example's own packages. LangGraph and two model SDKs are left out. */
const FOR_CHECKS = ["@langchain/core", "@openai/agents", "@opentelemetry/api", "@opentelemetry/sdk-trace-base"];

const env = { ...process.env, NODE_ENV: undefined, NEXT_TELEMETRY_DISABLED: "1" };

/** Resolves to all that it printed. */
export async function exec(cwd, program, ...args) {
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout + stderr;
}

/** Installs it in `folder`, with the checks as one more route. */
export async function install(folder) {
  mkdirSync(folder);
  const tarball = join(folder, `../${manifest.name}-${manifest.version}.tgz`);
  await exec(ROOT, "npm", "pack", "--ignore-scripts", "--pack-destination", join(folder, ".."));
  await exec(folder, "tar", "-xzf", tarball, "--strip-components=3", "package/examples/next");
  const more = FOR_CHECKS.map((name) => `${name}@${manifest.devDependencies[name]}`);
  await exec(folder, "npm", "install", "--prefer-offline", "--no-audit", "--ignore-scripts", tarball, ...more);
  cpSync(join(import.meta.dirname, "programs"), join(folder, "app/checks"), { recursive: true });
}
