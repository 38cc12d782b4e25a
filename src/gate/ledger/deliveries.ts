import { clearTimeout, setTimeout } from "node:timers";
import type { ActionState } from "../../core/action.js";
import { type DeliveryMark, owesDelivery, withMarks } from "../../core/delivery.js";
import { keyOfSession, type SessionKey } from "../../core/step.js";
import type { Store } from "../../store/store.js";

/** How long a mark waits to be included in another commit of its session. */
const FLUSH_AFTER_MS = 50;

/** The delivery marks that are not in the ledger yet. A lost one only lets the ending be collected once more. */
export class Deliveries {
  readonly #store: Store;
  readonly #waiting = new Map<string, { session: SessionKey; marks: DeliveryMark[] }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Call as the action's ending is handed to its proposer. */
  note(state: ActionState): void {
    if (!owesDelivery(state)) return;
    const session = { tenant: state.tenant, id: state.session };
    const marks = [...this.of(session), { id: state.id, status: state.status, at: this.#store.now() }];
    this.#waiting.set(keyOfSession(session), { session, marks });
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_AFTER_MS);
  }

  of(session: SessionKey): readonly DeliveryMark[] {
    return (this.#waiting.size > 0 && this.#waiting.get(keyOfSession(session))?.marks) || [];
  }

  /** These marks have been committed. */
  forget(session: SessionKey, saved: readonly DeliveryMark[]): void {
    const marks = this.of(session).filter((mark) => !saved.includes(mark));
    if (marks.length > 0) this.#waiting.set(keyOfSession(session), { session, marks });
    else this.#waiting.delete(keyOfSession(session));
  }

  /** Commits every mark that is waiting. Never rejects. */
  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const saving = [...this.#waiting.values()].map(async ({ session, marks }) => {
      await this.#store
        .transact({ session, lazy: true }, ({ session: stored }, now) => ({
          value: undefined,
          writes: stored && { session: withMarks(stored, marks, now) },
        }))
        .catch(() => {});
      this.forget(session, marks);
    });
    await Promise.all(saving);
  }
}
