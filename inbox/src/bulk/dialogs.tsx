import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Action } from "../../../src/core/views.js";
import { count } from "../../../src/util/text.js";
import { neededAfterMyVote } from "../action/standing.js";
import { signedIn } from "../data/api.js";
import { DraftKey, discardDraft, draftKey, guardDrafts } from "../data/drafts.js";
import { linkTo } from "../data/place.js";
import { Dialog } from "../parts/dialog.js";
import { NoteField, useNote } from "../parts/fields.js";
import { reportLateFailure } from "../parts/late-failures.js";
import { Irreversible, TenantOf } from "../parts/subject.js";
import { Code, Passage, Text } from "../parts/text.js";
import { ValueBox } from "../parts/value.js";
import { PausedNotice } from "../pause/pauses.js";
import { titleOf } from "../words.js";
import { type Batch, batch, type Result, runBatch, stopBatch, type Verb, whyLeftOut } from "./batch.js";
import type { Selection } from "./selection.js";

const LABELS = { approve: "Approve", reject: "Reject" };

let isShowingResults = false;

export function myBatch(): Batch | undefined {
  return batch.value?.handle === signedIn.value?.handle ? batch.value : undefined;
}

export function summarise({ verb, results, isRunning }: Pick<Batch, "verb" | "results" | "isRunning">): string {
  const words = {
    done: verb === "approve" ? "approved" : "rejected",
    problem: "to check",
    "left out": "left out",
    unsent: isRunning ? "to go" : "not sent",
  };
  const counts = Object.entries(words).map(([kind, word]) => [
    results.filter((each) => each.kind === kind).length,
    word,
  ]);
  return counts.flatMap(([amount, word]) => (amount ? `${amount} ${word}` : [])).join(", ");
}

interface BulkProps {
  verb: Verb;
  selection: Selection;
  onSent(): void;
  onClose(): void;
}

export function BulkDialog(props: BulkProps): VNode {
  return (
    <DraftKey.Provider value={draftKey("bulk", props.verb)}>
      <Confirmation {...props} />
    </DraftKey.Provider>
  );
}

/** It lists every action that it will decide. While it is open, that list can only shrink. */
function Confirmation({ verb, selection, onSent, onClose }: BulkProps): VNode {
  const note = useNote();
  const [reasons] = useState(() => new Map<string, string>());
  const planned = selection.items.map(({ action, outdated }): Result => {
    const why = reasons.get(action.id) ?? outdated ?? whyLeftOut(verb, action);
    if (why) reasons.set(action.id, why);
    return why ? { action, kind: "left out", text: why } : { action, kind: "unsent", text: "Not sent." };
  });
  const leftOut = planned.filter(({ kind }) => kind === "left out");
  const actions = planned.flatMap(({ action, kind }) => (kind === "unsent" ? action : []));

  function run(): void {
    const draft = draftKey("bulk", verb);
    const stopGuarding = guardDrafts(() => true);
    void runBatch(verb, planned, note.text).then((results) => {
      stopGuarding();
      if (!results.some(({ kind }) => kind === "problem" || kind === "unsent")) return discardDraft(draft);
      const message = `Of your bulk decision: ${summarise({ verb, results, isRunning: false })}.`;
      if (!isShowingResults) reportLateFailure({ message, href: linkTo("actions") });
    });
    selection.clear();
    onSent();
  }

  const label = `${LABELS[verb]} ${count(actions.length, "action")}`;
  return (
    <Dialog
      title={`${LABELS[verb]} the selected actions?`}
      confirm={{ label, isDangerous: verb === "reject", run }}
      obstacle={actions.length === 0 ? "None of these can be decided here." : undefined}
      onClose={onClose}
      isWide
    >
      {verb === "approve" && actions.length > 0 && (
        <p>
          Each runs once it has the approvals that it needs. <Irreversible among={actions} />
        </p>
      )}
      {verb === "approve" && <PausedNotice actions={actions} />}
      <NoteField isFirst={verb === "reject"} hint="It goes with each one, and the model is shown it." note={note} />
      {leftOut.length > 0 && actions.length > 0 && (
        <p>
          <strong>{leftOut.length} of the selected cannot be decided here.</strong> The reasons are at the end.
        </p>
      )}
      {actions.length > 0 && (
        <section>
          <h3>
            To {verb} ({actions.length})
          </h3>
          <ul class="batch">
            {actions.map((action) => (
              <Planned key={action.id} action={action}>
                {action.tier === 4 && <span class="badge bad">Irreversible</span>}{" "}
                {action.edited && <span class="badge waiting">Edited</span>}{" "}
                {action.code && <span class="badge waiting">Held again</span>}{" "}
                {verb === "approve" && neededAfterMyVote(action).length > 0 && (
                  <span class="badge plain">Needs others too</span>
                )}
              </Planned>
            ))}
          </ul>
        </section>
      )}
      {leftOut.length > 0 && <ResultList title="Left out" results={leftOut} onLeave={onClose} />}
    </Dialog>
  );
}

function Planned({ action, children }: { action: Action; children: ComponentChildren }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Text most={300}>{titleOf(action)}</Text> {children}
          <span class="hint">
            <Code>{action.tool}</Code> · <Text>{action.principal.id}</Text>
            <TenantOf action={action} before=" · tenant " />
          </span>
        </summary>
        {isOpen && <ValueBox value={action.args} />}
        {isOpen && action.detail && (
          <p class="hint">
            <Passage>{action.detail}</Passage>
          </p>
        )}
      </details>
    </li>
  );
}

const GROUPS = [
  ["problem", "To check"],
  ["left out", "Left out"],
  ["unsent", "Not sent"],
  ["done", "Decided"],
] as const;

export function ResultsDialog({ onClose }: { onClose(): void }): VNode | null {
  const shown = myBatch();
  useLayoutEffect(() => {
    isShowingResults = true;
    return () => {
      isShowingResults = false;
    };
  }, []);
  if (!shown) return null;
  return (
    <Dialog title="What became of each" onClose={onClose} isWide>
      <div class="spread">
        <strong role="status">{summarise(shown)}</strong>
        {shown.isRunning && (
          <button type="button" onClick={stopBatch}>
            Stop
          </button>
        )}
      </div>
      {GROUPS.map(([kind, title]) => {
        const results = shown.results.filter((each) => each.kind === kind);
        const isShown = results.length > 0 && !(kind === "unsent" && shown.isRunning);
        return isShown && <ResultList key={kind} title={title} results={results} onLeave={onClose} />;
      })}
    </Dialog>
  );
}

function ResultList({ title, results, onLeave }: { title: string; results: Result[]; onLeave(): void }): VNode {
  return (
    <section>
      <h3>
        {title} ({results.length})
      </h3>
      <ul class="batch">
        {results.map(({ action, kind, text }) => (
          <li key={action.id}>
            <a href={linkTo("actions", action.id)} onClick={onLeave}>
              <Text most={300}>{titleOf(action)}</Text>
            </a>
            <span class={kind === "problem" ? "hint problem" : "hint"}>
              <Text most={400}>{text}</Text>
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
