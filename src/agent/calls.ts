import { isWrite } from "../core/action.js";
import { isLive } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { isPlanId, isStillHeld, nextStep } from "../core/plan-call.js";
import { isOwnAction } from "../core/principal.js";
import { askAhead, type OpenCall } from "./ask-ahead.js";
import { awaitsChild, delegate } from "./delegation.js";
import type { LoopContext } from "./loop-context.js";
import { resultFor } from "./results.js";
import { callIdOf, type TurnRecord } from "./run.js";
import { scopeOf, subAgentOf } from "./setup.js";

const MOST_READS_AT_ONCE = 16;

/** Gives the turn's calls their results, in order, as far as the first that stays held. Returns what the run waits for. */
export async function answerCalls(context: LoopContext, turn: TurnRecord): Promise<string[]> {
  for (const batch of batchesOf(context, openCalls(context, turn))) {
    context.signal.throwIfAborted();
    const held = await answerBatch(context, turn, batch);
    if (held.length === 0) continue;
    await holdLaterCalls(context, turn);
    return awaitedActions(context, turn, held);
  }
  return [];
}

function openCalls({ services, setup, run: { record } }: LoopContext, { step, calls }: TurnRecord): OpenCall[] {
  const { id, session, principal, onBehalfOf } = record;
  const only = setup.only && new Set(setup.only);
  return calls.flatMap((call, position) => {
    if (call.result) return [];
    const callId = callIdOf(id, step, position);
    const subAgent = subAgentOf(services, record, call.tool);
    // Two runs may give a sub-agent the same task. Each needs a child of its own, with its own tools and budget.
    const requestKey = subAgent && callId;
    const isPlan = services.isPlanCall(call.tool, scopeOf(record));
    return {
      call,
      subAgent,
      isPlan,
      proposal: {
        session,
        principal,
        onBehalfOf,
        tool: call.tool,
        args: call.args,
        callId,
        requestKey,
        // Its call id is unique, so a plan that already has it was proposed before a crash.
        resumed: isPlan || undefined,
        only,
        context: setup.context,
      },
    };
  });
}

/** Reads that follow each other go together. Any other call goes alone, as does a sub-agent, which may write. */
function batchesOf({ services, run }: LoopContext, calls: OpenCall[]): OpenCall[][] {
  const batches: OpenCall[][] = [];
  let reads: OpenCall[] | undefined;
  for (const open of calls) {
    const tier = services.tools.find(open.call.tool, scopeOf(run.record))?.settings.tier ?? 4;
    const isRead = !isWrite(tier) && !open.subAgent;
    if (isRead && reads && reads.length < MOST_READS_AT_ONCE) reads.push(open);
    else {
      batches.push([open]);
      reads = isRead ? batches.at(-1) : undefined;
    }
  }
  return batches;
}

async function holdLaterCalls(context: LoopContext, turn: TurnRecord): Promise<void> {
  const { run, onHold } = context;
  await askAhead(context, openCalls(context, turn), async (open, outcome) => {
    await run.advance({ turn, lazy: true });
    await announce(context, open, outcome);
    if (typeof onHold === "function" && outcome.status === "pending") await onHold(outcome);
  });
}

/** The held calls whose turn has come, the later ones that need a person, and any earlier one that holds them back. */
async function awaitedActions({ gate }: LoopContext, { calls }: TurnRecord, held: string[]): Promise<string[]> {
  const awaited = new Set<string>();
  for (const { actionId, result } of calls) {
    if (actionId === undefined || result) continue;
    if (isPlanId(actionId)) {
      const next = nextStep(await gate.getPlan(actionId));
      if (held.includes(actionId)) awaited.add(next && next.status !== "pending" ? next.actionId : actionId);
      continue;
    }
    const { status, after = [] } = await gate.get(actionId);
    const isFirst = held.includes(actionId);
    for (const id of isFirst ? after : []) if (isLive((await gate.get(id)).status)) awaited.add(id);
    if (isFirst || status === "pending") awaited.add(actionId);
  }
  return [...awaited];
}

// Results are stored before the next batch starts. A `duplicate` leaves no action behind to find, and proposed again
// after a later write it could be judged a new one.
async function answerBatch(context: LoopContext, turn: TurnRecord, batch: OpenCall[]): Promise<string[]> {
  const save = (): Promise<void> => context.run.advance({ turn, lazy: true });
  const settled = await Promise.allSettled(batch.map((open) => answer(context, open)));
  await save();
  const outcomes = settled.map((each) => {
    if (each.status === "rejected") throw each.reason;
    return each.value;
  });

  const held = new Set<string>();
  for (const [index, open] of batch.entries()) {
    const outcome = outcomes[index];
    if (open.call.result || !outcome) continue;
    if (context.onHold === "wait") await holdLaterCalls(context, turn);
    await seekDecision(context, open, outcome);
    if (open.call.result) await save();
    else held.add(outcome.actionId);
  }
  return [...held];
}

async function seekDecision(context: LoopContext, open: OpenCall, held: Outcome): Promise<void> {
  const { onHold, signal } = context;
  if (onHold === "wait") {
    for (let seen = held; !open.call.result; ) seen = await answer(context, open, seen);
    return;
  }
  // After a vote, a changed basis makes it pending again under a new digest. That is a new question.
  for (let asking = held; typeof onHold === "function" && asking.status === "pending"; ) {
    signal.throwIfAborted();
    await onHold(asking);
    const next = await answer(context, open, asking);
    if (next.digest === asking.digest) return;
    asking = next;
  }
}

/** Proposes the call, or follows the action that it already has, and notes the result unless it is held. */
async function answer(context: LoopContext, open: OpenCall, seen?: Outcome): Promise<Outcome> {
  const { call, proposal, subAgent } = open;
  const { gate, services, run, signal } = context;
  const { session, principal } = run.record;
  let outcome: Outcome | undefined;
  if (call.actionId === undefined) {
    outcome = await gate.propose(proposal);
    call.actionId = outcome.actionId;
  }
  if (!outcome || ["approved", "running", "unknown"].includes(outcome.status)) {
    const heldAs = context.onHold === "wait" ? seen?.status : undefined;
    outcome = await services.followAction(
      call.actionId,
      { session, principal, callId: proposal.callId },
      { signal, heldAs },
    );
  }
  if (subAgent && awaitsChild(outcome)) outcome = await delegate(context, call.actionId, subAgent);
  const { status } = outcome;
  if (!isStillHeld(outcome)) call.result = resultFor(outcome, services.policy.bounds.resultBytes);
  if (status !== seen?.status) await announce(context, open, outcome);
  return outcome;
}

async function announce(
  { gate, run, secrets, emit }: LoopContext,
  { call }: OpenCall,
  outcome: Outcome,
): Promise<void> {
  if (!emit) return;
  const { status, actionId, message } = outcome;
  const action = outcome.plan ? undefined : await gate.get(actionId);
  // A key may match someone else's action, whose arguments are not this run's to show.
  const args = action && isOwnAction(action, run.record) ? secrets.hide(action.args) : {};
  emit({ type: "result", tool: call.tool, args, status, actionId, message: secrets.hide(message) });
}
