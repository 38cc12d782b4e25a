// How a recorded action was judged, and how it ended.
import { type ActionRecord, type ActionState, RESULT_LOST } from "../core/action.js";
import { hasHappened, mayHaveHappened } from "../core/lifecycle.js";
import { isDuplicate } from "../core/plan.js";
import type { Settlement } from "../gate/index.js";
import { OutcomeUnknownError, ToolError } from "../util/errors.js";
import type { Json } from "../util/json.js";
import type { ToolStub } from "./scratch-gate.js";
import type { ReplayVerdict } from "./tally.js";

/** The verdict on an action as it was proposed. */
export function recordedVerdict(state: ActionState): ReplayVerdict {
  return state.status === "denied" || state.status === "invalid" ? state.status : askedOrAllowed(state);
}

/** The same for a plan's step. One that was refused because its plan was counts as denied. */
export function verdictOfStep(state: ActionState): ReplayVerdict {
  if (isDuplicate(state)) return "duplicate";
  if (!state.hold) return state.status === "invalid" ? "invalid" : "denied";
  return askedOrAllowed(state);
}

/** A spot check is drawn at random from the allowed calls, and a replay draws none. */
function askedOrAllowed({ verdict }: ActionState): ReplayVerdict {
  return verdict?.decision === "ask" && verdict.rule !== "spotCheck" ? "asked" : "allowed";
}

/** A tool that ends as this action did. */
export function standInFor(action: ActionRecord): ToolStub {
  const { status, tier, partlyDone } = action.state;
  return () => {
    if (status === "failed" && partlyDone && tier === 2) throw new Error("It failed, and may be partly done.");
    if (status === "failed") throw new ToolError("It failed.");
    if (status === "unknown" || status === "accepted") throw new OutcomeUnknownError("Its ending is not known.");
    return resultOf(action);
  };
}

/** The same ending, as a worker reports it. */
export function settlementOf(action: ActionRecord): Pick<Settlement, "status" | "result"> {
  const { status } = action.state;
  if (hasHappened(status)) return { status: "executed", result: resultOf(action) };
  return { status: mayHaveHappened(status) ? "unknown" : "failed" };
}

function resultOf({ state, content }: ActionRecord): Json | undefined {
  return RESULT_LOST.includes(state.code ?? "") ? undefined : content.result;
}
