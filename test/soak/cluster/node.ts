import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { ROOT } from "../../support/shared.js";

/** Starts `countersign serve`. `url` resolves once it listens, or to undefined if it ends first. */
export function startNode(setting, onFault) {
  const args = [join(ROOT, "dist/cli/main.js"), "serve", "--port", "0", "--json"];
  const env = { ...process.env, NODE_ENV: undefined, SOAK_NODE: JSON.stringify(setting) };
  const child = spawn(process.execPath, args, { cwd: setting.folder, env });
  let lastLogged = "";
  child.stderr.on("data", (chunk) => {
    lastLogged = (lastLogged + chunk).slice(-2000);
  });
  const ended = once(child, "close").then(([code, signal]) => {
    if (!child.killed) onFault(`${setting.name} ended with ${signal ?? code}. ${lastLogged}`);
  });
  return {
    url: Promise.race([ended, once(child.stdout, "data").then(([line]) => JSON.parse(line).url)]),
    kill() {
      child.kill("SIGKILL");
      return ended;
    },
  };
}
