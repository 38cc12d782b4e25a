import { resolve } from "node:path";
import type { Notification } from "@modelcontextprotocol/client";
import { type Gate, type GateServices, servicesOf } from "../gate/index.js";
import { SECOND } from "../util/duration.js";
import { endsWithin } from "../util/ends-within.js";
import { CountersignError, messageOf } from "../util/errors.js";
import { listServers, OWN_ENTRY } from "./config/server-list.js";
import { type ServerSpec, specOf } from "./config/server-spec.js";
import { clientFileOf } from "./config/switches.js";
import { Variables } from "./config/variables.js";
import type { Offer } from "./gate-tool.js";
import { Offers } from "./offers.js";
import { Requesters } from "./requester.js";
import { aboutServer, type McpSettings, settingsOf } from "./settings.js";
import { Upstream } from "./upstream/upstream.js";

/** Clients give a server about 30 seconds to start. One that takes longer than this joins when it is up. */
const START_MS = 20 * SECOND;
/** Once a server is up, a gateway waits this long for the rest, since some clients never list tools a second time. */
const STRAGGLER_MS = 3 * SECOND;
const POLICY_POLL_MS = 500;
/** Tells a program which policy started it, so that a gateway cannot start itself without end. */
const STARTED_BY = "COUNTERSIGN_STARTED_BY";

export const TOOLS_CHANGED = { method: "notifications/tools/list_changed" };

export interface McpServersOptions {
  /** Gets each line that a server's program writes to stderr. */
  onLog?(server: string, line: string): void;
  /** Abandons the start. */
  signal?: AbortSignal;
  /** @internal While this is false, approved actions are left waiting. */
  isAvailable?(): boolean;
  /** @internal For a gateway, which can announce tools later: once some servers are up, it barely waits for the rest. */
  startsEarly?: boolean;
}

export interface McpServers {
  /** The names of the tools that the servers give the gate at present. */
  readonly tools: string[];
  /** Takes the tools from the gate, and ends every program that was started. Close the gate first. */
  close(): Promise<void>;
}

/**
 * Starts the policy's `mcpServers`, adds their tools to the gate, and keeps those current. A server that is down
 * or wrongly configured is a warning, and the others serve. It throws if two tools share a name, or if faults of the
 * configuration leave the gate with no server and no tool.
 */
export async function connectMcpServers(gate: Gate, options: McpServersOptions = {}): Promise<McpServers> {
  const services = servicesOf(gate);
  const { policy, source, warn } = services;
  if (source.file !== undefined && process.env[STARTED_BY] === source.file) {
    refuseAll([
      `The mcpServers of ${source.file} start a gateway for the same policy. Name that entry "${OWN_ENTRY}".`,
    ]);
  }
  const listed = await listServers({ policy, folder: source.folder });
  if (listed.length === 0 && typeof policy.data.mcpServers === "string") {
    warn(`${policy.data.mcpServers} has no server to start. Disabled ones and the gateway's own do not count.`);
  }
  const entries = listed.map((server) => ({ server, variables: new Variables(server, process.env) }));
  const specs = await Promise.allSettled(
    entries.map(({ server, variables }) => specOf(server, process.env, variables)),
  );
  const faults = specs.flatMap((spec) => (spec.status === "rejected" ? messageOf(spec.reason) : []));
  const usable = specs.flatMap((spec) => (spec.status === "fulfilled" ? spec.value : []));
  for (const { target } of usable) if (source.file && "env" in target) target.env[STARTED_BY] = source.file;
  // A file of variables holds secrets, and a line such as NODE_OPTIONS in it runs code at the server's next start.
  const envFiles = entries.flatMap(({ variables }) => variables.files);
  // A server that is written back into the client's own file would be called past the gate.
  const { mcpServers } = policy.data;
  const clientFiles = typeof mcpServers === "string" ? [clientFileOf(resolve(source.folder, mcpServers))] : [];
  services.protectFiles([...envFiles, ...clientFiles]);
  const servers = new Servers(gate, usable, options);

  const abandon = (): void => void servers.close();
  options.signal?.addEventListener("abort", abandon);
  try {
    options.signal?.throwIfAborted();
    await servers.start(faults, options.startsEarly ? STRAGGLER_MS : START_MS);
    options.signal?.throwIfAborted();
    return servers;
  } catch (error) {
    await servers.close();
    throw error;
  } finally {
    options.signal?.removeEventListener("abort", abandon);
  }
}

function refuseAll(faults: string[]): void {
  if (faults.length > 0) throw new CountersignError("invalid_policy", faults.join("\n"));
}

