import type { ComponentChildren, VNode } from "preact";
import { useContext, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { codeOf, describeFailure } from "../data/api.js";
import { DraftKey, discardDraft, guardDrafts, hasDraft } from "../data/drafts.js";
import { announce } from "../data/live.js";
import { reportLateFailure } from "./late-failures.js";
import { Notice } from "./states.js";
import { Text } from "./text.js";

interface DialogProps {
  title: string;
  /** The main button. Without it, the dialog only informs. */
  confirm?: { label: string; isDangerous?: boolean; isUnready?: boolean; run(): unknown };
  /** Why it can no longer be confirmed. */
  obstacle?: string;
  /** Replaces Cancel with Back. */
  onBack?(): void;
  onClose(): void;
  isWide?: boolean;
  children: ComponentChildren;
}

export const DOUBLE_TAP_MS = 350;

/** Every decision is confirmed here, by a click of its own or by Ctrl+Enter, and is sent once at a time. */
export function Dialog({ title, confirm, obstacle, onBack, onClose, isWide, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const isSending = useRef(false);
  const latestOnClose = useRef(onClose);
  latestOnClose.current = onClose;
  const [{ isBusy, error }, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});
  const titleId = useId();
  const [settledTitle, setSettledTitle] = useState<string>();
  const draft = useContext(DraftKey);
  const [isResumed] = useState(() => hasDraft(draft));
  useLayoutEffect(() => guardDrafts(() => hasDraft(draft)), [draft]);

  useLayoutEffect(() => {
    const element = dialog.current;
    const closed = (): void => latestOnClose.current();
    element?.addEventListener("close", closed);
    element?.showModal();
    return () => {
      // Closing it hands the focus back. The event comes later, and must not close the dialog that follows.
      element?.removeEventListener("close", closed);
      element?.close();
    };
  }, []);
  // The focus never starts on the button, where one key would press it.
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.querySelector(".dialog-body")?.scrollTo(0, 0);
    (element?.querySelector<HTMLElement>("[data-first]") ?? element?.querySelector("h2"))?.focus();
    setProgress((progress) => ({ isBusy: progress.isBusy }));
    const timer = setTimeout(() => setSettledTitle(title), DOUBLE_TAP_MS);
    return () => {
      clearTimeout(timer);
      setSettledTitle(undefined);
    };
  }, [title]);

  async function send(): Promise<void> {
    if (!confirm || confirm.isUnready || obstacle || isSending.current) return;
    isSending.current = true;
    setProgress({ isBusy: true });
    const href = location.hash || "#/";
    try {
      await confirm.run();
      setProgress({});
    } catch (failure) {
      if (dialog.current?.open) setProgress({ error: failure });
      else reportLateFailure({ message: `"${confirm.label}" did not go through. ${describeFailure(failure)}`, href });
      announce();
    }
    isSending.current = false;
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) void send();
  }

  const leave = !confirm || obstacle || isBusy ? "Close" : onBack ? "Back" : "Cancel";
  function onLeave(): void {
    if (leave === "Cancel") discardDraft(draft);
    (leave === "Back" && onBack ? onBack : onClose)();
  }

  // What stands in the way may be this very decision, whose answer was lost.
  const isMoot = error === undefined || (obstacle && codeOf(error) === "no_answer");
  const problem = isBusy ? undefined : [isMoot ? [] : describeFailure(error), obstacle ?? []].flat().join(" ");
  return (
    <dialog ref={dialog} class={isWide ? "wide" : ""} aria-labelledby={titleId} onKeyDown={onKeyDown}>
      <h2 id={titleId} tabIndex={-1}>
        {title}
      </h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard. */}
      <div class="dialog-body" tabIndex={0}>
        {isResumed && leave === "Cancel" && <p class="hint">This is your unsent draft. Cancel discards it.</p>}
        {children}
      </div>
      {problem && (
        <Notice tone={obstacle ? "waiting" : "bad"}>
          <Text>{problem}</Text>
        </Notice>
      )}
      <div class="buttons">
        <button type="button" onClick={onLeave}>
          {leave}
        </button>
        {confirm && (
          <button
            type="button"
            class={`${confirm.isDangerous ? "danger" : "primary"}${isBusy ? " busy" : ""}`}
            disabled={obstacle !== undefined || confirm.isUnready}
            aria-disabled={isBusy || settledTitle !== title}
            // The second half of a double click or tap may land here, on a button that the first half brought up.
            onClick={({ detail }) => detail <= 1 && settledTitle === title && send()}
          >
            {isBusy ? "Sending…" : confirm.label}
          </button>
        )}
      </div>
    </dialog>
  );
}
