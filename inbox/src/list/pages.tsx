import type { VNode } from "preact";
import type { LedgerEvent } from "../../../src/core/views.js";
import type { ActionPage } from "../../../src/gate/types.js";
import { get, type Query, withQuery } from "../data/api.js";
import { type Loaded, useLoad } from "../data/load.js";
import { FIND_PAGE, linkTo, place } from "../data/place.js";

export const PAGE_SIZE = 50;

/** A search scans only so far for each request. After this many with no match, the person is asked. */
const MOST_REQUESTS = 10;
/** A link to an action looks for it on this many pages, and then stays on the last of them. */
const MOST_PAGES_TO_FIND = 40;

export interface Pages extends Loaded<ActionPage> {
  /** Differs for each filter and page. */
  path: string;
  /** From 1. */
  number: number;
  previous?(): void;
  next?(): void;
  linkToNext?: string;
}

/** The URL's `pages` lists the cursors that led to the page, so that Back and a reload return to it. */
function linkToPage(cursors: string[]): string {
  const { section, id, query } = place.value;
  return linkTo(section, id, { ...query, pages: cursors.join(",") });
}

/** One live page of actions at a time, so that the cost does not grow with the list. */
export function usePages(filter: Query, on?: (event: LedgerEvent) => boolean, route = "v1/actions"): Pages {
  const pathAt = (cursor?: string): string => withQuery(route, { ...filter, limit: PAGE_SIZE, cursor });
  const { id, query } = place.value;
  const isFinding = query.pages === FIND_PAGE;
  const cursors = query.pages && !isFinding ? query.pages.split(",") : [];
  const path = isFinding ? `${pathAt()}#${id}` : pathAt(cursors.at(-1));

  async function find(_: string, unwanted: AbortSignal): Promise<undefined> {
    const trail: string[] = [];
    while (trail.length < MOST_PAGES_TO_FIND - 1) {
      const { actions, cursor } = await get<ActionPage>(pathAt(trail.at(-1)));
      unwanted.throwIfAborted();
      if (!cursor || actions.some((action) => action.id === id)) break;
      trail.push(cursor);
    }
    location.replace(linkToPage(trail));
  }

  async function read(_: string, unwanted: AbortSignal): Promise<ActionPage> {
    let page = await get<ActionPage>(path);
    for (let asked = 1; page.actions.length === 0 && page.cursor && asked < MOST_REQUESTS; asked++) {
      unwanted.throwIfAborted();
      page = await get(pathAt(page.cursor));
    }
    return page;
  }

  const loaded = useLoad<ActionPage | undefined>(path, { on, read: isFinding ? find : read });
  const following = loaded.data?.cursor;
  const turn = (to: string[]) => () => location.assign(linkToPage(to));
  return {
    ...loaded,
    path,
    number: cursors.length + 1,
    previous: cursors.length > 0 ? turn(cursors.slice(0, -1)) : undefined,
    next: following ? turn([...cursors, following]) : undefined,
    linkToNext: following ? linkToPage([...cursors, following]) : undefined,
  };
}

export function Pager({ pages: { number, previous, next } }: { pages: Pages }): VNode | null {
  if (!previous && !next) return null;
  return (
    <div class="pager">
      <button type="button" disabled={!previous} onClick={previous}>
        Previous page
      </button>
      <span class="quiet">Page {number}</span>
      <button type="button" disabled={!next} onClick={next}>
        Next page
      </button>
    </div>
  );
}
