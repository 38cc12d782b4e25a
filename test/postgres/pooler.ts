import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { eventually } from "../recovery/support.js";
import { freePort, serverFolder, unprivileged } from "../support/postgres.js";
import { skipWithout } from "../support/shared.js";
import { changed, outsider } from "./support.js";

/** Starts PgBouncer in transaction mode, with two connections to the server. Resolves to the URL through it. */
export async function poolerTo(context, direct) {
  const program = ["/usr/sbin/pgbouncer", "/usr/bin/pgbouncer"].find(existsSync);
  skipWithout(context, "PgBouncer", program);
  const [folder, port] = [serverFolder(), await freePort()];
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const { username, password, port: serverPort } = new URL(direct);
  const file = (name) => join(folder, name);
  writeFileSync(file("users"), `"${username}" "${password}"`);
  writeFileSync(
    file("ini"),
    `[databases]\n* = host=127.0.0.1 port=${serverPort}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}
unix_socket_dir =\nauth_file = ${file("users")}\npidfile = ${file("pid")}\npool_mode = transaction\ndefault_pool_size = 2`,
  );
  spawn(...unprivileged(program, [file("ini")]), { cwd: folder, stdio: "ignore" });
  await eventually(() => existsSync(file("pid")) && readFileSync(file("pid"), "utf8")).toMatch(/\d/);
  const pid = Number(readFileSync(file("pid"), "utf8"));
  onTestFinished(() => void process.kill(pid, "SIGTERM"));
  const store = changed(direct, { port });
  await eventually(() => outsider(changed(store, { search: "" })).then(() => true)).toBe(true);
  return store;
}
