import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { planIdOf } from "../../../src/core/plan.js";
import type { Action, LedgerEvent } from "../../../src/core/views.js";
import { ActionPage } from "../action/page.js";
import { BulkBar } from "../bulk/bar.js";
import type { Verb } from "../bulk/batch.js";
import { BulkDialog, myBatch, ResultsDialog } from "../bulk/dialogs.js";
import { useSelection } from "../bulk/selection.js";
import { may, type Query } from "../data/api.js";
import { linkTo, type Place } from "../data/place.js";
import { Absent, Empty, NotFresh, useTitle } from "../parts/states.js";
import { foldPlans, isPlanId } from "../plan/entries.js";
import { PlanPage } from "../plan/page.js";
import { Contradictions } from "./contradictions.js";
import { Filters } from "./filters.js";
import type { Listing } from "./listings.js";
import { PAGE_SIZE, Pager, type Pages, usePages } from "./pages.js";
import { ActionRow } from "./row.js";
import { type Row, steadyRows } from "./steady.js";
import { waitsForMe } from "./turn.js";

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

  // Past a page's end, a key turns the page, and opens its nearest row once that has come.
  const turning = useRef<{ from: string; row: 0 | -1 }>(undefined);
  useLayoutEffect(() => {
    if (!turning.current || turning.current.from === pages.path || !pages.data) return;
    const nearest = rows.at(turning.current.row);
    turning.current = undefined;
    if (nearest) location.replace(linkOf(nearest.item.id));
  }, [pages.path, pages.data]);
  const keyToTurn = (key: string, turn: () => void, row: 0 | -1): VNode => (
    <button
      type="button"
      hidden
      data-key={key}
      onClick={() => {
        turning.current = { from: pages.path, row };
        turn();
      }}
    />
  );

  // Closing an action hands the focus back to its row.
  const list = useRef<HTMLElement>(null);
  const lastOpen = useRef(openId);
  useLayoutEffect(() => {
    if (!openId && lastOpen.current) {
      list.current?.querySelector<HTMLElement>(`[href="${CSS.escape(linkOf(lastOpen.current))}"]`)?.focus();
    }
    lastOpen.current = openId;
  }, [openId]);

  const OpenPage = isPlanId(pageId ?? "") ? PlanPage : ActionPage;
  return (
    <div class={openId ? "panes split" : "panes"}>
      <section ref={list} class="list" aria-label={listing.title} {...pointer}>
        <header>
          <div class="list-title">
            <h1>{listing.title}</h1>
            <span class="quiet" role="status">
              {waiting === undefined ? (
                isDone ? (
                  "None of these waits for you"
                ) : (
                  listing.lead
                )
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
        <OpenPage
          key={pageId}
          id={pageId}
          back={pageId === openId ? { href: linkOf(), label: listing.title } : { href: linkOf(openId), label: "Plan" }}
          next={onward}
        />
      )}
    </div>
  );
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

interface SteadyRows {
  rows: Row<Action>[];
  /** How many rows are kept back. Undefined if the list is up to date. */
  waiting?: number;
  catchUp(): void;
  pointer: Record<`onPointer${"Enter" | "Move" | "Leave"}`, (event: PointerEvent) => void>;
}

/** The list holds still under a mouse, and always where a finger, which cannot be seen coming, is the pointer. */
function useSteadyRows({ path, data }: Pages, { order, status }: Listing, openId: string | undefined): SteadyRows {
  const [isStill, setStill] = useState(() => matchMedia("(pointer: coarse)").matches);
  const [, redraw] = useState({});
  const shown = useRef({ path, rows: [] as Row<Action>[] });
  const actions = data?.actions ?? [];
  const latest = status === "pending" ? foldPlans(actions) : actions;
  const before = shown.current.path === path ? shown.current.rows : [];
  const circumstances = { isStill, openId, growsAtTop: order === "newest", hasMore: Boolean(data?.cursor) };
  const rows = steadyRows(before, latest, circumstances).slice(0, 4 * PAGE_SIZE);
  shown.current = { path, rows };

  const ids = new Set(rows.map(({ item }) => item.id));
  const waiting = latest.filter(({ id }) => !ids.has(id)).length;
  const isBehind = waiting > 0 || rows.some(({ item, isGone }) => isGone && item.id !== openId);
  return {
    rows,
    waiting: isBehind ? waiting : undefined,
    catchUp() {
      shown.current = { path, rows: steadyRows(rows, latest, { ...circumstances, isStill: false }) };
      redraw({});
    },
    pointer: {
      onPointerEnter: () => setStill(true),
      onPointerMove: () => setStill(true),
      onPointerLeave: ({ pointerType }) => setStill(pointerType !== "mouse"),
    },
  };
}
