import { addAbortListener } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { openGate, servicesOf } from "../../gate/index.js";
import type { LoadedPolicy } from "../../policy/load.js";
import { loadModuleTools } from "../../policy/module.js";
import { POLICY_FILE } from "../../policy/project.js";
import type { Tool } from "../../tools/define.js";
import { CountersignError } from "../../util/errors.js";
import { count } from "../../util/text.js";
import { type Context, policyOf, withContext } from "../context.js";
import { STOP_SIGNALS } from "../exit.js";
import type { Program } from "../help.js";
import { divertConsole, note } from "../output/print.js";
import { type ProtocolStreams, relayedStreams, relayToChild } from "../relay.js";

/** How long running calls may go on once the client has gone. A client that sends a signal kills soon after it. */
const GRACE_MS = { closed: 10_000, signalled: 500 };

export function addMcp(program: Program): void {
  program
    .command("mcp")
    .description("offer the policy's MCP servers and tools to a client, on stdio")
    .notes(
      "It offers the allowlisted tools of `mcpServers` and of `module`. A client chooses the working folder, so " +
        "give --config a whole path.",
      "A call that gave no result is answered with `isError`, and an unknown tool with error -32602. Where the gateway " +
        "writes text of its own, `_meta` has its `status`, `actionId` and `code` under `countersign/outcome`. Servers " +
        "get the idempotency key under `countersign/idempotencyKey`.",
    )
    .action(withContext(mcp));
}

async function mcp(context: Context): Promise<void> {
  const relayed = relayedStreams();
  const loaded = await policyOf(context);
  if (!loaded.given) {
    const hint = "A client chooses the working folder, so give the whole path with --config.";
    throw new CountersignError("invalid_usage", `There is no ${POLICY_FILE} in ${process.cwd()}. ${hint}`);
  }
  if (relayed) {
    await serve(context, loaded, relayed);
    await new Promise((resolve) => relayed.output.end(resolve));
  } else if (loaded.policy.data.module === undefined) {
    await serve(context, loaded, { input: process.stdin, output: process.stdout });
  } else {
    process.exitCode = await relayToChild();
  }
}

async function serve(context: Context, loaded: LoadedPolicy, streams: ProtocolStreams): Promise<void> {
  divertConsole();
  const stop = new AbortController();
  const signalled = new Promise((resolve) => stop.signal.addEventListener("abort", resolve));
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());

  const { connectMcpServers } = await import("../../mcp/servers.js");
  const { serveOverStdio } = await import("../../mcp/gateway/stdio.js");
  // An approved write must not begin in a gateway that the client is about to kill.
  let isUsed = false;
  const isAvailable = (): boolean => isUsed;
  const onUsed = (): void => {
    isUsed = true;
  };
  const tools = (await loadModuleTools(loaded)).map(
    (tool): Tool => Object.create(tool, { isAvailable: { value: isAvailable } }),
  );
  const gate = await openGate(loaded, { tools, store: context.store, onWarning: note, watchPolicy: true });
  // Closing the connection may wait on a client that no longer reads, so the gate must stop before that.
  const gone = new AbortController();
  for (const { signal } of [stop, gone]) addAbortListener(signal, servicesOf(gate).stopClaiming);
  const onLog = (server: string, line: string): void => note(`[${server}] ${line}`);
  const options = { onLog, isAvailable, signal: stop.signal, startsEarly: true };
  const servers = await connectMcpServers(gate, options).catch(async (error) => {
    await gate.close();
    if (!stop.signal.aborted) throw error;
  });
  if (!servers) return;

  note(`Countersign offers ${count(gate.declarations("mcp").length, "tool")} on stdio.`);
  await serveOverStdio(gate, servers, { ...streams, onUsed, onGone: () => gone.abort(), signal: stop.signal });
  // The gate stays open while the servers end, so that it can record a write that this cuts short.
  const closed = gate.close({ timeoutMs: GRACE_MS.closed + 3000 });
  await Promise.race([closed, sleep(GRACE_MS.closed), signalled.then(() => sleep(GRACE_MS.signalled))]);
  await servers.close();
  await closed;
}
