import { setTimeout as sleep } from "node:timers/promises";
import type { Notification, ServerCapabilities, SubscriptionFilter } from "@modelcontextprotocol/client";
import { LRUCache } from "lru-cache";
import { formatDuration, MINUTE, SECOND } from "../../util/duration.js";
import { endsWithin } from "../../util/ends-within.js";
import { addSecrets } from "../../util/environment.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { secretsGivenTo } from "../config/secrets.js";
import type { ServerSpec } from "../config/server-spec.js";
import { aboutServer, type McpSettings } from "../settings.js";
import { Connection, type ConnectionEvents } from "./connection.js";
import { type Definition, readDefinitions } from "./definitions.js";
import { describeFault } from "./faults.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 32 * SECOND;
/** A call waits for a restart that is due this soon. */
const WORTH_WAITING_MS = 5 * SECOND;
/** Not every server announces a change, so a list older than this is read again before a call. */
const LIST_LASTS_MS = MINUTE;
const MOST_WATCHED = 1000;
const MOST_URI_BYTES = 8192;

export interface UpstreamEvents extends ConnectionEvents {
  warn(message: string): void;
  /** Its tools have been listed, and may have changed. */
  onListed(): void;
}

/** One server over time: its connection, its restarts and its latest tools. */
export class Upstream {
  readonly spec: ServerSpec;
  /** Its tools, by name. They stay while it is down, so that its calls fail with a reason. */
  definitions: ReadonlyMap<string, Definition> = new Map();
  capabilities: ServerCapabilities | undefined;
  instructions: string | undefined;
  readonly #settings: McpSettings;
  readonly #events: UpstreamEvents;
  readonly #closing = new AbortController();
  readonly #warned = new LRUCache<string, true>({ maxSize: 1024 * 1024, sizeCalculation: (_, fault) => fault.length });
  readonly #watched = new Set<string>();
  /** Connections that take no new request, and are still to be closed. */
  readonly #retired = new Set<Connection>();
  #connection: Connection | undefined;
  #connecting: Promise<unknown> = Promise.resolve();
  #dueAt = 0;
  #delayMs = FIRST_DELAY_MS;
  #listing: Promise<void> = Promise.resolve();
  #nextListing: Promise<void> | undefined;
  #listedAt = -Infinity;

  constructor(spec: ServerSpec, settings: McpSettings, events: UpstreamEvents) {
    addSecrets(secretsGivenTo(spec.target));
    this.spec = spec;
    this.#settings = settings;
    this.#events = events;
  }

  get name(): string {
    return this.spec.name;
  }

  get isUp(): boolean {
    return this.#connection !== undefined;
  }

  /** Tries once to connect. Throws a `CountersignError` for a fault of the configuration, and an `Error` for any other. */
  start(): Promise<void> {
    const starting = this.#connect();
    this.#connecting = starting.catch(() => {});
    return starting;
  }

