import { signal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { LedgerEvent } from "../../../src/core/views.js";
import { get } from "./api.js";
import { onChange } from "./live.js";

/** After a refresh that failed, it has both the old data and the error. */
export interface Loaded<T> {
  data?: T;
  error?: unknown;
  reload(): Promise<void>;
}

interface Options<T> {
  /** The events that can change the answer. The default is all of them. */
  on?(event: LedgerEvent): boolean;
  /** For an answer that is too costly to refresh unasked. */
  isOnce?: boolean;
  /** `unwanted` aborts once the path is no longer on screen. */
  read?(path: string, unwanted: AbortSignal): Promise<T>;
}

const SHORTEST_GAP_MS = 400;

/** What a path answers, kept fresh. It waits between refreshes, longer after a slow one, however busy the log is. */
export function useLoad<T>(path: string, { on, isOnce, read = (path) => get(path) }: Options<T> = {}): Loaded<T> {
  const state = useMemo(() => signal<{ data?: T; error?: unknown }>({}), [path]);
  const reload = useRef(async () => {});

  useLayoutEffect(() => {
    const unwanted = new AbortController();
    let latest = 0;
    let isBusy = false;
    let isDue = false;
    let timer: number | undefined;

    async function load(): Promise<void> {
      const turn = ++latest;
      const start = performance.now();
      clearTimeout(timer);
      [isBusy, isDue] = [true, false];
      const answer = await read(path, unwanted.signal).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (turn !== latest) return;
      state.value = { ...state.value, ...answer };
      const gapMs = Math.min(Math.max(SHORTEST_GAP_MS, 3 * (performance.now() - start)), 10 * SHORTEST_GAP_MS);
      timer = window.setTimeout(() => {
        isBusy = false;
        if (isDue) void load();
      }, gapMs);
    }

    const stop = onChange((event) => {
      if (isOnce || (event && on && !on(event))) return;
      isDue = true;
      if (!isBusy) void load();
    });
    reload.current = load;
    void load();
    return () => {
      latest += 1;
      unwanted.abort();
      clearTimeout(timer);
      stop();
    };
  }, [path]);

  return { ...state.value, reload: () => reload.current() };
}

export const NO_EVENTS = { on: (): boolean => false };
