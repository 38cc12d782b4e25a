import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { isWrite } from "../../../src/core/action.js";
import type { Action } from "../../../src/core/views.js";
import { count } from "../../../src/util/text.js";
import { DecisionFooter } from "../action/footer.js";
import { may, offline } from "../data/api.js";
import { DraftKey, discardDraft, draftKey } from "../data/drafts.js";
import { ApprovePlanDialog, type PlanDialogProps, RejectPlanDialog, RollbackDialog } from "./dialogs.js";
import {
  awaitsApproval,
  describeChoice,
  describeProgress,
  heldUpAt,
  mayApprove,
  mayRejectPlan,
  PLAN_WORDS,
  positionOf,
} from "./standing.js";
import { describeTotals } from "./summary.js";

const DIALOGS = { approve: ApprovePlanDialog, reject: RejectPlanDialog, rollback: RollbackDialog };

type Choice = keyof typeof DIALOGS;

const CHANGED = "This plan changed while you were looking at it.";

interface BarProps extends Pick<PlanDialogProps, "plan" | "kept" | "marks" | "send"> {
  /** Present while the screen shows a version that has been replaced. */
  lookAgain?(): void;
  next?: string;
  linkOf(step: Action): string;
}

export function PlanBar({ lookAgain, next, linkOf, send, ...shown }: BarProps): VNode {
  const { plan, kept } = shown;
  const [open, setOpen] = useState<Choice>();
  const isWaiting = awaitsApproval(plan);
  const offers: Record<Choice, boolean> = {
    approve: !lookAgain && mayApprove(plan, kept),
    reject: !lookAgain && mayRejectPlan(plan),
    rollback: may("rollbackPlan") && plan.actions.some(({ status, tier }) => status === "executed" && isWrite(tier)),
  };
  const words = isWaiting
    ? `${describeChoice(plan, kept)} ${offers.approve ? describeTotals(kept, plan) : ""}`
    : describeProgress(plan);
  const button = (choice: Choice, label: string, look: string, key?: string): VNode | false =>
    offers[choice] && (
      <button type="button" class={look} data-key={key} disabled={offline.value} onClick={() => setOpen(choice)}>
        {label}
      </button>
    );

  // A dialog that can no longer be confirmed goes on showing what it was about.
  const subject = useRef(shown);
  if (!open || offers[open] || open === "rollback") subject.current = shown;

  function dialogFor(choice: Choice): VNode {
    const Chosen = DIALOGS[choice];
    const draft = draftKey(plan.planId, choice);
    const close = (): void => setOpen((current) => (current === choice ? undefined : current));
    const obstacle = lookAgain
      ? `${CHANGED} Close this, and look at it again.`
      : `There is no longer anything to confirm. ${words}`;
    const sendDraft: typeof send = async (route, body) => {
      await send(route, body);
      discardDraft(draft);
      close();
    };
    return (
      <DraftKey.Provider value={draft}>
        <Chosen
          {...subject.current}
          obstacle={offers[choice] ? undefined : obstacle}
          send={sendDraft}
          onClose={close}
        />
      </DraftKey.Provider>
    );
  }

  const stuck = heldUpAt(plan);
  const isLive = plan.status === "pending" || plan.status === "running";
  return (
    <DecisionFooter
      words={lookAgain ? `${CHANGED} None of it has run.` : words}
      tone={stuck?.status === "unknown" ? "doubt" : isLive ? "" : PLAN_WORDS[plan.status][1]}
      lookAgain={lookAgain}
      next={offers.approve ? undefined : next}
      dialog={open && dialogFor(open)}
    >
      {button("rollback", "Roll back", "")}
      {button("reject", isWaiting ? "Reject" : "Stop", "", "r")}
      {button("approve", `Approve ${count(kept.length, "step")}`, "primary", "a")}
      {stuck && (
        <a class="button" href={linkOf(stuck)}>
          Open step {positionOf(stuck) + 1}
        </a>
      )}
    </DecisionFooter>
  );
}
