import type { VNode } from "preact";
import { useDraft } from "../data/drafts.js";

interface SelectProps {
  label: string;
  value: string | number;
  options: readonly (readonly [value: string | number, label: string])[];
  onChange(value: string): void;
}

export function SelectField({ label, value, options, onChange }: SelectProps): VNode {
  return (
    <label class="field">
      <span class="label">{label}</span>
      <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** Options that are shown as they are. */
export function asOptions(names: readonly string[]): [string, string][] {
  return names.map((name) => [name, name]);
}

/** Optional text in a dialog's draft. */
interface Note {
  typed: string;
  setTyped(typed: string): void;
  /** What to send: it is trimmed, and undefined if that leaves nothing. */
  text: string | undefined;
}

export function useNote(field = "note"): Note {
  const [typed, setTyped] = useDraft(field, "");
  return { typed, setTyped, text: typed.trim() || undefined };
}

interface NoteProps {
  note: Note;
  label?: string;
  hint?: string;
  /** It has the focus when its dialog opens. */
  isFirst?: boolean;
}

export function NoteField({ note, label = "Note", hint, isFirst }: NoteProps): VNode {
  return (
    <label class="field">
      <span class="label">
        {label} <span class="quiet">(optional)</span>
      </span>
      <textarea
        rows={2}
        dir="auto"
        data-first={isFirst}
        value={note.typed}
        onInput={(event) => note.setTyped(event.currentTarget.value)}
      />
      {hint && <span class="hint">{hint}</span>}
    </label>
  );
}
