import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Action } from "../../../src/core/views.js";
import { signedIn } from "../data/api.js";
import { linkTo, type Place, place } from "../data/place.js";
import { STATUS_WORDS } from "../words.js";

const NAMES: [key: string, label: string, of: (action: Action) => string][] = [
  ["tool", "Tool", ({ tool }) => tool],
  ["principal", "Proposed by", ({ principal }) => principal.id],
  ["session", "Session", ({ session }) => session],
  ["tenant", "Tenant", ({ tenant }) => tenant],
];

const TYPING_MS = 250;

/** Filters live in the URL, so that a view can be bookmarked. */
function filterBy(key: string, value: string): void {
  const { section, id, query } = place.value;
  location.replace(linkTo(section, id, { ...query, [key]: value }));
}

export function Filters(props: { here: Place; hasStatus: boolean; actions: readonly Action[] }): VNode {
  const { query } = props.here;
  const names = NAMES.filter(([key]) => key !== "tenant" || signedIn.value?.tenant === undefined);
  const inUse = [...names.map(([key]) => key), "status"].filter((key) => query[key]).length;
  const [isOpen, setOpen] = useState(false);
  return (
    <search class="filters">
      <div class="spread">
        <Filter
          name="search"
          value={query.search}
          type="search"
          aria-label="Search"
          placeholder="Search"
          data-key="/"
        />
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Filters {inUse > 0 && <span class="count actions">{inUse}</span>}
        </button>
      </div>
      {isOpen && (
        <div class="filter-fields">
          {props.hasStatus && (
            <label class="field">
              <span class="label">Status</span>
              <select value={query.status ?? ""} onChange={(event) => filterBy("status", event.currentTarget.value)}>
                <option value="">Any</option>
                {Object.entries(STATUS_WORDS).map(([status, [label]]) => (
                  <option key={status} value={status}>
                    {status === "approved" ? "Approved or unclaimed" : label}
                  </option>
                ))}
              </select>
            </label>
          )}
          {names.map(([key, label, of]) => (
            <div key={key} class="field">
              <label class="label" for={`filter-${key}`}>
                {label}
              </label>
              <Filter name={key} value={query[key]} id={`filter-${key}`} list={`seen-${key}`} placeholder="Any" />
              <datalist id={`seen-${key}`}>
                {[...new Set(props.actions.map(of))].map((name) => (
                  <option key={name} value={name} />
                ))}
              </datalist>
            </div>
          ))}
        </div>
      )}
    </search>
  );
}

function Filter({ name, value = "", ...rest }: { name: string } & Record<string, string | undefined>): VNode {
  // Undefined once the URL has caught up with what was typed.
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === value) setTyped(undefined);
    if (typed === undefined || typed === value) return undefined;
    const timer = setTimeout(() => filterBy(name, typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [name, typed, value]);
  return (
    <input
      {...rest}
      dir="auto"
      autocomplete="off"
      value={typed ?? value}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}
