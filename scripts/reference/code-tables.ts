// Every status and code. Each table's keys are a type from src/, so a new code with no entry fails the type check.
import type { RunCode, RunStatus } from "../../src/agent/run.js";
import type { VerifyProblem } from "../../src/audit/findings.js";
import type { Suggestion } from "../../src/audit/report/types.js";
import type { LintName } from "../../src/check/lint.js";
import type { OutcomeCode } from "../../src/core/action.js";
import type { Notice } from "../../src/core/notices.js";
import type { Outcome } from "../../src/core/outcome.js";
import type { LedgerEvent } from "../../src/core/views.js";
import type { RollbackStep } from "../../src/gate/types.js";
import type { ReplayVerdict } from "../../src/replay/tally.js";
import type { CrashReport } from "../../src/testing/crash-test.js";
import type { Moment } from "../../src/testing/moments.js";
import type { ErrorCode } from "../../src/util/errors.js";

export interface Explained {
  /** The statuses that it comes with: an action's, a run's, or HTTP's. */
  with?: readonly (string | number)[];
  cause: string;
  mend?: string;
}

type Table<Code extends string, With = never> = Record<Code, Explained & { with?: readonly With[] }>;

const SETTLE = "If it is `unknown` and has no `reconcile`, check the outside system, then run `countersign resolve`.";
const REVIEW_AGAIN = "Read it again, and decide.";

export const STATUSES: Table<Outcome["status"]> = {
  invalid: {
    cause: "The arguments are bad. Nothing ran.",
    mend: "Give the model the message, which names each field.",
  },
  denied: { cause: "It was refused. Nothing ran.", mend: "See its `code`." },
  previewed: {
    cause:
      "A dry run: `preview` says what would happen, and `verdict` whether it would be held. Nothing ran or was reserved.",
    mend: "Turn `dryRun` off to run it.",
  },
  pending: { cause: "It is held for a person.", mend: "Decide it in the inbox, or with `countersign review`." },
  approved: {
    cause: "It has its votes, or is external and was allowed. It has not started.",
    mend: "If it is external, `claim` it. Else open a gate that has the tool and the same policy `name`, or lift the pause.",
  },
  rejected: { cause: "A person refused it. The identical call gets the same answer for 24 hours." },
  expired: { cause: "It did not run within `approval.expires`.", mend: "Propose it again if it is still wanted." },
  cancelled: { cause: "It was withdrawn while it was held.", mend: "Propose it again if it is still wanted." },
  running: { cause: "It is claimed, and its tool has been or is about to be called.", mend: "Use `gate.wait`." },
  accepted: {
    cause: "Its tool deferred its result. It blocks its duplicates, and keeps its share of every limit.",
    mend: "Call `settle` when the outside system reports how it ended.",
  },
  executed: { cause: "It took effect." },
  failed: {
    cause: "It did not take effect. With `partlyDone`, it may have done some of its work.",
    mend: "Remove the cause that the message gives, and propose it again.",
  },
  unknown: {
    cause: "A write that may have taken effect. It blocks its duplicates, and keeps its share of every limit.",
    mend: "A tool's `reconcile` or `retrySafe` settles it. Otherwise check the outside system, then run `countersign resolve`.",
  },
  undone: { cause: "It executed, and then its inverse did. The same call again is held." },
  duplicate: {
    cause:
      "An outcome only: the same call has executed before, and was not run again. It has the first one's id and result.",
    mend: "To mean a second one, send a new `requestKey` or set the tool's `repeat`. A tool's `key` allows no second.",
  },
  partial: {
    cause: "An outcome of `propose_plan` only: some steps ran, and others were skipped, failed or were cancelled.",
    mend: "Give the model the message, which says which. `plan.steps` has each step's outcome.",
  },
};

