import type { ActionRecord } from "../core/action.js";
import type { Outcome } from "../core/outcome.js";
import type { Policy } from "../policy/compile.js";
import type { PolicySource } from "../policy/load.js";
import type { Entries } from "../store/entries.js";
import type { LedgerReader } from "../store/store.js";
import type { Tool } from "../tools/define.js";
import type { Registry } from "../tools/registry.js";
import { CountersignError } from "../util/errors.js";
import { heldSchema } from "./approve/contract.js";
import type { Context } from "./context.js";
import { findByCallId, followAction } from "./execute/follow.js";
import type { ChangeFeed } from "./ledger/change-feed.js";
import type { Jobs } from "./maintain/jobs.js";
import type { Leases } from "./maintain/leases.js";
import { precedentUnderName } from "./propose/precedent.js";
import { streamEvents } from "./query/events.js";
import { knownNames } from "./query/known-names.js";
import { readLog } from "./query/log.js";
import { listActions } from "./query/read.js";
import { protectFiles } from "./tools.js";
import type { Gate, Proposal } from "./types.js";

/** A function of the gate's, without its first parameter. */
type Bound<F> = F extends (context: Context, ...rest: infer Rest) => infer Result ? (...rest: Rest) => Result : never;

/**
 * All that the package's own doors may use beyond the gate's public face. It gives no way to write an action, an event
 * or a counter except through the gate's own checks.
 */
export interface GateServices {
  /** Replaced at each reload, so read it when it is needed. */
  readonly policy: Policy;
  readonly source: PolicySource;
  readonly leaseMs: number;
  readonly isClosing: boolean;
  /** The ledger's clock. */
  now(): number;
  /** Never throws. */
  warn(message: string): void;

  readonly ledger: LedgerReader;
  readLog: Bound<typeof readLog>;
  /** For a door that reads a bounded page at a time, and holds none while it waits. */
  readEvents: Bound<typeof streamEvents>;
  listActions: Bound<typeof listActions>;
  readonly changes: Pick<ChangeFeed, "subscribe">;
  findByCallId: Bound<typeof findByCallId>;
  heldSchema: Bound<typeof heldSchema>;
  knownNames: Bound<typeof knownNames>;
  precedentUnderName: Bound<typeof precedentUnderName>;

  /** A door's own records, background work and leases. */
  readonly entries: Entries;
  readonly jobs: Pick<Jobs, "add" | "run">;
  readonly leases: Pick<Leases, "hold" | "runningActions">;

  readonly tools: Pick<Registry, "find" | "levelOf" | "visibleIn" | "isEmpty" | "noteNames">;
  protectFiles: Bound<typeof protectFiles>;
  /** Proposes a call of a tool that the gate does not have. If it is held, a resolver must give the tool later. */
  proposeWithTool(proposal: Proposal, tool: Tool): Promise<Outcome>;
  /** Asked before the application's own `resolveTool`. */
  addResolver(resolveTool: (action: ActionRecord) => Tool | undefined): void;
  /** A resolver now has the tool for an action that it had none for. */
  retryAction(actionId: string): void;
  followAction: Bound<typeof followAction>;
  /** From now on the gate starts no tool, even for a call that it has already taken. All else goes on. */
  stopClaiming(): void;
}

// Registered, so that it is the same symbol where a loader has made a second copy of this file.
const SERVICES = Symbol.for("countersign.gate");

export function withServices(gate: Gate, context: Context, proposeWithTool: GateServices["proposeWithTool"]): Gate {
  const { ledger, leaseMs, warn, jobs, leases, tools } = context;
  const services: GateServices = {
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
    now: () => ledger.store.now(),
    warn,
    ledger: ledger.store,
    readLog: readLog.bind(null, context),
    readEvents: streamEvents.bind(null, context),
    listActions: listActions.bind(null, context),
    changes: ledger.changes,
    findByCallId: findByCallId.bind(null, context),
    heldSchema: heldSchema.bind(null, context),
    knownNames: knownNames.bind(null, context),
    precedentUnderName: precedentUnderName.bind(null, context),
    entries: ledger.entries,
    jobs,
    leases,
    tools,
    protectFiles: protectFiles.bind(null, context),
    proposeWithTool,
    addResolver: (resolveTool) => void context.resolvers.unshift(resolveTool),
    retryAction: (actionId) => context.backlog.retryAction(actionId),
    followAction: followAction.bind(null, context),
    stopClaiming() {
      ledger.mayClaim = false;
    },
  };
  return Object.defineProperty(gate, SERVICES, { value: services });
}

/** False for a client of a remote gate. */
export function isLocalGate(gate: object): gate is Gate {
  return SERVICES in gate;
}

export function servicesOf(gate: Gate): GateServices {
  const services = (gate as { [SERVICES]?: GateServices } | undefined)?.[SERVICES];
  if (services) return services;
  throw new CountersignError("invalid_usage", "This takes a gate from createGate.");
}
