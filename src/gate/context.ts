import { type ActionState, isWrite } from "../core/action.js";
import type { Policy } from "../policy/compile.js";
import type { PolicySource } from "../policy/load.js";
import type { GatedTool } from "../tools/gated-tool.js";
import type { Registry } from "../tools/registry.js";
import { actualTool } from "./add-tools.js";
import type { Ledger } from "./ledger.js";
import type { Listeners } from "./query/listeners.js";
import type { Work } from "./work.js";

/** What the parts of one open gate share. */
export interface Context {
  /** The policy in force. A reload replaces it. */
  policy: Policy;
  /** Where it came from. */
  source: PolicySource;
  /** The store's path or URL. */
  location: string;
  /** Guarded as the gate's own, beside those that the policy names. */
  moreOwnFiles?: string[];
  ledger: Ledger;
  tools: Registry;
  work: Work;
  listeners: Listeners;
  leaseMs: number;
  spotChecks: boolean;
  /** When to look again at each `unknown` action that this gate could not settle. */
  reminders: Map<string, { at: number; delayMs: number }>;
  /** Never throws. */
  warn(message: string): void;
}

/** The tool that may run a stored action here, if any. Gates run only their own name's actions. */
export function toolFor(context: Context, state: ActionState): GatedTool | undefined {
  const { policy, tools } = context;
  if (state.gate !== policy.name || state.undoes !== undefined) return undefined;
  const tool = actualTool(context, tools.findAt(state.scope, state.tool, state), state);
  return tool?.definition.serves?.() === false ? undefined : tool;
}

/** Whether a model should be told of the tool. */
export function isOffered({ policy }: Pick<Context, "policy">, { name, settings }: GatedTool): boolean {
  return policy.allows(name) && !(policy.mode === "read_only" && isWrite(settings.tier));
}
