import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { Action, LedgerEvent } from "../../../src/core/views.js";
import { actionPath, seesSeveralTenants, withQuery } from "../data/api.js";
import { NO_EVENTS, useLoad } from "../data/load.js";
import { linkTo, linkToSession, place } from "../data/place.js";
import { reportLateFailure } from "../parts/late-failures.js";
import { Absent, NotFresh, Notice, StatusBadge } from "../parts/states.js";
import { Passage, Text } from "../parts/text.js";
import { Ago, TimeLeft } from "../parts/time.js";
import { InPlan } from "../plan/step.js";
import { TIER_WORDS, titleOf } from "../words.js";
import { Call, ModelsWord, Result } from "./call.js";
import { decide, MISHAPS } from "./decide.js";
import { DecisionBar, type Send } from "./decision-bar.js";
import { RepeatWarning } from "./dialogs.js";
import { Difference } from "./difference.js";
import { Elsewhere } from "./elsewhere.js";
import { Approvals, Grounds, Limits } from "./grounds.js";
import { EarlierInSession, Trail } from "./past.js";

export interface PageProps {
  id: string;
  back: { href: string; label: string };
  /** The link to the next action that waits. */
  next?: string;
}

export function ActionPage({ id, back, next }: PageProps): VNode {
  const loaded = useLoad<Action>(actionPath(id), { on: ({ actionId }) => actionId === id });
  const { action, newer, older, lookAgain, expect } = useSeenVersion(loaded.data);
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), [action === undefined, older]);

  const send: Send = async (route, body) => {
    const { outcome } = await decide(id, route, body);
    const mishap = route === "approve" && place.value.id !== id && MISHAPS[outcome.status];
    if (mishap) reportLateFailure({ message: `An action needs another look. ${mishap}`, href: linkTo("history", id) });
    // One's own edit is no surprise. A code means that the gate changed it further.
    if (("args" in body || "input" in body) && !outcome.code) expect(outcome.digest);
    await loaded.reload();
  };

  if (!action) {
    return (
      <article class="action">
        <div class="action-body">
          <BackLink {...back} />
          <h1 class="unseen">Action</h1>
          <Absent of={loaded} />
        </div>
      </article>
    );
  }
  return (
    <article class="action">
      <div class={newer ? "action-body outdated" : "action-body"}>
        <BackLink {...back} />
        <header>
          <p class="standing">
            {newer ? <span class="badge plain">Old version</span> : <StatusBadge action={action} />}
            {isHeld(action.status) && action.expiresAt && <TimeLeft until={action.expiresAt} />}
            <span class={action.tier === 4 ? "irreversible" : undefined}>{TIER_WORDS[action.tier]}</span>
          </p>
          <h1 ref={heading} tabIndex={-1}>
            <Passage most={300}>{titleOf(action)}</Passage>
          </h1>
          <p class="quiet">
            <Origin action={action} />
          </p>
        </header>
        <InPlan action={action} />
        <RepeatWarning action={action} />
        {action.contradiction && (
          <Notice tone="doubt">
            <h2>The record was contradicted</h2>
            <p>
              <Text>{action.contradiction}</Text>
            </p>
          </Notice>
        )}
        {older && action.status === "pending" && <Difference older={older} action={action} />}
        <div class="columns" key={action.digest}>
          <div>
            <Result action={action} />
            <Call action={action} />
            <ModelsWord action={action} />
            <EarlierInSession action={action} />
          </div>
          <div>
            <Elsewhere action={action} />
            <Grounds action={action} />
            <Approvals action={action} />
            <Limits action={action} />
            <Trail action={action} />
          </div>
        </div>
      </div>
      <DecisionBar action={action} lookAgain={newer && lookAgain} next={next} send={send} />
      <NotFresh of={loaded} />
    </article>
  );
}

export function BackLink({ href, label }: PageProps["back"]): VNode {
  return (
    <a class="back" href={href} data-key="Escape">
      <span class="narrow">
        <span aria-hidden="true">←</span> {label}
      </span>
      <span class="roomy">Close</span>
    </a>
  );
}

export function Origin({ action }: { action: Action }): VNode {
  return (
    <>
      {action.undoes ? <UndoneBy id={action.id} /> : "Proposed by "}
      <strong class="proposer">
        <Text>{action.principal.id}</Text>
      </strong>
      {action.onBehalfOf && <Text>{` for ${action.onBehalfOf}`}</Text>}
      {action.undoes ? ", " : " "}
      <Ago at={action.createdAt} />, in the session{" "}
      <a href={linkToSession(action)}>
        <Text>{action.session}</Text>
      </a>
      {(seesSeveralTenants() || action.tenant !== "default") && (
        <>
          {" "}
          of the tenant <Text>{action.tenant}</Text>
        </>
      )}
    </>
  );
}

/** An inverse has the principal of the action that it undoes. Only its first event names who asked for it. */
function UndoneBy({ id }: { id: string }): VNode {
  const { data } = useLoad<{ events: LedgerEvent[] }>(withQuery("v1/events", { actionId: id, limit: 1 }), NO_EVENTS);
  const by = data?.events[0]?.by;
  return <Text>{`An undo${by ? ` by ${by}` : ""} of an action of `}</Text>;
}

interface SeenVersion {
  /** The version on screen, which is the one that a decision names. */
  action?: Action;
  /** A version that the person has not looked at yet. */
  newer?: Action;
  /** The version that they saw before this one. */
  older?: Action;
  lookAgain(): void;
  expect(digest: string | undefined): void;
}

/** What awaits a decision is never swapped on screen: the old version stays until the person asks for the new. */
function useSeenVersion(latest: Action | undefined): SeenVersion {
  const seen = useRef(latest);
  const [older, setOlder] = useState<Action>();
  const [expected, expect] = useState<string>();
  const was = seen.current;
  const isSwapped =
    latest?.status === "pending"
      ? was?.digest !== latest.digest && latest.digest !== expected
      : latest?.status === "unknown" && was?.status === "unknown" && was.attempts !== latest.attempts;
  const newer = was && isSwapped ? latest : undefined;
  if (!newer) seen.current = latest;
  return {
    action: seen.current,
    newer,
    older: latest?.digest === expected ? undefined : older,
    lookAgain() {
      seen.current = latest;
      expect(undefined);
      setOlder(was);
    },
    expect,
  };
}
