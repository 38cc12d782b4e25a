import { useRef, useState } from "preact/hooks";
import type { Action } from "../../../src/core/views.js";
import type { Row } from "../list/steady.js";
import { whyOutdated } from "./batch.js";

interface Selected {
  /** The version that was on screen when it was ticked. */
  action: Action;
  /** Why it has dropped out since. */
  outdated?: string;
}

export interface Selection {
  /** In the list's order, and then those that have left it. */
  items: Selected[];
  /** How many have not dropped out. */
  count: number;
  isAll: boolean;
  of(id: string): Selected | undefined;
  /** With `isRange`, also the rows between this one and the one that was toggled last. */
  toggle(id: string, isRange: boolean): void;
  toggleAll(): void;
  clear(): void;
}

/** The ticked rows of one page. It holds versions and no filter, so a row that arrives or changes is never in it. */
export function useSelection(path: string, rows: readonly Row<Action>[]): Selection {
  const [state, setState] = useState({ path, ticked: new Map<string, Action>() });
  const lastToggled = useRef<string>(undefined);
  if (state.path !== path) setState({ path, ticked: new Map() });
  const ticked = state.path === path ? state.ticked : new Map<string, Action>();
  const waiting = new Map(rows.flatMap(({ item, isGone }) => (isGone ? [] : [[item.id, item] as const])));
  const of = (id: string): Selected | undefined => {
    const action = ticked.get(id);
    return action && { action, outdated: whyOutdated(action, waiting.get(id)) };
  };
  const isOn = (id: string): boolean => ticked.has(id) && !of(id)?.outdated;
  const ids = [...waiting.keys()];
  const count = ids.filter(isOn).length;
  const isAll = count > 0 && count === ids.length;
  const clear = (): void => setState({ path, ticked: new Map() });

  return {
    items: [...new Set([...ids, ...ticked.keys()])].flatMap((id) => of(id) ?? []),
    count,
    isAll,
    of,
    toggle(id, isRange) {
      const at = ids.indexOf(id);
      const from = isRange ? ids.indexOf(lastToggled.current ?? id) : -1;
      const range = from === -1 ? [id] : ids.slice(Math.min(from, at), Math.max(from, at) + 1);
      const next = new Map(ticked);
      for (const each of range) {
        const action = waiting.get(each);
        if (action && !isOn(id)) next.set(each, action);
        else next.delete(each);
      }
      lastToggled.current = id;
      setState({ path, ticked: next });
    },
    toggleAll: () => (isAll ? clear() : setState({ path, ticked: waiting })),
    clear,
  };
}
