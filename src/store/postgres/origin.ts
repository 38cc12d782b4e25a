// Tells a restored dump from the ledger that it was taken from. The setting `origin` holds the object ids of two
// tables, and the id of the transaction that wrote the setting. A restart, a physical standby and pg_upgrade keep all
// three. A restore gives new ones. Object ids alone would not do, since two new servers hand out the same ones.

function originOf(schema: string, transaction: string): string {
  // A dump creates these two in the opposite order to a new ledger.
  const tables = ["events", "documents"].map((table) => `'"${schema}".${table}'::regclass::oid`);
  return `concat_ws(' ', ${tables.join(", ")}, ${transaction})`;
}

/** A statement that records these tables as the original, so that they no longer count as restored. */
export function recordOrigin(schema: string): string {
  return `
    INSERT INTO "${schema}".settings VALUES ('origin', ${originOf(schema, "pg_current_xact_id()::xid")})
    ON CONFLICT (name) DO UPDATE SET value = excluded.value`;
}

/** SQL for whether the ledger's rows were loaded from a dump since `recordOrigin`. */
export function isRestored(schema: string): string {
  const own = `s.name = 'origin' AND s.value = ${originOf(schema, "s.xmin")}`;
  return `NOT EXISTS (SELECT FROM "${schema}".settings s WHERE ${own})`;
}
