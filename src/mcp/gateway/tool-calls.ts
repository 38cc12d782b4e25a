import type { CallToolRequestParams, CallToolResult, Tool as McpTool } from "@modelcontextprotocol/server";
import type { Principal } from "../../core/action.js";
import { isUnderWay } from "../../core/lifecycle.js";
import type { Outcome } from "../../core/outcome.js";
import { isOwnAction } from "../../core/principal.js";
import type { Gate, GateServices } from "../../gate/index.js";
import { servicesOf } from "../../gate/index.js";
import { SECOND } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import type { Servers } from "../servers.js";
import { settingsOf } from "../settings.js";
import type { Flight } from "./flight.js";
import type { Flights } from "./flights.js";
import { resultOf } from "./results.js";

const BEAT_MS = 5 * SECOND;

/** Whom a connection's calls count against. It is the same after reconnecting. */
export interface Seat {
  session: string;
  principal: Principal;
}

/** The gate's tools, over MCP. */
export class ToolCalls {
  readonly #gate: Gate;
  readonly #services: GateServices;
  readonly #servers: Servers;
  readonly #flights: Flights;

  constructor(gate: Gate, servers: Servers, flights: Flights) {
    this.#gate = gate;
    this.#services = servicesOf(gate);
    this.#servers = servers;
    this.#flights = flights;
  }

  list({ session, principal: { tenant } }: Seat): McpTool[] {
    const scope = { session, tenant };
    return this.#gate.declarations("mcp", scope).map((declared) => {
      const own = this.#services.tools.find(declared.name, scope)?.name ?? "";
      const tool = this.#services.tools.levelOf(own, scope) ? undefined : this.#servers.offerOf(own)?.definition.tool;
      if (!tool) return declared as McpTool;
      // A client may run read-only tools unasked, so the policy's word counts where it is the stricter.
      const isOverruled = tool.annotations?.readOnlyHint && !declared.annotations.readOnlyHint;
      const annotations = isOverruled ? { ...tool.annotations, readOnlyHint: false } : tool.annotations;
      return { ...tool, name: declared.name, annotations };
    });
  }

  async call(seat: Seat, { name, arguments: args }: CallToolRequestParams, flight: Flight): Promise<CallToolResult> {
    const scope = { session: seat.session, tenant: seat.principal.tenant };
    const gated = this.#services.tools.find(name, scope);
    const tool = gated?.name ?? name;
    const proposal = { ...seat, tool, args, isConnected: () => flight.isConnected };
    const isRead = gated?.settings.tier === 1;

    let outcome = await this.#servers.onBehalfOf(flight, tool, () => this.#gate.propose(proposal));
    if (isUnderWay(outcome.status) && (await this.#isOwn(outcome, seat))) {
      this.#flights.hold(flight, outcome.actionId);
      outcome = await this.#wait(outcome, seat, flight);
    }
    if (!isUnderWay(outcome.status)) this.#flights.release(flight);

    return resultOf(outcome, {
      tool,
      isRelayed: this.#servers.offerOf(tool) !== undefined && !this.#services.tools.levelOf(tool, scope),
      isRead,
      hasOutputSchema: () => this.list(seat).some((each) => each.name === name && each.outputSchema),
      heard: flight.heard,
      arePathsGuessed: gated?.settings.arePathsGuessed === true,
    });
  }

  // A tool's key can match someone else's action, whose result is not for this one.
  async #isOwn({ actionId }: Outcome, seat: Seat): Promise<boolean> {
    return isOwnAction(await this.#gate.get(actionId), seat);
  }

  async #wait({ actionId }: Outcome, { principal }: Seat, flight: Flight): Promise<Outcome> {
    const { holdMs } = settingsOf(this.#services.policy);
    const { signal } = flight;
    const waiting = { signal, isConnected: () => flight.isConnected };
    const beat = (): void => flight.beat(`Waiting for approval of ${actionId}`);
    const timer = setInterval(beat, Math.min(BEAT_MS, Math.max(holdMs / 4, 100))).unref();
    beat();
    try {
      const outcome = await this.#gate.wait(actionId, { ...waiting, timeoutMs: holdMs });
      // A client that is answering the server's questions is past the hold.
      return outcome.status === "running" && flight.wasAsked ? await this.#gate.wait(actionId, waiting) : outcome;
    } catch (error) {
      if (signal.aborted) await this.#cancel(actionId, principal);
      throw error;
    } finally {
      clearInterval(timer);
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
