export type { Report, ReportOptions } from "./audit/report/types.js";
export type { Seal } from "./audit/seal.js";
export type { Verification } from "./audit/verify.js";
export type { OutcomeCode, Preview, Principal, Tier } from "./core/action.js";
export type { GrantTerms } from "./core/grants.js";
export type { Status } from "./core/lifecycle.js";
export type { Notice } from "./core/notices.js";
export type { Outcome } from "./core/outcome.js";
export type { PlanOutcome } from "./core/plan-outcome.js";
export type { Action, LedgerEvent } from "./core/views.js";
export { fileTools } from "./file-tools/index.js";
export type {
  ActionFilter,
  ActionPage,
  Approval,
  EventFilter,
  Gate,
  GateOptions,
  Grant,
  LimitView,
  PauseView,
  PlanProposal,
  Proposal,
  Recovery,
  Rejection,
  Rollback,
  Settlement,
  TypedGate,
  TypedOutcome,
} from "./gate/index.js";
export { createGate } from "./gate/index.js";
export type { PolicyData } from "./policy/schema.js";
export type { Deferred } from "./tools/defer.js";
export {
  defineTool,
  type ExternalTool,
  type Reconciliation,
  type Tool,
  type ToolContext,
} from "./tools/define.js";
export { CountersignError, type ErrorCode, OutcomeUnknownError, ToolError } from "./util/errors.js";
