import type { Projection } from "../../core/events.js";
import { changesResults, factPrefix, factsAreCurrent, factsFrom, factsReplacedBy, IN_DOUBT } from "../../core/facts.js";
import type { FactBook } from "../../core/rulebook.js";
import type { EntryChange } from "../../core/step.js";
import { pages, type Store } from "../../store/store.js";
import { CountersignError } from "../../util/errors.js";

/** Learns a session's facts from its log, after an undo, an erasure, or a change of the policy's definitions. */
export async function relearn(store: Store, book: FactBook, session: { tenant: string; id: string }): Promise<void> {
  const facts = new LearntFacts();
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
        if (event.body.type === "executed") facts.learn(book, action);
      }
    }
    const isDone = await store.transact({ session }, ({ session: stored }) => {
      if (!stored || factsAreCurrent(stored, book)) return { value: true };
      if (stored.resultsAt !== at) return { value: false };
      const entries = facts.entries();
      const learnt = { digest: book.digest, at };
      return { value: true, writes: { session: { ...stored, learnt }, dropEntries: [factPrefix(session)], entries } };
    });
    if (isDone) return;
  }
  throw new CountersignError("store_failed", `The log of session "${session.id}" is incomplete. Run verify.`);
}

/** A result can drop, or put in doubt, all of a fact's earlier keys. That is noted once, and applied at the end. */
class LearntFacts {
  #results = 0;
  /** Each `at` counts results. */
  readonly #keys = new Map<string, { text: string | null; at: number }>();
  readonly #doubtedAt = new Map<string, number>();
  readonly #droppedAt = new Map<string, number>();

  learn(book: FactBook, action: Projection): void {
    const at = ++this.#results;
    const { dropEntries, entries } = factsFrom(book, action);
    for (const prefix of factsReplacedBy(book, action)) this.#doubtedAt.set(prefix, at);
    for (const prefix of dropEntries) this.#droppedAt.set(prefix, at);
    for (const { key, text } of entries) this.#keys.set(key, { text, at });
  }

  entries(): EntryChange[] {
    return [...this.#keys].flatMap(([key, { text, at }]) => {
      const prefix = key.slice(0, key.lastIndexOf("/") + 1);
      if (at < (this.#droppedAt.get(prefix) ?? 0)) return [];
      return { key, text: text !== null && at < (this.#doubtedAt.get(prefix) ?? 0) ? IN_DOUBT : text };
    });
  }
}

function versionOf({ state, content }: Projection): string {
  return `${state.status} ${state.erased} ${state.code} ${content.result === undefined}`;
}
