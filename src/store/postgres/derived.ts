// The columns by which long keys are indexed. Format 1 had the server generate them. They are part of primary keys, and
// logical replication does not send generated columns, so from format 2 on each INSERT fills them.
import { digest, head } from "./tables.js";

const DERIVED: Record<string, Record<string, string>> = {
  sessions: { digest: digest("tenant") },
  counters: { head: head("id"), digest: digest("id") },
  window_entries: { digest: digest("counter") },
  entries: { head: head("key"), digest: digest("key") },
};

/** Makes them ordinary columns. They keep their values, and no table is rewritten. */
export const STOP_GENERATING = Object.entries(DERIVED)
  .map(([table, columns]) => {
    const changes = Object.keys(columns).map((column) => `ALTER ${column} DROP EXPRESSION`);
    return `ALTER TABLE ${table} ${changes.join(", ")};`;
  })
  .join("\n");

/** SQL that inserts the rows of a query, which has these columns in this order. */
export function insertWithDerived(table: string, columns: string, query: string): string {
  const derived = DERIVED[table] ?? {};
  const [names, values] = [
    [columns, ...Object.keys(derived)],
    ["*", ...Object.values(derived)],
  ];
  return `INSERT INTO ${table} (${names.join(", ")}) SELECT ${values.join(", ")} FROM (${query}) given`;
}
