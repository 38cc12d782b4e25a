import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../src/util/errors.js";
import { toJson } from "../../../src/util/escape.js";
import type { JsonObject } from "../../../src/util/json.js";
import type { DecisionProps } from "../action/dialogs.js";
import { actionPath } from "../data/api.js";
import { NO_EVENTS, useLoad } from "../data/load.js";
import { Dialog, NoteField } from "../parts/dialog.js";
import { Absent, Notice } from "../parts/states.js";
import { Code, Text } from "../parts/text.js";
import { Changes } from "./changes.js";
import { changesBetween, type Draft, finishArguments, Typed } from "./draft.js";
import { Fields } from "./form.js";
import { simplify } from "./schema.js";

/** Arguments with more values than this open as JSON, since a form of them would be slow and endless. */
const MOST_FIELDS = 300;

function sizeOf(value: unknown): number {
  return typeof value === "object" && value ? Object.values(value).reduce((sum, item) => sum + sizeOf(item), 1) : 1;
}

function asJson(args: JsonObject): Typed {
  return new Typed("json", toJson(args, 2));
}

export function EditDialog({ action, send, ...rest }: DecisionProps): VNode {
  const loaded = useLoad<{ schema: JsonObject | null }>(actionPath(action.id, "/schema"), NO_EVENTS);
  // The form is drawn from the schema's input, so it shows values as the schema reads them.
  const shown = action.input ?? action.args;
  const [draft, setDraft] = useState<Draft>(() => (sizeOf(shown) > MOST_FIELDS ? asJson(shown) : shown));
  const [reviewed, setReviewed] = useState<JsonObject>();
  const [note, setNote] = useState("");
  const [problem, setProblem] = useState<string>();

  if (reviewed) {
    const run = (): Promise<void> =>
      send("approve", {
        digest: action.digest,
        [action.input ? "input" : "args"]: reviewed,
        note: note.trim() || undefined,
      });
    return (
      <Dialog
        title="Approve with these changes?"
        confirm={{ label: "Approve with changes", run }}
        onBack={() => setReviewed(undefined)}
        isWide
        {...rest}
      >
        <Changes before={shown} after={reviewed} />
        <p>
          The policy checks the new version. Earlier approvals no longer count, and if yours is the only one that it
          needs, it runs.
          {action.input && " If the tool converts a new value, you are asked again with the result."}
        </p>
        <NoteField label="Note" value={note} onInput={setNote} />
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

  const root = loaded.data?.schema ?? {};
  return (
    <Dialog title="Edit the arguments" confirm={{ label: "Review changes", run: review }} isWide {...rest}>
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
        <Fields
          root={root}
          schema={simplify(root, root)}
          path={[]}
          value={draft as Record<string, Draft>}
          onChange={setDraft}
        />
      ) : (
        <Absent of={loaded} />
      )}
    </Dialog>
  );
}
