import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isHeld, isLive } from "../../../src/core/lifecycle.js";
import { isDuplicate } from "../../../src/core/plan.js";
import type { PlanOutcome } from "../../../src/core/plan-outcome.js";
import type { Action } from "../../../src/core/views.js";
import { count } from "../../../src/util/text.js";
import { AbsentPane, BackLink, Heading, Origin, type PaneProps } from "../action/pane.js";
import { isMe } from "../action/standing.js";
import { get, post } from "../data/api.js";
import { DraftKey, discardDraft, draftKey, guardDrafts, hasDraft, useDraft } from "../data/drafts.js";
import { linkTo, place } from "../data/place.js";
import { reportLateFailure } from "../parts/late-failures.js";
import { Meter } from "../parts/meter.js";
import { NotFresh } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { TimeLeft } from "../parts/time.js";
import { PausedNotice } from "../pause/pauses.js";
import { titleOfPlan } from "../words.js";
import { PlanBar } from "./bar.js";
import type { PlanDialogProps } from "./dialogs.js";
import { waitsForPlan } from "./entries.js";
import { marksOf } from "./marks.js";
import {
  awaitsApproval,
  firstExpiryOf,
  hasMyVote,
  mayVoteOn,
  PLAN_WORDS,
  type Plan,
  planPath,
  positionOf,
  usePlan,
} from "./standing.js";
import { PlanApprovals, PlanGrounds, Totals } from "./summary.js";
import { StepTable } from "./table.js";

/** The unticked steps are a draft, so they outlive a visit to a step's own page. */
export function PlanPane(props: PaneProps): VNode {
  const draft = draftKey(props.id, "ticks");
  useLayoutEffect(() => guardDrafts(() => hasDraft(draft)), [draft]);
  return (
    <DraftKey.Provider value={draft}>
      <Page {...props} />
    </DraftKey.Provider>
  );
}

function Page({ id, back, next }: PaneProps): VNode {
  const loaded = usePlan(id);
  const { plan, older, lookAgain } = useSeenVersion(loaded.data);
  const [unticked = [], keepUnticked] = useDraft<number[] | undefined>("unticked", undefined);
  const send = useSend(id, loaded.data, loaded.reload);
  const marks = useMemo(() => {
    const found = marksOf(plan?.actions ?? []);
    for (const [position, { id, digest }] of plan?.actions.entries() ?? []) {
      if (older && older.actions[position]?.digest !== digest)
        found.ofStep.set(id, ["Changed since you looked", ...(found.ofStep.get(id) ?? [])]);
    }
    return found;
  }, [plan, older]);
  const hasUnsentTicks = plan?.actions.some((step) => waitsForPlan(step) && unticked.includes(positionOf(step)));
  useLayoutEffect(() => {
    if (hasUnsentTicks === false) discardDraft(draftKey(id, "ticks"));
  }, [hasUnsentTicks]);

  const first = plan?.actions[0];
  if (!plan || !first) return <AbsentPane title="Plan" back={back} of={loaded} />;

  const { actions } = plan;
  const isWaiting = awaitsApproval(plan);
  const kept = actions.filter((step) => waitsForPlan(step) && !unticked.includes(positionOf(step)));
  const held = actions.filter(({ status }) => isHeld(status));
  const expiresAt = firstExpiryOf(plan);
  const [label, tone] = lookAgain ? ["Old version", "plain"] : PLAN_WORDS[plan.status];
  const linkOf = (step: Action): string => linkTo(place.value.section, step.id, place.value.query);
  return (
    <article class="action plan">
      <div class={lookAgain ? "action-body outdated" : "action-body"}>
        <BackLink {...back} />
        <header>
          <p class="standing">
            <span class={`badge ${tone}`}>{label}</span>
            {expiresAt && <TimeLeft until={expiresAt} />}
            <span>Plan of {count(actions.length, "step")}</span>
          </p>
          <Heading older={older}>{titleOfPlan(first)}</Heading>
          <p class="quiet">
            <Origin action={first} />.{plan.title && " The title is the agent's own, and unverified."}
          </p>
        </header>
        {!isWaiting && <PausedNotice actions={held} />}
        <div class="columns">
          <div>
            <section>
              <h2>{isWaiting ? "What will run" : "What ran"}</h2>
              <Totals counted={isWaiting ? kept : actions.filter(({ status }) => status === "executed")} plan={plan} />
              {!isWaiting && <Progress plan={plan} />}
              {held.length > 0 && (
                <p class="hint">
                  If a step fails,{" "}
                  {first.plan?.onFailure === "continue" ? "the rest still run" : "the rest are cancelled"}. What has run
                  stays in effect.
                </p>
              )}
              {marks.ofAll.length > 0 && (
                <ul class="marks">
                  {marks.ofAll.map((mark) => (
                    <li key={mark}>
                      <Text>{`Every step: ${mark}`}</Text>
                    </li>
                  ))}
                </ul>
              )}
            </section>
          </div>
          <div>
            <PlanGrounds steps={actions.filter(waitsForPlan)} />
            <PlanApprovals plan={plan} kept={kept} />
          </div>
        </div>
        <StepTable
          plan={plan}
          marks={marks}
          unticked={unticked}
          setUnticked={mayVoteOn(plan) ? keepUnticked : undefined}
          linkOf={linkOf}
        />
      </div>
      <PlanBar plan={plan} kept={kept} marks={marks} send={send} lookAgain={lookAgain} next={next} linkOf={linkOf} />
      <NotFresh of={loaded} />
    </article>
  );
}

