import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { describeApprovers, isForAnyone, tally } from "../../../src/core/approvers.js";
import { isPlanId } from "../../../src/core/plan-call.js";
import type { Action } from "../../../src/core/views.js";
import { clip, count } from "../../../src/util/text.js";
import { isMe } from "../action/standing.js";
import type { Selection } from "../bulk/selection.js";
import { seesSeveralTenants } from "../data/api.js";
import { StatusBadge } from "../parts/states.js";
import { Code, Text } from "../parts/text.js";
import { Ago, TimeLeft } from "../parts/time.js";
import { PlanTimeLeft } from "../plan/time-left.js";
import { titleOf, titleOfPlan } from "../words.js";
import type { Listing } from "./listings.js";
import type { Row } from "./steady.js";
import { waitsForMe } from "./waiting.js";

interface RowProps {
  row: Row<Action>;
  listing: Listing;
  href: string;
  isOpen: boolean;
  shortcut?: string;
  /** Present where rows can be selected. */
  selection?: Selection;
}

/** Every row has one height, whatever happens to its action. */
export function ActionRow({ row, listing, href, isOpen, shortcut, selection }: RowProps): VNode {
  const { item: action, isGone } = row;
  const selected = selection?.of(action.id);
  const link = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => {
    if (isOpen) link.current?.scrollIntoView({ block: "nearest" });
  }, [isOpen]);
  const isPlan = isPlanId(action.id);
  const { plan, tool, principal, session, tenant, expiresAt, createdAt } = action;
  const isQueue = listing.status === "pending";
  const showsTenant = seesSeveralTenants() && tenant !== "default";
  return (
    <li>
      {selection && isPlan && <span class="tick" />}
      {selection && !isPlan && (
        <label class="choice tick">
          <input
            type="checkbox"
            aria-label={`Select ${clip(titleOf(action), 200)}`}
            data-key={isOpen ? "x" : undefined}
            disabled={isGone}
            checked={selected !== undefined && !selected.outdated}
            onClick={({ shiftKey }) => selection.toggle(action.id, shiftKey)}
          />
        </label>
      )}
      <a
        ref={link}
        href={href}
        class={listing.status && !waitsForMe(row) ? `row ${isGone ? "gone" : "theirs"}` : "row"}
        aria-current={isOpen}
        data-key={shortcut}
      >
        <span class="row-title">
          {isPlan && <span class="badge plain">Plan</span>}
          <Text most={200}>{isPlan ? titleOfPlan(action) : titleOf(action)}</Text>
        </span>
        <span class="row-time">
          {isGone && listing.status ? (
            "Closed"
          ) : isPlan ? (
            <PlanTimeLeft id={action.id} />
          ) : isQueue && expiresAt ? (
            <TimeLeft until={expiresAt} />
          ) : (
            <Ago at={createdAt} />
          )}
        </span>
        <span class="row-origin">
          {isPlan ? count(plan?.size ?? 0, "step") : <Code>{tool}</Code>}
          {plan && !isPlan && `, step ${plan.position + 1} of ${plan.size}`} ·{" "}
          <Text>{action.undoes ? `for ${principal.id}` : principal.id}</Text>
          <span class="roomy">
            {" · "}
            <Text>{showsTenant ? `${tenant} / ${session}` : session}</Text>
          </span>
        </span>
        <span class="row-state">
          {listing.status === undefined && action.votes.some(({ grant }) => grant) && "On a grant "}
          {listing.status === undefined && <StatusBadge action={action} />}
          {isQueue && !isGone && (selected?.outdated ? "Changed, so unselected" : describeVotes(action))}
        </span>
      </a>
    </li>
  );
}

/** Of several stages, it names only the open one. */
function describeVotes({ id, approvers = [], votes, repeats }: Action): string {
  if (votes.some(({ by }) => isMe(by))) return "You approved";
  // The other steps may need other people.
  if (isPlanId(id)) return "";
  if (repeats) return "Repeat";
  if (votes.length === 0 && isForAnyone(approvers)) return "";
  const open = tally(approvers, votes).find(({ needed }) => needed.length > 0);
  const [first, other] = open?.needed ?? [];
  if (!open || !first) return "";
  if (other) return `Needs ${describeApprovers(open.needed)}`;
  if (first.requester) return "Needs the requester";
  return `Needs ${first.quorum}${open.votes.length > 0 ? " more" : ""}${first.role ? ` from ${first.role}` : ""}`;
}
