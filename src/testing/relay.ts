import { AsyncResource } from "node:async_hooks";
import { once } from "node:events";
import { STATUS_CODES } from "node:http";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { CountersignError } from "../util/errors.js";

/** A loopback address in front of a fake service or a test database. `crashTest` breaks the connections through it. */
export interface FaultRelay {
  /** The URL that it was given, with the relay's own host and port. */
  readonly url: string;
  readonly port: number;
  close(): Promise<void>;
}

/** What becomes of some bytes. `die` closes the port and every connection. A number is an HTTP answer in their place. */
export type Handling = "pass" | "reset" | "die" | number;

export interface Interceptor {
  onRequest(): Handling;
  onAnswer(): Promise<Handling>;
}

const LOOPBACK = "127.0.0.1";
const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "postgres:": 5432, "postgresql:": 5432 };

/** Starts a relay to this URL. Outside a `crashTest`, it passes every byte on unchanged. */
export async function faultRelay(url: string): Promise<FaultRelay> {
  const target = URL.canParse(url) ? new URL(url) : undefined;
  const port = Number(target?.port || DEFAULT_PORTS[target?.protocol ?? ""]);
  if (!target?.hostname || !port || target.protocol === "https:") {
    const wanted = 'the URL of a plain HTTP server or of a database, with its port, such as "http://127.0.0.1:4010"';
    throw new CountersignError("invalid_usage", `faultRelay: it takes ${wanted}. It cannot answer for HTTPS.`);
  }
  const relay = new Relay(target, port);
  await relay.listen();
  return relay;
}

/** It copies bytes, so it suits any protocol, and makes no HTTP request that the gate could take for the tool's. */
export class Relay implements FaultRelay {
  port = 0;
  interceptor: Interceptor | undefined;
  /** How many bytes clients have sent to it. */
  received = 0;
  readonly #target: URL;
  readonly #targetPort: number;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => void this.#serve(client));

  constructor(target: URL, targetPort: number) {
    this.#target = target;
    this.#targetPort = targetPort;
  }

  get url(): string {
    return Object.assign(new URL(this.#target), { hostname: LOOPBACK, port: this.port }).href.replace(/\/$/, "");
  }

  get isHttp(): boolean {
    return this.#target.protocol === "http:";
  }

  /** Bound, so that a port which is opened again during an attempt does not join that attempt's async context. */
  readonly listen = AsyncResource.bind(async (): Promise<void> => {
    if (this.#server.listening) return;
    await once(this.#server.listen(this.port, LOOPBACK), "listening");
    this.port = (this.#server.address() as AddressInfo).port;
  });

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  async #serve(client: Socket): Promise<void> {
    const host = this.#target.hostname.replace(/^\[|\]$/g, "");
    const service = connect({ host, port: this.#targetPort, noDelay: true });
    for (const socket of [client, service]) {
      this.#sockets.add(socket.on("error", () => {}).on("close", () => this.#sockets.delete(socket)));
    }
    const handle = (handling: Handling, bytes: Buffer, to: Socket): void => {
      if (!client.writable) return;
      if (handling === "pass") to.write(bytes);
      else if (handling === "reset") client.resetAndDestroy();
      else if (handling === "die") void this.close();
      else client.end(httpAnswer(handling));
    };
    client.on("close", () => service.end());
    client.on("data", (bytes) => {
      this.received += bytes.length;
      handle(this.interceptor?.onRequest() ?? "pass", bytes, service);
    });
    try {
      for await (const bytes of service) {
        if (client.writable) handle((await this.interceptor?.onAnswer()) ?? "pass", bytes, client);
      }
      client.end();
    } catch {
      client.destroy();
    }
  }
}

function httpAnswer(status: number): string {
  const message = `The crash test answered ${status}.`;
  const body = JSON.stringify({ message, error: { message } });
  return [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    ...(status === 303 ? ["Location: /crash-test-redirect"] : []),
    "Content-Type: application/json",
    `Content-Length: ${body.length}`,
    "Connection: close",
    "",
    body,
  ].join("\r\n");
}
