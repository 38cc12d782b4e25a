import type { VNode } from "preact";
import { describeApprovers } from "../../../src/core/approvers.js";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import type { Rollback } from "../../../src/gate/types.js";
import { messageOf } from "../../../src/util/errors.js";
import { count } from "../../../src/util/text.js";
import { post } from "../data/api.js";
import { announce } from "../data/live.js";
import { useLoad } from "../data/load.js";
import { Dialog } from "../parts/dialog.js";
import { NoteField, useNote } from "../parts/fields.js";
import { Irreversible, Subject } from "../parts/subject.js";
import { Text } from "../parts/text.js";
import { PausedNotice } from "../pause/pauses.js";
import { titleOf, titleOfPlan } from "../words.js";
import { waitsForPlan } from "./entries.js";
import type { Marks } from "./marks.js";
import { awaitsApproval, neededAfterMyPlanVote, type Plan, planPath, positionOf } from "./standing.js";
import { Totals } from "./summary.js";

export interface PlanDialogProps {
  plan: Plan;
  /** The waiting steps that are ticked. */
  kept: Action[];
  marks: Marks;
  obstacle?: string;
  send(route: "approve" | "reject", body: { digest?: string; skip?: number[]; note?: string }): Promise<void>;
  onClose(): void;
}

function PlanSubject({ plan: { actions } }: { plan: Plan }): VNode {
  const first = actions[0] as Action;
  return <Subject action={first} title={titleOfPlan(first)} />;
}

function StepList({ title, steps, marks }: { title: string; steps: Action[]; marks?: Marks }): VNode | null {
  if (steps.length === 0) return null;
  return (
    <section>
      <h3>
        {title} ({steps.length})
      </h3>
      <ul class="batch">
        {steps.map((step) => (
          <li key={step.id}>
            {positionOf(step) + 1}. <Text most={200}>{titleOf(step)}</Text>
            <span class="hint">
              <Text most={400}>{marks?.ofStep.get(step.id)?.join(". ") ?? ""}</Text>
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function ApprovePlanDialog({ plan, kept, marks, send, ...rest }: PlanDialogProps): VNode {
  const note = useNote();
  const leftOut = plan.actions.filter((step) => waitsForPlan(step) && !kept.includes(step));
  const needed = neededAfterMyPlanVote(kept);
  const steps = count(kept.length, "step");
  const run = (): Promise<void> =>
    send("approve", { digest: plan.digest, skip: leftOut.map(positionOf), note: note.text });
  return (
    <Dialog
      title="Approve this plan?"
      confirm={{ label: needed.length > 0 ? "Add my approval" : `Approve and run ${steps}`, run }}
      isWide
      {...rest}
    >
      <PlanSubject plan={plan} />
      <Totals counted={kept} plan={plan} />
      <p>
        <Text>
          {needed.length > 0
            ? `After yours, it still needs ${describeApprovers(needed)}. No step runs before then.`
            : "Yours is the last approval that it needs, so it will run."}
        </Text>{" "}
        <Irreversible among={kept} />
      </p>
      <PausedNotice actions={kept} />
      <StepList title="Ticked, and standing out" steps={kept.filter(({ id }) => marks.ofStep.has(id))} marks={marks} />
      <StepList title="Left out for good" steps={leftOut} />
      <NoteField hint="The model is shown it." note={note} />
    </Dialog>
  );
}

export function RejectPlanDialog({ plan, send, obstacle, onClose }: PlanDialogProps): VNode {
  const note = useNote();
  const run = (): Promise<void> => send("reject", { note: note.text });
  const isWaiting = awaitsApproval(plan);
  return (
    <Dialog
      title={isWaiting ? "Reject this plan?" : "Stop this plan?"}
      confirm={{ label: isWaiting ? "Reject the plan" : "Stop the plan", isDangerous: true, run }}
      obstacle={obstacle}
      onClose={onClose}
    >
      <PlanSubject plan={plan} />
      <p>
        {isWaiting
          ? "None of its steps will run, ticked or not."
          : "Every step that has not started is rejected. What has run stays in effect."}
      </p>
      <NoteField hint="The model is shown it. Say why, or what to do instead." isFirst note={note} />
    </Dialog>
  );
}

/** A dry run says how far it would get. */
export function RollbackDialog({ plan, onClose }: PlanDialogProps): VNode {
  const path = planPath(plan.planId, "/rollback");
  const { data, error } = useLoad(path, {
    on: ({ planId, type }) => planId === plan.planId || type === "paused" || type === "resumed",
    read: () => post<Rollback>(path, { dryRun: true }),
  });
  const numberOf = (actionId: string): number => plan.actions.findIndex(({ id }) => id === actionId) + 1;
  const describeRest = ({ steps, stoppedAt }: Rollback): string => {
    const passed = steps
      .filter(({ status }) => status === "partly_done")
      .map(({ actionId, message = "" }) => message.replace(`Action ${actionId}`, `Step ${numberOf(actionId)}`));
    if (!stoppedAt) return passed.join(" ");
    const { actionId, message = "" } = stoppedAt;
    const where = numberOf(actionId) > 0 ? [`It stops at step ${numberOf(actionId)}.`] : [];
    return [...where, message.replace(`Action ${actionId}`, "It"), ...passed].join(" ");
  };
  const stop = data?.steps.findIndex(({ actionId }) => actionId === data.stoppedAt?.actionId) ?? -1;
  const reached = data?.steps.slice(0, stop === -1 ? undefined : stop).filter(({ status }) => status === "would_undo");
  const undoable = plan.actions.filter(({ id }) => reached?.some(({ actionId }) => actionId === id));

  async function run(): Promise<void> {
    const rollback = await post<Rollback>(path);
    if (!rollback.ok) throw new Error(`Not all of it was undone. ${describeRest(rollback)}`);
    if (rollback.steps.some(({ status }) => status === "would_undo"))
      throw new Error("The policy only previews writes, so nothing was undone.");
    announce();
    onClose();
  }

  const refusal = error
    ? messageOf(error)
    : data && undoable.length === 0 && `Nothing can be undone. ${describeRest(data)}`;
  return (
    <Dialog
      title="Roll this plan back?"
      confirm={data && { label: `Undo ${count(undoable.length, "step")}`, isDangerous: true, run }}
      obstacle={refusal || undefined}
      onClose={onClose}
    >
      <PlanSubject plan={plan} />
      {!data && !error && <p role="status">Checking what can be undone…</p>}
      {data && undoable.length > 0 && (
        <>
          <Totals counted={undoable} plan={plan} />
          <p>
            Their inverses run now, the last step first.{" "}
            {plan.actions.some(({ status }) => isHeld(status)) && "Steps that have not started are cancelled. "}
            {!data.ok && (
              <strong>
                <Text>{describeRest(data)}</Text>
              </strong>
            )}
          </p>
        </>
      )}
    </Dialog>
  );
}
