import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { STATUSES } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { seesSeveralTenants } from "../data/api.js";
import { useKnownNames } from "../data/names.js";
import { linkTo, type Place, place } from "../data/place.js";
import { SelectField } from "../parts/fields.js";
import { STATUS_WORDS } from "../words.js";

const NAMES: [key: string, label: string, of: (action: Action) => string][] = [
  ["tool", "Tool", ({ tool }) => tool],
  ["principal", "Proposed by", ({ principal }) => principal.id],
  ["session", "Session", ({ session }) => session],
  ["tenant", "Tenant", ({ tenant }) => tenant],
];

const STATUS_OPTIONS = [
  ["", "Any"] as const,
  ...STATUSES.map(
    (status) => [status, status === "approved" ? "Approved or unclaimed" : STATUS_WORDS[status][0]] as const,
  ),
];

const TYPING_MS = 250;

/** Filters live in the URL, so that a view can be bookmarked. */
function filterBy(key: string, value: string): void {
  const { section, id, query } = place.value;
  location.replace(linkTo(section, id, { ...query, pages: undefined, [key]: value }));
}

export function Filters(props: { here: Place; hasStatus: boolean; actions: readonly Action[] }): VNode {
  const { query } = props.here;
  const names = NAMES.filter(([key]) => key !== "tenant" || seesSeveralTenants());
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
          maxLength={200}
          data-key="/"
        />
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Filters {inUse > 0 && <span class="count actions">{inUse}</span>}
        </button>
      </div>
      {isOpen && (
        <div class="filter-fields">
          {props.hasStatus && (
            <SelectField
              label="Status"
              value={query.status ?? ""}
              options={STATUS_OPTIONS}
              onChange={(status) => filterBy("status", status)}
            />
          )}
          <NameFilters names={names} query={query} actions={props.actions} />
        </div>
      )}
    </search>
  );
}

function NameFilters(props: { names: typeof NAMES; query: Place["query"]; actions: readonly Action[] }): VNode[] {
  const { data } = useKnownNames();
  const listed: Record<string, string[] | undefined> = { tool: data?.tools, tenant: data?.tenants };
  // A filter that is half typed empties the list, so the names that it had are kept.
  const seen = useRef<Record<string, string[]>>({});
  return props.names.map(([key, label, of]) => {
    const known = [...new Set([...(seen.current[key] ?? []), ...(listed[key] ?? []), ...props.actions.map(of)])];
    seen.current[key] = known;
    return (
      <div key={key} class="field">
        <label class="label" for={`filter-${key}`}>
          {label}
        </label>
        <Filter
          name={key}
          value={props.query[key]}
          known={known}
          id={`filter-${key}`}
          list={`seen-${key}`}
          placeholder="Any"
          maxLength={512}
        />
        <datalist id={`seen-${key}`}>
          {known.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </div>
    );
  });
}

/** The ledger matches a name exactly. A person means a known one, whatever its case and the spaces around it. */
function nameMeant(typed: string, known: readonly string[]): string {
  const trimmed = typed.trim();
  const exact = [typed, trimmed].find((name) => known.includes(name));
  return exact ?? known.find((name) => name.toLowerCase() === trimmed.toLowerCase()) ?? trimmed;
}

type FilterProps = { name: string; value?: string; known?: string[] } & Record<string, unknown>;

function Filter({ name, value = "", known = [], ...rest }: FilterProps): VNode {
  // Undefined until the person types, and again once something else has changed the URL.
  const [typed, setTyped] = useState<string>();
  const sent = useRef(value);
  const meant = typed === undefined ? undefined : nameMeant(typed, known);
  useEffect(() => {
    if (value !== sent.current) setTyped(undefined);
    sent.current = value;
  }, [value]);
  useEffect(() => {
    if (meant === undefined || meant === sent.current) return undefined;
    const timer = setTimeout(() => {
      sent.current = meant;
      filterBy(name, meant);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [name, meant]);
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
