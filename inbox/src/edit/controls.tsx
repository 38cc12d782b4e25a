import type { VNode } from "preact";
import { escapeText, toJson } from "../../../src/util/escape.js";
import { formatPath, type Path } from "../../../src/util/json.js";
import { DOUBLE_TAP_MS } from "../parts/dialog.js";
import { Passage } from "../parts/text.js";
import { asInTextBox, type Draft, retype, Typed } from "./draft.js";

interface ControlProps<Value = Draft> {
  id: string;
  describedBy?: string;
  value: Value;
  onChange(value: Draft): void;
}

/** The value's own type picks the control, so a schema that the form cannot follow never changes a value. */
export function Control({ choices: listed, ...props }: ControlProps & { choices: Draft[] }): VNode {
  const { id, describedBy, value, onChange } = props;
  const common = { id, "aria-describedby": describedBy };
  const choices = typeof value === "boolean" && !listed.includes(value) ? [true, false] : listed;
  if (choices.includes(value)) {
    return (
      <select
        {...common}
        value={choices.indexOf(value)}
        onChange={(event) => onChange(choices[event.currentTarget.selectedIndex] ?? null)}
      >
        {choices.map((choice, index) => (
          <option key={index} value={index}>
            {typeof choice === "string" ? escapeText(choice) : toJson(choice)}
          </option>
        ))}
      </select>
    );
  }
  if (typeof value === "string") return <TextBox {...props} value={value} />;
  const { kind, text } = value instanceof Typed ? value : new Typed("number", String(value));
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    onChange(new Typed(kind, currentTarget.value));
  // A number input would round, and would change under the scroll wheel.
  if (kind === "number")
    return <input {...common} inputMode="decimal" autocomplete="off" value={text} onInput={onInput} />;
  return <textarea {...common} class="json" placeholder="JSON" spellcheck={false} value={text} onInput={onInput} />;
}

/** Text of one line gains a second only by Shift+Enter, or from pasted text that has several. */
function TextBox({ id, describedBy, value, onChange }: ControlProps<string>): VNode {
  const isOneLine = !/[\r\n]/.test(value);
  const visible = value.replace(/[\r\n\t]/g, "");
  function onInput({ currentTarget: box, inputType }: InputEvent & { currentTarget: HTMLTextAreaElement }): void {
    // A cell copied from a spreadsheet ends in a line break.
    if (isOneLine && inputType !== "insertLineBreak" && /^\n*[^\n]*\n*$/.test(box.value) && box.value.includes("\n"))
      box.value = box.value.replaceAll("\n", "");
    onChange(retype(value, box.value));
  }
  return (
    <>
      <textarea
        id={id}
        aria-describedby={describedBy}
        class="fitted"
        rows={Math.min(value.split("\n", 12).length, 12)}
        dir="auto"
        value={asInTextBox(value)}
        onKeyDown={(event) => {
          if (isOneLine && event.key === "Enter" && !event.shiftKey && !event.isComposing) event.preventDefault();
        }}
        onInput={onInput}
      />
      {escapeText(visible) !== visible && (
        <span class="hint">
          It has hidden characters: <Passage most={300}>{value}</Passage>
        </span>
      )}
    </>
  );
}

const DOUBLE_TAP_PIXELS = 12;

let lastClick: MouseEvent | undefined;

/** Safari on a phone counts each tap as a first click. */
function isSecondClick(click: MouseEvent): boolean {
  const last = lastClick;
  lastClick = click;
  if (click.detail !== 1 || !last) return click.detail > 1;
  const distance = Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY);
  return click.timeStamp - last.timeStamp < DOUBLE_TAP_MS && distance < DOUBLE_TAP_PIXELS;
}

/** It changes the form's layout, so a second click or a held key would land on another, and is ignored. */
export function FormButton({ label, of, onClick }: { label: string; of: Path; onClick(): void }): VNode {
  return (
    <button
      type="button"
      class="link"
      onClick={(click) => isSecondClick(click) || onClick()}
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    >
      {label}
      {of.length > 0 && <span class="unseen">: {escapeText(formatPath(of))}</span>}
    </button>
  );
}
