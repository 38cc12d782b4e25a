export interface Proposal {
  /** The conversation. Repeats, facts and `per: session` limits are reckoned within it. */
  session: string;
  /** The tool's name, or the one that `declarations` gave it. */
  tool: string;
  /** An object, or the model's raw JSON text. */
  args?: unknown;
  /** The default is `{ id: "agent", tenant: "default" }`. */
  principal?: { id: string; tenant?: string; roles?: readonly string[] } | undefined;
  /** The person for whom the principal acts. They confirm where a rule asks for the `requester`, and cannot approve. */
  onBehalfOf?: string | undefined;
  /** The model's id for the call. It marks a redelivery, and is never identity by itself. */
  callId?: string | undefined;
  /** Replaces the match by arguments: two keys make two actions, and one key makes one. */
  requestKey?: string | undefined;
  /** The model's own, from 0 to 1. Rules and approvers see it. */
  confidence?: number | undefined;
  /** The model's own stated reason, shown to approvers. */
  reason?: string | undefined;
  /** What the application knows, for rules, limits and approvers. The model never sees it, and a client cannot send it. */
  context?: object | undefined;
  /** `true` previews the call. `false` lifts the policy's `dryRun`. */
  dryRun?: boolean | undefined;
  /** Asks a person even where the policy would allow. Text is the reason that they are shown. */
  hold?: boolean | string | undefined;
  /** @internal The reason to hold a call that nothing else holds. Unlike `hold`, it adds no approver to a rule's. */
  holdIfAllowed?: string | undefined;
  /** @internal This very call was sent before, under this `callId`. It gets that action's own outcome. */
  resumed?: boolean | undefined;
  /** @internal The ids of actions that must all have ended before this one starts. */
  after?: readonly string[];
  /** @internal The only tools that this caller may use. Any other is denied, as if it did not exist. */
  only?: ReadonlySet<string>;
  /** @internal From a door with connections: whether the caller is still there to be handed the outcome. */
  isConnected?(): boolean;
}

/** Calls that take one decision, are reserved together, and run in order. */
export interface PlanProposal
  extends Pick<Proposal, "session" | "principal" | "onBehalfOf" | "context" | "hold" | "callId"> {
  /** Shown to approvers. Nothing vouches for it. */
  title?: string | undefined;
  /** From 1 to 100. Their arguments together must fit `bounds.argsBytes`. */
  steps: readonly Pick<Proposal, "tool" | "args" | "reason" | "confidence">[];
  /** After a step that does not execute, `stop` cancels the rest. It is the default. */
  onFailure?: "stop" | "continue" | undefined;
  /** @internal This very plan was sent before, under this `callId`. It gets that plan's outcome, however it ended. */
  resumed?: boolean | undefined;
  /** @internal Lifts the policy's `dryRun`. */
  dryRun?: false;
  /** @internal As for a call. */
  only?: ReadonlySet<string>;
  /** @internal As for a call. */
  isConnected?(): boolean;
}
