import { checkHistory, type RawAction, type RawEvent } from "../core/integrity.js";
import type { Frozen } from "../store/store.js";
import type { Findings } from "./findings.js";

/** Checks that each action's row is what its events make. Returns the number of actions. */
export async function checkHistories(ledger: Frozen, findings: Findings): Promise<number> {
  let actions = 0;
  let group: (RawAction | RawEvent)[] = [];
  const checkGroup = (): void => {
    const [first] = group;
    if (!first) return;
    const { tenant, session } = first;
    const place = { tenant, session, actionId: first.actionId ?? undefined };
    if (first.kind === "event") {
      findings.add({ code: "missing_action", message: `Action ${first.actionId} has events, but no row.`, ...place });
      return;
    }
    actions += 1;
    const fault = faultOf(first, group.slice(1) as RawEvent[]);
    if (fault) findings.add({ code: "altered_action", message: `Action ${first.actionId}: ${fault}.`, ...place });
  };

  for await (const rows of ledger.histories()) {
    for (const row of rows) {
      if (row.actionId !== group[0]?.actionId) {
        checkGroup();
        group = [];
      }
      group.push(row);
    }
  }
  checkGroup();
  return actions;
}

function faultOf(row: RawAction, rawEvents: RawEvent[]): string | undefined {
  try {
    const events = rawEvents.map(({ bodyText, contentText, hash }) => ({
      body: JSON.parse(bodyText),
      bodyText,
      contentText,
      hash,
    }));
    const { copy } = row;
    const stored = copy && { state: JSON.parse(copy.stateText), content: JSON.parse(copy.contentText) };
    const { fault, action } = checkHistory(events, stored);
    if (!action) return fault;
    const { state } = action;
    const isFiledRightly =
      state.id === row.actionId &&
      state.principal.id === row.principal &&
      (["tenant", "session", "tool", "status"] as const).every((key) => state[key] === row[key]);
    return isFiledRightly
      ? undefined
      : "it is filed under another id, tenant, session, principal, tool or status than its own";
  } catch {
    return "its row or one of its events cannot be read";
  }
}
