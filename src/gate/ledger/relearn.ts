import type { Projection } from "../../core/events.js";
import { changesResults, factPrefix, factsAreCurrent, factsFrom, factsReplacedBy, IN_DOUBT } from "../../core/facts.js";
import type { FactBook } from "../../core/rulebook.js";
import { pages, type Store } from "../../store/store.js";
import { CountersignError } from "../../util/errors.js";

/** Learns a session's facts from its log, after an undo, an erasure, or a change of the policy's definitions. */
export async function relearn(store: Store, book: FactBook, session: { tenant: string; id: string }): Promise<void> {
  const facts = new Map<string, string | null>();
  const read = new Map<string, string>();
  let after = 0;
  let at = 0;
  for (let idleRounds = 0; idleRounds < 3; idleRounds += 1) {
    for await (const rows of pages((page) => store.events({ ...page, session: session.id }), after)) {
      for (const { seq, event, action } of rows) {
        after = seq;
        if (event.body.tenant !== session.tenant || !changesResults(event.body) || !action) continue;
        at = event.body.index;
        idleRounds = 0;
        const earlier = read.get(action.state.id);
        if (earlier !== undefined && earlier !== versionOf(action)) return relearn(store, book, session);
        read.set(action.state.id, versionOf(action));
        if (event.body.type === "executed") learn(facts, book, action);
      }
    }
    const isDone = await store.transact({ session }, ({ session: stored }) => {
      if (!stored || factsAreCurrent(stored, book)) return { value: true };
      if (stored.resultsAt !== at) return { value: false };
      const entries = [...facts].map(([key, text]) => ({ key, text }));
      const learnt = { digest: book.digest, at };
      return { value: true, writes: { session: { ...stored, learnt }, dropEntries: [factPrefix(session)], entries } };
    });
    if (isDone) return;
  }
  throw new CountersignError("store_failed", `The log of session "${session.id}" is incomplete. Run verify.`);
}

function learn(facts: Map<string, string | null>, book: FactBook, action: Projection): void {
  const under = (prefix: string): string[] => [...facts.keys()].filter((key) => key.startsWith(prefix));
  for (const key of factsReplacedBy(book, action).flatMap(under)) if (facts.get(key) !== null) facts.set(key, IN_DOUBT);
  const { dropEntries, entries } = factsFrom(book, action);
  for (const key of dropEntries.flatMap(under)) facts.delete(key);
  for (const { key, text } of entries) facts.set(key, text);
}

function versionOf({ state, content }: Projection): string {
  return `${state.status} ${state.erased} ${state.code} ${content.result === undefined}`;
}
