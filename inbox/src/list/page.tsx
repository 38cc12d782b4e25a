import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { planIdOf } from "../../../src/core/plan.js";
import { isPlanId } from "../../../src/core/plan-call.js";
import type { Action, LedgerEvent } from "../../../src/core/views.js";
import { ActionPane } from "../action/page.js";
import { BulkBar } from "../bulk/bar.js";
import type { Verb } from "../bulk/batch.js";
import { BulkDialog, myBatch, ResultsDialog } from "../bulk/dialogs.js";
import { useSelection } from "../bulk/selection.js";
import { may, type Query } from "../data/api.js";
import { linkTo, type Place } from "../data/place.js";
import { Absent, Empty, NotFresh, useTitle } from "../parts/states.js";
import { PlanPane } from "../plan/page.js";
import { Contradictions } from "./contradictions.js";
import { Filters } from "./filters.js";
import type { Listing } from "./listings.js";
import { Pager, type Pages, usePages } from "./pages.js";
import { ActionRow } from "./row.js";
import type { Row } from "./steady.js";
import { useSteadyRows } from "./use-steady-rows.js";
import { waitsForMe } from "./waiting.js";

/** Actions that were chosen on another page, in place of the person's own filters. */
interface Source {
  route: string;
  filter: Query;
  header: VNode;
  /** The events that can change which actions those are. */
  on(event: LedgerEvent): boolean;
}

/** A list of actions, and beside it the one that is open. */
export function ListPage({ listing, here, source }: { listing: Listing; here: Place; source?: Source }): VNode {
  const { section, id: pageId, query } = here;
  const isQueue = listing.status === "pending";
  const { search, tool, principal, session, tenant, status } = query;
  const filter = { search: search?.trim(), tool, principal, session, tenant, status: listing.status ?? status };
  const listed = useRef<Row<Action>[]>([]);
  // A step's page belongs to its plan's row, where the list has one.
  const planId = planIdOf(pageId ?? "");
  const openId = listed.current.some(({ item }) => item.id === planId) ? planId : pageId;
  const on = (event: LedgerEvent): boolean =>
    !source || source.on(event) || listed.current.some(({ item }) => item.id === event.actionId);
  const pages = usePages(
    source?.filter ?? { ...filter, order: listing.order, foldPlans: isQueue ? "true" : undefined },
    on,
    source?.route,
  );
  const { rows, waiting, catchUp, pointer } = useSteadyRows(pages, listing, openId);
  listed.current = rows;
  useTitle(listing.title);
  const selection = useSelection(
    pages.path,
    rows.filter(({ item }) => !isPlanId(item.id)),
  );
  const isSelectable = isQueue && may("approve");
  const [bulk, setBulk] = useState<Verb | "results">();
  const closeBulk = (): void => setBulk(undefined);

  const at = rows.findIndex(({ item }) => item.id === openId);
  const next = rows.find(({ isGone }, index) => index > at && !isGone);
  const previous = rows.findLast(({ isGone }, index) => index < at && !isGone);
  const linkOf = (id?: string): string => linkTo(section, id, query);
  // Rows that wait for other people gather at the top of a queue, so the way onward passes over them.
  const mine = listing.status ? rows.filter(waitsForMe) : [];
  const later = mine.find((row) => rows.indexOf(row) > at);
  const earlier = mine.find((row) => rows.indexOf(row) < at);
  const onward =
    listing.status && (later ? linkOf(later.item.id) : (pages.linkToNext ?? (earlier && linkOf(earlier.item.id))));
  const isDone = listing.status && mine.length === 0 && rows.some(({ isGone }) => !isGone);
  const lead = isDone ? "None of these waits for you" : listing.lead;

  const keyToTurn = usePageTurningKeys(pages, rows, linkOf);

  // Closing an action hands the focus back to its row.
  const list = useRef<HTMLElement>(null);
  const lastOpen = useRef(openId);
  useLayoutEffect(() => {
    if (!openId && lastOpen.current) {
      list.current?.querySelector<HTMLElement>(`[href="${CSS.escape(linkOf(lastOpen.current))}"]`)?.focus();
    }
    lastOpen.current = openId;
  }, [openId]);

  const Pane = isPlanId(pageId) ? PlanPane : ActionPane;
  return (
    <div class={openId ? "panes split" : "panes"}>
      <section ref={list} class="list" aria-label={listing.title} {...pointer}>
        <header>
          <div class="list-title">
            <h1>{listing.title}</h1>
            <span class="quiet" role="status">
              {waiting === undefined ? (
                lead
              ) : (
                <button type="button" class="link" onClick={catchUp}>
                  {waiting > 0 ? `Show ${waiting} new` : "Refresh the list"}
                </button>
              )}
            </span>
          </div>
          {source?.header ?? <Filters here={here} hasStatus={!listing.status} actions={pages.data?.actions ?? []} />}
        </header>
        <div class="rows" key={pages.path}>
          {listing.status === "unknown" && <Contradictions />}
          {!pages.data && <Absent of={pages} />}
          {pages.data && rows.length === 0 && (
            <NoRows listing={listing} here={source ? { ...here, query: {} } : here} pages={pages} />
          )}
          {rows.length > 0 && (
            <ul>
              {rows.map((row) => (
                <ActionRow
                  key={row.item.id}
                  row={row}
                  listing={listing}
                  href={linkOf(row.item.id)}
                  selection={isSelectable ? selection : undefined}
                  isOpen={row.item.id === openId}
                  shortcut={row === next ? "j" : row === previous ? "k" : undefined}
                />
              ))}
            </ul>
          )}
          <Pager pages={pages} />
          {onward && <button type="button" hidden data-key="m" onClick={() => location.assign(onward)} />}
          {!next && pages.next && keyToTurn("j", pages.next, 0)}
          {!previous && pages.data && pages.previous && keyToTurn("k", pages.previous, -1)}
        </div>
        {isSelectable && (rows.length > 0 || myBatch()) && <BulkBar selection={selection} onOpen={setBulk} />}
        <NotFresh of={pages} />
      </section>
      {bulk === "results" ? (
        <ResultsDialog onClose={closeBulk} />
      ) : (
        bulk && <BulkDialog verb={bulk} selection={selection} onSent={() => setBulk("results")} onClose={closeBulk} />
      )}
      {pageId && (
        <Pane
          key={pageId}
          id={pageId}
          back={pageId === openId ? { href: linkOf(), label: listing.title } : { href: linkOf(openId), label: "Plan" }}
          next={onward}
        />
      )}
    </div>
  );
}