export const OUTCOME_CODES: Table<OutcomeCode, Outcome["status"]> = {
  invalid_arguments: {
    with: ["invalid", "denied"],
    cause: "The arguments are not JSON, break the schema or pass a bound. At the claim, they no longer fit the schema.",
    mend: "Correct the fields that the message names.",
  },
  unknown_tool: {
    with: ["denied"],
    cause: "The gate has no such tool.",
    mend: "Correct the name, or give the gate the tool.",
  },
  not_allowed: { with: ["denied"], cause: "The tool is not on the `allowlist`.", mend: "Add it there." },
  read_only: {
    with: ["denied"],
    cause: "The policy's `mode` is `read_only`, and the tool is not tier 1.",
    mend: "Change the mode, or give a tool that only reads `tier: 1`.",
  },
  path: {
    with: ["denied"],
    cause: "A path argument leads out of the workspace, or to one of the gate's own files.",
    mend: "Use a path in the workspace, or add its folder to `workspace`.",
  },
  paused: {
    with: ["denied"],
    cause: "A pause covers the call.",
    mend: "See `countersign pauses`, then `countersign resume`.",
  },
  tool_disabled: {
    with: ["denied"],
    cause:
      "Its schema does not compile, its `sensitive` or `paths` names a field that the schema rules out, a name in the policy is a near miss of its own, or it cannot be a step of a plan.",
    mend: "Run `countersign check`, and correct what it names. If two similar names are both right, list both under `tools`.",
  },
  rule: {
    with: ["denied"],
    cause: "A `deny` rule matched, which `rule` names.",
    mend: "Meet its `reason`, or change the rule.",
  },
  rule_error: {
    with: ["denied"],
    cause:
      "A rule, or a limit's `when` or `by`, could not be evaluated: it read an absent field or a fact in doubt, or ran past `bounds.expressionSteps`.",
    mend: "Guard optional fields with `has()`, look the fact up again, or simplify the rule.",
  },
  limit: {
    with: ["denied"],
    cause: "The call would pass a limit, which `rule` names. Held actions count too.",
    mend: "Wait for its window, reject what is held, or raise `max`.",
  },
  invalid_amount: {
    with: ["denied"],
    cause:
      "A limit's `sum` was negative, or it or a computed `max` was absent or not a number, or ran past `bounds.expressionSteps`.",
    mend: "Correct the argument, or the `sum`.",
  },
  key_conflict: {
    with: ["denied"],
    cause: "An earlier action has this `key` or `requestKey`, with other arguments or under another policy `name`.",
    mend: "Look at that action. If this one really is another, it needs another key.",
  },
  key_failed: {
    with: ["denied"],
    cause: "The tool's `key` threw, or returned something that is no key, such as `undefined`.",
    mend: "Return text or a number, or `null` for no key.",
  },
  preview_failed: {
    with: ["denied"],
    cause: "The tool's `preview` threw, timed out or passed `bounds.previewBytes`.",
    mend: "Remove the cause, and propose it again.",
  },
  context_failed: {
    with: ["denied"],
    cause:
      "The tool's `context` threw, timed out, or gave no object. The action's `explanation.contextError` says why.",
    mend: "Remove the cause, and propose it again.",
  },
  digest_mismatch: {
    with: ["denied"],
    cause: "At the claim, the stored action is not what was recorded and approved.",
    mend: "Run `countersign verify`, and find out who can write to the ledger.",
  },
  dry_run: {
    with: ["denied"],
    cause: "The policy's `dryRun` was turned on while the write waited.",
    mend: "Turn it off, and propose the call again.",
  },
  same_action: {
    with: ["denied", "cancelled"],
    cause:
      "It repeats another action: found at the claim, as after an edit, or in a plan, which passes over one that ran.",
    mend: "Follow the action that the message names.",
  },
  plan_stopped: {
    with: ["cancelled"],
    cause: "Another step of its plan was refused, or an earlier one did not execute.",
    mend: "Mend that step, and propose the rest again.",
  },
  preview_unsteady: {
    with: ["denied"],
    cause: "A preview with no `basis` changed again after a second approval.",
    mend: "Give the preview a `basis` that holds only what an approver relies on.",
  },
  basis_changed: {
    with: ["pending", "denied"],
    cause:
      "What the preview rested on has changed, or a new context gives another reason to ask, so the votes are void.",
    mend: `${REVIEW_AGAIN} One that was never held is denied: propose it again.`,
  },
  edit_changed: {
    with: ["pending", "denied"],
    cause: "The tool's schema now gives other arguments than were approved, or an edit turned out to be a repeat.",
    mend: `${REVIEW_AGAIN} One that was never held is denied: propose it again.`,
  },
  grant_ended: {
    with: ["pending"],
    cause: "A grant approved it, and no longer covered it when it came to start.",
    mend: "Approve it by itself, naming its new digest.",
  },
  approvers_changed: {
    with: ["pending", "denied"],
    cause: "The policy now needs votes that the action lacks. It keeps those that still count.",
    mend: "Get the other votes. One that was never held is denied: propose it again.",
  },
  tool_error: {
    with: ["failed", "unknown"],
    cause: "The tool threw, or returned an error.",
    mend: `Read the message. ${SETTLE}`,
  },
  timeout: {
    with: ["failed", "unknown"],
    cause: "The tool did not answer within its `timeout`.",
    mend: `Raise that if the tool needs longer. ${SETTLE}`,
  },
  lease_lapsed: { with: ["failed", "unknown"], cause: "The process that ran it died or froze.", mend: SETTLE },
  overdue: {
    with: ["failed", "unknown"],
    cause: "It was `accepted`, and not settled `within` its time.",
    mend: SETTLE,
  },
  not_started: {
    with: ["failed"],
    cause: "The gate stalled after the claim, and did not call the tool.",
    mend: "Propose it again.",
  },
  not_executed: {
    with: ["failed", "unknown"],
    cause:
      "`reconcile` found that it did not happen. It is `failed` if no attempt was left, and stays `unknown` if it is external or was `accepted`.",
    mend: "If it is `unknown`, check the outside system and resolve it. Then propose it again.",
  },
  resolved: { with: ["executed", "failed"], cause: "A person recorded how it ended." },
  reconciled: { with: ["executed"], cause: "Its answer was lost, and `reconcile` found that it took effect." },
  invalid_output: {
    with: ["executed"],
    cause: "The result breaks the tool's `output` schema, so the caller does not get it.",
    mend: "Correct the tool or the schema. Do not run the call again.",
  },
  unstorable_result: {
    with: ["executed"],
    cause: "The result holds a cycle, or is over 500 levels deep, so the caller does not get it.",
    mend: "Return plain data. Do not run the call again.",
  },
  result_truncated: {
    with: ["executed"],
    cause:
      "The result passed its bound. The first caller got it whole, and the ledger keeps `{ truncated, bytes, sha256, start }`.",
    mend: "Return less, or raise `bounds.resultBytes` or `bounds.keptResultBytes`.",
  },
  unrecorded: {
    with: ["executed", "failed", "unknown"],
    cause:
      "The tool answered, but the gate closed before that was recorded. In the ledger it becomes `unknown` when its lease lapses.",
    mend: `Give \`close\` more time. ${SETTLE}`,
  },
};

