import { once } from "node:events";
import { connect, createServer } from "node:net";
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { MIGRATIONS } from "../../src/store/postgres/migrations.js";
import { openPostgres } from "../../src/store/postgres/postgres-store.js";
import { deferred } from "../support/time.js";

/** Long enough that a starved process never meets one. */
const PATIENT = { idleMs: 100_000, waitMs: 100_000, answerMs: 100_000, connectMs: 100_000 };

export async function storeAt(url, { now, warn, ...timeouts } = {}) {
  const store = await openPostgres(url, now, { ...PATIENT, ...timeouts }, warn);
  onTestFinished(() => store.close());
  return store;
}

/** A text that is sent only with a commit's writes. */
export const SAVE = '"writer":';

/** A text that is sent only with a commit that follows no load. */
export const GUESS = '"follows":';

/** Makes the tables of an empty ledger of format 1 in a schema that exists, through an `outsider`. */
export function createFormat1(sql, schema) {
  return sql(`SET search_path = ${schema}; ${MIGRATIONS[0](schema)}; INSERT INTO settings VALUES ('format', '1')`);
}

export const schemaOf = (url) => new URL(url).searchParams.get("schema");

export function changed(url, parts) {
  return Object.assign(new URL(url), parts).href;
}

/** A connection that goes round the gate. It resolves to a function from SQL to rows. */
export async function outsider(url) {
  const client = new pg.Client({ connectionString: url });
  await client.on("error", () => {}).connect();
  onTestFinished(() => client.end());
  await client.query(`SET search_path = ${schemaOf(url) ?? "public"}`);
  return async (sql, values) => [await client.query(sql, values)].flat().at(-1).rows;
}

/** Resolves once that many statements on this ledger are waiting for a lock. */
export async function untilBlocked(url, count = 1) {
  const sql = await outsider(url);
  const waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND position($1 IN query) > 0";
  const blocked = async () => (await sql(waiting, [schemaOf(url)])).length;
  await expect.poll(blocked, { timeout: 60_000, interval: 10 }).toBeGreaterThanOrEqual(count);
}

/** Adds one to the number under a key, and resolves to the sum. */
export function increment(store, key = "n", needs = {}) {
  return store.transact({ entries: [key], ...needs }, ({ entries }) => {
    const value = Number(entries.get(key) ?? 0) + 1;
    return { value, writes: { entries: [{ key, text: String(value) }] } };
  });
}

/** A relay on loopback, between a store and the test's own server, that can be told to misbehave. */
export async function relayTo(url) {
  const traps = [];
  const sent = [];
  const sockets = new Set();
  let isOpen = true;
  let received = 0;
  const relay = createServer({ noDelay: true }, (client) => {
    if (!isOpen) return void client.destroy();
    const server = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true });
    let isCaught = false;
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from.on("error", () => {}).on("close", () => isCaught || to.destroy()));
    }
    server.on("data", (chunk) => {
      received += chunk.length;
      if (!isCaught) client.write(chunk);
    });
    client.on("data", (chunk) => {
      if (isCaught) return;
      sent.push(String(chunk));
      const index = traps.findIndex((trap) => chunk.includes(trap.text) && trap.skip-- === 0);
      if (index === -1) return void server.write(chunk);
      isCaught = true;
      traps.splice(index, 1)[0].resolve({
        cutClient: () => client.destroy(),
        cutServer: () => server.destroy(),
        /** Passes the message on, and swallows the answer. */
        async deliver() {
          server.write(chunk);
          await once(server, "data");
        },
        /** Passes on the start of the message, up to an index as `slice` takes it. */
        deliverUpTo: (end) => new Promise((resolve) => server.write(chunk.subarray(0, end), resolve)),
        /** Ends the server's side once it has read what was sent. */
        endServer: () => once(server.end(), "close"),
        /** Passes the message on, and all goes on as usual. */
        resume() {
          isCaught = false;
          server.write(chunk);
        },
      });
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    relay.close();
    cutAll();
  });
  return {
    url: changed(url, { port: relay.address().port }),
    sent,
    bytesReceived: () => received,
    cutAll,
    refuse: (refusing) => {
      isOpen = !refusing;
    },
    /** Holds back the next message that has this text, once `skip` of them have passed. */
    catch(text, skip = 0) {
      const trap = Object.assign(deferred(), { text, skip });
      traps.push(trap);
      return trap.promise;
    },
  };
}
