import { allOf, type Sql, scansOf } from "./queries.js";
import type { StateQuery } from "./store.js";

/** It has one bound and no filter, so that it can only be planned as a walk of the ids' index, a page long. */
export function statesBelow(table: string, { below, tenant, tenants, tool }: StateQuery): Sql {
  const conditions = scansOf({ tenant, tenants, tool }).flatMap((scan) => Object.values(scan.conditions));
  return (bind) => `
    SELECT a.id, CASE WHEN ${allOf(conditions, bind)} THEN a.state END FROM ${table} a
    WHERE a.id < ${bind(below)} ORDER BY a.id DESC`;
}
