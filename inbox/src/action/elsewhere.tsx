import type { VNode } from "preact";
import { awaitsWorker, isHeld } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { Code, Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";

/** Who has the work, where the gate does not: a worker, or the outside system. */
export function Elsewhere({ action }: { action: Action }): VNode | null {
  const { status, external, principal, expiresAt, claimedBy, startedAt, attempts, ref, acceptedUntil, settledBy } =
    action;
  if (!external && !ref && !acceptedUntil && !settledBy) return null;
  return (
    <section>
      <h2>Outside the gate</h2>
      {external && isHeld(status) && (
        <p>
          The gate does not run it. A worker for <Text>{principal.id}</Text> must claim it.
        </p>
      )}
      {awaitsWorker(action) && expiresAt && (
        <p class="hint">
          If none has by <Moment at={expiresAt} />, it expires.
        </p>
      )}
      {external && !isHeld(status) && !claimedBy && <p>No worker claimed it.</p>}
      {claimedBy && startedAt && (
        <p>
          Claimed by <Text>{claimedBy}</Text> on <Moment at={startedAt} />
          {attempts > 1 && `, as attempt ${attempts}`}.
        </p>
      )}
      <Reference action={action} />
      {acceptedUntil && (
        <p class="hint">
          If no result has come by <Moment at={acceptedUntil} />, it becomes unknown.
        </p>
      )}
      {settledBy && (
        <p>
          Its result was reported by <Text>{settledBy}</Text>.
        </p>
      )}
    </section>
  );
}

export function Reference({ action: { ref } }: { action: Action }): VNode | null {
  if (!ref) return null;
  return (
    <p>
      The outside system calls it <Code>{ref}</Code>.
    </p>
  );
}
