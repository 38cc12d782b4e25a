import type pg from "pg";

export const ENDED_BY_WORK =
  "The tool's work ended its transaction with COMMIT or ROLLBACK, which transactional() does itself. " +
  "Use a savepoint in place of an inner transaction";

/** A connection in the hands of a tool's work, which must stay inside the transaction that it was given. */
export class LentClient {
  /** What the work gets. Query builders release their client after each query, so there that does nothing. */
  readonly client: pg.Client;
  /** The work ended the transaction. */
  hasEnded = false;
  /** The work may have committed something by itself. */
  mayHaveCommitted = false;
  /** Stops watching the connection. */
  readonly stop: () => void;
  #isOpen = true;

  constructor(client: pg.Client) {
    const query = (...args: unknown[]): unknown => {
      // By now the connection may be serving someone else.
      if (!this.#isOpen) throw new Error("ctx.client was used after its work had returned. Await every query.");
      return Reflect.apply(client.query, client, args);
    };
    const replaced: Record<string | symbol, unknown> = { query, release() {}, async end() {}, __proto__: null };
    this.client = new Proxy(client, {
      get: (target, key) => replaced[key] ?? Reflect.get(target, key),
    });

    // One query's text may hold several statements, and those after a ROLLBACK commit by themselves.
    let [hasRolledBack, hasGoneOn] = [false, false];
    const onComplete = ({ text }: { text: string }): void => {
      if (text === "COMMIT") this.mayHaveCommitted = true;
      if (text === "ROLLBACK") hasRolledBack = true;
      else hasGoneOn ||= hasRolledBack;
    };
    const onReady = ({ status }: { status: string }): void => {
      if (status === "I") {
        this.hasEnded = true;
        // A client in pipeline mode has sent its later queries already.
        this.mayHaveCommitted ||= hasGoneOn || (client as { pipeline?: boolean }).pipeline === true;
        client.connection.stream.destroy();
      }
      [hasRolledBack, hasGoneOn] = [false, false];
    };
    // This listener comes before the driver's, which would send the next query outside any transaction.
    client.connection.on("commandComplete", onComplete).prependListener("readyForQuery", onReady);
    this.stop = () => void client.connection.off("commandComplete", onComplete).off("readyForQuery", onReady);
  }

  /** Refuses any further query. */
  close(): void {
    this.#isOpen = false;
  }
}
