import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../src/util/errors.js";
import { toJson } from "../../../src/util/escape.js";
import type { JsonObject } from "../../../src/util/json.js";
import type { DecisionProps } from "../action/dialogs.js";
import { isOfLaterStage } from "../action/standing.js";
import { actionPath } from "../data/api.js";
import { useDraft } from "../data/drafts.js";
import { NO_EVENTS, useLoad } from "../data/load.js";
import { Dialog } from "../parts/dialog.js";
import { NoteField, useNote } from "../parts/fields.js";
import { Absent, Notice } from "../parts/states.js";
import { Subject } from "../parts/subject.js";
import { Code, Text } from "../parts/text.js";
import { Changes } from "./changes.js";
import { changesBetween } from "./differences.js";
import { type Draft, type DraftObject, finishArguments, rebase, Typed } from "./draft.js";
import { Form } from "./form.js";

/** Arguments with more values than this open as JSON, since a form of them would be slow and endless. */
const MOST_FIELDS = 300;

function sizeOf(value: unknown): number {
  return typeof value === "object" && value ? Object.values(value).reduce((sum, item) => sum + sizeOf(item), 1) : 1;
}

function asJson(args: JsonObject): Typed {
  return new Typed("json", toJson(args, 2));
}

/** A draft, with the version that it was made from. */
interface Kept {
  base: JsonObject;
  draft: Draft;
}

function startFrom(kept: Kept | undefined, shown: JsonObject): { start: Draft; isCarriedOver: boolean } {
  const isCarriedOver = kept !== undefined && changesBetween(kept.base, shown).length > 0;
  if (!kept) return { start: sizeOf(shown) > MOST_FIELDS ? asJson(shown) : shown, isCarriedOver };
  const draft = (isCarriedOver ? rebase(kept.draft, kept.base, shown) : kept.draft) ?? shown;
  const wasJson = kept.draft instanceof Typed && !(draft instanceof Typed);
  return { start: wasJson ? asJson(finishArguments(draft)) : draft, isCarriedOver };
}

export function EditDialog({ action, send, ...rest }: DecisionProps): VNode {
  const loaded = useLoad<{ schema: JsonObject | null }>(actionPath(action.id, "/schema"), NO_EVENTS);
  // The form is drawn from the schema's input, so it shows values as the schema reads them.
  const shown = action.input ?? action.args;
  const [kept, keep] = useDraft<Kept | undefined>("arguments", undefined);
  const [{ start, isCarriedOver }] = useState(() => startFrom(kept, shown));
  const draft = kept?.base === shown ? kept.draft : start;
  const setDraft = (changed: Draft): void => keep({ base: shown, draft: changed });
  const [reviewed, setReviewed] = useState<JsonObject>();
  const note = useNote();
  const [problem, setProblem] = useState<string>();

  if (reviewed) {
    const isEarly = isOfLaterStage(action);
    const run = (): Promise<void> =>
      send("approve", {
        digest: action.digest,
        [action.input ? "input" : "args"]: reviewed,
        note: note.text,
      });
    return (
      <Dialog
        title={isEarly || action.awaitsPlan ? "Send these changes?" : "Approve with these changes?"}
        confirm={{ label: isEarly || action.awaitsPlan ? "Send the changes" : "Approve with changes", run }}
        onBack={() => setReviewed(undefined)}
        isWide
        {...rest}
      >
        <Subject action={action} />
        {action.tier === 4 && (
          <p>
            <strong>It is irreversible.</strong>
          </p>
        )}
        <Changes before={shown} after={reviewed} />
        <p>
          The policy checks the new version. Earlier approvals no longer count, and{" "}
          {action.awaitsPlan ? "it still waits for its plan" : "if yours is the only one that it needs, it runs"}. If it
          needs a role that you lack, you can no longer decide it, nor change it back.
          {isEarly && " The stages start again, so while yours is not the first, you approve it when your turn comes."}
          {action.input && " If the tool converts a new value, you are asked again with the result."}
        </p>
        <NoteField hint="The model is shown it." note={note} />
      </Dialog>
    );
  }

  function review(): void {
    setProblem(undefined);
    const args = finishArguments(draft);
    if (changesBetween(shown, args).length === 0) throw new Error("Nothing has changed yet.");
    setReviewed(args);
  }

  function switchView(): void {
    try {
      const args = finishArguments(draft);
      setDraft(draft instanceof Typed ? args : asJson(args));
      setProblem(undefined);
    } catch (error) {
      setProblem(messageOf(error));
    }
  }

  return (
    <Dialog title="Edit the arguments" confirm={{ label: "Review changes", run: review }} isWide {...rest}>
      <Subject action={action} />
      {isCarriedOver && (
        <Notice tone="waiting">
          The action has changed since you began.{" "}
          {start === kept?.draft ? "This draft is of the old version." : "Your changes are applied to its new version."}{" "}
          Check them again.
        </Notice>
      )}
      <p class="spread">
        <Code>{action.tool}</Code>
        <button type="button" class="link" onClick={switchView}>
          {draft instanceof Typed ? "Edit in a form" : "Edit as JSON"}
        </button>
      </p>
      {problem && (
        <Notice tone="bad">
          <Text>{problem}</Text>
        </Notice>
      )}
      {draft instanceof Typed ? (
        <textarea
          class="json"
          rows={14}
          aria-label="Arguments as JSON"
          spellcheck={false}
          value={draft.text}
          onInput={(event) => setDraft(new Typed("json", event.currentTarget.value))}
        />
      ) : loaded.data ? (
        <>
          <Form root={loaded.data.schema ?? {}} value={draft as DraftObject} onChange={setDraft} />
          <p class="hint">Shift+Enter adds a line to text that has only one.</p>
        </>
      ) : (
        <Absent of={loaded} />
      )}
    </Dialog>
  );
}
