import { LIMITS } from "./world.js";

const HAPPENED = ["executed", "undone"];

function groups(items, keyOf) {
  const grouped = new Map();
  for (const item of items) grouped.set(keyOf(item), [...(grouped.get(keyOf(item)) ?? []), item]);
  return [...grouped];
}

/** What each promise's breaches are, given the outside records and the ledger. A clean run has only empty lists. */
export function breachesIn({ effects, answers, actions, verification, faults }) {
  const byId = new Map(actions.map((action) => [action.id, action]));
  const acted = new Set(effects.map(({ id }) => id));
  const statusOf = (id) => byId.get(id)?.status ?? "missing";
  const isKept = ({ id, status }) =>
    ["executed", "duplicate"].includes(status) ? HAPPENED.includes(statusOf(id)) : byId.has(id);

  return {
    "double effects": groups(effects, ({ tool, item }) => `${tool} ${item}`)
      .filter(([, same]) => same.length > 1)
      .map(([what, same]) => `${what} took effect ${same.length} times`),
    "acknowledged actions lost": answers
      .filter((answer) => !isKept(answer))
      .map(({ id, status }) => `${id} was answered as ${status}, and is ${statusOf(id)}`),
    "limits passed": LIMITS.flatMap(({ name, tool, sum, max }) =>
      groups(
        effects.filter((effect) => effect.tool === tool),
        ({ session }) => session,
      )
        .map(([session, own]) => [session, own.reduce((total, { amount }) => total + (sum ? amount : 1), 0)])
        .filter(([, total]) => total > max)
        .map(([session, total]) => `${name} reached ${total} in ${session}`),
    ),
    "effects without approval": effects
      .filter(({ tool, id }) => ["wire", "transfer"].includes(tool) && !byId.get(id)?.votes.length)
      .map(({ id }) => `${id} has no vote`),
    "statuses that the effects contradict": [...new Set([...acted, ...byId.keys()])]
      .filter((id) => !["unknown", "running"].includes(statusOf(id)))
      .filter((id) => acted.has(id) !== HAPPENED.includes(statusOf(id)))
      .map((id) => `${id} is ${statusOf(id)}, and had ${acted.has(id) ? "an" : "no"} effect`),
    "actions left stuck": actions.filter(isStuck).map(({ id, status }) => `${id} is ${status}`),
    "problems in the log": verification.problems.map(({ message }) => message),
    "workers that ended by themselves": faults,
  };
}

/**
 * A refund and a remittance can `reconcile`, and the operator rules on transfers. Any other action may be left to a
 * person, as may a remittance that was accepted and never paid. An external one may wait for a worker.
 */
export function isStuck({ status, tool, external, code }) {
  if (status === "approved") return !external;
  if (status !== "unknown") return status === "running" || status === "accepted";
  return tool === "remit" ? code !== "not_executed" : ["refund", "transfer"].includes(tool);
}
