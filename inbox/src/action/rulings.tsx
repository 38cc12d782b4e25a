import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { now } from "../data/clock.js";
import { readJson } from "../edit/draft.js";
import { Dialog, NoteField } from "../parts/dialog.js";
import { Code, Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";
import { formatSpan } from "../words.js";
import { type DecisionProps, Subject } from "./dialogs.js";

const FINDINGS = [
  [true, "It happened", "It counts as executed, and is not run again."],
  [false, "It did not happen", "It counts as failed, and the model may propose it again."],
] as const;

export function ResolveDialog({ action, send, ...rest }: DecisionProps): VNode {
  const [executed, setExecuted] = useState<boolean>();
  const [result, setResult] = useState("");
  const [note, setNote] = useState("");
  const waitMs = Date.parse(action.quietAt ?? "") - now.value;
  const isEarly = waitMs > 0;
  async function run(): Promise<void> {
    if (executed === undefined) throw new Error("Choose whether it happened.");
    const text = executed ? result.trim() : "";
    const found = /^[[{]/.test(text) ? readJson(text, ["result"]) : text || undefined;
    await send("resolve", { executed, attempt: action.attempts, result: found, note: note.trim() || undefined });
  }
  return (
    <Dialog title="What did you find?" confirm={{ label: "Record it", run }} {...rest}>
      <Subject action={action} />
      <p class="quiet">
        Look in the system that <Code>{action.tool}</Code> calls.{" "}
        {action.startedAt && (
          <>
            The last attempt began on <Moment at={action.startedAt} />.
          </>
        )}
      </p>
      <fieldset class="findings">
        <legend class="unseen">Whether it happened</legend>
        {FINDINGS.map(([value, label, hint]) => (
          <label key={label} class="choice">
            <input
              type="radio"
              name="executed"
              checked={executed === value}
              disabled={!value && isEarly}
              onChange={() => setExecuted(value)}
            />
            <span>
              <strong>{label}</strong>{" "}
              <span class="hint">
                {!value && isEarly && action.quietAt ? (
                  <>
                    It may still take effect until <Moment at={action.quietAt} />, in {formatSpan(waitMs)}. Look again
                    after that.
                  </>
                ) : (
                  hint
                )}
              </span>
            </span>
          </label>
        ))}
      </fieldset>
      {executed && (
        <NoteField
          label="Result"
          hint="Text or a JSON object, such as a receipt. The model is shown it."
          value={result}
          onInput={setResult}
        />
      )}
      <NoteField label="Note" value={note} onInput={setNote} />
    </Dialog>
  );
}

export function AcknowledgeDialog({ action, send, ...rest }: DecisionProps): VNode {
  const [note, setNote] = useState("");
  const run = (): Promise<void> => send("acknowledge", { note: note.trim() || undefined });
  return (
    <Dialog title="Acknowledge this contradiction?" confirm={{ label: "Acknowledge", run }} {...rest}>
      <Subject action={action} />
      <p>
        <Text>{action.contradiction ?? ""}</Text>
      </p>
      <p class="quiet">This only takes the warning down. It undoes nothing.</p>
      <NoteField label="Note" hint="What you found, and did about it." value={note} onInput={setNote} />
    </Dialog>
  );
}
