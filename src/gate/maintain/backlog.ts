import type { ActionRecord } from "../../core/action.js";
import { isRunning, type Status } from "../../core/lifecycle.js";
import type { Earlier } from "../../core/order.js";
import { pauseOver } from "../../core/pause.js";
import { planIdOf } from "../../core/plan.js";
import type { Policy } from "../../policy/compile.js";
import { type ActionHead, pages } from "../../store/store.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { MINUTE, SECOND } from "../../util/duration.js";
import { matcher } from "../../util/globs.js";
import { Pool } from "../../util/pool.js";
import type { Context } from "../context.js";
import { runPlan } from "../execute/plan.js";
import { recoverAction, startApproved } from "../execute/recover.js";
import { current } from "./sweep.js";

/** A parsed action takes many times its stored size, and a claim makes several copies. */
const AT_ONCE = { jobs: 512, jobsPerLane: 64, bytes: 8 * 1024 * 1024 };

/** After a scan, one round is skipped for each of this many actions that it found. `idle` is while nothing has changed. */
const ACTIONS_PER_SKIP = { busy: 5000, idle: 500 };

/** An action that a scan found, with the available tool of its name and the policy that the gate had then. */
type Found = ActionHead & { ownTool: GatedTool | undefined; policy: Policy };

/** What was done for an action, as `recover` counts it. */
type Done = "ran" | "reconciled";

interface Retry {
  head: Found;
  triedAt: number;
  at: number;
  delayMs: number;
  /** The earlier action that held it back. A new status of that one ends the wait too. */
  waitsFor?: Earlier;
}

/** The ledger's `approved` and `unknown` actions, which this gate runs or settles if it has their tools. */
export class Backlog {
  readonly #pool = new Pool(AT_ONCE);
  /** The timer's tries that have not ended, by action. None rejects. */
  readonly #queued = new Map<string, Promise<unknown>>();
  /** When to try again each action that this gate could not move on. A new status, tool or policy ends the wait. */
  readonly #retries = new Map<string, Retry>();
  #lastScan = { found: 0, logEnd: 0, roundsAgo: 0 };

