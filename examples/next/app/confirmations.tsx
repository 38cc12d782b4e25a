"use client";
import type { Action } from "countersign";
import { useEffect, useState } from "react";

/** The gate gives a requester only their own actions. A page of them may be short and not the last. */
async function heldActions(cursor?: string): Promise<Action[]> {
  const query = new URLSearchParams({ status: "pending", ...(cursor && { cursor }) });
  const response = await fetch(`/inbox/v1/actions?${query}`);
  if (!response.ok) throw new Error(`The gate answered ${response.status}.`);
  const page: { actions: Action[]; cursor: string | null } = await response.json();
  return page.cursor ? [...page.actions, ...(await heldActions(page.cursor))] : page.actions;
}

/** The customer confirms the tool's own preview with a button, so nothing that the model says can stand in for that. */
export function Confirmations({ isAnswering }: { isAnswering: boolean }) {
  const [actions, setActions] = useState<Action[]>([]);
  const [news, setNews] = useState("");
  const [round, setRound] = useState(0);

  // It loads them after each answer, and after each decision.
  useEffect(() => {
    if (isAnswering) return setNews("");
    let isLatest = true;
    heldActions().then(
      (held) => isLatest && setActions(held),
      () => isLatest && setNews("Your requests could not be loaded. Reload the page."),
    );
    return () => {
      isLatest = false;
    };
  }, [isAnswering, round]);

  async function decide({ id, digest }: Action, decision: "approve" | "reject") {
    const response = await fetch(`/inbox/v1/actions/${id}/${decision}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      // The digest ties the confirmation to the version on screen.
      body: JSON.stringify({ digest }),
    }).catch(() => undefined);
    if (!response?.ok) setNews("That did not get through, or the request has changed. Look at it again.");
    else setNews(decision === "reject" ? "You declined that refund." : "");
    setRound((last) => last + 1);
  }

  return (
    <section aria-label="Your requests" aria-live="polite">
      {actions.map((action) => (
        <div key={action.id} className="request">
          <strong>{action.preview?.summary}</strong>
          {action.votes.some(({ requester }) => requester) ? (
            <span>Confirmed. Our finance team will look at it.</span>
          ) : (
            <span>
              <button type="button" onClick={() => decide(action, "reject")}>
                Decline
              </button>{" "}
              <button type="button" onClick={() => decide(action, "approve")}>
                Confirm
              </button>
            </span>
          )}
        </div>
      ))}
      {news && <p>{news}</p>}
    </section>
  );
}
