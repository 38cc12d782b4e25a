import { isWrite } from "../core/action.js";
import { isHeld } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { isOwnAction } from "../core/principal.js";
import type { LoopContext } from "./loop-context.js";
import { resultFor } from "./results.js";
import { callIdOf, type TurnCall, type TurnRecord } from "./run.js";

const MOST_READS_AT_ONCE = 16;

interface NumberedCall {
  call: TurnCall;
  callId: string;
}

/** Gives the turn's calls their results, in order, as far as the first that stays held. Returns the held actions. */
export async function answerCalls(context: LoopContext, turn: TurnRecord): Promise<string[]> {
  for (const batch of batchesOf(context, turn)) {
    context.signal.throwIfAborted();
    const held = await answerBatch(context, turn, batch);
    if (held.length > 0) return held;
  }
  return [];
}

/** Reads that follow each other go together. Any other call goes alone. */
function batchesOf({ services, run: { record } }: LoopContext, { step, calls }: TurnRecord): NumberedCall[][] {
  const scope = { tenant: record.principal.tenant, session: record.session };
  const batches: NumberedCall[][] = [];
  let reads: NumberedCall[] | undefined;
  for (const [position, call] of calls.entries()) {
    if (call.result) continue;
    const numbered = { call, callId: callIdOf(record.id, step, position) };
    const isRead = !isWrite(services.tools.find(call.tool, scope)?.settings.tier ?? 4);
    if (isRead && reads && reads.length < MOST_READS_AT_ONCE) reads.push(numbered);
    else {
      batches.push([numbered]);
      reads = isRead ? batches.at(-1) : undefined;
    }
  }
  return batches;
}

// Results are stored before the next batch starts. A `duplicate` leaves no action behind to find, and proposed again
// after a later write it could be judged a new one.
async function answerBatch(context: LoopContext, turn: TurnRecord, batch: NumberedCall[]): Promise<string[]> {
  const save = (): Promise<void> => context.run.advance({ turn, lazy: true });
  const settled = await Promise.allSettled(batch.map((numbered) => answer(context, numbered)));
  await save();
  const outcomes = settled.map((each) => {
    if (each.status === "rejected") throw each.reason;
    return each.value;
  });

  const held = new Set<string>();
  for (const [index, numbered] of batch.entries()) {
    const outcome = outcomes[index];
    if (numbered.call.result || !outcome) continue;
    await seekDecision(context, numbered, outcome);
    if (numbered.call.result) await save();
    else held.add(outcome.actionId);
  }
  return [...held];
}

async function seekDecision(context: LoopContext, numbered: NumberedCall, held: Outcome): Promise<void> {
  const { onHold, signal } = context;
  if (onHold === "wait") {
    for (let seen = held; !numbered.call.result; ) seen = await answer(context, numbered, seen);
    return;
  }
  // After a vote, a changed basis makes it pending again under a new digest. That is a new question.
  for (let asking = held; typeof onHold === "function" && asking.status === "pending"; ) {
    signal.throwIfAborted();
    await onHold(asking);
    const next = await answer(context, numbered, asking);
    if (next.digest === asking.digest) return;
    asking = next;
  }
}

/** Proposes the call, or follows the action that it already has, and notes the result unless it is held. */
async function answer(context: LoopContext, { call, callId }: NumberedCall, seen?: Outcome): Promise<Outcome> {
  const { gate, services, run, signal } = context;
  const { session, principal } = run.record;
  let outcome: Outcome | undefined;
  if (call.actionId === undefined) {
    outcome = await gate.propose({ session, principal, tool: call.tool, args: call.args, callId });
    call.actionId = outcome.actionId;
  }
  if (!outcome || ["approved", "running", "unknown"].includes(outcome.status)) {
    const heldAs = context.onHold === "wait" ? seen?.status : undefined;
    outcome = await services.followAction(call.actionId, { session, principal, callId }, { signal, heldAs });
  }
  const { status } = outcome;
  if (!isHeld(status)) call.result = resultFor(outcome, services.policy.bounds.resultBytes);
  if (status !== seen?.status) await announce(context, call, outcome);
  return outcome;
}

async function announce({ gate, run, secrets, emit }: LoopContext, call: TurnCall, outcome: Outcome): Promise<void> {
  if (!emit) return;
  const { status, actionId, message } = outcome;
  const action = await gate.get(actionId);
  // A key may match someone else's action, whose arguments are not this run's to show.
  const args = isOwnAction(action, run.record) ? secrets.hide(action.args) : {};
  emit({ type: "result", tool: call.tool, args, status, actionId, message: secrets.hide(message) });
}
