import { resolve as resolvePath } from "node:path";
import type { ZodType } from "zod";
import { seal, verify } from "../audit/verify.js";
import { isUnderWay } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { outcomeOf } from "../core/outcome.js";
import { isPlanId, outcomeOfPlanCall } from "../core/plan-call.js";
import type { PlanOutcome } from "../core/plan-outcome.js";
import { declare, declarePlanTool } from "../tools/declarations.js";
import type { AnyTool, Tool } from "../tools/define.js";
import { PLAN_TOOL } from "../tools/plan-tool.js";
import { LONGEST_TIMER_MS, SECOND } from "../util/duration.js";
import { callback, parseInput } from "../util/problems.js";
import { acknowledge, approve, decline, resolve } from "./approve/decide.js";
import { listGrants, revoke } from "./approve/grants.js";
import { approvePlan, declinePlan } from "./approve/plan.js";
import type { Context } from "./context.js";
import { claim, renew, settle } from "./execute/elsewhere.js";
import { waitPlan } from "./execute/plan.js";
import { rollback } from "./execute/rollback.js";
import { undo } from "./execute/undo.js";
import { inputs } from "./inputs.js";
import { finishCall, recoverAll, runCall } from "./maintain/background.js";
import { changePause, viewPauses } from "./maintain/pause.js";
import { prune } from "./maintain/prune.js";
import { reload } from "./maintain/reload.js";
import { sweep } from "./maintain/sweep.js";
import { type OwnStep, proposePlan } from "./propose/plan.js";
import { proposePlanCall } from "./propose/plan-call.js";
import { propose } from "./propose/propose.js";
import { listEvents } from "./query/events.js";
import { viewLimits } from "./query/limits.js";
import { getPlan } from "./query/plan.js";
import { getAction, listActions, listContradicted } from "./query/read.js";
import { waitForAction } from "./query/wait.js";
import { createServices, SERVICES } from "./services.js";
import { addTools, isOffered, isPlanCall } from "./tools.js";
import type { Gate, PlanProposal, Proposal, WaitOptions } from "./types.js";

