import type { ActionState, Repeat } from "../core/action.js";
import type { Projection } from "../core/events.js";
import { isDuplicate } from "../core/plan.js";
import type { Policy } from "../policy/compile.js";
import { resolveSettings } from "../tools/settings.js";
import type { Json } from "../util/json.js";
import { permissiveTool, type ToolOutline } from "./outlines.js";

/** Refusals that no policy causes, and whose causes the ledger does not keep. They stand as they were recorded. */
const BEYOND_POLICY = [
  "paused",
  "key_conflict",
  "key_failed",
  "context_failed",
  "preview_failed",
  "tool_disabled",
  "unknown_tool",
  "dry_run",
];

/** Stands for the reason that a caller or a tool gave. */
export const OWN_HOLD = "A person was asked for";

/**
 * The reasons in ledger format 1 that have no name, and are not the caller's or the tool's own. Its adapters gave the
 * last to every call that the policy held, in place of the tier's.
 */
const POLICY_REASONS = /^A tier [34] tool .*|The same action has already run\.|The agent is paused at this call\./g;

export interface Definitions {
  /** Tools from code, whose keys and settings replace the recorded ones. */
  module: readonly ToolOutline[];
  /** Tools of which only the schemas are known. */
  listed: readonly ToolOutline[];
  /** Policies that may have judged the history. */
  policies: readonly Policy[];
}

/** Rebuilds the tool and the arguments of a recorded action, from its record and any definition that is known. */
export class RecordedTools {
  readonly #definitions: Definitions;

  constructor(definitions: Definitions) {
    this.#definitions = definitions;
  }

  /** Its `context` gives the one on record, and it asks for a person as the caller or the real tool did. */
  outlineFor(action: Projection): ToolOutline {
    const { state } = action;
    const { context } = action.content;
    const ownHold = ownHoldOf(action);
    const inCode = this.#definitions.module.find(({ name }) => name === state.tool);
    return {
      ...(inCode ?? this.#outlineFromRecord(state)),
      ...(context && { context: () => context }),
      ...(ownHold === "always" && { hold: () => OWN_HOLD }),
      ...(ownHold === "unless_allowed" && { caution: () => OWN_HOLD }),
    };
  }

  /** A tool with a schema gets the original input. One without gets the recorded arguments. */
  argsOf({ state, content: { rawArgs, input, args } }: Projection): Json {
    return rawArgs ?? (this.#definitionOf(state.tool) && input ? input : args);
  }

  /** Nothing unless an approver edited them. */
  editedArgsOf(action: Projection): Json | undefined {
    return action.content.proposedArgs && this.argsOf(action);
  }

  /** Whether the record holds too little for the call to be judged again. */
  standsAsRecorded({ tool, status, code, sensitive }: ActionState): boolean {
    const cannotBeReread = status === "invalid" && (sensitive !== undefined || !this.#definitionOf(tool));
    return cannotBeReread || BEYOND_POLICY.includes(code ?? "");
  }

  #definitionOf(tool: string): ToolOutline | undefined {
    const { module, listed } = this.#definitions;
    return module.find(({ name }) => name === tool) ?? listed.find(({ name }) => name === tool);
  }

  #outlineFromRecord(state: ActionState): ToolOutline {
    const { tool, tier, untrusted, identity } = state;
    const key = identity?.key;
    // The recorded tier may have come from a policy, so any entry replaces it, unless code must have declared it.
    const policy = this.#definitions.policies.find(({ digest }) => digest === state.policy);
    const isDeclared = policy && resolveSettings({ hints: { tier } }, policy.settingsFor(tool)).tier !== tier;
    return {
      ...(this.#definitionOf(tool) ?? permissiveTool(tool)),
      tier: isDeclared ? tier : undefined,
      hints: { tier, untrusted, repeat: (identity ?? state.plan) && repeatShownBy(state) },
      key: key === undefined ? undefined : () => key,
    };
  }
}

/** Ledger format 1, whose holds have no index, shows it only as a reason that nothing else accounts for. */
function ownHoldOf({ state: { ownHold, hold, verdict }, content: { detail } }: Projection): ActionState["ownHold"] {
  if (!hold || hold.index !== undefined) return ownHold;
  return verdict?.rule === undefined && detail?.replace(POLICY_REASONS, "").trim() ? "always" : undefined;
}

/** The ledger does not keep a tool's `repeat`. This one treats the call as it was treated, or as enforcing would have. */
function repeatShownBy({ repeats, wouldHave, observed, status, code }: ActionState): Repeat {
  if (wouldHave === "duplicate" || isDuplicate({ status, code })) return "block";
  return repeats || observed?.repeats ? "ask" : "allow";
}
