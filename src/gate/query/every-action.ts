import type { Action } from "../../core/views.js";
import type { ActionFilter, ActionPage, Gate } from "../types.js";

/** Every action that matches, a page at a time. */
export async function* everyAction(gate: Pick<Gate, "list">, filter: ActionFilter): AsyncGenerator<Action> {
  let cursor: string | null = null;
  do {
    const page: ActionPage = await gate.list({ ...filter, cursor });
    yield* page.actions;
    cursor = page.cursor;
  } while (cursor !== null);
}
