import type { LedgerEvent } from "../../../src/core/views.js";
import { SECOND } from "../../../src/util/duration.js";
import { offline, urlOf } from "./api.js";

/** With no event, anything may have changed. */
type Listener = (event?: LedgerEvent) => void;

const RETRY_MS = 3 * SECOND;
// Rolling windows move on with no event to say so.
const REFRESH_MS = 30 * SECOND;

const listeners = new Set<Listener>();

export function onChange(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announce(event?: LedgerEvent): void {
  for (const listener of [...listeners]) listener(event);
}

/** Follows the log until the returned function is called. Where the stream cannot be had, this amounts to polling. */
export function followLog(): () => void {
  const stopped = new AbortController();
  let stream: EventSource | undefined;
  let retry: number | undefined;

  function disconnect(): void {
    stream?.close();
    clearTimeout(retry);
  }
  function connect(): void {
    disconnect();
    // A browser has six connections to a host for all its tabs, so a hidden tab gives its own up.
    if (document.hidden) return;
    stream = new EventSource(urlOf("v1/events/stream"));
    stream.onopen = () => announce();
    stream.onmessage = ({ data }) => announce(JSON.parse(data));
    stream.onerror = () => {
      disconnect();
      announce();
      retry = window.setTimeout(connect, RETRY_MS);
    };
  }

  const { signal } = stopped;
  document.addEventListener("visibilitychange", connect, { signal });
  window.addEventListener("online", connect, { signal });
  window.addEventListener("offline", () => announce(), { signal });
  const timers = [setInterval(() => announce(), REFRESH_MS), setInterval(() => offline.value && announce(), RETRY_MS)];
  connect();
  return () => {
    stopped.abort();
    timers.forEach(clearInterval);
    disconnect();
  };
}
