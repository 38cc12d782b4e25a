import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { now } from "../data/clock.js";
import { readJson } from "../edit/draft.js";
import { Dialog } from "../parts/dialog.js";
import { NoteField, useNote } from "../parts/fields.js";
import { Subject } from "../parts/subject.js";
import { Code, Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";
import { formatWait } from "../words.js";
import type { DecisionProps } from "./dialogs.js";
import { Reference } from "./elsewhere.js";

const FINDINGS = [
  [true, "It happened", "It counts as executed, and is not run again."],
  [false, "It did not happen", "It counts as failed, and the model may propose it again."],
] as const;

/** Anything else is text, such as "[ref 7] sent". */
function isJson(text: string): boolean {
  try {
    return /^\s*[[{]/.test(text) && typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

export function ResolveDialog({ action, send, ...rest }: DecisionProps): VNode {
  const [executed, setExecuted] = useState<boolean>();
  const result = useNote("result");
  const note = useNote();
  const waitMs = Date.parse(action.quietAt ?? "") - now.value;
  const isEarly = waitMs > 0;
  async function run(): Promise<void> {
    if (executed === undefined) throw new Error("Choose whether it happened.");
    const text = executed ? result.text : undefined;
    const found = text && isJson(text) ? readJson(text, ["result"]) : text;
    await send("resolve", { executed, attempt: action.attempts, result: found, note: note.text });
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
      <p>
        Its idempotency key is <Code>{action.id}</Code>.
      </p>
      <Reference action={action} />
      <fieldset class="findings">
        <legend class="unseen">Whether it happened</legend>
        {FINDINGS.map(([value, label, hint]) => (
          <label key={label} class="choice">
            <input
              type="radio"
              name="executed"
              data-first={value || undefined}
              checked={executed === value}
              disabled={!value && isEarly}
              onChange={() => setExecuted(value)}
            />
            <span>
              <strong>{label}</strong>{" "}
              <span class="hint">
                {!value && isEarly && action.quietAt ? (
                  <>
                    It may still take effect until <Moment at={action.quietAt} />, in {formatWait(waitMs)}. Look again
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
          hint={`Text or JSON, such as a receipt. The model is shown it${result.text ? `, as ${isJson(result.text) ? "JSON" : "text"}` : ""}.`}
          note={result}
        />
      )}
      <NoteField note={note} />
    </Dialog>
  );
}

const ENDINGS = [
  ["executed", "It is complete", "It counts as executed."],
  ["failed", "It has failed for good", "It counts as failed, and the model may propose it again."],
] as const;

/** For a result that the outside system shows, and has not sent. */
export function SettleDialog({ action, send, ...rest }: DecisionProps): VNode {
  const [status, setStatus] = useState<(typeof ENDINGS)[number][0]>();
  const error = useNote("error");
  async function run(): Promise<void> {
    if (status === undefined) throw new Error("Choose how it ended.");
    await send("settle", { status, error: status === "failed" ? error.text : undefined });
  }
  return (
    <Dialog title="How did it end?" confirm={{ label: "Record it", run }} {...rest}>
      <Subject action={action} />
      <p class="quiet">
        Look in the system that <Code>{action.tool}</Code> calls. If it is still under way there, leave it: this stops
        nothing.
      </p>
      <Reference action={action} />
      <fieldset class="findings">
        <legend class="unseen">How it ended</legend>
        {ENDINGS.map(([value, label, hint]) => (
          <label key={value} class="choice">
            <input type="radio" name="status" checked={status === value} onChange={() => setStatus(value)} />
            <span>
              <strong>{label}</strong> <span class="hint">{hint}</span>
            </span>
          </label>
        ))}
      </fieldset>
      {status === "failed" && <NoteField label="Reason" hint="The model is shown it." note={error} />}
    </Dialog>
  );
}

export function AcknowledgeDialog({ action, send, ...rest }: DecisionProps): VNode {
  const note = useNote();
  const run = (): Promise<void> => send("acknowledge", { note: note.text });
  return (
    <Dialog title="Acknowledge this contradiction?" confirm={{ label: "Acknowledge", run }} {...rest}>
      <Subject action={action} />
      <p>
        <Text>{action.contradiction ?? ""}</Text>
      </p>
      <p class="quiet">This only takes the warning down. It undoes nothing.</p>
      <NoteField hint="What you found, and did about it." note={note} />
    </Dialog>
  );
}
