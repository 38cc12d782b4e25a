import type { ActionRecord } from "../core/action.js";
import { type EventType, rebuild } from "../core/events.js";
import { type Action, iso, viewAction } from "../core/views.js";
import { type ActionSelection, historyOf, type LedgerReader, pages } from "../store/store.js";
import { environmentHider } from "../util/environment.js";
import type { Hider } from "../util/hider.js";

export interface ExportFilter extends ActionSelection {
  actionId?: string;
  /** Bounds on when it was proposed. Both are included. */
  since?: number;
  until?: number;
  limit?: number;
}

/** An action as it stood when a person last decided on it. */
type Shown = Pick<Action, "args" | "preview" | "context" | "reason" | "detail" | "explanation" | "digest">;

export interface ExportedAction extends Action {
  /** For an inverse: who asked for it. Its `principal` is that of the action that it undoes. */
  undoAskedBy?: string;
  /** The latest vote, edit, rejection or approval of its plan. An edit or a changed preview voids earlier votes, so all that count saw this. */
  decision?: { type: EventType; by: string | undefined; at: string; shown: Shown };
}

const DECISIONS: readonly string[] = ["voted", "released", "edited", "rejected"] satisfies EventType[];

/** The actions, oldest first and masked. It holds one page at a time, and ends even if the ledger keeps growing. */
export async function* exportActions(ledger: LedgerReader, filter: ExportFilter): AsyncGenerator<ExportedAction> {
  const { actionId, since = -Infinity, until = Infinity, limit = Infinity, ...selection } = filter;
  const hider = environmentHider();
  const only = actionId === undefined ? undefined : await ledger.actionHead(actionId);
  const last = actionId === undefined ? (await ledger.actions({ order: "newest", limit: 1 }))[0] : only;
  if (!last) return;
  let left = limit;
  for await (const rows of pages((page) => ledger.actions({ ...selection, ...page }), only && only.seq - 1)) {
    for (const { seq, action } of rows) {
      if (seq > last.seq) return;
      // A clock can go back, so a late row does not end the search.
      if (action.state.createdAt < since || action.state.createdAt > until) continue;
      const decision = action.state.hold && (await lastDecision(ledger, action, hider));
      const undoAskedBy = action.state.undoes && (await historyOf(ledger, action.state.id))[0]?.event.body.by;
      yield { ...viewAction(action, false, hider), ...(decision && { decision }), ...(undoAskedBy && { undoAskedBy }) };
      if (--left === 0) return;
    }
  }
}

async function lastDecision(
  ledger: LedgerReader,
  { state }: ActionRecord,
  hider: Hider,
): Promise<ExportedAction["decision"]> {
  const events = (await historyOf(ledger, state.id)).map(({ event }) => event);
  const position = events.findLastIndex(({ body }) => DECISIONS.includes(body.type));
  const then = rebuild(events.slice(0, position + 1));
  const body = events[position]?.body;
  if (!then || body?.actionId === undefined) return undefined;
  const { args, preview, context, reason, detail, explanation, digest } = viewAction(then, false, hider);
  const shown = { args, preview, context, reason, detail, explanation, digest };
  return { type: body.type, by: body.by, at: iso(body.at), shown };
}
