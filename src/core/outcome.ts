import type { Json, JsonObject } from "../util/json.js";
import { clip, sentence } from "../util/text.js";
import { type ActionRecord, type OutcomeCode, type Preview, RESULT_WITHHELD } from "./action.js";
import { describeApprovers, stillNeededFor } from "./approvers.js";
import { describeContradiction } from "./contradiction.js";
import { awaitsWorker, type Status } from "./lifecycle.js";
import { voteNotesOf } from "./notes.js";
import type { WouldHave } from "./observe.js";
import { isDuplicate } from "./plan.js";
import type { PlanOutcome } from "./plan-outcome.js";
import { type Asker, isOwnAction } from "./principal.js";
import { type Masker, maskerFor, maskPreview } from "./sensitive.js";
import { iso } from "./views.js";

/** What became of a call. */
export interface Outcome {
  /** Only a call of `propose_plan` can be `partial`: some of its steps ran, and some did not. */
  status: Status | "duplicate" | "partial";
  /** For a call of `propose_plan`, the plan's id, which `wait` and `cancel` take too. */
  actionId: string;
  /** Written for the model: what happened, and what to do next. */
  message: string;
  /** The tool's result as JSON, or a `ToolError`'s `result`. */
  result?: Json;
  /** Why it has that status, where the status alone does not say. */
  code?: OutcomeCode;
  /** The rule or limit that decided. */
  rule?: string;
  /** For a dry run: whether the real call would run or be held. */
  verdict?: "allow" | "ask";
  /** In observe mode: what enforcing would have done. It is for your code, and `message` does not tell the model. */
  wouldHave?: WouldHave;
  /** Names the version that is held. Pass it to `approve`. */
  digest?: string;
  preview?: Preview;
  /** The gate does not run it. Once it is `approved`, its caller may `claim` it. */
  external?: boolean;
  /** Only from `claim`, and only for the one caller that must now run it. */
  claim?: Claim;
  /** For a call of `propose_plan`. `result` then lists `{ step, result }`, with steps counted from 1. */
  plan?: PlanOutcome;
}

/** The right to make one attempt at an external action. */
export interface Claim {
  /** Pass it to `renew` and `settle`. */
  attempt: number;
  /** What to run: an approver may have edited the proposal's own. */
  args: JsonObject;
  /** The same on every attempt. Pass it on to the outside system. */
  idempotencyKey: string;
  /** The action becomes `unknown` after this long without a `renew` or a `settle`. */
  leaseMs: number;
}

/** The action's own outcome. */
export function outcomeOf(action: ActionRecord): Outcome {
  return describe(action, action.state.status);
}

/** What a proposal gets when an earlier action answers for it. Anyone but its proposer learns the status and no more. */
export function outcomeOfRepeat(action: ActionRecord, asker: Asker): Outcome {
  const { id, tool } = action.state;
  const status = action.state.status === "executed" ? "duplicate" : action.state.status;
  if (isOwnAction(action.state, asker)) return describe(action, status);
  const [what, next] = wordingOf(action, status);
  const notices = [describeContradiction(action.state), action.state.proposedCall !== undefined && EDITED];
  return { status, actionId: id, message: joined([what(tool), "It was proposed elsewhere first.", ...notices, next]) };
}

const EDITED = "An approver changed its arguments.";

type Wording = [what: (tool: string) => string, next: string];

const WORDING: Record<Status, Wording> = {
  invalid: [(tool) => `Not run: the arguments for ${tool} are invalid.`, "Correct them and call again."],
  denied: [(tool) => `Not run: ${tool} was denied.`, "Do not send the same call again unless the cause has changed."],
  previewed: [(tool) => `Not run: this was a dry run of ${tool}.`, ""],
  pending: [
    (tool) => `Not run yet: ${tool} is waiting for approval.`,
    "Say that it is waiting, not that it is done. The same call will report how it ends, and will not run it twice.",
  ],
  approved: [(tool) => `Not run yet: ${tool} is approved, and has not started.`, "Do not report it as done yet."],
  rejected: [(tool) => `Not run: a person rejected ${tool}.`, "Do not propose it again."],
  expired: [(tool) => `Not run: the approval for ${tool} expired.`, "Propose it again only if it is still wanted."],
  cancelled: [(tool) => `Not run: ${tool} was cancelled.`, "Propose it again only if it is still wanted."],
  running: [(tool) => `${tool} is still running.`, "Do not report it as done yet."],
  accepted: [
    (tool) => `Not finished yet: ${tool} was accepted, and is under way.`,
    "Say that it is under way, not that it is done. The same call will report how it ends, and will not run it twice.",
  ],
  executed: [(tool) => `${tool} ran.`, ""],
  failed: [(tool) => `${tool} failed, and did not take effect.`, ""],
  unknown: [
    (tool) => `It is not known whether ${tool} took effect.`,
    "Do not repeat it or work around it. Say that a person must check.",
  ],
  undone: [(tool) => `${tool} ran, and was later undone.`, ""],
};

