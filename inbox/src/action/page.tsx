import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { actionPath } from "../data/api.js";
import { useLoad } from "../data/load.js";
import { linkTo, place } from "../data/place.js";
import { reportLateFailure } from "../parts/late-failures.js";
import { NotFresh, Notice, StatusBadge } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { TimeLeft } from "../parts/time.js";
import { InPlan } from "../plan/step.js";
import { TIER_WORDS, titleOf } from "../words.js";
import { Call, ModelsWord, Result } from "./call.js";
import { decide, MISHAPS } from "./decide.js";
import { DecisionBar, type Send } from "./decision-bar.js";
import { RepeatWarning } from "./dialogs.js";
import { Difference } from "./difference.js";
import { Elsewhere } from "./elsewhere.js";
import { Approvals, Grounds, Limits } from "./grounds.js";
import { AbsentPane, BackLink, Heading, Origin, type PaneProps } from "./pane.js";
import { EarlierInSession, Trail } from "./past.js";

export function ActionPane({ id, back, next }: PaneProps): VNode {
  const loaded = useLoad<Action>(actionPath(id), { on: ({ actionId }) => actionId === id });
  const { action, newer, older, lookAgain, expect } = useSeenVersion(loaded.data);

  const send: Send = async (route, body) => {
    const { outcome } = await decide(id, route, body);
    const mishap = route === "approve" && place.value.id !== id && MISHAPS[outcome.status];
    if (mishap) reportLateFailure({ message: `An action needs another look. ${mishap}`, href: linkTo("history", id) });
    // One's own edit is no surprise. A code means that the gate changed it further.
    if (("args" in body || "input" in body) && !outcome.code) expect(outcome.digest);
    await loaded.reload();
  };

  if (!action) return <AbsentPane title="Action" back={back} of={loaded} />;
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
          <Heading older={older}>{titleOf(action)}</Heading>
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