  /** One round of the timer's. It starts what is due, and does not wait for that. */
  async startDue(context: Context): Promise<void> {
    if (await this.#maySkipScan(context)) return;
    const statuses = new Map<string, Status | undefined>();
    const hasMoved = async ({ id, status }: Earlier): Promise<boolean> => {
      if (!statuses.has(id)) statuses.set(id, (await context.ledger.store.actionHead(id))?.status);
      return statuses.get(id) !== status;
    };
    for await (const head of this.#scan(context)) {
      const { id } = head;
      const retry = this.#retries.get(id);
      const now = context.ledger.store.now();
      const isTooSoon =
        retry && retry.triedAt <= now && now < retry.at && !(retry.waitsFor && (await hasMoved(retry.waitsFor)));
      if (isTooSoon || this.#queued.has(id) || context.work.jobFor(id) || context.work.jobFor(planIdOf(id) ?? id))
        continue;
      const tried = this.#advance(context, head)
        .catch(context.warnOnce)
        .finally(() => this.#queued.delete(id));
      this.#queued.set(id, tried);
    }
  }

  /** Tries every action now, and waits for all of them, even if one meets a fault. */
  async runAll(context: Context, count: (done: Done) => void): Promise<void> {
    const heads: Found[] = [];
    for await (const head of this.#scan(context)) heads.push(head);
    const tries = heads.map(async (head) => {
      // A job that began earlier may have asked `reconcile` too soon, so this one starts afresh after it.
      await Promise.allSettled([this.#queued.get(head.id), context.work.jobFor(head.id)]);
      for (const done of (await this.#advance(context, head)) ?? []) count(done);
    });
    await Promise.allSettled(tries);
    // An action that the timer claimed first is `running`, so the tries above passed over it.
    await Promise.all(this.#queued.values());
    await Promise.all(tries);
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
    if (this.#retries.delete(actionId)) this.scanSoon();
  }

  /** For a change that the log does not show, such as a new tool. */
  scanSoon(): void {
    this.#lastScan.logEnd = -1;
  }

  /** A long backlog that cannot move, as under a pause, must not cost a scan in every round. */
  async #maySkipScan({ ledger }: Context): Promise<boolean> {
    const last = this.#lastScan;
    if (last.found < ACTIONS_PER_SKIP.idle) return false;
    const logEnd = await ledger.store.lastEventSeq();
    if (++last.roundsAgo <= last.found / ACTIONS_PER_SKIP[logEnd === last.logEnd ? "idle" : "busy"]) return true;
    last.logEnd = logEnd;
    return false;
  }

  /** The actions that this gate may be able to move on, as far as can be told without reading them. */
  async *#scan(context: Context): AsyncGenerator<Found> {
    const { ledger, tools, resolvers, policy } = context;
    if (tools.isEmpty && resolvers.length === 0) return this.#retries.clear();
    let found = 0;
    const gone = new Set(this.#retries.keys());
    const plans = new Set<string>();
    for (const status of ["approved", "unknown"] as const) {
      for await (const heads of pages((page) => ledger.store.actionHeads(status, page))) {
        const pauses = status === "approved" ? await ledger.store.pauses() : [];
        found += heads.length;
        for (const head of heads) {
          gone.delete(head.id);
          // A plan's first approved step stands for the rest.
          const plan = status === "approved" ? planIdOf(head.id) : undefined;
          if (plan !== undefined && plans.has(plan)) continue;
          if (plan !== undefined) plans.add(plan);
          const tool = tools.find(head.tool, head);
          const ownTool = tool?.definition.isAvailable?.() === false ? undefined : tool;
          const tried = this.#retries.get(head.id)?.head;
          if (tried?.status !== status || tried.ownTool !== ownTool || tried.policy !== policy)
            this.#retries.delete(head.id);
          if ((ownTool || resolvers.length > 0) && !pauseOver(pauses, head, matcher))
            yield { ...head, ownTool, policy };
        }
      }
    }
    for (const id of gone) this.#retries.delete(id);
    Object.assign(this.#lastScan, { found, roundsAgo: 0 });
  }

  #advance(context: Context, head: Found): Promise<Done[] | undefined> {
    const { ledger, work } = context;
    const { id, status, bytes } = head;
    return this.whenRoom(head, bytes, async () => {
      if (work.closing || !ledger.mayClaim || performance.now() >= context.claimUntil) return;
      const triedAt = ledger.store.now();
      const action = await current(context, await ledger.find(id));
      if (action.state.status !== status) return;
      const postpone = (left: ActionRecord, waitsFor?: ActionRecord): void =>
        this.#postpone(head, left, triedAt, ledger.store.now(), waitsFor?.state);
      if (status === "unknown") {
        const { action: left } = await recoverAction(context, action);
        postpone(left);
        return left.state.status === "unknown" || isRunning(left.state.status) ? undefined : ["reconciled"];
      }
      if (action.state.plan) {
        const { ran, waitsFor } = await runPlan(context, action.state.plan.id, false);
        postpone(action, waitsFor);
        return Array<Done>(ran).fill("ran");
      }
      const run = await startApproved(context, action);
      if (run.isForAnotherGate || run.waitsFor) postpone(action, run.waitsFor);
      return run.wasClaimedHere ? ["ran"] : undefined;
    });
  }

  /** Ever more rarely, but once more at the moment when `not_executed` can first be believed. */
  #postpone(
    head: Found,
    { state: { quietAt = 0 } }: ActionRecord,
    triedAt: number,
    now: number,
    earlier?: Earlier,
  ): void {
    const longestMs = head.status === "approved" ? MINUTE / 2 : 5 * MINUTE;
    const delayMs = Math.min((this.#retries.get(head.id)?.delayMs ?? SECOND / 4) * 2, longestMs);
    const at = Math.min(now + delayMs, quietAt > triedAt ? quietAt : Infinity);
    const waitsFor = earlier && { id: earlier.id, status: earlier.status };
    this.#retries.set(head.id, { head, triedAt, at, delayMs, waitsFor });
  }
}
