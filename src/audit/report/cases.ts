import type { ActionContent, ActionState } from "../../core/action.js";
import type { ActionEventBody, Projection } from "../../core/events.js";
import { isHeld } from "../../core/lifecycle.js";
import { maskerFor } from "../../core/sensitive.js";
import { sameJson } from "../../util/digest.js";
import { isObject, type Json } from "../../util/json.js";
import { clip } from "../../util/text.js";
import type { Decision } from "../activity/types.js";

/** One call that was allowed or held, and what people made of it. */
export interface Case {
  tool: string;
  confidence: number | undefined;
  /** Its side of the threshold at the time. Undefined if it would have been held whatever its confidence. */
  side: "below" | "above" | undefined;
  /** Undefined if no person was asked. */
  hold?: Held;
}

export interface Held {
  rule: string | null;
  decision: Decision;
  fields: string[];
  decisionMs?: number;
}

/** Follows each call through the log. It remembers only those that are held at the point that it has read to. */
export class Cases {
  readonly #open = new Map<string, Case & { hold: Held; heldAt: number; expiresAt: number }>();

  /** Takes a `proposed` event, whose verdict no edit has replaced. Gives the case if it is already complete. */
  begin({ actionId, at, state }: ActionEventBody, contentText: string | null): Case | undefined {
    const { tool = "", confidence, status, verdict, hold, undoes } = state;
    const isGranted = Boolean(state.votes?.length);
    // A step that the policy or a grant allows may still be pending, for the rest of its plan.
    const isAllowedStep = hold !== undefined && (verdict?.decision === "allow" || isGranted);
    if (undoes === undefined && (status === "running" || status === "approved" || isAllowedStep))
      return { tool, confidence, side: isGranted || state.wouldHave ? undefined : "above" };
    if (status !== "pending" || !hold) return undefined;
    const side = sideOf(state, JSON.parse(contentText ?? "{}"));
    const held: Held = { rule: verdict?.rule ?? null, decision: "pending", fields: [] };
    this.#open.set(actionId, { tool, confidence, side, hold: held, heldAt: at, expiresAt: hold.expiresAt });
    return undefined;
  }

  /** Takes any later event. A rejection outweighs an edit, and an edit an approval. What follows them changes nothing. */
  advance({ actionId, at, type, state: { status } }: ActionEventBody, action?: Projection): Case | undefined {
    const open = this.#open.get(actionId);
    if (!open) return undefined;
    const { hold } = open;
    if (type === "rejected" || type === "edited") hold.decision = type;
    else if (hold.decision === "pending" && status === "approved") hold.decision = status;
    if (type === "edited" && action) hold.fields = correctedFields(action);
    if (hold.decision !== "pending") hold.decisionMs ??= Math.max(at - open.heldAt, 0);
    if (isHeld(status)) return undefined;
    this.#open.delete(actionId);
    // It took effect elsewhere, and nobody judged it here.
    if (hold.decision === "pending" && status === "executed") return undefined;
    if (hold.decision === "pending") hold.decision = status === "expired" ? status : "cancelled";
    return open;
  }

  /** The calls still held at the end of the log. One may be past its expiry with no gate open to record that. */
  *rest(now: number): Generator<Case> {
    for (const open of this.#open.values()) {
      if (open.hold.decision === "pending" && open.expiresAt <= now) open.hold.decision = "expired";
      yield open;
    }
  }
}

function sideOf({ verdict, tier }: Partial<ActionState>, content: Partial<ActionContent>): Case["side"] {
  if (verdict?.rule === "spotCheck") return "above";
  // Rules and limits that ask are named first, so anything else that matched is a rule that allows.
  if (verdict?.rule !== "minConfidence" || tier === 4 || (tier === 3 && verdict.matched.length === 1)) return undefined;
  // A caller's hold has no name, and shows only as a further reason. Once that is erased, there is no telling.
  const ownReason = content.explanation?.rules.find(({ name }) => name === verdict.rule)?.reason;
  return content.detail === ownReason ? "below" : undefined;
}

/**
 * The fields in which an action differs from the model's version. They are dotted and pass through lists, as
 * `sensitive` names them. A sensitive field is not looked into, since its keys may be as secret as its values.
 */
function correctedFields(action: Projection): string[] {
  const { proposedArgs, args } = action.content;
  const { sensitive = [] } = action.state;
  const differences = (before: Json | undefined, after: Json | undefined, path: string): string[] => {
    if (!sensitive.includes(path)) {
      if (isObject(before) && isObject(after)) {
        const [old, edited] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
        return [...new Set([...old.keys(), ...edited.keys()])].flatMap((key) =>
          differences(old.get(key), edited.get(key), path === "" ? key : `${path}.${key}`),
        );
      }
      if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
        return before.flatMap((item, index) => differences(item, after[index], path));
      }
    }
    return before !== undefined && after !== undefined && sameJson(before, after) ? [] : [path];
  };
  const mask = maskerFor(action);
  const fields = proposedArgs ? differences(proposedArgs, args, "") : [];
  return [...new Set(fields.map((field) => clip(mask.quoted(field), 200)))];
}