  /** Says why it is down, and tries again until it is up or closed. */
  restart(why: string): void {
    const { signal } = this.#closing;
    if (signal.aborted) return;
    const delayMs = this.#delayMs;
    this.#delayMs = Math.min(delayMs * 2, LONGEST_DELAY_MS);
    this.#dueAt = performance.now() + delayMs;
    this.#events.warn(`${why} Trying again in ${formatDuration(delayMs)}.`);
    this.#connecting = sleep(delayMs, undefined, { signal })
      .then(() => this.#connect())
      .catch((error) => this.restart(messageOf(error)));
  }

  /** The connection, once its tools are known to be current. Rejects if nothing can be sent now. */
  async ready(relist = false): Promise<Connection> {
    if (!this.#connection && this.#dueAt - performance.now() < WORTH_WAITING_MS) await this.#connecting;
    const connection = this.#connection;
    if (!connection) throw new Error("it is down, and is being restarted");
    if (relist) this.#listedAt = -Infinity;
    else await this.#listing;
    if (performance.now() - this.#listedAt < LIST_LASTS_MS) return connection;
    try {
      await this.#relist(connection);
      return connection;
    } catch (error) {
      // The session may have lapsed, or the server may have been replaced.
      if (!("url" in this.spec.target) && this.#connection === connection) throw error;
      this.replace(connection, `stopped answering: ${describeFault(error)}`);
      await this.#connecting;
      if (!this.#connection) throw error;
      return this.#connection;
    }
  }

  /** `ready`, but it also rejects when the time is up. */
  async readyWithin(timeoutMs: number, relist = false): Promise<Connection> {
    const ready = this.ready(relist);
    if (await endsWithin(ready, timeoutMs)) return ready;
    throw new Error("it was not ready in time");
  }

  /** Reconnects. Requests that are open on the old connection may still end there. */
  replace(connection: Connection, why: string): void {
    if (this.#connection !== connection) return;
    this.#connection = undefined;
    this.#retired.add(connection);
    this.release(connection);
    this.restart(`${aboutServer(this.name)} ${why}`);
  }

  /** Call after each request. It closes a replaced connection that has no request left. */
  release(connection: Connection): void {
    if (!this.#retired.has(connection) || connection.open.size > 0) return;
    void connection.close().then(() => this.#retired.delete(connection));
  }

  /** Subscribes to changes to a resource, now and after every restart. */
  async watch(uri: string): Promise<void> {
    if (this.#watched.has(uri)) return;
    if (Buffer.byteLength(uri) > MOST_URI_BYTES) throw new Error(`A watched URI has at most ${MOST_URI_BYTES} bytes.`);
    if (this.#watched.size >= MOST_WATCHED) throw new Error(`At most ${MOST_WATCHED} resources can be watched.`);
    await this.#watchOn(await this.ready(), uri);
    this.#watched.add(uri);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#connecting;
    await Promise.all([this.#connection, ...this.#retired].map((connection) => connection?.close()));
    this.#connection = undefined;
  }

  async #connect(): Promise<void> {
    const { signal } = this.#closing;
    let connection: Connection | undefined;
    const abandon = (): void => void connection?.close();
    const onNotification = (notification: Notification): void => {
      if (notification.method !== "notifications/tools/list_changed") this.#events.onNotification(notification);
      else if (connection) this.#onToolsChanged(connection);
    };
    signal.addEventListener("abort", abandon);
    try {
      const events = { onLog: this.#events.onLog, onNotification };
      connection = await Connection.open(this.spec, this.#settings, events, signal);
      await this.#adopt(connection);
    } catch (error) {
      await connection?.close();
      if (error instanceof CountersignError) throw error;
      throw new Error(`${aboutServer(this.name)} did not start: ${describeFault(error)}`);
    } finally {
      signal.removeEventListener("abort", abandon);
    }
  }

  async #adopt(connection: Connection): Promise<void> {
    const { client } = connection;
    this.capabilities = client.getServerCapabilities();
    this.instructions = client.getInstructions();
    const { tools, prompts, resources } = this.capabilities ?? {};
    const filter = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
      resourcesListChanged: resources?.listChanged,
    };
    // Calls work even if the server refuses to announce changes.
    if (connection.isModern && Object.values(filter).includes(true))
      await this.#listen(connection, filter).catch(() => {});
    await Promise.allSettled([...this.#watched].map((uri) => this.#watchOn(connection, uri)));
    await this.#relist(connection);
    if (!client.transport) throw new Error(`it ${connection.exitReason ?? "closed the connection"}`);

    const startedAt = performance.now();
    client.onclose = () => {
      if (performance.now() - startedAt > LONGEST_DELAY_MS) this.#delayMs = FIRST_DELAY_MS;
      this.replace(connection, `${connection.exitReason ?? "closed the connection"}.`);
    };
    if ("url" in this.spec.target) this.#delayMs = FIRST_DELAY_MS;
    this.#connection = connection;
  }

  async #watchOn(connection: Connection, uri: string): Promise<void> {
    await (connection.isModern
      ? this.#listen(connection, { resourceSubscriptions: [uri] })
      : connection.client.subscribeResource({ uri }));
  }

  async #listen(connection: Connection, filter: SubscriptionFilter): Promise<void> {
    const { closed } = await connection.client.listen(filter);
    const { signal } = this.#closing;
    // Proxies end idle streams. Whatever was announced in the gap is found by listing again.
    const reopen = async (): Promise<void> => {
      await sleep(SECOND, undefined, { signal });
      if (this.#connection !== connection) return;
      await this.#listen(connection, filter);
      if (filter.toolsListChanged) this.#onToolsChanged(connection);
    };
    closed.then(reopen).catch((error) => this.replace(connection, `stopped answering: ${describeFault(error)}`));
  }

  #onToolsChanged(connection: Connection): void {
    this.#listedAt = -Infinity;
    this.#relist(connection).catch((error) => {
      if (this.#connection === connection) this.#warnOnce(`could not list its tools: ${describeFault(error)}`);
    });
  }

  /** Resolves after a listing that began after this call. One runs at a time. */
  #relist(connection: Connection): Promise<void> {
    const list = async (): Promise<void> => {
      this.#nextListing = undefined;
      const listed = this.capabilities?.tools ? await connection.list("tools/list", "tools") : [];
      const included = listed.filter((item) => !isObject(item) || this.spec.includes(String(item.name)));
      this.definitions = readDefinitions(included, this.definitions, (fault) => this.#warnOnce(fault));
      if (!this.#nextListing) this.#listedAt = performance.now();
      this.#events.onListed();
    };
    this.#nextListing ??= this.#listing.then(list);
    this.#listing = this.#nextListing.catch(() => {});
    return this.#nextListing;
  }

  #warnOnce(fault: string): void {
    if (this.#warned.has(fault)) return;
    this.#warned.set(fault, true);
    this.#events.warn(`${aboutServer(this.name)} ${fault}`);
  }
}
