import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Action, LedgerEvent } from "../../../src/core/views.js";
import type { ActionPage } from "../../../src/gate/types.js";
import { withQuery } from "../data/api.js";
import { useLoad } from "../data/load.js";
import { linkToSession } from "../data/place.js";
import { Absent, StatusBadge } from "../parts/states.js";
import { Code, Passage, Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";
import { titleOf } from "../words.js";

const MOST_EARLIER = 5;

export function EarlierInSession({ action }: { action: Action }): VNode {
  const { id, session, tenant } = action;
  const path = withQuery("v1/actions", { session, tenant, order: "newest", limit: 30 });
  const loaded = useLoad<ActionPage>(path, { on: (event) => event.session === session });
  const recent = loaded.data?.actions ?? [];
  const at = recent.findIndex((each) => each.id === id);
  const earlier = at === -1 ? [] : recent.slice(at + 1, at + 1 + MOST_EARLIER).reverse();
  return (
    <section class="earlier">
      <h2>
        Earlier in this session{" "}
        <a class="aside" href={linkToSession(action)}>
          Whole timeline
        </a>
      </h2>
      {!loaded.data && <Absent of={loaded} />}
      {loaded.data && earlier.length === 0 && (
        <p class="quiet">
          {loaded.data.cursor ? "Much has happened since. See the timeline." : "This was its first call."}
        </p>
      )}
      <ol>
        {earlier.map((each) => (
          <li key={each.id}>
            <a href={linkToSession(each, "history")}>
              <Text most={200}>{titleOf(each)}</Text>
              <StatusBadge action={each} />
            </a>
          </li>
        ))}
      </ol>
    </section>
  );
}

const EVENT_WORDS: Record<LedgerEvent["type"], string> = {
  proposed: "Proposed",
  voted: "Approved",
  granted: "Grant made",
  revoked: "Grant revoked",
  released: "Its plan was approved",
  edited: "Edited",
  reopened: "Held again",
  rejected: "Rejected",
  cancelled: "Cancelled",
  expired: "Expired",
  denied: "Denied",
  started: "Started",
  executed: "Executed",
  failed: "Failed",
  unknown: "Left in doubt",
  redated: "The clock went back, so its waits began again",
  late_success: "A late answer said that it ran",
  accepted: "The outside system accepted it",
  late_acceptance: "A late answer said that it was accepted",
  late_failure: "A late answer said that it was refused",
  acknowledged: "The contradiction was acknowledged",
  undone: "Undone",
  erased: "Content erased",
  paused: "Paused",
  resumed: "Resumed",
  policy_changed: "The policy changed",
};

const DOUBT_WORDS: Partial<Record<NonNullable<LedgerEvent["code"]>, string>> = {
  lease_lapsed: "Its answer was lost",
  overdue: "Its result did not come in time",
  not_executed: "Its tool looked, and found that it had not taken effect",
};

/** The action's events and ids, for whoever opens them. */
export function Trail({ action }: { action: Action }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="trail" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Record</summary>
      {isOpen && <Events action={action} />}
    </details>
  );
}

function Events({ action: { id, digest, policy, policyVersion } }: { action: Action }): VNode {
  const loaded = useLoad<{ events: LedgerEvent[] }>(withQuery("v1/events", { actionId: id }), {
    on: ({ actionId }) => actionId === id,
  });
  return (
    <>
      {!loaded.data && <Absent of={loaded} />}
      <ol>
        {loaded.data?.events.map(({ seq, type, code, by, at, note }) => (
          <li key={seq}>
            {(type === "unknown" && code && DOUBT_WORDS[code]) || EVENT_WORDS[type]}
            {by && (
              <>
                {code === "resolved" ? ", as found by " : " by "}
                <Text>{by}</Text>
              </>
            )}
            <span class="hint">
              <Moment at={at} />
            </span>
            {note && <Passage>{note}</Passage>}
          </li>
        ))}
      </ol>
      <p class="hint">
        Action <Code>{id}</Code>
      </p>
      <p class="hint">
        Policy {policyVersion && <Text>{`${policyVersion} `}</Text>}
        <Code>{policy.slice(0, 12)}</Code>
      </p>
      {digest && (
        <p class="hint">
          Digest <Code>{digest}</Code>
        </p>
      )}
    </>
  );
}
