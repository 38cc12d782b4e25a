// What the page of an action and that of a plan have in common.
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Action, LedgerEvent } from "../../../src/core/views.js";
import { seesSeveralTenants, withQuery } from "../data/api.js";
import { type Loaded, NO_EVENTS, useLoad } from "../data/load.js";
import { linkToSession } from "../data/place.js";
import { Absent } from "../parts/states.js";
import { Passage, Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";

export interface PaneProps {
  id: string;
  back: { href: string; label: string };
  /** The link to the next action that waits. */
  next?: string;
}

export function AbsentPane({
  title,
  back,
  of,
}: {
  title: string;
  back: PaneProps["back"];
  of: Loaded<unknown>;
}): VNode {
  return (
    <article class="action">
      <div class="action-body">
        <BackLink {...back} />
        <h1 class="unseen">{title}</h1>
        <Absent of={of} />
      </div>
    </article>
  );
}

/** It takes the focus when it appears, and again when the person has left the `older` version for a new one. */
export function Heading({ older, children }: { older: object | undefined; children: string }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), [older]);
  return (
    <h1 ref={heading} tabIndex={-1}>
      <Passage most={300}>{children}</Passage>
    </h1>
  );
}

export function BackLink({ href, label }: PaneProps["back"]): VNode {
  return (
    <a class="back" href={href} data-key="Escape">
      <span class="narrow">
        <span aria-hidden="true">←</span> {label}
      </span>
      <span class="roomy">Close</span>
    </a>
  );
}

export function Origin({ action }: { action: Action }): VNode {
  return (
    <>
      {action.undoes ? <UndoneBy id={action.id} /> : "Proposed by "}
      <strong class="proposer">
        <Text>{action.principal.id}</Text>
      </strong>
      {action.onBehalfOf && <Text>{` for ${action.onBehalfOf}`}</Text>}
      {action.undoes ? ", " : " "}
      <Ago at={action.createdAt} />, in the session{" "}
      <a href={linkToSession(action)}>
        <Text>{action.session}</Text>
      </a>
      {(seesSeveralTenants() || action.tenant !== "default") && (
        <>
          {" "}
          of the tenant <Text>{action.tenant}</Text>
        </>
      )}
    </>
  );
}

/** An inverse has the principal of the action that it undoes. Only its first event names who asked for it. */
function UndoneBy({ id }: { id: string }): VNode {
  const { data } = useLoad<{ events: LedgerEvent[] }>(withQuery("v1/events", { actionId: id, limit: 1 }), NO_EVENTS);
  const by = data?.events[0]?.by;
  return <Text>{`An undo${by ? ` by ${by}` : ""} of an action of `}</Text>;
}
