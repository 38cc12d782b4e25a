import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isHeld, isUnderWay } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { may, offline } from "../data/api.js";
import { DraftKey, discardDraft, draftKey, hasDraft } from "../data/drafts.js";
import { linkTo } from "../data/place.js";
import { EditDialog } from "../edit/dialog.js";
import { waitsForPlan } from "../plan/entries.js";
import { linkToPlan } from "../plan/step.js";
import { STATUS_WORDS } from "../words.js";
import { ApproveDialog, CancelDialog, type DecisionProps, RejectDialog } from "./dialogs.js";
import { DecisionFooter } from "./footer.js";
import { AcknowledgeDialog, ResolveDialog, SettleDialog } from "./rulings.js";
import { describeStanding, isVoter, mayReject, mayResolve, whyNoVote } from "./standing.js";
import { UndoButton } from "./undo.js";

/** Posts to one of the action's routes, and resolves once the page shows the outcome. */
export type Send = (route: string, body: object) => Promise<void>;

const DIALOGS = {
  approve: ApproveDialog,
  edit: EditDialog,
  reject: RejectDialog,
  cancel: CancelDialog,
  resolve: ResolveDialog,
  settle: SettleDialog,
  acknowledge: AcknowledgeDialog,
} satisfies Record<string, (props: DecisionProps) => VNode>;

type Choice = keyof typeof DIALOGS;

const CHANGED = "This action changed while you were looking at it.";

interface BarProps {
  action: Action;
  /** Present while the screen shows a version that has been replaced. */
  lookAgain?(): void;
  next?: string;
  send: Send;
}

export function DecisionBar({ action, lookAgain, next, send }: BarProps): VNode {
  const isOffline = offline.value;
  // A dialog is about the version that it was opened on, whatever the page shows later.
  const [open, setOpen] = useState<{ choice: Choice; action: Action }>();
  const choices = lookAgain ? [] : choicesFor(action);
  const button = (choice: Choice, label: string, look: string, key?: string): VNode | false =>
    choices.includes(choice) && (
      <button
        type="button"
        class={look}
        data-key={key}
        disabled={isOffline}
        onClick={() => setOpen({ choice, action })}
      >
        {label}
        {!open && hasDraft(draftKey(action.id, choice)) && <span class="badge waiting">Draft</span>}
      </button>
    );

  function dialogFor(opened: NonNullable<typeof open>): VNode {
    const Chosen = DIALOGS[opened.choice];
    const close = (): void => setOpen((current) => (current === opened ? undefined : current));
    const isChanged = lookAgain || opened.action.digest !== action.digest || opened.action.attempts < action.attempts;
    const obstacle =
      !lookAgain && !choices.includes(opened.choice)
        ? `There is no longer anything to confirm. ${describeStanding(action)}`
        : isChanged
          ? `${CHANGED} Close this, and look at it again.`
          : undefined;
    const draft = draftKey(action.id, opened.choice);
    async function sendDraft(route: string, body: object): Promise<void> {
      await send(route, body);
      discardDraft(draft);
      close();
    }
    // Votes come in while it is open, and decide what a click will do.
    return (
      <DraftKey.Provider value={draft}>
        <Chosen
          action={isChanged ? opened.action : { ...opened.action, votes: action.votes, approvers: action.approvers }}
          obstacle={obstacle}
          onClose={close}
          send={sendDraft}
        />
      </DraftKey.Provider>
    );
  }

  const isMine =
    waitsForPlan(action) || choices.some((choice) => ["approve", "resolve", "acknowledge"].includes(choice));
  const settledTone = action.contradiction ? "doubt" : STATUS_WORDS[action.status][1];
  const changed = `${CHANGED}${action.status === "unknown" ? "" : " It has not run."}`;
  const standing = isOffline && isMine ? "You can decide once the connection is back." : describeStanding(action);
  return (
    <DecisionFooter
      words={lookAgain ? changed : standing}
      tone={isUnderWay(action.status) ? "" : settledTone}
      isPrompt={choices.includes("approve") && !isOffline}
      lookAgain={lookAgain}
      next={isMine ? undefined : next}
      dialog={open && dialogFor(open)}
    >
      {button("cancel", "Withdraw", "")}
      {button("reject", "Reject", "", "r")}
      {button("edit", "Edit", "", "e")}
      {button("approve", "Approve", "primary", "a")}
      {waitsForPlan(action) && !lookAgain && (
        <a class="button primary" href={linkToPlan(action)}>
          Open the plan
        </a>
      )}
      {button("resolve", "Resolve", "primary", "a")}
      {button("settle", "Record its result", "")}
      {button("acknowledge", "Acknowledge", "primary", "a")}
      {action.undoneBy && <a href={linkTo("history", action.undoneBy)}>See what undid it</a>}
      <UndoButton action={action} />
    </DecisionFooter>
  );
}

/** Only what is worth offering. The server decides what is allowed. */
function choicesFor(action: Action): Choice[] {
  const { status } = action;
  if (action.contradiction) return may("acknowledge") ? ["acknowledge"] : [];
  if (status === "unknown") return mayResolve(action) ? ["resolve"] : [];
  if (status === "accepted") return may("settle") ? ["settle"] : [];
  if (!isHeld(status) || !may("reject")) return [];
  if (!mayReject(action)) return may("cancel") ? ["cancel"] : [];
  if (status === "approved" || !isVoter(action)) return ["reject"];
  return waitsForPlan(action) || whyNoVote(action) ? ["reject", "edit"] : ["reject", "edit", "approve"];
}
