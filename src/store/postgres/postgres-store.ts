import { CountersignError, gateClosed } from "../../util/errors.js";
import type { Store } from "../store.js";
import type { PostgresPool } from "../url.js";
import { readAddress } from "./address.js";
import { SERVER_NOW, ServerClock } from "./clock.js";
import { Disconnected, storeFault } from "./faults.js";
import { GroupCommit } from "./group-commit.js";
import { hasLedger, isReady, migrate, olderFormat, requireUsable } from "./migrations.js";
import { Notifier } from "./notifier.js";
import { isRestored } from "./origin.js";
import { postgresReads } from "./queries.js";
import { type Run, Server, type Timeouts } from "./server.js";
import { freeze } from "./snapshot.js";

/** `now` replaces the server's clock. */
export async function openPostgres(
  location: string | PostgresPool,
  now?: () => number,
  timeouts?: Timeouts,
  warn?: (message: string) => void,
  { migrates = true } = {},
): Promise<Store> {
  const server = new Server(readAddress(location), timeouts);
  if (warn) server.warn = warn;
  const clock = new ServerClock();
  try {
    if (await opensAsItIs(server, clock)) return postgresStore(server, clock, now);
    const format = migrates ? undefined : await server.use("reads", (run) => olderFormat(server, run));
    if (format !== undefined) {
      await server.use("reads", (run) => readClock(run, clock));
      return ofOlderFormat(postgresStore(server, clock, now), server.address.name, format);
    }
    const mustPause = await prepare(server, clock);
    const store = postgresStore(server, clock, now);
    // Any step pauses a restored dump first. This one makes the pause show from the start.
    if (mustPause) await store.transact({}, () => ({ value: undefined }));
    return store;
  } catch (error) {
    server.end();
    throw storeFault(server.address.name, error, "store_unavailable");
  }
}

/** Its tables can be read as they are. Steps need today's functions, and a backup would have today's format. */
function ofOlderFormat(store: Store, name: string, format: number): Store {
  const refuse = async (): Promise<never> => {
    throw new CountersignError(
      "store_unavailable",
      `The ledger ${name} has the older format ${format}, and was left as it is. Run this command with the version ` +
        'that wrote it, or upgrade it first. See "Upgrade" in Countersign\'s docs/guides/operate.md.',
    );
  };
  return { ...store, transact: refuse, backup: refuse };
}

/** The usual case takes one round trip, on the connection that the first step will use. */
async function opensAsItIs(server: Server, clock: ServerClock): Promise<boolean> {
  const sql = `SELECT ${SERVER_NOW} WHERE ${isReady(server.schema)} AND NOT ${isRestored(server.address.schema)}`;
  const { run, release } = await server.connect("steps");
  const askedAt = Date.now();
  try {
    const [[time] = []] = await run<[number]>(sql);
    if (time !== undefined) clock.observe(time, askedAt);
    return time !== undefined;
  } catch (error) {
    // There may be no ledger yet. Any other fault is met again by `prepare`, which names it.
    release(error instanceof Disconnected);
    return false;
  } finally {
    release(false);
  }
}

/** Creates or migrates the ledger, or says why it cannot be used. Resolves to whether it is a dump that must be paused. */
function prepare(server: Server, clock: ServerClock): Promise<boolean> {
  return server.use("bulk", async (run) => {
    await readClock(run, clock);
    requireUsable(server.address.name, await migrate(server, run));
    // A read-only role cannot pause a restored dump. It cannot run actions either, so it may open one to verify it.
    const mayWrite = `has_table_privilege('${server.schema}.settings', 'UPDATE')
      AND current_setting('transaction_read_only') = 'off'`;
    const [row] = await run<[boolean]>(`SELECT ${isRestored(server.address.schema)} AND ${mayWrite}`);
    return row?.[0] === true;
  });
}

/** It creates nothing. */
export async function postgresLedgerExists(url: string): Promise<boolean> {
  const server = new Server(readAddress(url));
  try {
    return await server.use("reads", (run) => hasLedger(server, run));
  } catch (error) {
    throw storeFault(server.address.name, error, "store_unavailable");
  } finally {
    server.end();
  }
}

async function readClock(run: Run, clock: ServerClock): Promise<number> {
  const askedAt = Date.now();
  const [[time] = [askedAt]] = await run<[number]>(`SELECT ${SERVER_NOW}`);
  clock.observe(time, askedAt);
  return time;
}

function postgresStore(server: Server, clock: ServerClock, now: (() => number) | undefined): Store {
  const { schema, address, timeouts } = server;
  const storeNow = now ?? (() => clock.now());
  const notifier = new Notifier(server);
  const commits = new GroupCommit(server, { clock, now, onCommit: (ids) => notifier.announce(ids) });
  const guard = <T>(work: () => Promise<T>): Promise<T> =>
    server.retry(work).catch((error: unknown) => {
      throw server.closing ? gateClosed() : storeFault(address.name, error);
    });
  const read = <T>(query: (run: Run) => Promise<T>): Promise<T> => guard(() => server.use("reads", query));
  // The search for overdue actions calls this several times a second, which keeps an idle node's clock right.
  const readNow = async (): Promise<number> => now?.() ?? read((run) => readClock(run, clock));

  return {
    now: storeNow,
    transact: (needs, step) => (server.closing ? Promise.reject(gateClosed()) : commits.add(needs, step)),
    ...postgresReads(schema, read, readNow),
    onChange: (listener) => notifier.listen(listener),
    freeze: () => guard(() => freeze(server)),
    backup: (path) => guard(async () => (await import("./copy.js")).backUp(server, path, storeNow())),
    scrub: () =>
      guard(() =>
        server.use("bulk", (run) => run(`VACUUM ${schema}.actions, ${schema}.events, ${schema}.entries`)),
      ).then(
        () => true,
        () => false,
      ),
    async close() {
      if (server.closing) return;
      server.closing = true;
      const cutOff = setTimeout(() => server.end(), timeouts.idleMs);
      await commits.idle();
      await notifier.close();
      clearTimeout(cutOff);
      server.end();
    },
  };
}
