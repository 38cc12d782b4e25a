import pg from "pg";
import { messageOf } from "../../util/errors.js";
import type { Host } from "./address.js";
import { Disconnected, refusesTls } from "./faults.js";
import type { Loan, PoolName, Pools, Timeouts } from "./server.js";
import { readSecurity, requireChannelBinding } from "./tls.js";

/** One way to the server: a host, with TLS or without. */
interface Route {
  newClient(): pg.Client;
  pools: Record<PoolName, pg.Pool>;
}

/** The connections that the store opens itself, from a URL. None keeps the process alive when idle. */
export class OwnPools implements Pools {
  /** The host that connected last comes first, and so does the route by which it did. */
  #hosts: { label: string; routes: Route[] }[];

  constructor(name: string, hosts: Host[], parameters: URLSearchParams, timeouts: Timeouts) {
    const { transports, channelBinding = "disable" } = readSecurity(name, parameters);
    const common = {
      fallback_application_name: "countersign",
      connectionTimeoutMillis: timeouts.connectMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: timeouts.answerMs,
      enableChannelBinding: channelBinding !== "disable",
      onConnect: hosts.length > 1 ? requirePrimary : undefined,
    };
    this.#hosts = hosts.map(({ label, url }) => ({
      label,
      routes: transports.map((ssl) =>
        routeWith({ ...common, connectionString: url, ssl }, channelBinding === "require"),
      ),
    }));
  }

  async take(pool: PoolName): Promise<Loan> {
    const faults: { label: string; error: unknown }[] = [];
    for (const host of this.#hosts) {
      let fault: unknown;
      for (const route of host.routes) {
        try {
          const client = await route.pools[pool].connect();
          host.routes = withFirst(route, host.routes);
          this.#hosts = withFirst(host, this.#hosts);
          return { client, release: client.release };
        } catch (error) {
          fault = error;
          if (!refusesTls(error)) break;
        }
      }
      faults.push({ label: host.label, error: fault });
    }
    if (faults.length === 1) throw faults[0]?.error;
    const each = faults.map(({ label, error }) => `${label}: ${messageOf(new Disconnected(error))}`);
    throw new Error(`none of its hosts will do (${each.join("; ")})`);
  }

  newClient(): pg.Client | undefined {
    return this.#hosts[0]?.routes[0]?.newClient();
  }

  end(): void {
    for (const { pools } of this.#hosts.flatMap(({ routes }) => routes)) {
      for (const pool of Object.values(pools)) pool.end().catch(() => {});
    }
  }
}

function routeWith(config: pg.PoolConfig, mustBind: boolean): Route {
  class Client extends pg.Client {
    constructor() {
      super(config);
      // A connection's fault reaches whoever uses it next. With no listener, it would crash the process.
      this.on("error", () => {});
      // The driver leaves its socket open after a sign-in that it could not finish, which would keep the process alive.
      this.connection.on("error", () => this.connection.stream.destroy());
      if (mustBind) requireChannelBinding(this);
    }
  }
  const pool = (max: number): pg.Pool =>
    new pg.Pool({ ...config, Client, max, allowExitOnIdle: true }).on("error", () => {});
  return { newClient: () => new Client(), pools: { steps: pool(1), reads: pool(4), bulk: pool(2) } };
}

/** A standby takes no writes, and its reads may be stale. */
async function requirePrimary(client: pg.ClientBase): Promise<void> {
  const { rowCount } = await client.query("SELECT WHERE pg_is_in_recovery()");
  if (rowCount !== 0) throw new Error("it is a standby");
}

function withFirst<T>(first: T, all: T[]): T[] {
  return all[0] === first ? all : [first, ...all.filter((each) => each !== first)];
}
