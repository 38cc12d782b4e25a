import type { CallToolRequestParams, CallToolResult, Tool as McpTool } from "@modelcontextprotocol/server";
import type { Principal } from "../../core/action.js";
import { isRunning, isUnderWay } from "../../core/lifecycle.js";
import type { Outcome } from "../../core/outcome.js";
import { isOwnAction } from "../../core/principal.js";
import { type Gate, type GateServices, servicesOf } from "../../gate/index.js";
import { decodeArguments } from "../../tools/arguments/read.js";
import { SECOND } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import type { Servers } from "../servers.js";
import { settingsOf } from "../settings.js";
import type { PendingCall } from "./pending-call.js";
import type { PendingCalls } from "./pending-calls.js";
import { resultOf } from "./results.js";

const HEARTBEAT_MS = 5 * SECOND;

/** The session and principal of a connection's calls. It is the same after reconnecting. */
export interface Caller {
  session: string;
  principal: Principal;
}

/** The gate's tools, over MCP. */
export class ToolCalls {
  readonly #gate: Gate;
  readonly #services: GateServices;
  readonly #servers: Servers;
  readonly #pendingCalls: PendingCalls;

  constructor(gate: Gate, servers: Servers, pendingCalls: PendingCalls) {
    this.#gate = gate;
    this.#services = servicesOf(gate);
    this.#servers = servers;
    this.#pendingCalls = pendingCalls;
  }

  list({ session, principal: { tenant } }: Caller): McpTool[] {
    const scope = { session, tenant };
    return this.#gate.declarations("mcp", scope).map((declared) => {
      const own = this.#services.tools.find(declared.name, scope)?.name ?? "";
      const tool = this.#services.tools.levelOf(own, scope) ? undefined : this.#servers.offerOf(own)?.definition.tool;
      if (!tool) return declared as McpTool;
      // A client may run read-only tools unasked, so the policy overrides the server's hint where it is stricter.
      const isOverruled = tool.annotations?.readOnlyHint && !declared.annotations.readOnlyHint;
      const annotations = isOverruled ? { ...tool.annotations, readOnlyHint: false } : tool.annotations;
      return { ...tool, name: declared.name, annotations };
    });
  }

  /** For comparing calls. Arguments past a limit are costly to digest, and the gate refuses them, so they count as null. */
  boundedArguments({ arguments: args }: CallToolRequestParams): unknown {
    return decodeArguments(args, { coerce: false, bounds: this.#services.policy.bounds }).args ?? null;
  }

  async call(
    caller: Caller,
    { name, arguments: args }: CallToolRequestParams,
    pending: PendingCall,
  ): Promise<CallToolResult> {
    const scope = { session: caller.session, tenant: caller.principal.tenant };
    const gated = this.#services.tools.find(name, scope);
    const tool = gated?.name ?? name;
    const proposal = { ...caller, tool, args, isConnected: () => pending.isConnected };
    const isRead = gated?.settings.tier === 1;

    let outcome = await this.#servers.onBehalfOf(pending, tool, () => this.#gate.propose(proposal));
    if (isUnderWay(outcome.status) && (await this.#isOwn(outcome, caller))) {
      this.#pendingCalls.hold(pending, outcome.actionId);
      outcome = await this.#wait(outcome, caller, pending);
    }
    if (!isUnderWay(outcome.status)) this.#pendingCalls.release(pending);

    return resultOf(outcome, {
      tool,
      isRelayed: this.#servers.offerOf(tool) !== undefined && !this.#services.tools.levelOf(tool, scope),
      isRead,
      hasOutputSchema: () => this.list(caller).some((each) => each.name === name && each.outputSchema),
      response: pending.response,
      arePathsGuessed: gated?.settings.arePathsGuessed === true,
    });
  }

  // A tool's key can match someone else's action, whose result is not for this one.
  async #isOwn({ actionId }: Outcome, caller: Caller): Promise<boolean> {
    return isOwnAction(await this.#gate.get(actionId), caller);
  }

  async #wait({ actionId }: Outcome, { principal }: Caller, pending: PendingCall): Promise<Outcome> {
    const { holdMs } = settingsOf(this.#services.policy);
    const { signal } = pending;
    const waiting = { signal, isConnected: () => pending.isConnected };
    const heartbeat = (): void => pending.heartbeat(`Waiting for approval of ${actionId}`);
    const everyMs = Math.min(HEARTBEAT_MS, Math.max(holdMs / 4, 100));
    const stopHeartbeats = this.#services.jobs.add("send-mcp-heartbeats", heartbeat, everyMs);
    heartbeat();
    try {
      const outcome = await this.#gate.wait(actionId, { ...waiting, timeoutMs: holdMs });
      // The hold's time limit does not apply while the client answers the server's questions.
      return isRunning(outcome.status) && pending.wasAsked ? await this.#gate.wait(actionId, waiting) : outcome;
    } catch (error) {
      if (signal.aborted) await this.#cancel(actionId, principal);
      throw error;
    } finally {
      stopHeartbeats();
    }
  }

  async #cancel(actionId: string, { id }: Principal): Promise<void> {
    try {
      await this.#gate.cancel(actionId, { by: id });
    } catch (error) {
      if (error instanceof CountersignError && error.code === "not_pending") return;
      this.#services.warn(
        `The client cancelled action ${actionId}, but that could not be recorded: ${messageOf(error)}`,
      );
    }
  }
}
