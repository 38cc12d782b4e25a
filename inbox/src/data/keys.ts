import { signal } from "@preact/signals";

const SETTING = "countersign.shortcuts";

/** Single keys get in the way of speech input, so they can be turned off. */
export const shortcutsOn = signal(withStorage((storage) => storage.getItem(SETTING)) !== "off");

export function setShortcuts(isOn: boolean): void {
  shortcutsOn.value = isOn;
  withStorage((storage) => storage.setItem(SETTING, isOn ? "on" : "off"));
}

function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    // A browser that blocks storage only forgets the setting.
    return undefined;
  }
}

/** A letter is the same under Caps Lock, and goes by its place on a keyboard whose letters are not Latin. */
function keyOf({ key, code }: KeyboardEvent): string {
  if (!/^\p{L}$/u.test(key)) return key;
  return (/^\p{sc=Latin}$/u.test(key) ? key : code.replace("Key", "")).toLowerCase();
}

/** A key works the control that names it in `data-key`. No such control decides anything: it opens a dialog. */
export function pressShortcut(event: KeyboardEvent): void {
  const { target } = event;
  const isTyping = target instanceof HTMLElement && target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping && event.key === "Escape" && target.matches("search *")) target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !shortcutsOn.value) return;
  if (document.querySelector("dialog[open]")) return;
  const control = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(keyOf(event))}"]:not(:disabled)`);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
}
