import type { VNode } from "preact";
import { describeApprovers } from "../../../src/core/approvers.js";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { linkTo } from "../data/place.js";
import { GrantOffer, useGrantOffer } from "../grants/offer.js";
import { Dialog } from "../parts/dialog.js";
import { NoteField, useNote } from "../parts/fields.js";
import { Notice } from "../parts/states.js";
import { Subject } from "../parts/subject.js";
import { Text } from "../parts/text.js";
import { PausedNotice } from "../pause/pauses.js";
import { isMineToConfirm, neededAfterMyVote } from "./standing.js";

export interface DecisionProps {
  action: Action;
  obstacle?: string;
  send(route: string, body: object): Promise<void>;
  onClose(): void;
}

export function RepeatWarning({ action: { status, repeats } }: { action: Action }): VNode | null {
  if (!repeats || !isHeld(status)) return null;
  return (
    <Notice tone="waiting">
      <p>
        This repeats <a href={linkTo("history", repeats)}>an earlier action</a>. Approve it only if it is wanted a
        second time.
      </p>
    </Notice>
  );
}

export function ApproveDialog({ action, send, ...rest }: DecisionProps): VNode {
  const { digest, tier, external } = action;
  const note = useNote();
  const needed = neededAfterMyVote(action);
  const offer = useGrantOffer(action);
  const run = (): Promise<void> => send("approve", { digest, note: note.text, grant: offer.terms });
  const label = needed.length > 0 ? "Add my approval" : external ? "Approve" : "Approve and run";
  return (
    <Dialog
      title="Approve this action?"
      isWide={offer.form !== undefined}
      confirm={offer.form ? { label: "Approve and make the grant", isUnready: !offer.terms, run } : { label, run }}
      {...rest}
    >
      <Subject action={action} />
      <p>
        {isMineToConfirm(action) && "You confirm it as its requester. "}
        <Text>
          {needed.length > 0
            ? `After yours, it still needs ${describeApprovers(needed)}.`
            : `Yours is the last approval that it needs, so ${external ? "a worker may then run it" : "it will run"}.`}
        </Text>{" "}
        {tier === 4 && <strong>It is irreversible.</strong>}
      </p>
      <RepeatWarning action={action} />
      <PausedNotice actions={[action]} />
      <NoteField hint="The model is shown it." note={note} />
      <GrantOffer action={action} offer={offer} />
    </Dialog>
  );
}

export function RejectDialog({ action, send, ...rest }: DecisionProps): VNode {
  const note = useNote();
  const run = (): Promise<void> => send("reject", { note: note.text });
  return (
    <Dialog title="Reject this action?" confirm={{ label: "Reject", isDangerous: true, run }} {...rest}>
      <Subject action={action} />
      <NoteField hint="The model is shown it. Say why, or what to do instead." isFirst note={note} />
    </Dialog>
  );
}

export function CancelDialog({ action, send, ...rest }: DecisionProps): VNode {
  return (
    <Dialog
      title="Withdraw this action?"
      confirm={{ label: "Withdraw", isDangerous: true, run: () => send("cancel", {}) }}
      {...rest}
    >
      <Subject action={action} />
      <p>It is cancelled, and does not run. The model may propose it again.</p>
    </Dialog>
  );
}