/** The public methods. Each checks what the programmer passed, and hands over to the part that does the job. */
export function buildGate(context: Context): Gate {
  const { ledger, work, jobs, backlog, listeners } = context;
  let closing: Promise<void> | undefined;
  const call = <T>(job: () => Promise<T>): Promise<T> => runCall(context, job);
  /** For a read of totals, which count overdue actions unless a timer has settled those. */
  const afterSweep = <T>(job: () => Promise<T>): Promise<T> =>
    call(context.background ? job : () => sweep(context).then(job));
  const idOf = (id: unknown, method: string): string => parseInput(inputs.actionId, id, `${method}: id`);
  const checkAndPropose = (proposal: Proposal, tool?: Tool): Promise<Outcome> =>
    call(() => {
      const checked = parseInput(inputs.proposal, proposal, "propose") as Proposal;
      const scope = { tenant: checked.principal?.tenant, session: checked.session };
      return !tool && isPlanCall(context, checked.tool, scope)
        ? proposePlanCall(context, checked)
        : propose(context, checked, tool);
    });
  const checkAndProposePlan = (
    plan: PlanProposal,
    tools: readonly (AnyTool | undefined)[] = [],
  ): Promise<PlanOutcome> =>
    call(() =>
      proposePlan(context, parseInput(inputs.plan, plan, "proposePlan") as PlanProposal, {
        own: tools.map((tool) => ({ tool })),
      }),
    );
  const checkAndProposePlanCall = (proposal: Proposal, steps: readonly OwnStep[]): Promise<Outcome> =>
    call(() => proposePlanCall(context, parseInput(inputs.proposal, proposal, "propose") as Proposal, steps));
  /** A method that takes an action's id and options. */
  const onAction =
    <Options, T>(
      method: string,
      schema: ZodType<Options>,
      job: (context: Context, id: string, options: Options) => Promise<T>,
    ) =>
    (id: string, options: unknown) =>
      call(() => job(context, idOf(id, method), parseInput(schema, options, method)));

  const gate: Gate = {
    propose: (proposal) => checkAndPropose(proposal),
    addTools(tools, scope = {}) {
      work.requireOpen();
      const remove = addTools(context, tools, parseInput(inputs.scope, scope, "addTools"));
      backlog.scanSoon();
      return remove;
    },
    approve: onAction("approve", inputs.approval, approve),
    grants: (filter = {}) => afterSweep(() => listGrants(context, parseInput(inputs.grants, filter, "grants"))),
    revoke: onAction("revoke", inputs.cancellation, revoke),
    reject: onAction("reject", inputs.rejection, decline.bind(null, "rejected")),
    cancel: onAction("cancel", inputs.cancellation, (_, id, options) =>
      isPlanId(id)
        ? declinePlan("cancelled", context, id, options).then(outcomeOfPlanCall)
        : decline("cancelled", context, id, options),
    ),
    // Not tracked: `close` does not wait for someone who is only waiting.
    async wait(id, options = {}) {
      if (isPlanId(id)) return outcomeOfPlanCall(await gate.waitPlan(id, options));
      work.requireOpen();
      const { isConnected, ...limits } = parseInput(inputs.wait, options, "wait") as WaitOptions;
      backlog.retryAction(idOf(id, "wait"));
      const outcome = waitForAction(context, id, isUnderWay, { ...limits, untilClaimable: true }).then((action) => {
        // A proposer that called over a connection hears only over one, so any other waiter is an onlooker.
        if (isConnected?.() ?? !action.state.remote) ledger.deliveries.note(action.state);
        return outcomeOf(action);
      });
      return finishCall(context, outcome);
    },
    proposePlan: (plan) => checkAndProposePlan(plan),
    getPlan: (id, options = {}) => onAction("getPlan", inputs.getPlan, getPlan)(id, options),
    async waitPlan(id, options = {}) {
      work.requireOpen();
      const limits = parseInput(inputs.wait, options, "waitPlan") as WaitOptions;
      return finishCall(context, waitPlan(context, idOf(id, "waitPlan"), limits));
    },
    approvePlan: onAction("approvePlan", inputs.planApproval, approvePlan),
    rejectPlan: onAction("rejectPlan", inputs.rejection, declinePlan.bind(null, "rejected")),
    cancelPlan: onAction("cancelPlan", inputs.cancellation, declinePlan.bind(null, "cancelled")),
    recover: (options = {}) => call(() => recoverAll(context, parseInput(inputs.recover, options, "recover"))),
    claim: onAction("claim", inputs.claim, claim),
    renew: onAction("renew", inputs.renewal, renew),
    settle: onAction("settle", inputs.settlement, settle),
    resolve: onAction("resolve", inputs.resolution, resolve),
    contradictions: (filter = {}) =>
      call(() => listContradicted(context, parseInput(inputs.contradictions, filter, "contradictions").tenant)),
    acknowledge: onAction("acknowledge", inputs.acknowledgement, acknowledge),
    undo: (id, options) => call(() => undo(context, idOf(id, "undo"), parseInput(inputs.undo, options, "undo"))),
    rollback: (options) => call(() => rollback(context, parseInput(inputs.rollback, options, "rollback"))),
    pause: (options) => call(() => changePause(context, "paused", parseInput(inputs.pause, options, "pause"))),
    resume: (options) => call(() => changePause(context, "resumed", parseInput(inputs.resume, options, "resume"))),
    pauses: () => call(async () => viewPauses(await ledger.store.pauses())),
    verify: (options = {}) => call(() => verify(ledger.store, parseInput(inputs.verify, options, "verify"))),
    seal: (options) => call(() => seal(ledger.store, parseInput(inputs.seal, options, "seal").privateKey)),
    prune: (options) => call(() => prune(context, parseInput(inputs.prune, options, "prune"))),
    backup: (path) => call(() => ledger.store.backup(resolvePath(parseInput(inputs.path, path, "backup: path")))),
    get: (id, options = {}) => call(() => getAction(context, idOf(id, "get"), parseInput(inputs.get, options, "get"))),
    list: (filter = {}) => call(() => listActions(context, parseInput(inputs.list, filter, "list"))),
    events: (filter = {}) => listEvents(context, parseInput(inputs.events, filter, "events")),
    on(type, listener) {
      work.requireOpen();
      parseInput(callback, listener, "on: listener");
      return listeners.add(context, parseInput(inputs.notice, type, "on"), listener);
    },
    limits: (filter = {}) => afterSweep(() => viewLimits(context, parseInput(inputs.limits, filter, "limits"))),
    report: (options = {}) =>
      afterSweep(async () => {
        const checked = parseInput(inputs.report, options, "report");
        return (await import("../audit/report/report.js")).report(ledger.store, checked);
      }),
    reload: (policy) => call(() => reload(context, policy)),
    declarations(format, scope = {}) {
      parseInput(inputs.format, format, "declarations: format");
      const visible = context.tools.visibleIn(parseInput(inputs.scope, scope, "declarations"));
      const declared = declare(
        visible.filter((tool) => isOffered(context, tool)),
        format,
      );
      return declared.length > 0 && isPlanCall(context, PLAN_TOOL, scope)
        ? [...declared, declarePlanTool(format)]
        : declared;
    },
    async close(options = {}) {
      const { timeoutMs = 30 * SECOND } = parseInput(inputs.close, options, "close");
      closing ??= work.finish(Math.min(timeoutMs, LONGEST_TIMER_MS)).then(async () => {
        // A tool that started from here on would outlive the ledger.
        ledger.mayClaim = false;
        jobs.stopTimers();
        await Promise.allSettled([jobs.run("notify-listeners"), ledger.deliveries.flush()]);
        work.closed = true;
        const left = context.leases.runningActions.join(", ");
        if (left) context.warn(`The gate closed while these actions ran, so they will be in doubt: ${left}`);
        return ledger.store.close().finally(() => ledger.changes.close());
      });
      // Those who follow the log stop at once.
      ledger.changes.announce();
      return closing;
    },
  };
  return Object.defineProperty(gate, SERVICES, {
    value: createServices(context, checkAndPropose, checkAndProposePlan, checkAndProposePlanCall),
  });
}
