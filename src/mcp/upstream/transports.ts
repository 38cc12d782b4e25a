import { once } from "node:events";
import {
  isJSONRPCErrorResponse,
  isJSONRPCRequest,
  type JSONRPCMessage,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { environmentHider } from "../../util/environment.js";
import { clip } from "../../util/text.js";
import type { Program } from "../config/server-spec.js";
import { LineBuffer, parseMessage, withTidyMessages } from "./messages.js";
import { type ProcessTree, startTree } from "./process-tree.js";

export const MOST_MESSAGE_BYTES = 64 * 1024 * 1024;
const MOST_LOG_LINE_BYTES = 64 * 1024;

/** The JSON-RPC code that SDKs use for a lost connection. */
export const CONNECTION_LOST = -32000;

/** With HTTP 400, these say that a request's headers or its revision were refused, before any handler ran. */
const ENVELOPE_ERRORS = new Set([-32020, -32022]);

/** Like the SDK's stdio transport, but it ends the whole process tree, and can say how the program ended. */
export class ProgramTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Such as "exited with code 1". */
  exitReason: string | undefined;
  /** The last lines of its stderr, with secrets masked. */
  stderrTail: string[] = [];
  readonly #program: Program;
  readonly #onLog: (line: string) => void;
  #tree: ProcessTree | undefined;

  constructor(program: Program, onLog: (line: string) => void) {
    this.#program = program;
    this.#onLog = onLog;
  }

  async start(): Promise<void> {
    this.#tree = startTree(this.#program);
    const { child } = this.#tree;
    const [output, log] = [new LineBuffer(), new LineBuffer()];
    child.stdin?.on("error", () => {});
    child.stdout?.on("data", (chunk: Buffer) => this.#read(output, chunk));
    child.stderr?.on("data", (chunk: Buffer) => {
      this.#log(log.add(chunk));
      if (log.bytes > MOST_LOG_LINE_BYTES) this.#log([log.rest()]);
    });
    child.stderr?.on("end", () => this.#log([log.rest()]));
    child.on("error", (error) => this.onerror?.(error));
    child.on("exit", (code, signal) => {
      this.exitReason ??= signal ? `was ended by ${signal}` : `exited with code ${code}`;
      void this.close();
    });
    child.on("close", () => this.onclose?.());
    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#tree?.child.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (!this.#tree) return;
    const { child, end } = this.#tree;
    await end();
    // A process that has left the group may still hold the pipes. An answer already in them is read first.
    setTimeout(() => {
      for (const stream of child.stdio) stream?.destroy();
    }, 500).unref();
  }

  #read(buffer: LineBuffer, chunk: Buffer): void {
    for (const line of buffer.add(chunk)) {
      try {
        // The client checks its shape, and ignores JSON that is no message.
        this.onmessage?.(parseMessage(line) as JSONRPCMessage);
      } catch {
        // Servers print stray text to stdout.
      }
    }
    if (buffer.bytes <= MOST_MESSAGE_BYTES) return;
    this.exitReason ??= `sent a message of over ${MOST_MESSAGE_BYTES} bytes`;
    this.#tree?.child.stdout?.destroy();
    void this.close();
  }

  /** A secret is found only while it is in one piece, so whole lines are masked, and only then clipped. */
  #log(written: string[]): void {
    const masked = environmentHider().hide(written.join("\n"));
    const lines = masked.split(/\r?\n/).flatMap((line) => (line.trim() ? clip(line.trimEnd(), 2000) : []));
    this.stderrTail = [...this.stderrTail, ...lines].slice(-20);
    for (const line of lines) this.#onLog(line);
  }
}

/** The SDK leaves a request whose stream breaks waiting for its timeout. This fails it at once. */
export class AddressTransport extends StreamableHTTPClientTransport {
  constructor(url: URL, headers: Record<string, string> | undefined) {
    super(url, { requestInit: { headers }, fetch: fetchKeepingRefusals });
  }

  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) return super.send(message, options);
    const error = { code: CONNECTION_LOST, message: "The connection closed before the answer came." };
    // After the real answer, the client ignores this one.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** The SDK drops the status of an answer that holds a JSON-RPC error, and only the status shows that no tool ran. */
async function fetchKeepingRefusals(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = withTidyMessages(await fetchWithoutTimeouts(url, init));
  const { status } = response;
  if (status !== 400 || new Headers(init?.headers).get("mcp-method") !== "tools/call") return response;
  const answer: unknown = await response
    .clone()
    .json()
    .catch(() => {});
  if (!isJSONRPCErrorResponse(answer) || !ENVELOPE_ERRORS.has(answer.error.code)) return response;
  throw new SdkHttpError(SdkErrorCode.ClientHttpNotImplemented, answer.error.message, { status });
}

/**
 * `fetch` gives up after five minutes of silence, and a tool's own `timeout` may be longer. The process's dispatcher is
 * kept, since it may hold a proxy. The library is loaded late, as most servers are programs.
 */
async function fetchWithoutTimeouts(url: string | URL, init?: RequestInit): Promise<Response> {
  const { fetch, getGlobalDispatcher } = await import("undici");
  const dispatcher = getGlobalDispatcher().compose(
    (dispatch) => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  );
  return fetch(url, { ...(init as Parameters<typeof fetch>[1]), dispatcher }) as Promise<unknown> as Promise<Response>;
}
