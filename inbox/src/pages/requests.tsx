// All that a requester sees, where the application signs one in. They may not follow the log, so it polls.
import { Fragment, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { canVote, neededNow } from "../../../src/core/approvers.js";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { PlanOutcome } from "../../../src/core/plan-outcome.js";
import type { Action } from "../../../src/core/views.js";
import { SECOND } from "../../../src/util/duration.js";
import { decide } from "../action/decide.js";
import { isMe, neededAfterMyVote } from "../action/standing.js";
import { offline, post } from "../data/api.js";
import { announce } from "../data/live.js";
import { useLoad } from "../data/load.js";
import { Pager, usePages } from "../list/pages.js";
import { Dialog } from "../parts/dialog.js";
import { LateFailures } from "../parts/late-failures.js";
import { Sheet } from "../parts/sheet.js";
import { Absent, Empty, NotFresh, Notice, StatusBadge, useTitle } from "../parts/states.js";
import { Subject } from "../parts/subject.js";
import { Passage } from "../parts/text.js";
import { Ago, TimeLeft } from "../parts/time.js";
import { ValueBox } from "../parts/value.js";
import { planPath } from "../plan/standing.js";
import { titleOf } from "../words.js";

const POLL_MS = 5 * SECOND;

interface Decision {
  Chosen(props: DialogProps): VNode;
  /** The version that was on screen when the dialog opened. */
  action: Action;
}

export function RequestsPage(): VNode {
  const pages = usePages({ order: "newest" });
  const actions = pages.data?.actions;
  const [open, setOpen] = useState<Decision>();
  useTitle("Your requests");
  useEffect(() => {
    const timer = setInterval(() => document.hidden || announce(), POLL_MS);
    return () => clearInterval(timer);
  }, []);

  const close = (): void => setOpen((current) => (current === open ? undefined : current));
  const finish = (sent: Promise<unknown>): Promise<void> => sent.then(pages.reload).then(close);

  return (
    <main>
      <Sheet title="Your requests" lead="What was asked for in your name, newest first.">
        {offline.value && <Notice tone="waiting">Offline. This may be out of date.</Notice>}
        {!actions && <Absent of={pages} />}
        {actions?.length === 0 && (
          <Empty title="Nothing is here">
            <p>A request that needs your confirmation appears here.</p>
          </Empty>
        )}
        {actions?.map((action) => (
          <Request key={action.id} action={action} ask={(Chosen) => setOpen({ Chosen, action })} />
        ))}
        <Pager pages={pages} />
        <NotFresh of={pages} />
      </Sheet>
      <LateFailures />
      {open && <open.Chosen action={open.action} finish={finish} onClose={close} />}
    </main>
  );
}

function Request({ action, ask }: { action: Action; ask(dialog: Decision["Chosen"]): void }): VNode {
  const { status, approvers = [], votes, createdAt, expiresAt } = action;
  const isMyTurn = status === "pending" && canVote(neededNow(approvers, votes), [], true);
  const waits = votes.some(({ by }) => isMe(by))
    ? "You confirmed it. It waits for approval."
    : "It waits for approval.";
  return (
    <section class="card request">
      <h2>
        <Passage most={300}>{titleOf(action)}</Passage>
      </h2>
      <p class="standing">
        <StatusBadge action={action} />
        {status === "pending" && expiresAt ? <TimeLeft until={expiresAt} /> : <Ago at={createdAt} />}
      </p>
      {status === "pending" && <p role="status">{isMyTurn ? "It needs your confirmation." : waits}</p>}
      {isHeld(status) && (
        <div class="buttons">
          <button type="button" onClick={() => ask(DeclineDialog)}>
            Decline
          </button>
          {isMyTurn && (
            <button
              type="button"
              class="primary"
              onClick={() => ask(action.awaitsPlan ? ConfirmPlanDialog : ConfirmDialog)}
            >
              Confirm
            </button>
          )}
        </div>
      )}
    </section>
  );
}

interface DialogProps {
  action: Action;
  /** Resolves once the page shows the outcome of what was sent. */
  finish(sent: Promise<unknown>): Promise<void>;
  onClose(): void;
}

function DeclineDialog({ action, finish, onClose }: DialogProps): VNode {
  const run = (): Promise<void> => finish(decide(action.id, "reject", {}));
  return (
    <Dialog title="Decline this request?" confirm={{ label: "Decline", isDangerous: true, run }} onClose={onClose}>
      <Subject action={action} />
      <p>It will not run.</p>
    </Dialog>
  );
}

function ConfirmDialog({ action, finish, onClose }: DialogProps): VNode {
  const run = (): Promise<void> => finish(decide(action.id, "approve", { digest: action.digest }));
  return (
    <Dialog title="Confirm this request?" confirm={{ label: "Confirm", run }} onClose={onClose}>
      <ToConfirm actions={[action]} />
    </Dialog>
  );
}

/** The plan is read once, so the digest that is sent is of the steps on screen. */
function ConfirmPlanDialog({ action, finish, onClose }: DialogProps): VNode {
  const path = planPath(action.plan?.id ?? "");
  const loaded = useLoad<PlanOutcome>(`${path}?details=true`, { isOnce: true });
  const { digest, actions } = loaded.data ?? {};
  const run = (): Promise<void> => finish(post(`${path}/approve`, { digest }));
  return (
    <Dialog
      title="Confirm all these together?"
      confirm={{ label: "Confirm", isUnready: !digest, run }}
      onClose={onClose}
    >
      {actions ? <ToConfirm actions={actions.filter(({ status }) => status === "pending")} /> : <Absent of={loaded} />}
    </Dialog>
  );
}

function ToConfirm({ actions }: { actions: Action[] }): VNode {
  const needsMore = actions.some((action) => neededAfterMyVote(action).length > 0);
  return (
    <>
      {actions.map((action) => (
        <Fragment key={action.id}>
          <Subject action={action} />
          <ValueBox value={action.args} />
        </Fragment>
      ))}
      <p>
        {needsMore ? "After you confirm, it still needs approval." : "It needs no other approval."}{" "}
        {actions.some(({ tier }) => tier === 4) && <strong>It is irreversible.</strong>}
      </p>
    </>
  );
}
