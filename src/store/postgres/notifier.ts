import type pg from "pg";
import { SECOND } from "../../util/duration.js";
import { roundTrip } from "./round-trip.js";
import type { Server } from "./server.js";

/** A node sends at most one batch of notices in this time. */
const NOTICE_GAP_MS = 25;
/** A payload holds 8,000 bytes. */
const IDS_PER_NOTICE = 100;

/** The driver has these, and its types leave them out. */
type Client = pg.Client & { processID: number; unref(): void };

/** Tells other nodes which actions have changed. Any notice may be lost, since waiters poll as well. */
export class Notifier {
  readonly #server: Server;
  readonly #listeners: ((actionId: string) => void)[] = [];
  readonly #unsent = new Set<string>();
  #sending: Promise<void> | undefined;
  #isThrottled = false;
  #client: Client | undefined;
  #retry: NodeJS.Timeout | undefined;

  constructor(server: Server) {
    this.#server = server;
  }

  /** A node that does not listen has no background, so it sends none either: they would outlive its calls. */
  announce(actionIds: Iterable<string>): void {
    if (this.#listeners.length === 0) return;
    for (const id of actionIds) this.#unsent.add(id);
    this.#sendSoon();
  }

  listen(listener: (actionId: string) => void): void {
    if (this.#listeners.push(listener) === 1) void this.#connect();
  }

  /** Sends what is left. */
  async close(): Promise<void> {
    clearTimeout(this.#retry);
    this.#client?.connection.stream.destroy();
    await Promise.all([this.#sending, this.#unsent.size > 0 && this.#send()]);
  }

  #sendSoon(): void {
    if (this.#isThrottled || this.#unsent.size === 0) return;
    this.#isThrottled = true;
    const wake = (): void => {
      this.#isThrottled = false;
      this.#sendSoon();
    };
    this.#sending = this.#send().then(() => void setTimeout(wake, NOTICE_GAP_MS).unref());
  }

  // NOTIFY holds one lock for the whole server until its commit ends, so it is kept out of commits that wait for the disk.
  async #send(): Promise<void> {
    const ids = [...this.#unsent];
    this.#unsent.clear();
    const payloads: string[] = [];
    while (ids.length > 0) payloads.push(ids.splice(0, IDS_PER_NOTICE).join(" "));
    const sql = "SELECT set_config('synchronous_commit', 'off', true), pg_notify($1, ids) FROM unnest($2::text[]) ids";
    await this.#server.use("reads", (run) => run(sql, [this.#server.address.schema, payloads])).catch(() => {});
  }

  async #connect(): Promise<void> {
    const { pools, schema, timeouts } = this.#server;
    if (this.#server.closing || !pools?.newClient) return;
    let client: Client | undefined;
    let isPooled = false;
    try {
      client = this.#client = pools.newClient() as Client;
      client.on("notification", ({ payload = "" }) => {
        for (const id of payload.split(" ")) for (const listener of this.#listeners) listener(id);
      });
      const ended = new Promise((resolve) => client?.once("end", resolve));
      const connected = client.connect();
      client.unref();
      await connected;
      // A pooler makes up its own process ids. Behind one, LISTEN would stay on a connection that others go on to use.
      const [backend] = await roundTrip<[number]>(client, "SELECT pg_backend_pid()", undefined, timeouts.answerMs);
      isPooled = backend?.[0] !== client.processID;
      if (!isPooled) await roundTrip(client, `LISTEN ${schema}`, undefined, timeouts.answerMs).then(() => ended);
    } catch {
      // Polling covers the time until the next try.
    }
    client?.end().catch(() => {});
    if (!isPooled && !this.#server.closing) this.#retry = setTimeout(() => void this.#connect(), SECOND).unref();
  }
}
