import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { UndoButton } from "../action/undo.js";
import { seesSeveralTenants } from "../data/api.js";
import { linkTo, linkToSession, place } from "../data/place.js";
import { Pager, usePages } from "../list/pages.js";
import { Sheet } from "../parts/sheet.js";
import { Absent, Empty, NotFresh, StatusBadge, useTitle } from "../parts/states.js";
import { TenantOf } from "../parts/subject.js";
import { Code, Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";
import { STATUS_WORDS, titleOf } from "../words.js";

export function SessionPage({ query: { session = "", tenant } }: { query: Record<string, string> }): VNode {
  const pages = usePages({ session, tenant, order: "oldest" }, (event) => event.session === session);
  const actions = pages.data?.actions;
  useTitle("Session");
  const timeline = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    timeline.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
  }, [actions === undefined, pages.path]);
  const lead = (
    <>
      Every call that was proposed in it
      {tenant && seesSeveralTenants() && <Text>{`, for the tenant ${tenant}`}</Text>}, oldest first.{" "}
      <a href={linkTo("limits", undefined, { session, tenant })}>See its limits</a>
    </>
  );
  return (
    <Sheet
      title={
        <>
          Session <Text>{session}</Text>
        </>
      }
      lead={lead}
    >
      {!actions && <Absent of={pages} />}
      {actions?.length === 0 && (
        <Empty title="This session has no actions">
          <a href={linkTo("history")}>Search the history</a>
        </Empty>
      )}
      <ol ref={timeline} class="timeline">
        {actions?.map((action) => {
          const remark = action.status === "rejected" ? action.note : action.detail;
          return (
            <li key={action.id} aria-current={action.id === place.value.id} class={STATUS_WORDS[action.status][1]}>
              <div>
                <a href={linkToSession(action, "history")}>
                  <Text most={300}>{titleOf(action)}</Text>
                </a>
                <p class="hint">
                  <Moment at={action.createdAt} /> · <Code>{action.tool}</Code> ·{" "}
                  <Text>{action.undoes ? `for ${action.principal.id}` : action.principal.id}</Text>
                  {!tenant && <TenantOf action={action} before=" · tenant " />}
                </p>
                {remark && (
                  <p class="remark">
                    <Text most={300}>{remark}</Text>
                  </p>
                )}
              </div>
              <div class="ending">
                <UndoButton action={action} isQuiet />
                <StatusBadge action={action} />
              </div>
            </li>
          );
        })}
      </ol>
      <Pager pages={pages} />
      <NotFresh of={pages} />
    </Sheet>
  );
}
