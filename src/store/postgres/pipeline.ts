import pg from "pg";

/** With no `values`, it is only prepared. With no `sql`, it runs what this transaction prepared last. */
export interface Statement {
  sql?: string;
  values?: string[];
}

/**
 * Several statements with bound values, in one write and one round trip. After an error the server skips the rest.
 * They are unnamed, so nothing is left on a pooler's connection.
 */
export function sendTogether<Row extends unknown[]>(
  client: pg.Client,
  statements: readonly Statement[],
): Promise<pg.QueryArrayResult<Row>> {
  return new Promise((resolve, reject) => {
    const config: pg.QueryArrayConfig = { text: "", rowMode: "array" };
    // The driver's query collects the answers. Only its sending is replaced.
    const query = new pg.Query<Row>(config, (error, results) => (error ? reject(error) : resolve(results)));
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
