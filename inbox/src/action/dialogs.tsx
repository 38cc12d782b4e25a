import type { VNode } from "preact";
import { describeApprovers, stillNeeded } from "../../../src/core/approvers.js";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { signedIn } from "../data/api.js";
import { useDraft } from "../data/drafts.js";
import { linkTo } from "../data/place.js";
import { describePaused, usePauses } from "../pages/pause.js";
import { Dialog, NoteField } from "../parts/dialog.js";
import { Notice } from "../parts/states.js";
import { Passage, Text } from "../parts/text.js";
import { titleOf } from "../words.js";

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
    </p>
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
  const { approvers = [], votes, digest, tier, tenant, external } = action;
  const [note, setNote] = useDraft("note", "");
  const pauses = usePauses().data?.pauses.filter((pause) => (pause.tenant ?? tenant) === tenant) ?? [];
  const needed = stillNeeded(approvers, [...votes, { roles: signedIn.value?.roles ?? [] }]);
  const run = (): Promise<void> => send("approve", { digest, note: note.trim() || undefined });
  return (
    <Dialog
      title="Approve this action?"
      confirm={{ label: needed.length > 0 ? "Add my approval" : external ? "Approve" : "Approve and run", run }}
      {...rest}
    >
      <Subject action={action} />
      <p>
        <Text>
          {needed.length > 0
            ? `After yours, it still needs ${describeApprovers(needed)}.`
            : `Yours is the last approval that it needs, so ${external ? "a worker may then run it" : "it will run"}.`}
        </Text>{" "}
        {tier === 4 && <strong>It is irreversible.</strong>}
      </p>
      <RepeatWarning action={action} />
      {pauses.length > 0 && (
        <Notice tone="waiting">
          Paused: <Text>{pauses.map(describePaused).join("; ")}</Text>. If that covers this action, it waits until an
          admin resumes.
        </Notice>
      )}
      <NoteField label="Note" value={note} onInput={setNote} />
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