function Progress({ plan: { actions, skipped } }: { plan: Plan }): VNode | null {
  const meant = actions.filter((step, position) => !skipped.includes(position) && !isDuplicate(step));
  const live = meant.filter(({ status }) => isLive(status));
  return live.length === 0 ? null : <Meter max={String(meant.length)} used={String(meant.length - live.length)} />;
}

/** What awaits a decision is never swapped on screen: the old version stays until the person asks for the new. */
function useSeenVersion(latest: Plan | undefined): { plan?: Plan; older?: Plan; lookAgain?(): void } {
  const seen = useRef(latest);
  const [older, setOlder] = useState<Plan>();
  const was = seen.current;
  if (was && latest && awaitsApproval(latest) && was.digest !== latest.digest) {
    const lookAgain = (): void => {
      seen.current = latest;
      setOlder(was);
    };
    return { plan: was, older, lookAgain };
  }
  seen.current = latest;
  return { plan: latest, older: latest && awaitsApproval(latest) ? older : undefined };
}

/** An approval is answered only when the run stops, so it counts as sent as soon as the page shows it on record. */
function useSend(id: string, latest: Plan | undefined, reload: () => Promise<void>): PlanDialogProps["send"] {
  const onPlan = useRef<(plan: Plan) => void>(undefined);
  useLayoutEffect(() => latest && onPlan.current?.(latest), [latest]);

  async function decide(route: string, body: object): Promise<void> {
    const { status, steps } = await post<PlanOutcome>(planPath(id, `/${route}`), body);
    const hasMishap = steps.some((step) => ["failed", "denied", "unknown"].includes(step.status));
    if (route === "approve" && hasMishap && place.value.id !== id) {
      reportLateFailure({ message: "A plan that you approved needs another look.", href: linkTo("history", id) });
    }
    // The server answers a decision that others have already made with the outcome. A step that is held again has
    // lost its votes.
    const after = await get<Plan>(planPath(id, "?details=true")).catch(() => undefined);
    const isMine = (plan: Plan): boolean =>
      (route === "approve" && (hasMyVote(plan) || plan.status === "pending")) ||
      plan.actions.some(({ endedBy }) => isMe(endedBy));
    await reload();
    if (after && !isMine(after)) throw new Error(`It was already ${status}, so your decision was not recorded.`);
  }

  return (route, body) =>
    new Promise((resolve, reject) => {
      onPlan.current = (plan) => {
        const hasMySkips = body.skip?.every((position) => plan.skipped.includes(position));
        if (hasMySkips && hasMyVote(plan) && plan.status === "running") resolve();
      };
      decide(route, body).then(resolve, reject);
    });
}