export const ERROR_CODES: Table<ErrorCode, number> = {
  invalid_usage: {
    with: [400],
    cause: "An option, flag or field is wrong or unknown.",
    mend: "Correct what the message names.",
  },
  invalid_tool: {
    cause: "A tool's definition is wrong, two tools have one name, or `gateTools` cannot gate this kind of tool.",
    mend: "Correct what the message names.",
  },
  invalid_policy: {
    cause: "The policy, its `module` or its list of MCP servers does not load.",
    mend: "Correct the place that the message gives, and run `countersign check`.",
  },
  invalid_file: {
    cause: "A file cannot be read or written, or does not hold what it should.",
    mend: "Check its path and content.",
  },
  not_found: {
    with: [404],
    cause: "There is no such action, run, token or route, or the token may not see it.",
    mend: "Check the id, the ledger and the token's tenant.",
  },
  not_pending: {
    with: [409],
    cause: "The action is no longer held.",
    mend: "Read its status: it may have been decided already.",
  },
  in_plan: {
    with: [409],
    cause: "The action is a step of a plan that has not been approved.",
    mend: "Approve the plan.",
  },
  self_approval: {
    with: [403],
    cause: "The proposer tried to approve or resolve their own action.",
    mend: "Have someone else decide, or set `approval.self`.",
  },
  grant_refused: {
    with: [422],
    cause: "The policy allows no such grant, it would cover nothing, or an expression is faulty. No vote was cast.",
    mend: "Correct the terms, or approve without a grant.",
  },
  out_of_turn: {
    with: [409],
    cause: "The person belongs to a stage that is not the open one.",
    mend: "Vote once the action's `stages` show yours as `open`.",
  },
  missing_role: {
    with: [403],
    cause: "The person holds no role that the action needs.",
    mend: "Give the role with `roles` or `--role`, or use a token that has it.",
  },
  stale_digest: {
    with: [409],
    cause: "The action has changed since the approver saw it.",
    mend: "Read it again, and send its new `digest`.",
  },
  digest_required: {
    with: [400],
    cause: "The action was edited or held again, so a vote must say which version it is for.",
    mend: "Read it, and send its `digest`.",
  },
  edit_refused: {
    with: [422],
    cause: "The edited arguments fail the schema, a rule or a limit. The action is unchanged.",
    mend: "Correct the edit, or reject the action.",
  },
  not_unknown: {
    with: [409],
    cause: "`resolve` was given an action that is not in doubt.",
    mend: "Wait for a running one's lease to lapse. For a held one that took effect some other way, add `elsewhere`.",
  },
  stale_attempt: {
    with: [409],
    cause: "The `attempt` that was given is not the action's latest.",
    mend: "Check the outside system again.",
  },
  not_claimable: {
    with: [409],
    cause: "The action is not external, or this gate does not have its tool as it was proposed.",
    mend: "Use `wait` for an action that a gate runs. Claim an external one on a gate that declares its tool.",
  },
  not_claimed: {
    with: [409],
    cause: "`settle` or `renew` named an action that has never been claimed.",
    mend: "Call `claim`, and run the action only if the outcome has a `claim`.",
  },
  already_settled: {
    with: [409],
    cause: "The action has another ending, which stands. A failure after a success is shown as a contradiction.",
    mend: "Do not send it again. Check the outside system.",
  },
  too_early: {
    with: [409],
    cause: "A ruling that it did not happen came while its request may still arrive.",
    mend: "Wait until the action's `quietAt`, and check the outside system after that time.",
  },
  not_contradicted: { with: [409], cause: "The action has no contradiction to acknowledge.", mend: "Check the id." },
  not_undoable: {
    with: [409],
    cause:
      "The action is a read, has not executed or has no inverse, or the ledger lacks its arguments or whole result.",
    mend: "Use a gate whose tool has `undo`, or take it back by hand.",
  },
  not_verified: {
    cause: "`seal` found a ledger that does not verify.",
    mend: "Run `countersign verify` to list the problems.",
  },
  gate_closed: {
    with: [503],
    cause: "The call came after `close`, or the server is stopping.",
    mend: "Open a new gate, or send the request again.",
  },
  store_unavailable: {
    with: [503],
    cause:
      "The ledger cannot be opened, or it is not clear which one is meant: there is no project, there are two ledgers, or `NODE_ENV` is `test`.",
    mend: 'Do what the message says. Mostly that is `countersign init`, or passing a `store` such as `":memory:"`.',
  },
  store_busy: {
    with: [503],
    cause:
      "The ledger stayed locked or overloaded for 10 seconds, or the database cancelled a statement. No tool was called for that step.",
    mend: "Try again, and look for a process that holds a transaction open.",
  },
  store_failed: {
    with: [503],
    cause: "The ledger could not be read or written. No tool was called for that step.",
    mend: "Check the disk or the database, and try again.",
  },
  ledger_too_new: { cause: "A later version wrote the ledger.", mend: "Upgrade Countersign." },
  unauthorized: {
    with: [401],
    cause: "The token is missing, wrong, expired or revoked.",
    mend: "Make one with `countersign token create`, on the server's ledger.",
  },
  forbidden: {
    with: [403],
    cause: "This kind of token may not do that, or the request names another tenant or principal.",
    mend: "Use the token that the message asks for, or leave the field out.",
  },
  wrong_host: {
    with: [403],
    cause: "The `Host` header is not one of the server's names.",
    mend: "Set `server.url` or `server.hosts`.",
  },
  wrong_origin: {
    with: [403],
    cause: "The `Origin` header names another site, or a POST that relies on the cookie has none.",
    mend: "Behind a proxy, set `server.url`.",
  },
  wrong_method: { with: [405], cause: "The path takes another method.", mend: "See the `Allow` header." },
  too_large: {
    with: [413],
    cause: "The body is over its [quota](routes.md#quotas), or a result for `settle` is over `bounds.keptResultBytes`.",
    mend: "Send less, or raise the policy's `bounds`.",
  },
  rate_limited: {
    with: [429],
    cause: "A [quota](routes.md#quotas) is used up.",
    mend: "Wait for `Retry-After`, or raise the quota under `server`.",
  },
  server_error: { with: [500], cause: "The server failed.", mend: "Look in its log for the `requestId`." },
  unreachable: {
    cause: "The client got no answer from a server, after its retries. The request may have arrived.",
    mend: "Check the URL. If you gave a proposal a `callId`, send it again with that and `resumed: true`.",
  },
};

