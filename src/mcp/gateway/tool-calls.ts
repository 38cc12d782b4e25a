import { randomUUID } from "node:crypto";
import type {
  CallToolRequestParams,
  CallToolResult,
  InputRequiredResult,
  Tool as McpTool,
  Server,
} from "@modelcontextprotocol/server";
import type { Principal } from "../../core/action.js";
import { isRunning, isUnderWay } from "../../core/lifecycle.js";
import type { Outcome } from "../../core/outcome.js";
import { planIdOf } from "../../core/plan.js";
import { isStillHeld } from "../../core/plan-call.js";
import { isOwnAction } from "../../core/principal.js";
import { type Gate, type GateServices, outcomeAmongTwins } from "../../gate/index.js";
import { decodeArguments } from "../../tools/arguments/read.js";
import { readPlanCall } from "../../tools/plan-tool.js";
import { SECOND } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import type { Servers } from "../servers.js";
import { settingsOf } from "../settings.js";
import { askBetweenRequests, askDuringRequest } from "./client-vote.js";
import type { PendingCall } from "./pending-call.js";
import type { PendingCalls, Serve } from "./pending-calls.js";
import { resultOf } from "./results.js";

const HEARTBEAT_MS = 5 * SECOND;

/** The session and principal of a connection's calls. It is the same after reconnecting. */
export interface Caller {
  session: string;
  principal: Principal;
}

/** What calls of the gate's tools need of the gateway. */
export interface GatewayParts {
  gate: Gate;
  services: GateServices;
  servers: Servers;
  pendingCalls: PendingCalls;
  isClosing: boolean;
  /** One for each call that waits for an action. Aborting it has the call answered as soon as it can be. */
  waits: Set<AbortController>;
}

export function handleTools(server: Server, gateway: GatewayParts, caller: Caller, serve: Serve): void {
  server.setRequestHandler("tools/list", () => ({ tools: listTools(gateway, caller) }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const { bounds } = gateway.services.policy;
    // Arguments past a limit are costly to digest, and the gate refuses them, so they all count as null.
    const identify = (): unknown[] => [
      params.name,
      decodeArguments(params.arguments, { coerce: false, bounds }).args ?? null,
    ];
    const result = await serve(context, identify, (pending) => callTool(gateway, caller, params, pending));
    // An older client takes only an object as structured content, so the SDK wraps a server's list in one.
    return server.projectCallToolResult(result, relayedTool(gateway, caller, params.name)?.outputSchema);
  });
}

function listTools(gateway: GatewayParts, caller: Caller): McpTool[] {
  return gateway.gate.declarations("mcp", scopeOf(caller)).map((declared) => {
    const tool = relayedTool(gateway, caller, declared.name);
    if (!tool) return declared as McpTool;
    // A client may run read-only tools unasked, so the policy overrides the server's hint where it is stricter.
    const isOverruled = tool.annotations?.readOnlyHint && !declared.annotations.readOnlyHint;
    const annotations = isOverruled ? { ...tool.annotations, readOnlyHint: false } : tool.annotations;
    return { ...tool, name: declared.name, annotations };
  });
}

/** The server's definition, if for this caller the name leads to a server. */
function relayedTool({ services, servers }: GatewayParts, caller: Caller, name: string): McpTool | undefined {
  const scope = scopeOf(caller);
  const own = services.tools.find(name, scope)?.name ?? name;
  return services.tools.levelOf(own, scope) ? undefined : servers.offerOf(own)?.definition.tool;
}

function scopeOf({ session, principal: { tenant } }: Caller): { session: string; tenant: string } {
  return { session, tenant };
}

