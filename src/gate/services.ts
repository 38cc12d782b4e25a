import type { Outcome } from "../core/outcome.js";
import type { PlanOutcome } from "../core/plan-outcome.js";
import type { LedgerReader } from "../store/store.js";
import type { AnyTool, Tool } from "../tools/define.js";
import { CountersignError } from "../util/errors.js";
import { heldSchema } from "./approve/contract.js";
import { grantsSince, previewGrant } from "./approve/grants.js";
import type { Context } from "./context.js";
import { findByCallId, followAction } from "./execute/follow.js";
import { finishCall, runCall } from "./maintain/background.js";
import { type ChangeOptions, changePause } from "./maintain/pause.js";
import type { OwnStep } from "./propose/plan.js";
import { precedentUnderName } from "./propose/precedent.js";
import { proposeAhead } from "./propose/propose.js";
import { listCalls, readActivity } from "./query/activity.js";
import { streamEvents } from "./query/events.js";
import { knownNames } from "./query/known-names.js";
import { readLog } from "./query/log.js";
import { listActions } from "./query/read.js";
import { isPlanCall, protectFiles, type ToolResolver } from "./tools.js";
import type { Gate, PlanProposal, Proposal } from "./types.js";

// Registered, so that it is the same symbol where a loader has made a second copy of this file.
export const SERVICES = Symbol.for("countersign.gate");

/**
 * All that the package's own doors may use beyond the gate's public methods. It gives no way to write an action, an event
 * or a counter except through the gate's own checks.
 */
export type GateServices = Readonly<ReturnType<typeof createServices>>;

export function createServices(
  context: Context,
  proposeWithTool: (proposal: Proposal, tool: Tool) => Promise<Outcome>,
  proposePlanWithTools: (plan: PlanProposal, tools?: readonly (AnyTool | undefined)[]) => Promise<PlanOutcome>,
  proposePlanCall: (proposal: Proposal, steps: readonly OwnStep[]) => Promise<Outcome>,
) {
  const { ledger, leaseMs, warn, jobs, leases, tools } = context;
  const follow = followAction.bind(null, context);
  const preview = previewGrant.bind(null, context);
  const ahead = proposeAhead.bind(null, context);
  return {
    /** Replaced at each reload, so read it when it is needed. */
    get policy() {
      return context.policy;
    },
    get source() {
      return context.source;
    },
    get isClosing() {
      return context.work.closing;
    },
    leaseMs,
    /** False if nothing may happen between calls. */
    background: context.background,
    now: () => ledger.store.now(),
    /** Never throws. */
    warn,

    ledger: ledger.store as LedgerReader,
    readLog: readLog.bind(null, context),
    /** For a door that reads a bounded page at a time, and holds none while it waits. */
    readEvents: streamEvents.bind(null, context),
    listActions: listActions.bind(null, context),
    activity: readActivity.bind(null, context),
    listCalls: listCalls.bind(null, context),
    changes: ledger.changes as Pick<typeof ledger.changes, "subscribe">,
    findByCallId: findByCallId.bind(null, context),
    heldSchema: heldSchema.bind(null, context),
    grantsSince: grantsSince.bind(null, context),
    previewGrant: (...given: Parameters<typeof preview>) => runCall(context, () => preview(...given)),
    knownNames: knownNames.bind(null, context),
    precedentUnderName: precedentUnderName.bind(null, context),

    /** For a door that has checked its input, and knows whether the tenant is the caller's own. */
    pause: (options: ChangeOptions) => runCall(context, () => changePause(context, "paused", options)),

    /** A door's own records, background work and leases. */
    entries: ledger.entries,
    jobs: jobs as Pick<typeof jobs, "add" | "addFollower" | "run">,
    leases: leases as Pick<typeof leases, "hold" | "runningActions">,

    tools: tools as Pick<typeof tools, "find" | "levelOf" | "visibleIn" | "isEmpty" | "noteNames">,
    protectFiles: protectFiles.bind(null, context),
    /** Proposes a call of a tool that the gate does not have. If it is held, a resolver must give the tool later. */
    proposeWithTool,
    /** The same for a plan, with a tool or none for each step. */
    proposePlanWithTools,
    /** The same for a model's call of `propose_plan`. */
    proposePlanCall,
    isPlanCall: isPlanCall.bind(null, context),
    proposeAhead: (...given: Parameters<typeof ahead>) => runCall(context, () => ahead(...given)),
    /** Asked before the application's own `resolveTool`. */
    addResolver: (resolver: ToolResolver): void => void context.resolvers.unshift(resolver),
    /** A resolver now has the tool for an action that it had none for. */
    retryAction: (actionId: string) => context.backlog.retryAction(actionId),
    followAction: (...given: Parameters<typeof follow>) => finishCall(context, follow(...given)),
    /** From now on the gate starts no tool, even for a call that it has already taken. All else goes on. */
    stopClaiming() {
      ledger.mayClaim = false;
    },
  };
}

/** False for a client of a remote gate. */
export function isLocalGate(gate: object): gate is Gate {
  return SERVICES in gate;
}

export function servicesOf(gate: Gate): GateServices {
  const services = (gate as { [SERVICES]?: GateServices } | undefined)?.[SERVICES];
  if (services) return services;
  throw new CountersignError("invalid_usage", "This takes a gate from createGate. Is an await missing?");
}
