import { formatDuration } from "../util/duration.js";
import { count } from "../util/text.js";
import type { Granted } from "./grants.js";

/** What a grant covers, as its granter is told before making it, and as lists and the log show it. */
export function describeGrant({ grant, source: { state, content } }: Granted): string {
  const { id, by, createdAt, expiresAt, plain, rules, uses, max } = grant;
  const { when, sum } = content.grantExpressions?.[id] ?? {};
  const calls = `calls of ${state.tool} by ${state.principal.id} in the session "${state.session}"`;
  const which = state.erased
    ? "on terms that have been erased"
    : when === undefined
      ? "whatever their arguments"
      : `where ${when}`;
  const number = uses === undefined ? "any number of calls" : `at most ${count(uses, "call")}`;
  const total =
    max === undefined ? "with no limit on their total" : `up to ${max} in all, adding up ${sum ?? "their amounts"}`;
  const holds = [...(plain ? ["the usual hold on this tool"] : []), ...rules.map(({ name }) => `the rule "${name}"`)];
  return [
    `For ${formatDuration(expiresAt - createdAt)}, later ${calls} are approved in the name of ${by} without asking, ${which}.`,
    `It allows ${number}, ${total}.`,
    `It answers only ${holds.join(" and ")}. Other rules, limits, repeats and rejections still stop a call.`,
  ].join(" ");
}
