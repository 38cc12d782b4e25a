import { AsyncLocalStorage } from "node:async_hooks";
import { isLive } from "../core/lifecycle.js";
import { insideOf } from "../gate/inside.js";
import type { Gate } from "../gate/types.js";
import type { Tool } from "../tools/define.js";
import type { ToolScope } from "../tools/registry.js";
import { messageOf } from "../util/errors.js";
import type { Runner } from "./wrapped.js";

/** Bounds the memory that unanswered approvals can hold. */
const MOST_KEPT = 10_000;
const FEWEST_TO_SWEEP = 16;

const calling = new AsyncLocalStorage<Loan>();

export interface Owner {
  tenant: string;
  session: string;
  principal: string;
}

/** One tool name in one session. It is in the gate only while some loan needs it. */
interface Slot {
  loans: number;
  remove(): void;
}

/** A runner that the gate may use, for one principal's actions. */
export interface Loan {
  slotKey: string;
  principal: string;
  runner: Runner;
  /** With the schema and settings of this caller, which another in the session need not share. */
  definition: Tool;
}

/**
 * Lends wrapped tools to a gate. A tool is there during a call, and afterwards for as long as an action of that call
 * is live, so a session with nothing outstanding costs no memory. An action is run only by a runner of its own.
 */
export class Desk {
  static readonly #desks = new WeakMap<Gate, Desk>();
  readonly #gate: Gate;
  readonly #slots = new Map<string, Slot>();
  /** Oldest first. */
  readonly #kept = new Map<string, { actionId: string; loan: Loan }>();
  #sweepAt = FEWEST_TO_SWEEP;

  static of(gate: Gate): Desk {
    const desk = Desk.#desks.get(gate) ?? new Desk(gate);
    Desk.#desks.set(gate, desk);
    return desk;
  }

  private constructor(gate: Gate) {
    this.#gate = gate;
  }

  /** Lends the runner until `job` ends. Whatever `job` proposes is run by it. */
  async lend<T>(owner: Owner, runner: Runner, job: (loan: Loan) => Promise<T>): Promise<T> {
    const { tenant, session, principal } = owner;
    const input = await runner.tool.input();
    const slotKey = JSON.stringify([tenant, session, runner.tool.name]);
    const { standalone: _standalone, ...settings } = runner.settings;
    const { name, description } = runner.tool;
    // The application's own guards have seen the arguments as they came, so the gate must not repair them.
    const hints = { coerce: false, ...runner.tool.hints };
    const execute: Tool["execute"] = async (args, context) => {
      const result = await runner.run(args, context);
      this.release(context.actionId, loan);
      return result;
    };
    const loan: Loan = {
      slotKey,
      principal,
      runner,
      definition: { ...settings, name, description, hints, input, execute },
    };
    const slot = this.#slots.get(slotKey) ?? this.#open(loan, { tenant, session });
    slot.loans += 1;
    try {
      return await calling.run(loan, () => job(loan));
    } finally {
      this.#end(loan);
    }
  }

  /** Extends a loan for one action, until that action ends. It replaces an earlier call's. */
  keep(actionId: string, loan: Loan): void {
    const slot = this.#slots.get(loan.slotKey);
    if (!slot) return;
    slot.loans += 1;
    const key = keptKey(actionId, loan);
    this.#drop(key);
    this.#kept.set(key, { actionId, loan });
    if (this.#kept.size >= this.#sweepAt) void this.#sweep();
  }

  isKept(actionId: string, loan: Loan): boolean {
    return this.#kept.has(keptKey(actionId, loan));
  }

  release(actionId: string, loan: Loan): void {
    this.#drop(keptKey(actionId, loan));
  }

  #open({ slotKey, definition }: Loan, scope: ToolScope): Slot {
    const lent: Tool["lent"] = (action) => {
      const current = calling.getStore()?.slotKey === slotKey ? calling.getStore() : undefined;
      if (!action) return current?.definition;
      const principal = action.principal.id;
      const kept = this.#kept.get(keptKey(action.id, { slotKey, principal }))?.loan;
      return (kept ?? (current?.principal === principal ? current : undefined))?.definition;
    };
    const slot = { loans: 0, remove: this.#gate.addTools([{ ...definition, execute() {}, lent }], scope) };
    this.#slots.set(slotKey, slot);
    return slot;
  }

  /** Forgets the actions that have ended without running here. It waits until their number may have doubled. */
  async #sweep(): Promise<void> {
    const { ledger, warn, work } = insideOf(this.#gate);
    this.#sweepAt = Infinity;
    try {
      for (const [key, { actionId }] of [...this.#kept]) {
        const action = await ledger.store.action(actionId);
        if (!action || !isLive(action.state.status)) this.#drop(key);
      }
    } catch (error) {
      if (!work.closing) warn(`Ended actions of wrapped tools were not cleared: ${messageOf(error)}`);
    }
    const excess = [...this.#kept.keys()].slice(0, -MOST_KEPT);
    for (const key of excess) this.#drop(key);
    if (excess.length > 0) {
      warn(`Over ${MOST_KEPT} calls of wrapped tools are held. The oldest will run only when the agent calls again.`);
    }
    this.#sweepAt = Math.max(FEWEST_TO_SWEEP, 2 * this.#kept.size);
  }

  #drop(key: string): void {
    const kept = this.#kept.get(key);
    this.#kept.delete(key);
    if (kept) this.#end(kept.loan);
  }

  #end({ slotKey }: Loan): void {
    const slot = this.#slots.get(slotKey);
    if (!slot || --slot.loans > 0) return;
    slot.remove();
    this.#slots.delete(slotKey);
  }
}

function keptKey(actionId: string, { slotKey, principal }: Pick<Loan, "slotKey" | "principal">): string {
  return `${actionId}\n${principal}\n${slotKey}`;
}