export const RUN_STATUSES: Table<RunStatus> = {
  done: { cause: "The model gave a final answer. A resume gives it again." },
  paused: { cause: "A call is held, unless it has a `code`.", mend: "Decide the actions in `pending`, and resume." },
  step_limit: { cause: "It has had `maxSteps` turns.", mend: "Resume with a higher `maxSteps`." },
  failed: { cause: "It stopped short.", mend: "See its `code`." },
};

const ASK_AGAIN = "A resume asks again, without that turn.";

export const RUN_CODES: Table<RunCode, RunStatus> = {
  interrupted: { with: ["paused"], cause: "Ctrl-C, its `signal`, or a process that died.", mend: "Resume." },
  input_refused: {
    with: ["failed"],
    cause: "The task failed an input check, which `reason` names.",
    mend: "Start a new run.",
  },
  token_budget: { with: ["failed"], cause: "Its `tokenBudget` is spent.", mend: "Resume with a higher one." },
  cut_off: {
    with: ["failed"],
    cause: "The model's turn was cut off, so none of its calls ran.",
    mend: `Raise \`maxOutputTokens\`. ${ASK_AGAIN}`,
  },
  refused: {
    with: ["failed"],
    cause: "The model or its provider refused, so none of the turn's calls ran.",
    mend: ASK_AGAIN,
  },
  unknown_ending: {
    with: ["failed"],
    cause: "The turn was empty, or ended in a way that is not known to be sound, so none of its calls ran.",
    mend: ASK_AGAIN,
  },
  model_error: {
    with: ["failed"],
    cause: "The provider's error, after any retries.",
    mend: "Remove the cause in `reason`, and resume.",
  },
  error: {
    with: ["failed"],
    cause: "`runAgent` threw, from `onHold` or the ledger.",
    mend: "Remove the cause, and resume.",
  },
  cancelled: { with: ["failed"], cause: "Someone cancelled it.", mend: "Start a new run." },
};

