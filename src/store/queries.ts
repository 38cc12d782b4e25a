// The parts of a read's SQL that are the same in both stores.
import { stateColumns } from "./rows.js";
import type { ActionQuery, ActionSelection, EventQuery, StateQuery } from "./store.js";

export type Value = string | number;

/** Takes a value, and gives its placeholder. */
export type Bind = (value: Value) => string;

export type Sql = (bind: Bind) => string;

/** SQL with a `?` for each value. It is left out of a query when one of its values is undefined. */
export type Condition = [sql: string, ...values: (Value | undefined)[]];

export function isGiven(condition: Condition): boolean {
  return !condition.includes(undefined);
}

export function allOf(conditions: Condition[], bind: Bind): string {
  const given = conditions.filter(isGiven);
  return given.map(([sql, ...values]) => sql.replace(/\?/g, () => bind(values.shift() ?? ""))).join(" AND ") || "TRUE";
}

/** One pass over an index of the actions, or over the whole table. */
export interface ActionScan {
  index?: "session" | "status" | "tenant";
  conditions: Record<
    "session" | "status" | "tenant" | "tenants" | "tool" | "principal" | "wouldHave" | "foldPlans",
    Condition
  >;
}

/** One scan for each status, so that each is in order. The indexes leave out `executed` and the default tenant. */
export function scansOf(selection: ActionSelection, table = "actions"): ActionScan[] {
  const { statuses, tenant, tenants, session, tool, principal, wouldHave } = selection;
  // JSON escapes the quotes inside a string, so no name in the state can pass for this field.
  const fields = wouldHave?.map((each) => `%"wouldHave":"${each}"%`);
  // No action has the empty status, so an empty list finds nothing.
  const each = new Set<string | undefined>(statuses?.length === 0 ? [""] : (statuses ?? [undefined]));
  return Array.from(each, (status): ActionScan => {
    const conditions: ActionScan["conditions"] = {
      session: ["a.session = ?", session],
      status: ["a.status = ?", status],
      tenant: ["a.tenant = ?", tenant],
      tenants: [`a.tenant IN (${tenants?.map(() => "?")})`, ...(tenants ?? [undefined])],
      tool: ["a.tool = ?", tool],
      principal: ["a.principal = ?", principal],
      foldPlans: selection.foldPlans ? firstOfItsPlan(selection, table) : ["?", undefined],
      wouldHave: [`(${fields?.map(() => "a.state LIKE ?").join(" OR ")})`, ...(fields ?? [undefined])],
    };
    if (session !== undefined) return { index: "session", conditions };
    if (status !== undefined && status !== "executed") return { index: "status", conditions };
    return { index: tenant === undefined || tenant === "default" ? undefined : "tenant", conditions };
  });
}

/** A step's id is its plan's, an underscore and two digits, so the index of ids finds the steps before it. */
function firstOfItsPlan({ statuses = [], tool }: ActionSelection, table: string): Condition {
  const alike = [
    statuses.length > 0 && `b.status IN (${statuses.map(() => "?")})`,
    tool !== undefined && "b.tool = a.tool",
  ];
  const earlier = ["b.id > substr(a.id, 1, length(a.id) - 2)", "b.id < a.id", ...alike].filter(Boolean).join(" AND ");
  const isStep = "substr(a.id, length(a.id) - 2, 1) = '_'";
  return [`(NOT ${isStep} OR NOT EXISTS (SELECT 1 FROM ${table} b WHERE ${earlier}))`, ...statuses];
}

/** It has one bound and no filter, so that it can only be planned as a walk of the ids' index, a page long. */
export function statesBelow(
  actions: string,
  events: string,
  seq: string,
  { below, tenant, tenants, tool }: StateQuery,
): Sql {
  const conditions = scansOf({ tenant, tenants, tool }).flatMap((scan) => Object.values(scan.conditions));
  return (bind) => `
    SELECT ${stateColumns(events, seq, allOf(conditions, bind))} FROM ${actions} a
    WHERE a.id < ${bind(below)} ORDER BY a.id DESC`;
}

/** The columns that a read is sorted by, and their values in the last row of the page before. */
export interface Order {
  columns: string[];
  descending?: boolean;
  after: (number | undefined)[];
}

export function actionOrder({ order, after, afterDueAt }: Partial<ActionQuery>, seq = "a.seq"): Order {
  if (order === "expiry") return { columns: ["a.due_at", "a.seq"], after: [afterDueAt, after] };
  return { columns: [seq], descending: order === "newest", after: [after] };
}

export function orderBy({ columns, descending }: Order): string {
  return `${columns}${descending ? " DESC" : ""}`;
}

/** Holds for the rows that come after the order's `after`. */
export function following({ columns, descending, after }: Order): Condition {
  return [`(${columns}) ${descending ? "<" : ">"} (${columns.map(() => "?")})`, ...after];
}

export function ofTenant({ tenant }: EventQuery): Condition {
  return ["(e.tenant = ? OR e.action IS NULL)", tenant];
}
