import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Text } from "../parts/text.js";

interface FooterProps {
  /** Where the action or the plan stands. */
  words: string;
  tone: string;
  /** The words only ask for the decision that the buttons offer. */
  isPrompt?: boolean;
  /** Present while the screen shows a version that has been replaced. */
  lookAgain?(): void;
  /** The link to the next action that waits, once this one needs nothing more from this person. */
  next?: string;
  dialog?: VNode;
  /** The buttons. */
  children: ComponentChildren;
}

export function DecisionFooter({ words, tone, isPrompt, lookAgain, next, dialog, children }: FooterProps): VNode {
  const status = useRef<HTMLParagraphElement>(null);
  // A decision takes away the button that had the focus.
  useLayoutEffect(() => {
    if (!dialog && document.activeElement === document.body) status.current?.focus();
  }, [dialog === undefined]);
  return (
    <footer class={`decision ${lookAgain ? "changed" : tone}`}>
      <p ref={status} tabIndex={-1} role="status" class={isPrompt ? "prompt" : undefined}>
        <Text>{words}</Text>
      </p>
      <div class="buttons">
        {lookAgain && (
          <button type="button" onClick={lookAgain}>
            Show the new version
          </button>
        )}
        {children}
        {next && !lookAgain && (
          <a class="button" href={next}>
            Next action
          </a>
        )}
      </div>
      {dialog}
    </footer>
  );
}
