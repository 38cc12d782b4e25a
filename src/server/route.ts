import type { Context } from "hono";
import type { z } from "zod";
import type { Gate } from "../gate/index.js";
import type { IncomingRequest } from "./auth/callers.js";
import { type Caller, TOKEN_KINDS, type TokenKind } from "./auth/token-store.js";
import type { JsonBody } from "./body.js";
import type { Reply } from "./problem.js";

/** `operator` is an admin of all tenants. No route names an auditor: `holdersOf` works that out. */
type Holder = Exclude<TokenKind, "auditor"> | "operator";

export const PEOPLE = ["approver", "admin"] as const;
/** A requester is a customer, and has only the routes that name it. */
export const ANY_TOKEN = ["agent", ...PEOPLE] as const;
export const WITH_REQUESTER = [...ANY_TOKEN, "requester"] as const;

export interface RouteCall<Query, Body, Sender> extends IncomingRequest {
  gate: Gate;
  hono: Context;
  caller: Sender;
  /** The action or plan that the path names. The caller may see it. */
  id: string;
  query: Query;
  body: Body;
  /** The body before it was checked. */
  sent: JsonBody;
}

/** One row of the table that permission, validation and the OpenAPI document are all made from. */
export interface Route<Query = unknown, Body = unknown, Who = readonly Holder[] | "anyone"> {
  id: string;
  method: "GET" | "POST" | "DELETE";
  /** `:id` is an action's or a plan's id. */
  path: string;
  summary: string;
  who: Who;
  query?: z.ZodType<Query>;
  /** The request headers that it reads, each with its meaning. */
  headers?: Record<string, string>;
  body?: z.ZodType<Body>;
  /** The body may be as large as a tool's arguments. */
  large?: boolean;
  /** The schema of its JSON, or another media type. */
  answer: z.ZodType | string;
  /** It still answers while the server stops. */
  whileDraining?: boolean;
  handle(call: RouteCall<Query, Body, Who extends "anyone" ? undefined : Caller>): Reply | Promise<Reply>;
}

export function route<Query, Body, const Who extends readonly Holder[] | "anyone">(
  row: Route<Query, Body, Who>,
): Route {
  return row as Route;
}

/** An auditor reads what an approver reads. It is given no other method, so no new route can let it decide. */
function holdersOf(method: Route["method"], who: readonly Holder[]): readonly (Holder | "auditor")[] {
  return method === "GET" && who.includes("approver") ? [...who, "auditor"] : who;
}

export function mayCall({ method, who }: Route, { kind, tenants }: Pick<Caller, "kind" | "tenants">): boolean {
  if (who === "anyone") return true;
  const isOperator = kind === "admin" && tenants === "all";
  return holdersOf(method, who).some((holder) => holder === kind || (holder === "operator" && isOperator));
}

export function describeHolders(route: Route): string {
  if (route.who === "anyone") return "no token";
  const who = holdersOf(route.method, route.who);
  if (TOKEN_KINDS.every((kind) => who.includes(kind))) return "any token";
  return who.includes("operator") ? "an admin token that has no tenant" : `an ${who.join(" or ")} token`;
}
