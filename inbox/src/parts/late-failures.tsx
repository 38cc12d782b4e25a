// A decision can fail after its dialog has been closed. It is then reported here, on any page, until it is dismissed.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { Notice } from "./states.js";
import { Text } from "./text.js";

interface Failure {
  message: string;
  /** The page that it was sent from. */
  href: string;
}

const failures = signal<Failure[]>([]);

export function reportLateFailure(failure: Failure): void {
  failures.value = [...failures.value, failure];
}

export function LateFailures(): VNode {
  const dismiss = (failure: Failure) => (): void => {
    failures.value = failures.value.filter((each) => each !== failure);
  };
  return (
    <div class="late-failures">
      {failures.value.map((failure, index) => (
        <Notice key={index} tone="bad">
          <p>
            <Text>{failure.message}</Text> <a href={failure.href}>Go back to it</a>
          </p>
          <button type="button" onClick={dismiss(failure)}>
            Dismiss
          </button>
        </Notice>
      ))}
    </div>
  );
}
