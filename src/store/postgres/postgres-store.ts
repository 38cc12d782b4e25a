import { gateClosed } from "../../util/errors.js";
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
import { ofOlderFormat, readOnlyStore } from "./read-only.js";
import { type Run, Server, type Timeouts } from "./server.js";
import { freeze } from "./snapshot.js";

/** `now` replaces the server's clock. */
export async function openPostgres(
  location: string | PostgresPool,
  now?: () => number,
  timeouts?: Timeouts,
  warn?: (message: string) => void,
  { readOnly = false } = {},
): Promise<Store> {
  const server = new Server(readAddress(location), timeouts);
  if (warn) server.warn = warn;
  const clock = new ServerClock();
  try {
    return await (readOnly ? openToRead : openToWrite)(server, clock, now);
  } catch (error) {
    server.end();
    throw storeFault(server.address.name, error, "store_unavailable");
  }
}

async function openToRead(server: Server, clock: ServerClock, now: (() => number) | undefined): Promise<Store> {
  const format = await server.use("reads", async (run) => {
    await readClock(run, clock);
    return olderFormat(server, run);
  });
  const store = postgresStore(server, clock, now);
  return format === undefined ? readOnlyStore(store, server, now) : ofOlderFormat(store, server.address.name, format);
}

async function openToWrite(server: Server, clock: ServerClock, now: (() => number) | undefined): Promise<Store> {
  const mustPause = !(await opensAsItIs(server, clock)) && (await prepare(server, clock));
  const store = postgresStore(server, clock, now);
  // Any step pauses a restored dump first. This one makes the pause show from the start.
  if (mustPause) await store.transact({}, () => ({ value: undefined }));
  return store;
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
  const { schema, timeouts } = server;
  const storeNow = now ?? (() => clock.now());
  const notifier = new Notifier(server);
  const commits = new GroupCommit(server, { clock, now, onCommit: (ids) => notifier.announce(ids) });
  // The search for overdue actions calls this several times a second, which keeps an idle node's clock right.
  const readNow = async (): Promise<number> => now?.() ?? server.read((run) => readClock(run, clock));

  return {
    now: storeNow,
    transact: (needs, step) => (server.closing ? Promise.reject(gateClosed()) : commits.add(needs, step)),
    ...postgresReads(schema, (query) => server.read(query), readNow),
    onChange: (listener) => notifier.listen(listener),
    freeze: () => server.guard(() => freeze(server)),
    backup: (path) => server.guard(async () => (await import("./copy.js")).backUp(server, path, storeNow())),
    scrub: () =>
      server
        .guard(() => server.use("bulk", (run) => run(`VACUUM ${schema}.actions, ${schema}.events, ${schema}.entries`)))
        .then(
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
