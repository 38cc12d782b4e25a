import { useRef, useState } from "preact/hooks";
import type { Action } from "../../../src/core/views.js";
import { foldPlans } from "../plan/entries.js";
import type { Listing } from "./listings.js";
import { PAGE_SIZE, type Pages } from "./pages.js";
import { type Row, steadyRows } from "./steady.js";

interface SteadyRows {
  rows: Row<Action>[];
  /** How many rows are kept back. Undefined if the list is up to date. */
  waiting?: number;
  catchUp(): void;
  pointer: Record<`onPointer${"Enter" | "Move" | "Leave"}`, (event: PointerEvent) => void>;
}

/** The list holds still under a mouse, and always where a finger, which cannot be seen coming, is the pointer. */
export function useSteadyRows(
  { path, data }: Pages,
  { order, status }: Listing,
  openId: string | undefined,
): SteadyRows {
  const [isStill, setStill] = useState(() => matchMedia("(pointer: coarse)").matches);
  const [, redraw] = useState({});
  const shown = useRef({ path, rows: [] as Row<Action>[] });
  const actions = data?.actions ?? [];
  const latest = status === "pending" ? foldPlans(actions) : actions;
  const before = shown.current.path === path ? shown.current.rows : [];
  const circumstances = { isStill, openId, growsAtTop: order === "newest", hasMore: Boolean(data?.cursor) };
  const rows = steadyRows(before, latest, circumstances).slice(0, 4 * PAGE_SIZE);
  shown.current = { path, rows };

  const ids = new Set(rows.map(({ item }) => item.id));
  const waiting = latest.filter(({ id }) => !ids.has(id)).length;
  const isBehind = waiting > 0 || rows.some(({ item, isGone }) => isGone && item.id !== openId);
  return {
    rows,
    waiting: isBehind ? waiting : undefined,
    catchUp() {
      shown.current = { path, rows: steadyRows(rows, latest, { ...circumstances, isStill: false }) };
      redraw({});
    },
    pointer: {
      onPointerEnter: () => setStill(true),
      onPointerMove: () => setStill(true),
      onPointerLeave: ({ pointerType }) => setStill(pointerType !== "mouse"),
    },
  };
}