export const ROLLBACK_STEPS: Table<RollbackStep["status"]> = {
  undone: { cause: "Its inverse ran." },
  would_undo: { cause: "Its inverse would run, but this is a dry run." },
  partly_done: {
    cause: "It failed, and may have changed something. The rollback goes past it.",
    mend: "Check what it changed.",
  },
  no_inverse: {
    cause: "It cannot be undone, and `message` says why.",
    mend: "To go past it, `undo` each earlier action.",
  },
  failed: {
    cause: "Its inverse was refused, or the gate is paused.",
    mend: "Remove the cause, or use `despitePause`.",
  },
  in_doubt: { cause: "It or its inverse is `unknown`.", mend: "Resolve that, and roll back again." },
  newer_write: {
    cause: "The session made this write during the rollback.",
    mend: "Stop its agent, and roll back again.",
  },
  not_reached: { cause: "An earlier step stopped the rollback." },
};

export const VERIFY_PROBLEMS: Table<VerifyProblem["code"]> = {
  broken_chain: { cause: "An event is missing from its session's chain, or is out of place." },
  altered_event: { cause: "An event, or its content, does not match its hash." },
  altered_action: { cause: "An action is not what its events make." },
  missing_action: { cause: "An action has events, and no row." },
  altered_pauses: { cause: "The stored pauses are not what the events make." },
  altered_policy: { cause: "A policy that was used is missing from the ledger, or does not match its digest." },
  bad_seal: {
    cause: "The seal was changed, or was signed with another key.",
    mend: "Check that the key is the right one.",
  },
  not_as_sealed: {
    cause: "Events that the seal covers were removed or rewritten, or this is an older copy of the ledger.",
  },
};