async function callTool(
  gateway: GatewayParts,
  caller: Caller,
  { name, arguments: args }: CallToolRequestParams,
  pending: PendingCall,
): Promise<CallToolResult | InputRequiredResult> {
  const { gate, services, servers, pendingCalls } = gateway;
  const scope = scopeOf(caller);
  pending.isPlan = services.isPlanCall(name, scope);
  const calls = pending.isPlan ? (readPlanCall(args, services.policy.bounds).plan?.steps ?? []) : [{ tool: name }];
  // It may be the tool of a server that is still starting.
  for (const { tool } of calls) if (!services.tools.find(tool, scope)) await servers.untilOffered(tool);
  const gated = services.tools.find(name, scope);
  const tool = gated?.name ?? name;
  const proposal = { ...caller, tool, args, isConnected: () => pending.isConnected };
  const isRead = gated?.settings.tier === 1;

  const proposed = await servers.requesters.onBehalfOf(pending, tool, () => gate.propose(proposal));
  const { actionId } = proposed;
  // A tool's key can match another principal's action. This client must not wait for that one, or get its result.
  const waits = isUnderWay(proposed.status) && (proposed.plan || isOwnAction(await gate.get(actionId), caller));
  if (waits) {
    pendingCalls.hold(pending, actionId);
    const question = pending.isModern && (await askBetweenRequests(gateway, actionId, pending));
    if (question) return question;
  }
  const twin = { callId: randomUUID(), isConnected: proposal.isConnected };
  const follow = waits ? () => waitFor(gateway, actionId, caller, pending) : undefined;
  const outcome = await outcomeAmongTwins(proposed, twin, follow);
  if (!isUnderWay(outcome.status)) pendingCalls.release(pending);
  // The client's cancel left a step in doubt. The later steps must not run once that one is resolved.
  if (outcome.plan && pending.signal.aborted && isStillHeld(outcome)) await cancel(gateway, actionId, caller);

  return resultOf(outcome, {
    tool,
    isRelayed: relayedTool(gateway, caller, tool) !== undefined,
    isRead,
    hasOutputSchema: () => listTools(gateway, caller).some((each) => each.name === name && each.outputSchema),
    response: pending.response,
    isStepRelayed: (position) => relayedTool(gateway, caller, calls[position]?.tool ?? "") !== undefined,
    arePathsGuessed: gated?.settings.arePathsGuessed === true,
  });
}

async function waitFor(
  gateway: GatewayParts,
  actionId: string,
  caller: Caller,
  pending: PendingCall,
): Promise<Outcome> {
  const { gate, services } = gateway;
  const { holdMs } = settingsOf(services.policy);
  const { signal } = pending;
  const waited = new AbortController();
  const waiting = { signal: AbortSignal.any([signal, waited.signal]), isConnected: () => pending.isConnected };
  const heartbeat = (): void => pending.heartbeat(`Waiting for approval of ${actionId}`);
  const everyMs = Math.min(HEARTBEAT_MS, Math.max(holdMs / 4, 100));
  const stopHeartbeats = services.jobs.add("send-mcp-heartbeats", heartbeat, everyMs);
  heartbeat();
  gateway.waits.add(waited);
  if (gateway.isClosing) waited.abort();
  if (!pending.isModern) void askDuringRequest(gateway, actionId, pending, waiting.signal);
  try {
    const outcome = await gate.wait(actionId, { ...waiting, timeoutMs: holdMs });
    // The hold's time limit does not apply while the client answers the server's questions.
    return isRunning(outcome.status) && pending.wasAsked ? await gate.wait(actionId, waiting) : outcome;
  } catch (error) {
    if (signal.aborted) await cancel(gateway, actionId, caller);
    else if (waited.signal.aborted) return await waitWhileRunningHere(gateway, actionId, pending);
    throw error;
  } finally {
    gateway.waits.delete(waited);
    waited.abort();
    stopHeartbeats();
  }
}

/** A closing gateway waits only for a tool that this process is running. Any other call is told how it stands. */
async function waitWhileRunningHere(
  { gate, services }: GatewayParts,
  id: string,
  pending: PendingCall,
): Promise<Outcome> {
  for (;;) {
    const runsHere = services.leases.runningActions.some((running) => running === id || planIdOf(running) === id);
    // A wait for a plan would go on to its next step, which may never start.
    const outcome = await gate.wait(id, { timeoutMs: runsHere ? SECOND : 0, isConnected: () => pending.isConnected });
    if (!runsHere || !isRunning(outcome.status)) return outcome;
  }
}

async function cancel({ gate, services }: GatewayParts, actionId: string, { principal }: Caller): Promise<void> {
  await gate.cancel(actionId, { by: principal.id }).catch((fault: unknown) => {
    if (fault instanceof CountersignError && fault.code === "not_pending") return;
    services.warn(`The client cancelled action ${actionId}, but that could not be recorded: ${messageOf(fault)}`);
  });
}
