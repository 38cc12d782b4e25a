import type pg from "pg";
import { Disconnected, endsConnection, stateOf, Unreplicated } from "./faults.js";
import { fromStored } from "./text.js";

/** With no `values`, it is only prepared. With no `sql`, it runs what this transaction prepared last. */
export interface Statement {
  sql?: string;
  values?: string[];
}

const BOOL = 16;
/** The types int8, int4 and float8. */
const NUMBERS = [20, 23, 701];

/** Given with each query, since the application may have replaced the driver's parsers, or its pool's. */
const types = {
  getTypeParser(type: number): (text: string) => unknown {
    if (type === BOOL) return (text) => text === "t";
    return NUMBERS.includes(type) ? Number : fromStored;
  },
};

/** Throws the server's own refusal, `Disconnected` or `Unreplicated`. */
export async function roundTrip<Row extends unknown[]>(
  client: pg.Client,
  sql: string | Statement[],
  values: unknown[] | undefined,
  limitMs: number | undefined,
): Promise<Row[]> {
  const cutOff = (): void => void client.connection.stream.destroy(new Error("the server did not answer in time"));
  const timer = limitMs === undefined ? undefined : setTimeout(cutOff, limitMs).unref();
  const stopWatching = watchCommit(client);
  let results: pg.QueryArrayResult<Row>;
  let warning: string | undefined;
  try {
    results = await (typeof sql === "string"
      ? client.query<Row>({ text: sql, values, rowMode: "array", types })
      : sendTogether<Row>(client, sql));
  } catch (error) {
    const state = stateOf(error);
    throw state === undefined || endsConnection(state) ? new Disconnected(error) : error;
  } finally {
    clearTimeout(timer);
    warning = stopWatching();
  }
  if (warning !== undefined) throw new Unreplicated(warning);
  return [results].flat().findLast(({ command }) => command !== "COMMIT")?.rows ?? [];
}

/**
 * A COMMIT whose wait for a standby is cancelled still succeeds. Its only sign is a warning that has no code of its
 * own, in the server's language, so any warning from a COMMIT counts. Returns a function that stops, and gives it.
 */
function watchCommit({ connection }: pg.Client): () => string | undefined {
  let latest: string | undefined;
  let ofCommit: string | undefined;
  const onNotice = ({ code = "", message = "" }: { code?: string; message?: string }): void => {
    if (!code.startsWith("00")) latest = message;
  };
  const onComplete = ({ text }: { text: string }): void => {
    if (text === "COMMIT") ofCommit ??= latest;
    latest = undefined;
  };
  connection.on("notice", onNotice).on("commandComplete", onComplete);
  return () => {
    connection.off("notice", onNotice).off("commandComplete", onComplete);
    return ofCommit;
  };
}

/**
 * Several statements with bound values, in one write and one round trip. After an error the server skips the rest.
 * They are unnamed, so nothing is left on a pooler's connection.
 */
function sendTogether<Row extends unknown[]>(
  client: pg.Client,
  statements: readonly Statement[],
): Promise<pg.QueryArrayResult<Row>> {
  return new Promise((resolve, reject) => {
    const config: pg.QueryArrayConfig = { text: "", rowMode: "array", types };
    // The query class of the client's own copy of the driver collects the answers. Only its sending is replaced.
    const { Query } = client.constructor as unknown as Pick<typeof pg, "Query">;
    const query = new Query<Row>(config, (error, results) => (error ? reject(error) : resolve(results)));
    query.submit = (connection) => {
      connection.stream.cork();
      for (const { sql, values } of statements) {
        if (sql !== undefined) connection.parse({ name: "", text: sql, types: [] }, true);
        if (values === undefined) continue;
        connection.bind({ values }, true);
        connection.describe({ type: "P" }, true);
        connection.execute({}, true);
      }
      connection.sync();
      connection.stream.uncork();
    };
    client.query(query);
  });
}
