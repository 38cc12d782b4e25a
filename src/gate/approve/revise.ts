import type { ActionRecord, ActionState, Identity, Repeat } from "../../core/action.js";
import { identityKeys, identityOf } from "../../core/identity.js";
import type { Candidate } from "../../core/related.js";
import type { Revision } from "../../core/steps/edit.js";
import type { Arguments } from "../../tools/arguments/read.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { contextOf, isObstacle, keyOf, type Obstacle, previewOf } from "../execute/tool-calls.js";

/** A stored action's identity with other arguments. Its request key stays. */
export function candidateFor(state: ActionState, identity: Identity, repeat: Repeat): Candidate {
  const revised = state.identity?.request === undefined ? identity : { ...identity, request: state.identity.request };
  return { id: state.id, identity: revised, keys: identityKeys({ ...state, identity: revised }), repeat };
}

/** What the tool makes of these arguments for a stored action: its key, and what is wanted afresh. */
export async function revise(
  { state, content }: ActionRecord,
  tool: GatedTool,
  { args, input, exact, value }: Arguments,
  afresh: { preview: boolean; context: boolean },
): Promise<Revision | Obstacle> {
  const key = keyOf(tool, value, args);
  if (isObstacle(key)) return key;
  const known = afresh.context ? await contextOf(tool, { state, content }, value) : {};
  if (isObstacle(known)) return known;
  const preview = afresh.preview
    ? await previewOf(tool, { state, content }, value, { shown: content.preview })
    : (content.preview ?? null);
  if (isObstacle(preview)) return preview;
  const identity = identityOf({ ...state, args: exact ?? args }, { key });
  return {
    candidate: candidateFor(state, identity, tool.settings.repeat),
    content: { args, input, preview, ...known },
  };
}
