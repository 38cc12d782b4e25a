import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../src/util/errors.js";
import { isInApplication, type Me, offline, post, signedIn, urlOf } from "../data/api.js";
import { discardAllDrafts } from "../data/drafts.js";
import { setShortcuts, shortcutsOn } from "../data/keys.js";
import { linkTo } from "../data/place.js";
import { useContradicted } from "../list/contradictions.js";
import { useWaitingCount } from "../list/waiting.js";
import { Dialog } from "../parts/dialog.js";
import { LateFailures } from "../parts/late-failures.js";
import { Notice } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { PauseSwitch } from "../pause/switch.js";
import { formatAmount } from "../words.js";

export function Brand(): VNode {
  return (
    <span class="brand">
      <img src={urlOf("icon.svg")} alt="" width={22} height={22} />
      Countersign
    </span>
  );
}

/** The tab of each page that has none of its own. */
const PARENTS = new Map([
  ["session", "history"],
  ["calls", "activity"],
]);

/** Its height never changes, so that nothing it has to say moves the page under a pointer. */
export function TopBar({ me, section }: { me: Me; section: string }): VNode {
  const pending = useWaitingCount("pending");
  const unknown = useWaitingCount("unknown");
  const contradicted = useContradicted();
  const isOffline = offline.value;
  const [isAccountOpen, setAccountOpen] = useState(false);
  const tabs: [section: string, label: string, count?: number][] = [
    ["actions", "Queue", pending],
    ["unknown", "Unknown", unknown + contradicted.length],
    ["history", "History"],
    ["activity", "Activity"],
    ["limits", "Limits"],
    ["confidence", "Confidence"],
  ];
  if (me.longestGrant) tabs.splice(3, 0, ["grants", "Grants"]);
  const current = PARENTS.get(section) ?? section;
  return (
    <header class="top-bar">
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the page
      </button>
      <Brand />
      <nav aria-label="Pages">
        {tabs.map(([name, label, count]) => (
          <a key={name} href={linkTo(name)} aria-current={name === current ? "page" : undefined}>
            {label} {count ? <span class={`count ${name}`}>{formatAmount(count)}</span> : null}
          </a>
        ))}
      </nav>
      <div role="status">{isOffline && <p class="toast">Offline. This may be out of date.</p>}</div>
      <LateFailures />
      <PauseSwitch me={me} />
      <button type="button" class="plain account" data-key="?" onClick={() => setAccountOpen(true)}>
        <svg viewBox="0 0 16 16" width={16} height={16} aria-hidden="true">
          <circle cx="8" cy="5" r="3" />
          <path d="M2 15a6 4.5 0 0 1 12 0" />
        </svg>
        <span class="unseen">Account and keys: </span>
        <Text>{me.id}</Text>
      </button>
      {isAccountOpen && <Account me={me} onClose={() => setAccountOpen(false)} />}
    </header>
  );
}

const KEYS: [keys: string[], does: string][] = [
  [["J", "K"], "Open the next or the previous action"],
  [["M"], "Open the next one that waits for you"],
  [["A", "E", "R"], "Start to approve (or resolve), edit or reject"],
  [["X", "*"], "Select the open action, or all on the page"],
  [["B", "N"], "Start to approve or reject those selected"],
  [["↑", "↓", "Space"], "Move between a plan's ticks, and change one"],
  [["Ctrl+Enter"], "Confirm a dialog (⌘ works too)"],
  [["/"], 'Search for words, or for an exact "ORD-104"'],
  [["Esc"], "Close, and keep what you typed"],
  [["?"], "Show this"],
];

function describeTenants({ tenants }: Me): string {
  return tenants === "all" ? "all tenants" : `the tenant${tenants.length > 1 ? "s" : ""} ${tenants.join(", ")}`;
}

function Account({ me, onClose }: { me: Me; onClose(): void }): VNode {
  const isOn = shortcutsOn.value;
  const [problem, setProblem] = useState<string>();
  const signOut = (): Promise<void> =>
    post("v1/sign-out").then(
      () => {
        discardAllDrafts();
        signedIn.value = null;
      },
      (error: unknown) => setProblem(`You are still signed in. ${messageOf(error)}`),
    );
  return (
    <Dialog title="Account and keys" onClose={onClose}>
      <div class="spread">
        <p>
          <strong>
            <Text>{me.id}</Text>
          </strong>
          <span class="hint">
            An {me.kind} for <Text>{describeTenants(me)}</Text>, with{" "}
            <Text>{me.roles.length === 0 ? "no roles" : `the roles: ${me.roles.join(", ")}`}</Text>
          </span>
        </p>
        {!isInApplication.value && (
          <button type="button" onClick={signOut}>
            Sign out
          </button>
        )}
      </div>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <dl class="keys">
        {KEYS.map(([keys, does]) => (
          <div key={does}>
            <dt>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
      <label class="choice">
        <input type="checkbox" checked={isOn} onChange={() => setShortcuts(!isOn)} />
        Use single-key shortcuts
      </label>
    </Dialog>
  );
}
