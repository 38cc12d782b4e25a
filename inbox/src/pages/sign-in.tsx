import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../src/util/errors.js";
import { codeOf, get, type Me, post, signedIn } from "../data/api.js";
import { guardDrafts, hasAnyDraft } from "../data/drafts.js";
import { Notice, useTitle } from "../parts/states.js";
import { Brand } from "./top-bar.js";

async function signIn(token: string): Promise<void> {
  await post("v1/sign-in", { token }).catch((error: unknown) => {
    throw codeOf(error) === "unauthorized" ? new Error("That token is unknown, has expired, or was revoked.") : error;
  });
  const me = await get<Me>("v1/me").catch((error: unknown) => {
    throw codeOf(error) === "unauthorized" ? new Error("Allow cookies for this site, then sign in again.") : error;
  });
  signedIn.value = me;
}

function KeptDrafts(): VNode | null {
  useLayoutEffect(() => guardDrafts(hasAnyDraft), []);
  if (!hasAnyDraft()) return null;
  return <Notice tone="plain">What you had typed is kept, unless you reload or close this tab.</Notice>;
}

export function SignInPage(): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [{ isBusy, problem }, setProgress] = useState<{ isBusy?: boolean; problem?: string }>({});
  useTitle("Sign in");
  useLayoutEffect(() => input.current?.focus(), []);

  function submit(event: Event): void {
    event.preventDefault();
    if (isBusy) return;
    setProgress({ isBusy: true });
    signIn(input.current?.value ?? "").catch((error: unknown) => {
      setProgress({ problem: messageOf(error) });
      input.current?.select();
    });
  }

  return (
    <main class="centered">
      <form class="sign-in" onSubmit={submit}>
        <Brand />
        <h1>Sign in to the inbox</h1>
        <KeptDrafts />
        <label class="field">
          <span class="label">Token</span>
          <input ref={input} type="password" name="token" autocomplete="current-password" placeholder="cs_…" required />
        </label>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <button type="submit" class={isBusy ? "primary busy" : "primary"} aria-disabled={isBusy}>
          Sign in
        </button>
        <p class="hint">
          The server prints a token when it first starts. Whoever runs it can make you your own with{" "}
          <code>countersign token create</code>.
        </p>
      </form>
    </main>
  );
}

/** The application signs people in, most likely in another tab. So coming back to this one checks again. */
export function SignedOutPage({ check }: { check(): Promise<void> }): VNode {
  useTitle("Signed out");
  useLayoutEffect(() => {
    window.addEventListener("focus", check);
    return () => window.removeEventListener("focus", check);
  }, [check]);
  return (
    <main class="centered">
      <div class="sign-in">
        <Brand />
        <h1>Sign in to continue</h1>
        <KeptDrafts />
        <p>This inbox uses the sign-in of the application that it is part of. Sign in there, then come back.</p>
        <button type="button" class="primary" onClick={() => (hasAnyDraft() ? check() : location.reload())}>
          Try again
        </button>
        <p class="hint">If you are signed in already, ask whoever runs the application to make you an approver.</p>
      </div>
    </main>
  );
}
