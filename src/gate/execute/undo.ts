import { type ActionRecord, hasUnprovenResult } from "../../core/action.js";
import { inverseIdentity } from "../../core/identity.js";
import { isRunning } from "../../core/lifecycle.js";
import { type Outcome, outcomeOf, outcomeOfRepeat } from "../../core/outcome.js";
import { INVERSE_PREFIX } from "../../core/pause.js";
import type { Draft } from "../../core/steps/propose.js";
import { claimInverse, whyNotUndoable } from "../../core/steps/undo.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { revivedResult } from "../../tools/results/json.js";
import { readResult, returnedValue } from "../../tools/results/read.js";
import { CountersignError } from "../../util/errors.js";
import { newActionId, randomHex } from "../../util/ids.js";
import type { Context } from "../context.js";
import { current } from "../maintain/sweep.js";
import { waitFrom } from "../query/wait.js";
import { toolFor } from "../tools.js";
import type { UndoOptions } from "../types.js";
import { attempt, outcomeOfRun } from "./execute.js";
import { mementoOf, storedValue } from "./stored-value.js";

/** The inverse's outcome. Throws `not_undoable` if there can be none. */
export function undo(context: Context, id: string, options: UndoOptions): Promise<Outcome>;
/** Undefined, and nothing is undone, if the session has written since its chain had `seenLength` events. */
export function undo(
  context: Context,
  id: string,
  options: UndoOptions,
  seenLength: number,
): Promise<Outcome | undefined>;
export async function undo(
  context: Context,
  id: string,
  options: UndoOptions,
  seenLength?: number,
): Promise<Outcome | undefined> {
  const { ledger, leaseMs, policy } = context;
  const original = await current(context, await ledger.find(id));
  const { undoneBy } = original.state;
  if (undoneBy !== undefined) return outcomeOfRepeat(await ledger.find(undoneBy), original.state);

  const memento = await mementoOf(context, original);
  const { tool, value, result } = await prepare(context, original, memento !== undefined);
  const draft = inverseOf({ ...context, policy }, original, options.by);
  const { timeoutMs } = tool.settings;
  const step = claimInverse({ draft, leaseMs, timeoutMs, despitePause: options.despitePause ?? false, seenLength });
  const subject = { ...draft.state, tenant: draft.tenant, session: draft.session };
  const dryRun = options.dryRun ?? context.policy.dryRun;
  if (!dryRun) await ledger.policies.record(policy);
  const claim = await ledger.run(subject, dryRun ? (world) => ({ value: step(world).value }) : step, {
    identities: [inverseIdentity(id)],
  });
  if (claim.kind === "outdated") return undefined;
  const { action } = claim;
  if (claim.kind === "earlier")
    return outcomeOfRepeat(dryRun ? action : await waitFrom(context, action, isRunning), original.state);
  // A dry run has recorded no inverse, so its outcome names the original.
  if (action.state.status !== "running") return { ...outcomeOf(action), ...(dryRun && { actionId: id }) };
  if (dryRun) return { status: "previewed", actionId: id, message: `Action ${id} can be undone. Nothing ran.` };
  return outcomeOfRun(
    await attempt(context, action, tool, (ctx) =>
      tool.definition.undo?.(value, result, Object.assign(ctx, { memento })),
    ),
  );
}

async function prepare(
  context: Context,
  original: ActionRecord,
  hasMemento: boolean,
): Promise<{ tool: GatedTool; value: unknown; result: unknown }> {
  const { state } = original;
  const refuse = (why: string): Error =>
    new CountersignError("not_undoable", `Action ${state.id} cannot be undone: ${why}.`);
  const obstacle = whyNotUndoable(original);
  if (obstacle) throw refuse(obstacle);
  const tool = await toolFor(context, original);
  if (!tool) throw refuse(`that takes a gate named "${state.gate}" which has the tool ${state.tool}`);
  if (!tool.definition.undo) throw refuse(`${state.tool} has no inverse`);
  if (context.policy.mode === "read_only") throw refuse("the gate is read-only");
  const stored = await storedValue(context, original, tool);
  if (stored.fault !== undefined) throw refuse(stored.fault);
  const result = returnedValue(original.content);
  // A function of one parameter cannot read the result. One of none may take them all, as a wrapper does.
  const readsResult = !hasMemento && tool.definition.undo.length !== 1;
  if (!hasUnprovenResult(original) || !readsResult) return { tool, value: stored.value, result };

  const compiled = tool.compile();
  const output = compiled.fault === undefined ? compiled.output : undefined;
  const unproven = `its inverse reads the result, and the one on record did not come from ${state.tool}`;
  if (!output) throw refuse(`${unproven}. Give the tool an output schema that can check it, or undo it by hand`);
  const { ending } = await readResult(result, output, { maxBytes: Infinity });
  if (ending.code) throw refuse(`${unproven} and breaks its output schema. Undo it by hand`);
  return { tool, value: stored.value, result: revivedResult(ending.result) };
}

// It acts for the original's principal, in the original's session. Its first event names who asked.
function inverseOf({ ledger, policy }: Context, { state, content }: ActionRecord, by: string): Draft {
  const { id: undoes, tenant, session, gate, principal, tool, tier, sensitive } = state;
  return {
    id: newActionId(ledger.store.now()),
    tenant,
    session,
    by,
    state: {
      gate,
      policy: policy.digest,
      policyVersion: policy.version,
      principal,
      tool: INVERSE_PREFIX + tool,
      tier,
      sensitive,
      undoes,
    },
    content: { salt: randomHex(), args: content.args },
  };
}
