import { z } from "zod";
import type { Action } from "../core/views.js";
import { type Gate, inputs, type Proposal } from "../gate/index.js";
import type { Declarations } from "../tools/declarations.js";
import type { Tool } from "../tools/define.js";
import type { ToolScope } from "../tools/registry.js";
import { settingsShape, type ToolSettings } from "../tools/settings.js";
import { flag, name } from "../util/fields.js";
import { callback, oneOf, strictObject } from "../util/problems.js";

/** A gate from `createGate`, or a client from `countersign/client`. */
export interface GateOrClient extends Pick<Gate, "propose" | "wait" | "list" | "cancel"> {
  get(id: string): Promise<Action>;
  declarations(format: "anthropic", scope?: ToolScope): Declarations["anthropic"][];
}

export type OnHold = "report" | "wait" | "interrupt";

export interface GateToolsOptions {
  /** The conversation's id. */
  session: string;
  /** The default is `{ id: "agent", tenant: "default" }`. With a remote client, it is the token's. */
  principal?: Proposal["principal"];
  /** The person for whom the agent acts, who confirms where a rule asks for the `requester`. */
  onBehalfOf?: Proposal["onBehalfOf"];
  /** What the application knows, for rules, limits and approvers. The model never sees it. It needs a local gate. */
  context?: Proposal["context"];
  /** What a held call does: tells the model (the default), waits for the decision, or pauses the framework's run. */
  onHold?: OnHold;
}

/** What `defineTool` takes and a framework's tool has no place for. */
export interface WrapSettings<Args = unknown>
  extends ToolSettings,
    Pick<Tool<Args>, "key" | "context" | "preview" | "reconcile" | "undo"> {
  /** The tool never reads its framework's context, so after a restart it may run before the agent calls it again. */
  standalone?: boolean;
}

const wrapSettings = strictObject({
  ...settingsShape,
  timeout: z.union([z.string(), z.number()]).optional(),
  key: callback.optional(),
  context: callback.optional(),
  preview: callback.optional(),
  reconcile: callback.optional(),
  undo: callback.optional(),
  standalone: flag,
});

export const allOptions = strictObject({
  session: name,
  principal: inputs.proposal.shape.principal,
  onBehalfOf: inputs.proposal.shape.onBehalfOf,
  context: inputs.proposal.shape.context,
  onHold: oneOf(["report", "wait", "interrupt"]).optional(),
  tools: z.unknown().optional(),
  settings: z.record(z.string(), wrapSettings.optional()).optional(),
});

export const toolsAndSettings = strictObject({
  tools: z.custom(Boolean, "must be the tools that you give to gateTools"),
  settings: allOptions.shape.settings,
});

export interface AllOptions<Tools> extends GateToolsOptions {
  tools?: Tools;
  settings?: Record<string, WrapSettings | undefined>;
}
