import { LRUCache } from "lru-cache";
import type { ActionRecord, ActionState } from "../core/action.js";
import type { Status } from "../core/lifecycle.js";
import { createMasker } from "../core/sensitive.js";
import { faultOf, permissiveTool, type ToolList, type ToolOutline } from "../replay/outlines.js";
import { type LedgerReader, pages } from "../store/store.js";
import type { Evidence, PastCall } from "./evidence.js";
import type { Profiler } from "./profiles.js";

interface LedgerOptions {
  /** Only the actions of the policy with this name count. */
  name: string;
  known: ToolList;
  profileOf: Profiler;
  warn(message: string): void;
}

/** Any other status says nothing of what people want. */
const ENDINGS: Partial<Record<Status, PastCall["ending"]>> = {
  executed: "done",
  failed: "failed",
  rejected: "rejected",
  undone: "rejected",
  denied: "denied",
};

/** Sessions overlap in a ledger. Each is read whole when its first action comes up, so only one is in memory. */
export async function learnFromLedger(evidence: Evidence, ledger: LedgerReader, options: LedgerOptions): Promise<void> {
  // This only spares a query for each later action of a session.
  const recent = new LRUCache<string, true>({ max: 1000 });
  const outlines = new Map(options.known.tools.map((outline) => [outline.name, outline]));

  async function* callsIn(tenant: string, session: string): AsyncGenerator<PastCall | undefined> {
    for await (const rows of pages((page) => ledger.actions({ ...page, tenant, session }))) {
      for (const { action } of rows) yield* callsOf(action, outlines.get(action.state.tool), options);
    }
  }

  // A ledger that is in use may grow faster than it is read.
  let left = await ledger.countActions({});
  for await (const rows of pages((page) => ledger.actions(page))) {
    for (const { action } of rows) {
      if (left-- === 0) return;
      const { id, tenant, session } = action.state;
      const key = JSON.stringify([tenant, session]);
      if (recent.get(key)) continue;
      recent.set(key, true);
      const [first] = await ledger.actions({ tenant, session, limit: 1 });
      if (first?.action.state.id === id) await evidence.addSession(callsIn(tenant, session));
    }
  }
}

/**
 * In observe mode a call runs though nobody wanted it. One that the policy would have denied is no sign of what is normal,
 * and neither is a duplicate. One that it would have asked about is, or a gate that observes with no rules would teach nothing.
 */
function endingOf({ status, wouldHave }: ActionState): PastCall["ending"] | undefined {
  const ending = ENDINGS[status];
  if (ending !== "done" && ending !== "failed") return ending;
  return wouldHave === "duplicate" ? undefined : wouldHave === "denied" ? "denied" : ending;
}

function callsOf(
  { state, content }: ActionRecord,
  described: ToolOutline | undefined,
  { name, profileOf, warn }: LedgerOptions,
): (PastCall | undefined)[] {
  if (state.undoes !== undefined) return [];
  if (state.gate !== name) warn(`Actions of the policy named "${state.gate}" are left out.`);
  if (state.erased) warn("Pruned actions are left out.");
  const ending = endingOf(state);
  if (!ending || state.gate !== name || state.erased) return [undefined];
  const outline = described ?? permissiveTool(state.tool);
  // The name of a tool that never existed can be any text.
  const tool = ending === "denied" && faultOf(outline) ? undefined : profileOf(outline, state.tier);
  if (!tool) return [undefined];

  const mask = createMasker([...(state.sensitive ?? []), ...(tool.gated.settings.sensitive ?? [])], []);
  const call: PastCall = { tool, ending, args: mask.args(content.args) };
  // An approver who edits a call has turned down the model's version.
  return content.proposedArgs ? [{ tool, ending: "rejected", args: mask.args(content.proposedArgs) }, call] : [call];
}
