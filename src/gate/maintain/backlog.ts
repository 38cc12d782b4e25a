import type { ActionRecord } from "../../core/action.js";
import type { Status } from "../../core/lifecycle.js";
import { type Pause, pauseOver } from "../../core/pause.js";
import { type ActionHead, pages } from "../../store/store.js";
import { MINUTE, SECOND } from "../../util/duration.js";
import { matcher } from "../../util/globs.js";
import { Pool } from "../../util/pool.js";
import type { Context } from "../context.js";
import { recoverAction, runApproved } from "../execute/recover.js";
import { toolFor } from "../tools.js";
import { current } from "./sweep.js";

/** A parsed action takes many times its stored size, and a claim makes several copies. */
const AT_ONCE = { jobs: 512, jobsPerLane: 64, bytes: 8 * 1024 * 1024 };

/** After a scan, one round is skipped for each of this many actions that it found. `idle` is while nothing has changed. */
const ACTIONS_PER_REST = { busy: 5000, idle: 500 };

interface Retry {
  status: Status;
  tool: string;
  triedAt: number;
  at: number;
  delayMs: number;
}

/** The ledger's `approved` and `unknown` actions, which this gate runs or settles if it has their tools. */
export class Backlog {
  readonly #pool = new Pool(AT_ONCE);
  readonly #queued = new Set<string>();
  /** When to try again each action that this gate could not move on. */
  readonly #retries = new Map<string, Retry>();
  #lastScan = { found: 0, logEnd: 0, roundsAgo: 0 };

  /** One round of the timer's. It starts what is due, and does not wait for that. */
  async startDue(context: Context): Promise<void> {
    if (await this.#mayRest(context)) return;
    for await (const head of this.#scan(context)) {
      const { id, status } = head;
      const retry = this.#retries.get(id);
      const now = context.ledger.store.now();
      const isTooSoon = retry?.status === status && retry.triedAt <= now && now < retry.at;
      if (isTooSoon || this.#queued.has(id) || context.work.has(id)) continue;
      this.#queued.add(id);
      void this.#advance(context, head)
        .catch(context.jobs.report)
        .finally(() => this.#queued.delete(id));
    }
  }

  /** Tries every action now, and waits for all of them. */
  async runAll(context: Context): Promise<void> {
    const heads: ActionHead[] = [];
    for await (const head of this.#scan(context)) heads.push(head);
    // A job that began earlier may have asked `reconcile` too soon, so this one starts afresh after it.
    await Promise.all(heads.map((head) => context.work.after(head.id).then(() => this.#advance(context, head))));
  }

  /** Runs work on an action within the bounds on the number and the size of the actions in hand. */
  whenRoom<T>(
    action: Pick<ActionHead, "status" | "tenant" | "tool">,
    bytes: number,
    work: () => Promise<T>,
  ): Promise<T> {
    return this.#pool.run([action.status, action.tenant, action.tool].join("\n"), bytes, work);
  }

  /** It may have a tool now, which it lacked at the last try. */
  retryAction(actionId: string): void {
    if (this.#retries.delete(actionId)) this.#lastScan.logEnd = -1;
  }

  /** These tools have been added. */
  retryTools(names: string[]): void {
    this.#lastScan.logEnd = -1;
    for (const [id, { tool }] of this.#retries) if (names.includes(tool)) this.#retries.delete(id);
  }

  /** A long backlog that cannot move, as under a pause, must not cost a scan in every round. */
  async #mayRest({ ledger }: Context): Promise<boolean> {
    const last = this.#lastScan;
    if (last.found < ACTIONS_PER_REST.idle) return false;
    const logEnd = await ledger.store.lastEventSeq();
    if (++last.roundsAgo <= last.found / ACTIONS_PER_REST[logEnd === last.logEnd ? "idle" : "busy"]) return true;
    last.logEnd = logEnd;
    return false;
  }

  /** The actions that this gate may be able to move on, as far as can be told without reading them. */
  async *#scan(context: Context): AsyncGenerator<ActionHead> {
    const { ledger, tools, resolvers } = context;
    if (tools.isEmpty && resolvers.length === 0) return;
    let found = 0;
    const gone = new Set(this.#retries.keys());
    for (const status of ["approved", "unknown"] as const) {
      for await (const heads of pages((page) => ledger.store.actionHeads(status, page))) {
        const pauses = status === "approved" ? await ledger.store.pauses() : [];
        found += heads.length;
        for (const head of heads) {
          gone.delete(head.id);
          if (!isPaused(pauses, head) && mayHaveTool(context, head)) yield head;
        }
      }
    }
    for (const id of gone) this.#retries.delete(id);
    Object.assign(this.#lastScan, { found, roundsAgo: 0 });
  }

  #advance(context: Context, head: ActionHead): Promise<void> {
    const { ledger, work } = context;
    const { id, status, bytes } = head;
    return this.whenRoom(head, bytes, async () => {
      if (work.closing || !ledger.mayClaim) return;
      const triedAt = ledger.store.now();
      const action = await current(context, await ledger.find(id));
      if (action.state.status !== status) return;
      if (status === "unknown") return this.#putOff(context, (await recoverAction(context, action)).action, triedAt);
      const tool = await toolFor(context, action);
      // It may have waited for its slot since before a pause.
      if (tool && isPaused(await ledger.store.pauses(), head)) return;
      if (!tool || (await runApproved(context, action, tool)).isForAnotherGate) this.#putOff(context, action, triedAt);
    });
  }

  /** Ever more rarely, but once more at the moment when `not_executed` can first be believed. */
  #putOff({ ledger }: Context, { state }: ActionRecord, triedAt: number): void {
    const { id, status, tool, quietAt = 0 } = state;
    const longestMs = status === "approved" ? MINUTE / 2 : 5 * MINUTE;
    const delayMs = Math.min((this.#retries.get(id)?.delayMs ?? SECOND / 4) * 2, longestMs);
    const at = Math.min(ledger.store.now() + delayMs, quietAt > triedAt ? quietAt : Infinity);
    this.#retries.set(id, { status, tool, triedAt, at, delayMs });
  }
}

function isPaused(pauses: Pause[], head: ActionHead): boolean {
  return pauseOver(pauses, head, matcher) !== undefined;
}

function mayHaveTool({ tools, resolvers }: Context, head: ActionHead): boolean {
  const tool = tools.find(head.tool, head);
  return tool ? tool.definition.isAvailable?.() !== false : resolvers.length > 0;
}
