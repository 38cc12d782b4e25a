import type { ActionRecord } from "../core/action.js";
import { isLive, STATUSES } from "../core/lifecycle.js";
import { callerToolKey } from "../core/principal.js";
import { everyAction, type Gate, type GateServices, servicesOf } from "../gate/index.js";
import type { Tool } from "../tools/define.js";
import { messageOf } from "../util/errors.js";
import type { FrameworkTool } from "./framework-tool.js";
import type { WrapSettings } from "./options.js";
import { ToolRunner } from "./tool-runner.js";

/** Bounds the memory that unanswered approvals can hold. */
const MOST_KEPT = 10_000;
const FEWEST_TO_SWEEP = 16;

/** A framework's tool, with the settings that `gateTools` was given for it. */
export interface WrappedTool<Native> {
  tool: FrameworkTool<Native>;
  settings: WrapSettings;
}

/** Whose actions a wrapped tool may run. */
export interface Owner {
  tenant: string;
  session: string;
  principal: { id: string };
}

/** One call of a wrapped tool, as a tool of the gate's: with that call's context, schema and settings. */
export interface BoundTool {
  key: string;
  runner: ToolRunner;
  definition: Tool;
}

/**
 * Answers a gate's `resolveTool` for the live actions of wrapped tools. It keeps a call's tool only for as long as an
 * action of that call is live, so a session with nothing outstanding costs no memory.
 */
export class WrappedTools {
  static readonly #byGate = new WeakMap<Gate, WrappedTools>();
  readonly services: GateServices;
  readonly #gate: Gate;
  /** Oldest first. */
  readonly #kept = new Map<string, { actionId: string; definition: Tool }>();
  #sweepAt = FEWEST_TO_SWEEP;

  static of(gate: Gate): WrappedTools {
    const tools = WrappedTools.#byGate.get(gate) ?? new WrappedTools(gate);
    WrappedTools.#byGate.set(gate, tools);
    return tools;
  }

  private constructor(gate: Gate) {
    this.#gate = gate;
    this.services = servicesOf(gate);
    this.services.addResolver(
      ({ state }: ActionRecord) => this.#kept.get(keptKey(state.id, callerToolKey(state)))?.definition,
    );
  }

  async bind(owner: Owner, runner: ToolRunner): Promise<BoundTool> {
    const execute: Tool["execute"] = async (args, context) => {
      const result = await runner.run(args, context);
      if (!(runner.hasDeferred && runner.settings.reconcile)) this.release(context.actionId, bound);
      return result;
    };
    const definition = { ...(await definitionOf(runner)), execute };
    const bound = { key: callerToolKey({ ...owner, tool: definition.name, scope: "session" }), runner, definition };
    return bound;
  }

  /** Keeps the tool for one action, until that action ends. It replaces an earlier call's. */
  keep(actionId: string, bound: BoundTool): void {
    this.release(actionId, bound);
    this.#kept.set(keptKey(actionId, bound.key), { actionId, definition: bound.definition });
    this.services.retryAction(actionId);
    if (this.#kept.size >= this.#sweepAt) void this.#sweep();
  }

  /** Keeps the standalone tools for the owner's live actions, which an earlier process may have left. Never rejects. */
  async adopt<Native>(owner: Owner, tools: ReadonlyMap<string, WrappedTool<Native>>): Promise<void> {
    if (![...tools.values()].some(({ settings }) => settings.standalone)) return;
    const filter = { ...owner, principal: owner.principal.id, status: STATUSES.filter(isLive) };
    try {
      for await (const { id, tool: name } of everyAction(this.#gate, filter)) {
        const wrapped = tools.get(name);
        if (!wrapped?.settings.standalone) continue;
        const bound = await this.bind(owner, new ToolRunner(wrapped.tool, wrapped.settings));
        if (!this.#kept.has(keptKey(id, bound.key))) this.keep(id, bound);
      }
    } catch (error) {
      if (this.services.isClosing) return;
      this.services.warn(`The held actions of session ${owner.session} were not taken up: ${messageOf(error)}`);
    }
  }

  release(actionId: string, { key }: BoundTool): void {
    this.#kept.delete(keptKey(actionId, key));
  }

  /** Forgets the actions that have ended without running here. It runs again when the number kept has doubled. */
  async #sweep(): Promise<void> {
    const { ledger, warn } = this.services;
    this.#sweepAt = Infinity;
    try {
      for (const [key, { actionId }] of [...this.#kept]) {
        const action = await ledger.actionHead(actionId);
        if (!action || !isLive(action.status)) this.#kept.delete(key);
      }
    } catch (error) {
      if (!this.services.isClosing) warn(`Ended actions of wrapped tools were not cleared: ${messageOf(error)}`);
    }
    const excess = [...this.#kept.keys()].slice(0, -MOST_KEPT);
    for (const key of excess) this.#kept.delete(key);
    if (excess.length > 0) {
      warn(`Over ${MOST_KEPT} calls of wrapped tools are held. The oldest will run only when the agent calls again.`);
    }
    this.#sweepAt = Math.max(FEWEST_TO_SWEEP, 2 * this.#kept.size);
  }
}

/** A framework's tool as one of the gate's. */
export async function definitionOf(runner: ToolRunner): Promise<Tool> {
  const { name, description } = runner.tool;
  const { standalone: _standalone, ...settings } = runner.settings;
  // The application's own guards have seen the arguments as they came, so the gate must not repair them.
  const hints = { coerce: false, ...runner.tool.hints };
  const execute: Tool["execute"] = (args, context) => runner.run(args, context);
  return { ...settings, name, description, hints, input: await runner.tool.input(), execute };
}

function keptKey(actionId: string, toolKey: string): string {
  return `${actionId}\n${toolKey}`;
}
