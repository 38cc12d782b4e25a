import { signal } from "@preact/signals";
import type { Action } from "../../../src/core/views.js";
import { type Query, withQuery } from "./api.js";

/** The URL's hash: `#/section/id?query`. */
export interface Place {
  section: string;
  id?: string;
  query: Record<string, string>;
}

export const place = signal(readPlace());

window.addEventListener("hashchange", () => {
  place.value = readPlace();
});

function readPlace(): Place {
  const [path = "", ...search] = location.hash.slice(1).split("?");
  const [, section, id] = path.split("/");
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  return { section: section || "actions", id: id || undefined, query };
}

export function linkTo(section: string, id?: string, query: Query = {}): string {
  return withQuery(`#/${section}${id ? `/${id}` : ""}`, query);
}

/** As a query's `pages`, it stands for the page that has the place's action. */
export const FIND_PAGE = "find";

/** The session's actions, as a timeline or as a list, at the page that has this one. */
export function linkToSession({ id, session, tenant }: Action, section: "session" | "history" = "session"): string {
  return linkTo(section, id, { session, tenant, pages: FIND_PAGE });
}
