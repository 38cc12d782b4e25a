import { addAbortListener, once } from "node:events";
import { InvalidArgumentError } from "commander";
import { openGate, servicesOf } from "../../gate/index.js";
import type { McpServers } from "../../mcp/index.js";
import { loadModule } from "../../policy/module.js";
import type { Authenticate } from "../../server/auth/application.js";
import type { Log } from "../../server/state.js";
import { MINUTE, parseDuration } from "../../util/duration.js";
import { type Context, policyOf, withContext } from "../context.js";
import { EXIT } from "../exit.js";
import type { FirstToken } from "../first-token.js";
import type { Program } from "../help.js";
import { wholeNumber } from "../options.js";
import { note, print, printJson } from "../output/print.js";

interface ServeFlags {
  port?: number;
  host?: string;
  url?: string;
  grace?: number;
}

const NO_TOOLS =
  "The server has no tools, so it can only take decisions. " +
  'To have it run calls, name the file that exports them under "module:" in the policy.';

/** A terminal is told only of trouble. A line for each request would scroll the first token away. */
const TERMINAL_LOG: Log = { info() {}, warn: noteWithFields, error: noteWithFields };

function noteWithFields(fields: object, message: string): void {
  note([message, ...Object.entries(fields).map(([name, value]) => `${name}=${value}`)].join(" "));
}

export function addServe(program: Program): void {
  program
    .command("serve")
    .description("serve the policy's tools over HTTP, with the inbox")
    .option("--port <number>", "the port; 0 takes any free one (default: 8787)", wholeNumber(0, 65_535))
    .option("--host <address>", "the address to listen on; 0.0.0.0 is every interface (default: 127.0.0.1)")
    .option("--url <url>", "where people reach it, behind a proxy (default: the policy's server.url)")
    .option("--grace <duration>", "how long running actions may take after SIGTERM (default: 2m)", durationMs)
    .notes(
      "The first start on a ledger that has no admin token makes one. A terminal is shown it; otherwise it goes " +
        "to a file whose path is printed. --json prints `{ url, adminToken?, adminTokenFile? }` on one line, once " +
        "it listens. If the module exports `authenticate`, that signs people in, and no token is made.",
      "It reloads the policy when the file changes, but not the module. It exits 1 if an action outlasts " +
        "--grace, or at a second signal.",
    )
    .action(withContext(serve));
}

function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("It must be a duration with a unit, such as 45s or 2m.");
  return ms;
}

async function serve(context: Context, { grace = 2 * MINUTE, ...flags }: ServeFlags): Promise<void> {
  const [loaded, { pino }, mcp, { listen }, { Metrics }, { handOverFirstToken }] = await Promise.all([
    policyOf(context),
    import("pino"),
    import("../../mcp/index.js"),
    import("../../server/listen.js"),
    import("../../server/metrics.js"),
    import("../first-token.js"),
  ]);
  const isTerminal = process.stderr.isTTY;
  const log: Log = isTerminal ? TERMINAL_LOG : pino({ timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
  const onLog = (server: string, line: string): void =>
    isTerminal ? note(`[${server}] ${line}`) : log.info({ server }, line);
  const onWarning = (message: string): void => log.warn({}, message);
  const metrics = new Metrics();
  const { tools, ...exported } = await loadModule(loaded);
  const authenticate = exported.authenticate as Authenticate | undefined;

  // An open gate starts to run what is approved, so from here on a signal must not kill the process.
  const signal = stopSignal();
  const signalled = once(signal, "abort");
  const options = { tools, store: context.store, watchPolicy: true, onWarning };
  const gate = await openGate(loaded, options, { wrapStore: (store) => metrics.wrapStore(store) });
  const { stopClaiming, leases } = servicesOf(gate);
  addAbortListener(signal, stopClaiming);
  let upstream: McpServers | undefined;
  let stoppingSince: number | undefined;
  try {
    upstream = await mcp.connectMcpServers(gate, { signal, onLog, startsEarly: true });
    if (tools.length + upstream.tools.length + loaded.policy.externalTools.length === 0) onWarning(NO_TOOLS);
    const endpoint = mcp.createMcpEndpoint(gate, upstream);
    const server = await listen(
      gate,
      { ...flags, authenticate, log, mcp: endpoint.fetch },
      { metrics, ownsProcess: true },
    );
    // Only now, so that a start which fails does not waste the token, which is shown only once.
    await announce(context, server.url, authenticate ? undefined : await handOverFirstToken(gate, loaded, onWarning));
    log.info({ url: server.url }, "listening");

    await signalled;
    log.info({}, "stopping");
    if (isTerminal) note("Stopping, once any running tool has finished. Press Ctrl-C again to stop at once.");
    stoppingSince = performance.now();
    await Promise.all([endpoint.close(), server.close({ timeoutMs: grace })]);
  } catch (error) {
    if (error !== signal.reason) throw error;
  } finally {
    const spentMs = stoppingSince === undefined ? 0 : performance.now() - stoppingSince;
    await gate.close({ timeoutMs: Math.max(grace - spentMs, 0) });
    // The grace ran out with a tool at work, so its action will be in doubt.
    if (leases.runningActions.length > 0) process.exitCode = EXIT.failed;
    await upstream?.close();
  }
  log.info({}, "stopped");
}

function announce({ json }: Context, url: string, first: FirstToken | undefined): Promise<void> {
  const { adminToken, adminTokenFile } = first ?? {};
  if (json) return printJson({ url, adminToken, adminTokenFile }, "line");
  const signIn = first ? howToSignIn(first) : ["The module's authenticate decides who is signed in."];
  return print([`Countersign is listening on ${url}`, ...signIn]);
}

function howToSignIn({ adminToken, adminTokenFile, hasApprovers }: FirstToken): string[] {
  const signIn = hasApprovers ? "Sign in with your approver's token, or with" : "Sign in with";
  if (adminToken) return [`${signIn} this admin token. It is shown only once:`, `  ${adminToken}`];
  if (adminTokenFile) return [`${signIn} the admin token in this file, then delete the file:`, `  ${adminTokenFile}`];
  return ["Sign in with your token. If you have none, run: countersign token create --id NAME --kind admin"];
}

/** It aborts at the first signal. A second ends the process at once. */
function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ["SIGTERM", "SIGINT"]) {
    process.on(name, () => (stop.signal.aborted ? process.exit(EXIT.failed) : stop.abort()));
  }
  return stop.signal;
}
