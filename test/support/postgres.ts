// A throwaway PostgreSQL server. The soak and the benchmarks use it too, so it needs no test runner.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const DEBIAN = "/usr/lib/postgresql";
const isRoot = process.getuid?.() === 0;

/** The folder of the server's programs: `POSTGRES_BIN`, the newest of Debian's, or one on the path. Undefined if there is none. */
export const POSTGRES_BIN = [
  ...(process.env.POSTGRES_BIN ? [process.env.POSTGRES_BIN] : []),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
    .sort((left, right) => Number(right) - Number(left))
    .map((version) => join(DEBIAN, version, "bin")),
  ...(process.env.PATH ?? "").split(delimiter),
].find((folder) => existsSync(join(folder, "initdb")) && existsSync(join(folder, "postgres")));

/** The server and its pooler refuse to run as root. */
export function unprivileged(program, args) {
  return isRoot ? ["runuser", ["-u", "postgres", "--", program, ...args]] : [program, args];
}

/** A new folder that belongs to whoever runs the server. */
export function serverFolder() {
  const folder = mkdtempSync(join(tmpdir(), "countersign-pg-"));
  if (isRoot) execFileSync("chown", ["postgres", folder]);
  return folder;
}

/** It is below those that the system hands out, so `listen(0)` in another test cannot take it while it is unused. */
export async function freePort() {
  const port = randomInt(10_000, 32_768);
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(probe.close(), "close");
  return port;
}

/** The URL of a ledger that does not exist yet, on the same server. */
export function freshLedger(url) {
  return `${url}?schema=t_${randomUUID().replaceAll("-", "")}`;
}

/** Listens on loopback alone. `settings` are lines of postgresql.conf. `remove` stops it and deletes its files. */
export function startPostgres(settings = {}) {
  const password = randomUUID();
  return startServer(password, settings, ({ folder, run }) => {
    writeFileSync(join(folder, "password"), password, { mode: 0o644 });
    const signIn = ["-U", "gate", `--pwfile=${join(folder, "password")}`];
    // MD5 keeps the many short connections cheap.
    return run("initdb", ...signIn, "--auth=md5", "--encoding=UTF8", "--locale=C", "--no-sync");
  });
}

/** Starts a physical standby of a server, and resolves once that server's commits wait for it. */
export async function startStandby(primary) {
  // A standby that is promoted has none of its own yet, and the copy would inherit the setting.
  const settings = { synchronous_standby_names: "", wal_retrieve_retry_interval: "100ms" };
  const standby = await startServer(new URL(primary.url).password, settings, ({ run }) =>
    run("pg_basebackup", "-d", primary.url, "--write-recovery-conf", "--checkpoint=fast", "--no-sync"),
  );
  await primary.configure({ synchronous_standby_names: "*" });
  const isSynchronous = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'";
  while ((await primary.query(isSynchronous)) === "0") await sleep(20);
  return standby;
}

/** `fill` makes the data folder. */
async function startServer(password, settings, fill) {
  const folder = serverFolder();
  const data = join(folder, "data");
  const command = (name, ...args) => [
    ...unprivileged(join(POSTGRES_BIN, name), ["-D", data, ...args]),
    { cwd: folder },
  ];
  const run = (...args) => promisify(execFile)(...command(...args));
  const start = () => run("pg_ctl", "start", "--wait", "--timeout=300", "-l", join(folder, "log"));
  const remove = () => {
    process.off("exit", remove);
    spawnSync(...command("pg_ctl", "stop", "--mode=immediate"));
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", remove);
  const write = (values) => {
    const lines = Object.entries(values).map(([name, value]) => `${name} = '${value}'\n`);
    appendFileSync(join(data, "postgresql.conf"), lines.join(""));
  };

  await fill({ folder, run });
  const port = await freePort();
  write({ port, listen_addresses: "127.0.0.1", unix_socket_directories: folder, ...settings });
  await start();
  const url = `postgres://gate:${password}@127.0.0.1:${port}/postgres`;
  return {
    url,
    folder,
    start,
    /** `immediate` is a crash: nothing is flushed, and the next start recovers from the log. */
    stop: (mode = "fast") => run("pg_ctl", "stop", "--wait", "--timeout=300", `--mode=${mode}`),
    promote: () => run("pg_ctl", "promote", "--wait", "--timeout=300"),
    /** Changes settings that need no restart. */
    configure(values) {
      write(values);
      return run("pg_ctl", "reload");
    },
    /** Resolves to what `psql` prints. */
    query: async (sql) => (await clientProgram("psql", "-XAtc", sql, url)).stdout.trim(),
    remove,
  };
}

/** Runs one of PostgreSQL's programs, such as `pg_dump`. */
export function clientProgram(name, ...args) {
  return promisify(execFile)(join(POSTGRES_BIN, name), args);
}

/** One address on loopback for whichever server is the primary, as a virtual IP address would be. */
export async function startRouter(first) {
  let target = first;
  const sockets = new Set();
  const router = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: "127.0.0.1", port: Number(new URL(target.url).port), noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => sockets.delete(from) && to.end());
      from.pipe(to);
    }
  });
  await once(router.listen(0, "127.0.0.1"), "listening");
  return {
    url: Object.assign(new URL(first.url), { port: router.address().port }).href,
    pointAt(server) {
      target = server;
    },
    close() {
      router.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