export const CRASH_VERDICTS: Table<CrashReport["moments"][number]["verdict"]> = {
  once: { cause: "One effect, and the agent was told so." },
  not_reached: {
    cause: "The same, but the tool never came to this moment, as when it has no `reconcile` to crash in.",
  },
  stuck: {
    cause: "It never finished. Mostly it is `unknown`, and needs a person.",
    mend: "Give it `retrySafe`, or a `reconcile` that answers.",
  },
  ran_twice: {
    cause: "More than one effect.",
    mend: "Look for a `reconcile` that misses the effect, a retry with no idempotency key, an untrue `ToolError` or `harmless`, or a `repeat` that allows it.",
  },
  false_success: {
    cause: 'The agent heard "done" while there was no effect.',
    mend: "Have `reconcile` look for this action's own `idempotencyKey`.",
  },
  false_failure: {
    cause: "It took effect, and the agent heard that it did not.",
    mend: "Have `reconcile` find the first attempt's effect.",
  },
};

export const CRASH_MOMENTS: Record<Moment, string> = {
  no_crash: "Nothing goes wrong.",
  before_claim: "The process dies before its claim commits.",
  claim_answer_lost: "The claim commits, but the store reports an error.",
  before_call: "The process dies after the claim, before the tool is called.",
  request_lost: "The connection drops, and the request never arrives.",
  after_effect: "The process dies after the effect, before the answer.",
  answer_lost: "The connection drops after the effect.",
  while_recording: "The process dies before the result commits.",
  record_answer_lost: "The result commits, but the store reports an error.",
  after_record: "The process dies before the agent hears the result.",
  late_after_crash: "The process dies, and its request arrives after the lease has lapsed, within the timeout.",
  late_after_error: "The connection drops, and the request arrives just as late.",
  frozen_before_call: "The process freezes after the claim, and wakes once its lease and timeout have passed.",
  frozen_after_effect: "The same, after the effect.",
  during_reconcile: "The process dies after the effect, and the next one dies as `reconcile` answers.",
  during_rerun: "The process dies before the call, and the next one dies after its own attempt's effect.",
  reset_after_effect:
    "With a relay: the connection is reset in place of the answer, once. A retry reaches the service.",
  service_dies: "With a relay: every connection closes in place of the answer. A retry finds the port closed.",
  retry_conflict: "With an HTTP relay: the connection is reset, and a retry gets 409.",
  retry_throttled: "With an HTTP relay: the connection is reset, and a retry gets 429.",
  redirect_fails: "With an HTTP relay: the answer is a 303, and the request that follows it gets 404.",
  next_request_fails: "With an HTTP relay: the answer arrives, and the tool's next request gets 400.",
  many_calls:
    "With an HTTP relay, and `args` that differ for each run: eight calls share the client. Once four have taken effect, answers are reset and requests get 429.",
};

