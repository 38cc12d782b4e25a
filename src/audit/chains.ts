import type { EventBody } from "../core/events.js";
import type { RawEvent } from "../core/integrity.js";
import { type Pause, pausesAfter } from "../core/pause.js";
import type { Session } from "../core/step.js";
import type { Frozen } from "../store/store.js";
import { sameJson, sha256 } from "../util/digest.js";
import { type Findings, nameChain, parseStored } from "./findings.js";

/** A chain up to one event: its length there, and that event's hash. */
export type Link = [tenant: string, session: string, length: number, hash: string];

export interface ChainWatcher {
  onLink?(link: Link): void;
  onHead?(head: Link): void;
  /** Called with the digest of each policy that an event names. */
  onPolicy?(digest: string): void;
}

interface Chain {
  length: number;
  hash: string;
  stored?: Session;
}

/** Checks every event's hash and place, each chain's stored head, and the pauses. Returns the number of events. */
export async function checkChains(ledger: Frozen, findings: Findings, watcher: ChainWatcher): Promise<number> {
  let events = 0;
  let pauses: Pause[] = [];
  let session = "";
  // Tenants may use the same session id, so several chains can be open at once.
  const open = new Map<string, Chain>();
  const closeChains = (): void => {
    for (const [tenant, { length, hash, stored }] of open) {
      watcher.onHead?.([tenant, session, length, hash]);
      if (stored?.length === length && stored.head === hash) continue;
      const message = `The end of ${nameChain(tenant, session)} is not the one that the ledger recorded.`;
      findings.add({ code: "broken_chain", message, tenant, session });
    }
    open.clear();
  };

  for await (const rows of ledger.chains()) {
    for (const row of rows) {
      if (row.session !== session) closeChains();
      session = row.session;
      const chain = open.get(row.tenant) ?? { length: 0, hash: "" };
      open.set(row.tenant, chain);
      if (row.kind === "head") {
        chain.stored = parseStored(row.stateText);
        continue;
      }
      events += 1;
      const body = extend(chain, row, findings);
      watcher.onLink?.([row.tenant, session, chain.length, chain.hash]);
      if (body?.type === "policy_changed")
        for (const each of [body.previous, body.policy?.digest]) watcher.onPolicy?.(each);
      if ((body?.type === "paused" || body?.type === "resumed") && body.scope) pauses = pausesAfter(pauses, body);
    }
  }
  closeChains();
  if (!holdsPauses((await ledger.pauses()) ?? "[]", pauses)) {
    findings.add({ code: "altered_pauses", message: "The stored pauses are not what the log makes." });
  }
  return events;
}

function holdsPauses(text: string, pauses: Pause[]): boolean {
  try {
    return sameJson(JSON.parse(text), pauses);
  } catch {
    return false;
  }
}

// After a fault the chain goes on from the event as stored, so that one fault is reported once.
function extend(chain: Chain, row: RawEvent, findings: Findings): EventBody | undefined {
  const { seq, tenant, session, actionId, hash } = row;
  const body = sha256(String(row.bodyText)) === hash ? parseStored<EventBody>(row.bodyText) : undefined;
  const report = (code: "altered_event" | "broken_chain", what: string): void => {
    const message = `Event ${seq}, in ${nameChain(tenant, session)}, ${what}.`;
    findings.add({ code, message, tenant, session, actionId: actionId ?? undefined, seq });
  };
  if (!body) report("altered_event", "does not match its hash");
  else if (body.tenant !== tenant || body.session !== session || (body.actionId ?? null) !== actionId) {
    report("altered_event", "is filed under another tenant, session or action than its own");
  } else if (body.index !== chain.length + 1 || body.prev !== chain.hash) {
    report("broken_chain", "does not follow from the event before it");
  }
  chain.length = body?.index ?? chain.length + 1;
  chain.hash = hash;
  return body;
}