const PARTLY_DONE: Wording = [
  (tool) => `${tool} failed, and its work may be partly done.`,
  "Check what it changed before you try again.",
];

const AWAITS_WORKER: Wording = [
  (tool) => `Not run yet: ${tool} may run, and is waiting for a worker to take it.`,
  "Do not report it as done yet. The same call will report how it ends, and will not run it twice.",
];

const AWAITS_TURN: Wording = [
  (tool) => `Not run yet: ${tool} may run, and starts once the calls before it have ended.`,
  "Do not report it as done yet.",
];

function wordingOf({ state }: ActionRecord, status: Status | "duplicate"): Wording {
  if (status === "failed" && state.partlyDone) return PARTLY_DONE;
  if (status === "approved" && (state.after || state.plan?.position)) return AWAITS_TURN;
  if (isDuplicate(state)) return [(tool) => `Not run: this ${tool} step repeats action ${state.repeats}.`, ""];
  if (awaitsWorker(state)) return AWAITS_WORKER;
  if (status === "duplicate") {
    const ranAt = iso(state.startedAt ?? state.createdAt);
    return [(tool) => `Already done: this ${tool} call ran at ${ranAt}, and was not run again.`, ""];
  }
  const [what, next] = WORDING[status];
  if (status !== "unknown" || state.undoes === undefined) return [what, next];
  return [(tool) => `${what(tool)} So action ${state.undoes} may still stand, or may have been undone.`, next];
}

function joined(parts: (string | false | undefined)[]): string {
  return parts.filter((part) => part).join(" ");
}

function describe(action: ActionRecord, status: Status | "duplicate"): Outcome {
  const { state, content } = action;
  const mask = maskerFor(action);
  const [what, next] = wordingOf(action, status);
  const erased = state.erased && "Its details have since been erased.";
  const notices = [describeContradiction(state), editNotice(action, mask), ...approversNotes(action, mask)];
  const message = joined([what(state.tool), erased, mask.quoted(particulars(action)), ...notices, next]);
  const outcome: Outcome = { status, actionId: state.id, message };

  const showsResult = ["executed", "failed"].includes(state.status) && !RESULT_WITHHELD.includes(state.code ?? "");
  if (content.result !== undefined && showsResult) outcome.result = content.result;
  if (state.external) outcome.external = true;
  if (state.code) outcome.code = state.code;
  if (state.verdict?.rule !== undefined) outcome.rule = state.verdict.rule;
  if (status === "previewed") outcome.verdict = state.verdict?.decision === "allow" ? "allow" : "ask";
  if (state.wouldHave && status !== "duplicate") outcome.wouldHave = state.wouldHave;
  if (state.digest !== undefined) outcome.digest = state.digest;
  if (content.preview) outcome.preview = maskPreview(previewForModel(content.preview), mask);
  return outcome;
}

export function previewForModel(preview: Preview): Preview {
  return preview.forModel === undefined ? preview : { summary: preview.forModel };
}

function particulars({ state, content: { detail, note, preview } }: ActionRecord): string | undefined {
  switch (state.status) {
    case "pending": {
      if (state.awaitsPlan) return joined([detail ?? undefined, `It is decided with its plan, ${state.plan?.id}.`]);
      return `${detail} It needs ${describeApprovers(stillNeededFor(state))}.`;
    }
    case "previewed": {
      const fate = state.verdict?.decision === "allow" ? "it would run." : `it would be held. ${detail}`;
      return `${preview ? `Preview: ${sentence(clip(previewForModel(preview).summary, 1000))} ` : ""}Without the dry run, ${fate}`;
    }
    case "rejected":
      return note ? `Their note: ${sentence(note)}` : undefined;
    case "cancelled":
      return (state.code === "plan_stopped" && detail) || undefined;
    case "invalid":
    case "denied":
    case "executed":
    case "failed":
    case "unknown":
      return detail ?? undefined;
    default:
      return undefined;
  }
}

function editNotice({ state, content }: ActionRecord, mask: Masker): string | undefined {
  if (!content.proposedArgs) return state.proposedCall === undefined ? undefined : EDITED;
  return `An approver changed the arguments to ${clip(JSON.stringify(mask.args(content.args)), 1000)}.`;
}

/** Once it is rejected, what its approvers wrote would only muddle the rejection's own note. */
export function approversNotes(action: ActionRecord, mask: Masker): string[] {
  if (action.state.status === "rejected") return [];
  return voteNotesOf(action).map(({ note }) => `An approver's note: ${sentence(mask.quoted(note))}`);
}
