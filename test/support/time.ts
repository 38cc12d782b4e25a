import { onTestFinished, vi } from "vitest";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** Freezes `Date` until the test ends. Returns a function that moves it. */
export function frozenTime() {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2030-01-01T00:00:00Z") });
  onTestFinished(() => vi.useRealTimers());
  return (ms) => vi.setSystemTime(Date.now() + ms);
}

/** Until the test ends, the time of an `AbortSignal.timeout` passes only when the returned function is called. */
export function heldTimeouts() {
  const time = new AbortController();
  const spy = vi.spyOn(AbortSignal, "timeout").mockReturnValue(time.signal);
  onTestFinished(() => spy.mockRestore());
  return () => time.abort(new DOMException("The time is up.", "TimeoutError"));
}

/** A promise that the test settles by hand. */
export function deferred() {
  const handle = {};
  handle.promise = new Promise((resolve, reject) => Object.assign(handle, { resolve, reject }));
  return handle;
}
