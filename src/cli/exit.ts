import { CommanderError } from "commander";
import { CountersignError, type ErrorCode, messageOf, REFUSALS } from "../util/errors.js";
import { toJson } from "../util/escape.js";
import { abandonWrites } from "../util/files/atomic.js";
import { note, OutputClosed } from "./output/print.js";

/** A command that ends badly without throwing sets `process.exitCode` to one of these. */
export const EXIT = { ok: 0, failed: 1, usage: 2 } as const;

/** These hold one problem on each line. A line break in any other message came from a value that it quotes. */
const LISTS: ReadonlySet<ErrorCode> = new Set(["invalid_policy", "invalid_tool"]);

export function isRefusal(error: unknown): error is CountersignError {
  return error instanceof CountersignError && REFUSALS.some((code) => code === error.code);
}

/** Says what went wrong, and sets the exit code. Only a fault of our own gets a stack trace. */
export function reportFailure(error: unknown, json: boolean): void {
  if (error instanceof OutputClosed) return;
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    return;
  }
  process.exitCode = isRefusal(error) ? EXIT.failed : EXIT.usage;
  if (!(error instanceof CountersignError)) {
    const trace = (error instanceof Error && error.stack) || messageOf(error);
    for (const line of trace.split("\n")) note(line);
    return;
  }
  const { code, message } = error;
  if (json) note(toJson({ error: { code, message } }));
  else for (const line of LISTS.has(code) ? message.split("\n") : [message]) note(line);
}

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** For a command that writes files and has no orderly way to stop. The signal still ends it, but leaves no partial file. */
export function abandonWritesOnSignal(): void {
  for (const signal of STOP_SIGNALS) {
    process.once(signal, () => {
      abandonWrites();
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    });
  }
}
