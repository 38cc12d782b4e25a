import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { stillNeeded } from "../../../src/core/approvers.js";
import type { Action } from "../../../src/core/views.js";
import { signedIn } from "../data/api.js";
import { StatusBadge } from "../parts/states.js";
import { Code, Text } from "../parts/text.js";
import { Ago, TimeLeft } from "../parts/time.js";
import { titleOf } from "../words.js";
import type { Listing } from "./listings.js";
import type { Row } from "./steady.js";

interface RowProps {
  row: Row<Action>;
  listing: Listing;
  href: string;
  isOpen: boolean;
  shortcut?: string;
}

/** Every row has one height, whatever happens to its action. */
export function ActionRow({ row: { item: action, isGone }, listing, href, isOpen, shortcut }: RowProps): VNode {
  const link = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => {
    if (isOpen) link.current?.scrollIntoView({ block: "nearest" });
  }, [isOpen]);
  const { tool, principal, session, tenant, expiresAt, createdAt } = action;
  const isQueue = listing.status === "pending";
  const showsTenant = signedIn.value?.tenant === undefined && tenant !== "default";
  return (
    <li>
      <a
        ref={link}
        href={href}
        class={isGone && listing.status ? "row gone" : "row"}
        aria-current={isOpen}
        data-key={shortcut}
      >
        <span class="row-title">
          <Text most={200}>{titleOf(action)}</Text>
        </span>
        <span class="row-time">
          {isGone && listing.status ? (
            "Closed"
          ) : isQueue && expiresAt ? (
            <TimeLeft until={expiresAt} />
          ) : (
            <Ago at={createdAt} />
          )}
        </span>
        <span class="row-origin">
          <Code>{tool}</Code> · <Text>{principal.id}</Text>
          <span class="roomy">
            {" · "}
            <Text>{showsTenant ? `${tenant} / ${session}` : session}</Text>
          </span>
        </span>
        <span class="row-state">
          {listing.status === undefined && <StatusBadge action={action} />}
          {isQueue && !isGone && describeVotes(action)}
        </span>
      </a>
    </li>
  );
}

function describeVotes({ approvers = [], votes }: Action): string {
  if (votes.some(({ by }) => by === signedIn.value?.id)) return "You approved";
  const needed = stillNeeded(approvers, votes);
  if (votes.length === 0 && needed.every(({ role, quorum }) => !role && quorum === 1)) return "";
  const demands = needed.map(
    ({ role, quorum }) => `${quorum}${votes.length > 0 ? " more" : ""}${role ? ` from ${role}` : ""}`,
  );
  return `Needs ${demands.join(", ")}`;
}