export const REPLAY_VERDICTS: Record<ReplayVerdict, string> = {
  allowed: "It ran without a person, whether its result was a success or a failure.",
  asked: "It was held.",
  denied: "A rule, a limit, the allowlist or a key conflict refused it, or its tool is unknown or disabled.",
  invalid: "Its arguments are not JSON, or break the schema.",
  duplicate: "It had already executed.",
};

export const LINTS: Table<LintName> = {
  modeSwitch: {
    cause: "An enum named like `mode`, `action` or `method` has values that read and that write.",
    mend: "A tool has one tier, so make it two tools.",
  },
  noDescription: { cause: "A tool has no description.", mend: "Add one, since a model chooses tools by it." },
  unboundedText: {
    cause: "A string has no `maxLength`, and no enum, format or pattern that bounds it.",
    mend: "Give it a maximum length.",
  },
  noPreview: {
    cause: "A module's tool of tier 3 or 4 has no `preview`, so an approver sees only its arguments.",
    mend: "Add one.",
  },
  noReconcile: {
    cause: "A module's tool of tier 3 or 4 leaves each lost answer to a person.",
    mend: "Give it `reconcile` or `retrySafe`.",
  },
};

export const SUGGESTIONS: Table<Suggestion["status"]> = {
  suggested: {
    cause: "`threshold` is the lowest whose whole interval is within the target, and whose band has a review.",
  },
  too_little_data: {
    cause:
      "No threshold can be shown to meet the target. One of 5% takes at least 116 reviews, and one of 1% takes 577.",
    mend: "Set or raise `spotCheck`, and review more calls.",
  },
  none_meets_target: { cause: "Every interval lies above the target.", mend: "Keep the tool held." },
  not_applicable: { cause: "The tool's calls have no confidence, or are held whatever their confidence." },
};

export const NOTICES: Record<Notice["type"], string> = {
  held: "An action needs a person: it is new, its next stage has opened, or an edit or a change needs new votes.",
  decided: "It got its last vote, or was rejected, cancelled or resolved. `by` says by whom.",
  expired: "Its time ran out before it ran.",
  unknown: "A write may or may not have happened.",
  granted: "`by` made the grant `grant`. Each call that it approves is announced as `decided`, with `grant`.",
  revoked: "`by` ended the grant `grant`.",
  contradicted:
    "Late news conflicts with how an action was recorded. Look for a second effect or a missing one, then run `countersign acknowledge`.",
};

export const EVENTS: Record<LedgerEvent["type"], string> = {
  proposed: "The action was made, and judged.",
  voted: "A person approved it.",
  granted: "A person made a grant from it.",
  revoked: "That grant was ended.",
  released: "Its plan got the last vote that it needed.",
  edited: "A person changed its arguments.",
  reopened: "It went back to `pending`.",
  rejected: "A person refused it.",
  cancelled: "It was withdrawn.",
  expired: "Its time ran out.",
  denied: "It failed a check at its claim.",
  started: "An attempt was claimed. An action that is allowed at once is claimed in its `proposed` event.",
  executed: "It took effect.",
  failed: "It did not.",
  unknown: "It may have.",
  late_success: "An attempt succeeded after the action was already recorded as executed.",
  accepted: "Its tool deferred its result.",
  late_acceptance: "An attempt was deferred after the action had moved on, as when its webhook came first.",
  late_failure: "An attempt was refused after the action was already recorded as executed.",
  acknowledged: "A person has seen its contradiction.",
  redated: "Its times were corrected after the clock jumped.",
  undone: "Its inverse executed.",
  erased: "Its content was pruned.",
  paused: "A pause began.",
  resumed: "A pause was lifted.",
  policy_changed: "A gate took up another policy than the last one of its name: at a reload, or before its first call.",
};
