import type { VNode } from "preact";
import { describeApprovers } from "../../../src/core/approvers.js";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { seesSeveralTenants } from "../data/api.js";
import { useDraft } from "../data/drafts.js";
import { linkTo } from "../data/place.js";
import { GrantOffer, useGrantOffer } from "../grants/offer.js";
import { describePaused, mayOverlap, usePauses } from "../pages/pause.js";
import { Dialog, NoteField } from "../parts/dialog.js";
import { Notice } from "../parts/states.js";
import { Passage, Text } from "../parts/text.js";
import { titleOf } from "../words.js";
import { isMineToConfirm, neededAfterMyVote } from "./standing.js";

export interface DecisionProps {
  action: Action;
  obstacle?: string;
  send(route: string, body: object): Promise<void>;
  onClose(): void;
}

export function Subject({ action }: { action: Action }): VNode {
  return (
    <p class="subject">
      <Passage most={300}>{titleOf(action)}</Passage>
      <span class="hint">
        <TenantOf action={action} before="Tenant " />
      </span>
    </p>
  );
}

/** Nothing, for someone who has only one tenant. */
export function TenantOf({ action, before }: { action: Action; before: string }): VNode | null {
  if (!seesSeveralTenants()) return null;
  return (
    <>
      {before}
      <Text>{action.tenant}</Text>
    </>
  );
}

export function PausedNotice({ actions }: { actions: Action[] }): VNode | null {
  const { data, error } = usePauses();
  if (error) return <Notice tone="waiting">The pauses could not be read, so one may hold this back.</Notice>;
  const pauses = data?.pauses.filter((pause) => actions.some((action) => mayOverlap(pause, action))) ?? [];
  if (pauses.length === 0) return null;
  return (
    <Notice tone="waiting">
      Paused: <Text>{pauses.map(describePaused).join("; ")}</Text>. If that covers an action, it waits until an admin
      resumes.
    </Notice>
  );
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
  const [note, setNote] = useDraft("note", "");
  const needed = neededAfterMyVote(action);
  const offer = useGrantOffer(action);
  const run = (): Promise<void> => send("approve", { digest, note: note.trim() || undefined, grant: offer.terms });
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
      <NoteField label="Note" hint="The model is shown it." value={note} onInput={setNote} />
      <GrantOffer action={action} offer={offer} />
    </Dialog>
  );
}

export function RejectDialog({ action, send, ...rest }: DecisionProps): VNode {
  const [note, setNote] = useDraft("note", "");
  const run = (): Promise<void> => send("reject", { note: note.trim() || undefined });
  return (
    <Dialog title="Reject this action?" confirm={{ label: "Reject", isDangerous: true, run }} {...rest}>
      <Subject action={action} />
      <NoteField
        label="Note"
        hint="The model is shown it. Say why, or what to do instead."
        isFirst
        value={note}
        onInput={setNote}
      />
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
