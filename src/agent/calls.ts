import { isWrite } from "../core/action.js";
import { isHeld } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { isOwnAction } from "../core/principal.js";
import type { Driver } from "./driver.js";
import { resultFor } from "./results.js";
import { callIdOf, type TurnCall, type TurnRecord } from "./run.js";

const MOST_READS_AT_ONCE = 16;

interface Slot {
  call: TurnCall;
  callId: string;
}

/** Gives the turn's calls their results, in order, as far as the first that stays held. Returns the held actions. */
export async function answerCalls(driver: Driver, turn: TurnRecord): Promise<string[]> {
  for (const batch of batchesOf(driver, turn)) {
    driver.signal.throwIfAborted();
    const held = await answerBatch(driver, turn, batch);
    if (held.length > 0) return held;
  }
  return [];
}

/** Reads that follow each other go together. Any other call goes alone. */
function batchesOf({ services, run: { record } }: Driver, { step, calls }: TurnRecord): Slot[][] {
  const scope = { tenant: record.principal.tenant, session: record.session };
  const batches: Slot[][] = [];
  let reads: Slot[] | undefined;
  for (const [position, call] of calls.entries()) {
    if (call.result) continue;
    const slot = { call, callId: callIdOf(record.id, step, position) };
    const isRead = !isWrite(services.tools.find(call.tool, scope)?.settings.tier ?? 4);
    if (isRead && reads && reads.length < MOST_READS_AT_ONCE) reads.push(slot);
    else {
      batches.push([slot]);
      reads = isRead ? batches.at(-1) : undefined;
    }
  }
  return batches;
}

// Results are stored before the next batch starts. A `duplicate` leaves no action behind to find, and proposed again
// after a later write it could be judged a new one.
async function answerBatch(driver: Driver, turn: TurnRecord, batch: Slot[]): Promise<string[]> {
  const save = (): Promise<void> => driver.run.advance({ turn, lazy: true });
  const settled = await Promise.allSettled(batch.map((slot) => answer(driver, slot)));
  await save();
  const outcomes = settled.map((each) => {
    if (each.status === "rejected") throw each.reason;
    return each.value;
  });

  const held = new Set<string>();
  for (const [index, slot] of batch.entries()) {
    const outcome = outcomes[index];
    if (slot.call.result || !outcome) continue;
    await seekDecision(driver, slot, outcome);
    if (slot.call.result) await save();
    else held.add(outcome.actionId);
  }
  return [...held];
}

async function seekDecision(driver: Driver, slot: Slot, held: Outcome): Promise<void> {
  const { onHold, signal } = driver;
  if (onHold === "wait") {
    for (let seen = held; !slot.call.result; ) seen = await answer(driver, slot, seen);
    return;
  }
  // After a vote, a changed basis makes it pending again under a new digest. That is a new question.
  for (let asking = held; typeof onHold === "function" && asking.status === "pending"; ) {
    signal.throwIfAborted();
    await onHold(asking);
    const next = await answer(driver, slot, asking);
    if (next.digest === asking.digest) return;
    asking = next;
  }
}

/** Proposes the call, or follows the action that it already has, and notes the result unless it is held. */
async function answer(driver: Driver, { call, callId }: Slot, seen?: Outcome): Promise<Outcome> {
  const { gate, services, run, signal } = driver;
  const { session, principal } = run.record;
  let outcome: Outcome | undefined;
  if (call.actionId === undefined) {
    outcome = await gate.propose({ session, principal, tool: call.tool, args: call.args, callId });
    call.actionId = outcome.actionId;
  }
  if (!outcome || outcome.status === "approved" || outcome.status === "unknown") {
    const heldAs = driver.onHold === "wait" ? seen?.status : undefined;
    outcome = await services.followAction(call.actionId, { session, principal, callId }, { signal, heldAs });
  }
  const { status } = outcome;
  if (!isHeld(status)) call.result = resultFor(outcome, services.policy.bounds.resultBytes);
  if (status !== seen?.status) await announce(driver, call, outcome);
  return outcome;
}

async function announce({ gate, run, secrets, emit }: Driver, call: TurnCall, outcome: Outcome): Promise<void> {
  if (!emit) return;
  const { status, actionId, message } = outcome;
  const action = await gate.get(actionId);
  // A key may match someone else's action, whose arguments are not this run's to show.
  const args = isOwnAction(action, run.record) ? secrets.hide(action.args) : {};
  emit({ type: "result", tool: call.tool, args, status, actionId, message: secrets.hide(message) });
}
