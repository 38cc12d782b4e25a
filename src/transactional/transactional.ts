import { types } from "node:util";
import type pg from "pg";
import { isBusy, stateOf } from "../store/postgres/faults.js";
import { isPool, type PostgresPool } from "../store/url.js";
import type { Reconciliation, ToolContext } from "../tools/define.js";
import { throwIfFailure } from "../tools/results/returned-failure.js";
import { CountersignError, messageOf, OutcomeUnknownError, ToolError } from "../util/errors.js";
import { Database } from "./database.js";
import { ENDED_BY_WORK, LentClient } from "./lent-client.js";
import { begin, commit, prepareCommit, rollBack } from "./receipts.js";
import { sealResult, unsealResult } from "./sealed-result.js";

/** A `Pool` of the `pg` package. Its clients keep the type that the application's own copy gives them. */
export interface TransactionPool<Client> extends PostgresPool {
  connect(): Promise<Client>;
  /** A pool has this second form, and a type is inferred from both. */
  connect(callback: never): void;
}

/** It has no `defer`, since the commit is the result. */
export interface TransactionContext<Client> extends Omit<ToolContext, "defer"> {
  /** In an open transaction, which commits when the work returns and rolls back when it throws. */
  client: Client;
}

type Work<Result> = (context: TransactionContext<pg.Client>) => Result | PromiseLike<Result>;

/**
 * The `execute` and `reconcile` of a tool that writes to the application's own PostgreSQL. The work's transaction also
 * stores a receipt, so an error before the commit is `failed`, and a lost answer or a kill settles itself. After a kill
 * the work may run again, so it should change nothing except through `ctx.client`.
 */
// biome-ignore lint/suspicious/noExplicitAny: a schema's type does not reach into a spread, and the work may declare one
export function transactional<Client, Result, Args = Record<string, any>>(
  pool: TransactionPool<Client>,
  work: (args: Args, context: TransactionContext<Client>) => Result | PromiseLike<Result>,
): {
  execute(args: Args, context: ToolContext): Promise<Result>;
  reconcile(args: Args, context: ToolContext): Promise<Reconciliation>;
} {
  if (!isPool(pool) || typeof work !== "function") {
    throw new CountersignError(
      "invalid_tool",
      "transactional takes a pg.Pool, and then a function that does the work.",
    );
  }
  const database = Database.of(pool as unknown as pg.Pool);
  return {
    execute: (args, context) =>
      new Attempt(database, context).run((ctx) => work(args, ctx as TransactionContext<Client>)),
    async reconcile(_args, { actionId, salt = "" }) {
      const finding = await database.find(actionId);
      if (finding.kind === "committed") return { status: "executed", result: unsealResult(finding.sealed, salt) };
      return { status: finding.kind === "none" ? "not_executed" : "unknown" };
    },
  };
}

/** One run of the work, on one connection. */
class Attempt {
  readonly #database: Database;
  readonly #context: ToolContext;
  /** Set once the attempt may have done something that its transaction does not cover. */
  #doubt: Promise<void> | undefined;
  /** The connection is outside any transaction, and can serve others. */
  #isClean = false;

  constructor(database: Database, context: ToolContext) {
    this.#database = database;
    this.#context = context;
  }

  async run<Result>(work: Work<Result>): Promise<Result> {
    const { actionId, signal, salt, timeoutMs, onRequest } = this.#context;
    if (salt === undefined || timeoutMs === undefined) {
      throw new CountersignError("invalid_usage", "A transactional tool runs only through a gate.");
    }
    try {
      const { client, release } = await this.#database.borrowForWork(timeoutMs / 2);
      let isHeld = true;
      // Discarding the connection rolls back work that hangs.
      const giveBack = (): void => {
        if (isHeld) release(!this.#isClean);
        isHeld = false;
      };
      signal.addEventListener("abort", giveBack);
      try {
        signal.throwIfAborted();
        const own = await this.#begin(client, timeoutMs);
        onRequest?.(() => this.#addDoubt());
        const { result, ofWork } = await this.#lend(client, work);
        await commit(client, actionId, sealResult(result, salt), { own, ofWork }).catch(throwCommitFault);
        await this.#database.tidy(client).then(() => this.#markClean(), ignore);
        return result;
      } catch (error) {
        await rollBack(client).then(() => this.#markClean(), ignore);
        throw error;
      } finally {
        giveBack();
      }
    } catch (error) {
      await this.#doubt;
      // The rollback did not take back a request, so the gate must judge the error as it came.
      if (this.#doubt || error instanceof ToolError || error instanceof OutcomeUnknownError) throw error;
      throw new ToolError(messageOf(error), { cause: error });
    }
  }

  async #begin(client: pg.Client, timeoutMs: number): Promise<string> {
    const role = await begin(client, this.#context.actionId, timeoutMs).catch((error: unknown) => {
      if (!isBusy(error) && stateOf(error) !== "40001") throw error;
    });
    if (role === undefined) throw new OutcomeUnknownError("An earlier attempt has committed, or may still.");
    return role;
  }

  /** Resolves if the work returned, and left its transaction fit to commit. */
  async #lend<Result>(client: pg.Client, work: Work<Result>): Promise<{ result: Result; ofWork: string }> {
    const lent = new LentClient(client);
    const context = { ...this.#context, defer: undefined, client: lent.client };
    try {
      const result = await work(context);
      lent.close();
      throwIfFailure(result);
      if (types.isGeneratorObject(result)) throw new Error("Its work returned a generator, which is not run.");
      const ofWork = await prepareCommit(client).catch(throwUnfit);
      if (lent.mayHaveCommitted) throw new Error(ENDED_BY_WORK);
      lent.stop();
      return { result, ofWork };
    } catch (error) {
      lent.close();
      // An empty query is answered once every query of the work's has been.
      await client.query("").catch(ignore);
      lent.stop();
      if (lent.mayHaveCommitted || error instanceof OutcomeUnknownError) this.#addDoubt();
      if (lent.mayHaveCommitted) throw new OutcomeUnknownError(`${ENDED_BY_WORK}.`);
      if (lent.hasEnded) throw new Error(`${ENDED_BY_WORK}.`, { cause: error });
      throw error;
    }
  }

  #addDoubt(): void {
    this.#doubt ??= this.#database.doubt(this.#context.actionId);
  }

  #markClean(): void {
    this.#isClean = true;
  }
}

function ignore(): void {}

/** Only the server's own refusal shows that a COMMIT did not happen. */
function throwCommitFault(error: unknown): never {
  throw stateOf(error) === undefined
    ? new OutcomeUnknownError(`Its commit was not confirmed: ${messageOf(error)}`)
    : error;
}

function throwUnfit(error: unknown): never {
  const state = stateOf(error);
  if (state === "25P02")
    throw new Error("A statement of its work failed, and the work went on. Nothing was committed.");
  // The guard's cursor is gone, so this is another transaction than the one that was opened.
  throw state === "34000" ? new Error(`${ENDED_BY_WORK}.`) : error;
}