/** Gives the hidden control for a key that turns the page, and opens the first or last row once that page has come. */
function usePageTurningKeys(
  pages: Pages,
  rows: Row<Action>[],
  linkOf: (id: string) => string,
): (key: string, turn: () => void, row: 0 | -1) => VNode {
  const turning = useRef<{ from: string; row: 0 | -1 }>(undefined);
  useLayoutEffect(() => {
    if (!turning.current || turning.current.from === pages.path || !pages.data) return;
    const nearest = rows.at(turning.current.row);
    turning.current = undefined;
    if (nearest) location.replace(linkOf(nearest.item.id));
  }, [pages.path, pages.data]);
  return (key, turn, row) => {
    const press = (): void => {
      turning.current = { from: pages.path, row };
      turn();
    };
    return <button type="button" hidden data-key={key} onClick={press} />;
  };
}

function NoRows({ listing, here, pages }: { listing: Listing; here: Place; pages: Pages }): VNode {
  if (Object.keys(here.query).some((key) => key !== "pages")) {
    return (
      <Empty title={pages.next ? "No match so far" : "Nothing matches"}>
        {pages.next && <p>The next page searches further.</p>}
        <a href={linkTo(here.section, here.id)}>Clear the filters</a>
      </Empty>
    );
  }
  const [title, text] = pages.previous ? ["This page is empty", "Go back to the previous one."] : listing.empty;
  return (
    <Empty title={title}>
      <p>{text}</p>
    </Empty>
  );
}
