import type { ActionRecord } from "../core/action.js";
import { type EventType, type Projection, rebuild } from "../core/events.js";
import { type LedgerReader, pages } from "../store/store.js";
import type { Tally } from "./tally.js";

const LATER_EVENTS = ["started", "rejected", "cancelled", "expired", "denied", "undone"] as const satisfies EventType[];

/** Something that happened to an action. `action` is as it stands today. `call` is its place in its session, from 0. */
export type PastStep = { at: number; action: ActionRecord } & (
  | ({ type: "proposed" } & PastProposal)
  /** A whole plan. `action` is its last step. */
  | { type: "planned"; steps: PastProposal[] }
  | { type: (typeof LATER_EVENTS)[number] }
);

export interface PastProposal {
  action: ActionRecord;
  proposed: Projection;
  call: number;
}

/** Streams the proposals made under these policy names, and what became of them, oldest first. It only reads. */
export async function* readHistory(
  store: LedgerReader,
  names: readonly string[],
  tally: Tally,
  warn: (message: string) => void,
): AsyncGenerator<PastStep> {
  // A ledger that is in use may grow faster than it is replayed.
  let left = await store.countActions({});
  const calls = new Map<string, number>();
  /** Another commit's events may lie between those of a plan. */
  const plans = new Map<string, PastProposal[]>();
  for await (const rows of pages((page) => store.events(page))) {
    for (const { event, action } of rows) {
      const { type, at, tenant, session } = event.body;
      if (type === "proposed" && left-- === 0) return;
      if (!action || action.state.undoes !== undefined) continue;
      const sequel = LATER_EVENTS.find((each) => each === type);
      if (sequel) yield { type: sequel, at, action };
      const proposed = type === "proposed" && rebuild([event]);
      if (!proposed) continue;

      const { plan } = action.state;
      const before = (plan && plans.get(plan.id)) ?? [];
      if (plan) plans.delete(plan.id);
      const lacksStep = plan !== undefined && before.length < plan.position;
      const why = lacksStep ? "A plan is skipped if one of its steps is." : whySkipped(proposed, action, names);
      if (why !== undefined) {
        tally.skipped += 1 + before.length;
        warn(why);
        continue;
      }
      const key = JSON.stringify([tenant, session]);
      const call = calls.get(key) ?? 0;
      calls.set(key, call + 1);
      if (call === 0) tally.conversations += 1;
      const steps = [...before, { action, proposed, call }];
      if (!plan) yield { type: "proposed", at, action, proposed, call };
      else if (steps.length < plan.size) plans.set(plan.id, steps);
      else yield { type: "planned", at, action, steps };
    }
  }
}

/** The refusals that come before arguments are accepted, and that a policy can lift. */
const EARLY_REFUSALS = ["not_allowed", "read_only", "path"];

function whySkipped({ state }: Projection, action: ActionRecord, names: readonly string[]): string | undefined {
  if (!names.includes(state.gate)) return `Actions of the policy named "${state.gate}" are skipped.`;
  if (action.state.erased) return "Pruned actions are skipped, so limits and facts lack them.";
  if (state.sensitive && EARLY_REFUSALS.includes(state.code ?? "")) {
    return `Some refused calls of ${state.tool} are skipped: it has sensitive arguments, so the ledger kept none.`;
  }
  return undefined;
}
