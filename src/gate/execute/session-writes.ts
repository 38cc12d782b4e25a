import { type ActionState, isWrite } from "../../core/action.js";
import { mayBeInEffect } from "../../core/lifecycle.js";
import { pages } from "../../store/store.js";
import { CountersignError } from "../../util/errors.js";
import type { Context } from "../context.js";

/** A rollback's view of one session: the writes that have happened or may have, and any that come after it looked. */
export class SessionWrites {
  /** The length of the session's chain just before the latest look. */
  seenLength = 0;
  readonly #context: Context;
  readonly #scope: { tenant: string; session: string };
  /** Where in the chain each write that was first seen had last started. */
  #firstSeen = new Map<string, number | undefined>();

  constructor(context: Context, { tenant, session }: { tenant: string; session: string }) {
    this.#context = context;
    this.#scope = { tenant, session };
  }

  /** The first look. Gives the wanted writes, the latest to start first. */
  async list(isWanted: (write: ActionState) => boolean): Promise<ActionState[]> {
    const writes = await this.#look();
    const { tenant, session } = this.#scope;
    if (this.seenLength === 0)
      throw new CountersignError("not_found", `The tenant "${tenant}" has no session "${session}".`);
    this.#firstSeen = new Map(writes.map(({ id, startedIndex }) => [id, startedIndex]));
    return writes.filter(isWanted);
  }

  /** The latest write that has started, started again or turned out to have happened since the first look. */
  async findNewer(except?: string): Promise<ActionState | undefined> {
    const isNewer = ({ id, startedIndex }: ActionState): boolean =>
      id !== except && this.#firstSeen.get(id) !== startedIndex;
    return (await this.#look()).find(isNewer);
  }

  async #look(): Promise<ActionState[]> {
    const { store } = this.#context.ledger;
    const { tenant, session: id } = this.#scope;
    this.seenLength = await store.transact({ session: { tenant, id } }, ({ session }) => ({
      value: session?.length ?? 0,
    }));
    const writes: ActionState[] = [];
    for await (const rows of pages((page) => store.actions({ ...page, ...this.#scope }))) {
      for (const { state } of rows.map(({ action }) => action)) {
        if (mayBeInEffect(state.status) && isWrite(state.tier) && state.undoes === undefined) writes.push(state);
      }
    }
    return writes.sort((left, right) => (right.startedIndex ?? 0) - (left.startedIndex ?? 0));
  }
}