/** Starts a policy's servers, and follows changes to them and to the policy. The gateway uses more than `McpServers`. */
export class Servers implements McpServers {
  readonly upstreams: Upstream[];
  /** The settings as they were at the start. Only `hold`, `hints` and `pins` follow a reload. */
  readonly settings: McpSettings;
  /** Told of changes to lists and resources. */
  readonly listeners = new Set<(notification: Notification) => void>();
  readonly requesters = new Requesters();
  readonly services: GateServices;
  readonly #offers: Offers;
  /** Each server's first attempt to start, while it lasts. None rejects. */
  readonly #starts = new Map<Upstream, Promise<void>>();
  #startDeadline = 0;
  #hasUnreadEntry = false;
  #clashes: string[] = [];
  /** Set once the start is over. */
  #removeJob: (() => void) | undefined;
  #closing: Promise<void> | undefined;

  constructor(gate: Gate, specs: ServerSpec[], options: McpServersOptions) {
    this.services = servicesOf(gate);
    this.settings = settingsOf(this.services.policy);
    this.#offers = new Offers(gate, this.settings, this.requesters, options.isAvailable ?? (() => true));
    this.upstreams = specs.map(
      (spec) =>
        new Upstream(spec, this.settings, {
          onLog: (line) => options.onLog?.(spec.name, line),
          warn: this.services.warn,
          onListed: () => this.#removeJob && this.#updateTools(false),
          onNotification: (notification) => this.#announce(notification),
        }),
    );
  }

  get tools(): string[] {
    return this.#offers.names;
  }

  offerOf(name: string): Offer | undefined {
    return this.#offers.get(name);
  }

  /** Whether every server has listed some tools. */
  get isComplete(): boolean {
    return !this.#hasUnreadEntry && this.upstreams.every(({ definitions }) => definitions.size > 0);
  }

  /** `entryFaults` say why entries could not be read. Each time a server comes up, the rest get `patienceMs` more. */
  async start(entryFaults: string[], patienceMs: number): Promise<void> {
    const { warn, tools } = this.services;
    const unstartable = new Map<Upstream, string>();
    this.#hasUnreadEntry = entryFaults.length > 0;
    this.#startDeadline = performance.now() + START_MS;
    let deadline = this.#startDeadline;
    for (const upstream of this.upstreams) {
      const start = upstream.start().then(
        () => {
          deadline = Math.min(performance.now() + patienceMs, this.#startDeadline);
        },
        (error) => {
          if (error instanceof CountersignError && !this.#removeJob) unstartable.set(upstream, error.message);
          else upstream.restart(messageOf(error));
        },
      );
      this.#starts.set(
        upstream,
        start.finally(() => this.#starts.delete(upstream)),
      );
    }
    while (await this.#nextStart(deadline));
    if (this.#closing) return;
    if (tools.isEmpty && unstartable.size === this.upstreams.length)
      refuseAll([...entryFaults, ...unstartable.values()]);
    refuseAll(this.#offers.sync(this.upstreams).clashes);
    for (const fault of entryFaults) warn(`${fault} It is left out.`);
    for (const [upstream, fault] of unstartable) upstream.restart(fault);
    for (const { name } of this.#starts.keys())
      warn(`${aboutServer(name)} is slow to start. Its tools will be added when it has.`);

    let { policy } = this.services;
    const followPolicy = (): void => {
      if (policy === this.services.policy) return;
      ({ policy } = this.services);
      this.#updateTools(true);
    };
    this.#removeJob = this.services.jobs.addFollower("sync-mcp-tools", followPolicy, POLICY_POLL_MS);
  }

  /** Waits, for as long as a start may take, while a server that is still starting might bring this tool. */
  async untilOffered(name: string): Promise<void> {
    while (!this.offerOf(name) && (await this.#nextStart(this.#startDeadline)));
  }

  /** Whether another server's first attempt to start ended before the deadline. */
  async #nextStart(deadline: number): Promise<boolean> {
    const leftMs = deadline - performance.now();
    return this.#starts.size > 0 && leftMs > 0 && endsWithin(Promise.race(this.#starts.values()), leftMs);
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      this.#removeJob?.();
      this.#offers.sync([]);
      await Promise.all(this.upstreams.map((upstream) => upstream.close()));
    })();
    return this.#closing;
  }

  #updateTools(isNewPolicy: boolean): void {
    if (this.#closing || this.services.isClosing) return;
    const { changed, clashes } = this.#offers.sync(this.upstreams);
    for (const clash of clashes) if (!this.#clashes.includes(clash)) this.services.warn(clash);
    this.#clashes = clashes;
    if (changed || isNewPolicy) this.#announce(TOOLS_CHANGED);
  }

  #announce(notification: Notification): void {
    for (const listener of this.listeners) listener(notification);
  }
}
