import { sha256 } from "../util/digest.js";
import type { Json } from "../util/json.js";
import { hasUnprovenResult, RESULT_LOST } from "./action.js";
import { callOf } from "./charges.js";
import type { EventBody, Projection } from "./events.js";
import { isMcpResult } from "./mcp-result.js";
import type { FactBook, Facts } from "./rulebook.js";
import type { Needs, Session, SessionKey, Snapshot, Writes } from "./step.js";

const MOST_KEYS = 100;

/** Given to `FactBook.learn` for a result that is lost, and given back as the value of a fact that depends on it. */
export const UNKNOWN: Json = {};
/** The same, where the arguments are lost too, so that even the key is unknown. Both are compared by reference. */
export const ALL_UNKNOWN: Json = {};

/** Whether the event can change what its session's facts should be. */
export function changesResults({ type }: EventBody): boolean {
  return type === "executed" || type === "late_success" || type === "undone" || type === "erased";
}

/** Stored facts are a cache of the session's results. It is stale once it misses a change of result or definition. */
export function factsAreCurrent(session: Session | undefined, { digest }: FactBook): boolean {
  if (session?.resultsAt === undefined) return true;
  return session.learnt?.digest === digest && session.learnt.at === session.resultsAt;
}

export function factPrefix({ tenant, id }: SessionKey): string {
  return `fact/${sha256(JSON.stringify([tenant, id])).slice(0, 32)}/`;
}

function entryKey(prefix: string, name: string, key: string): string {
  return `${prefix}${name}/${sha256(JSON.stringify(key)).slice(0, 32)}`;
}

/** If this entry exists, every key of the fact that has no entry of its own is in doubt. */
function doubtKey(prefix: string, name: string): string {
  return `${prefix}${name}/?`;
}

/** The text of a stored fact, once it is no longer known to hold. A fact that is known is stored as `[key, value]`. */
export const IN_DOUBT = "[]";

/** The facts that an executed action's result sets. A lost result puts in doubt all that it might have changed. */
export function factsFrom(book: FactBook, action: Projection): Required<Pick<Writes, "dropEntries" | "entries">> {
  const { status, code, erased, tool, tenant, session: id } = action.state;
  if (status !== "executed" || erased || !book.covers(tool)) return { dropEntries: [], entries: [] };
  const { result } = action.content;
  const isUnreported = result === undefined && hasUnprovenResult(action);
  const isLost = isUnreported || RESULT_LOST.includes(code ?? "");
  const learnt = book.learn(callOf(action), isLost ? UNKNOWN : readable(result ?? null));
  const prefix = factPrefix({ tenant, id });
  // What an earlier source learnt from this same result might have been replaced too.
  const lastDoubt = new Map(learnt.flatMap(({ name, value }, index) => (value === ALL_UNKNOWN ? [[name, index]] : [])));
  const standing = learnt.filter(({ name }, index) => index >= (lastDoubt.get(name) ?? 0));
  return {
    dropEntries: [...lastDoubt.keys()].map((name) => `${prefix}${name}/`),
    entries: standing.map(({ name, key, value }) => {
      if (value === ALL_UNKNOWN) return { key: doubtKey(prefix, name), text: IN_DOUBT };
      const text = value === undefined ? null : value === UNKNOWN ? IN_DOUBT : JSON.stringify([key, value]);
      return { key: entryKey(prefix, name, key), text };
    }),
  };
}

/** The prefixes of the facts that an action's result may have replaced, before it was erased. */
export function factsReplacedBy(book: FactBook, action: Projection): string[] {
  const { status, erased, tenant, session: id } = action.state;
  if (status !== "executed" || !erased) return [];
  const names = book.learn(callOf(action), ALL_UNKNOWN).map(({ name }) => name);
  return [...new Set(names)].map((name) => `${factPrefix({ tenant, id })}${name}/`);
}

function inDoubt(name: string): Error {
  const why = "a result that feeds it was too large, withheld, never reported, erased or past bounds.expressionSteps";
  return new Error(`facts.${name} may be out of date, because ${why}. Look it up again, or start a new session`);
}

/** JSON text is parsed, and an MCP result is unwrapped. */
function readable(result: Json): Json {
  if (typeof result === "string") {
    try {
      return JSON.parse(result);
    } catch {
      return result;
    }
  }
  if (!isMcpResult(result)) return result;
  if (result.structuredContent !== undefined) return result.structuredContent;
  const texts = result.content.flatMap((block) => (block.type === "text" ? [block.text] : []));
  return texts.length === 0 ? result : readable(texts.join("\n"));
}

/**
 * A session's facts, as far as a snapshot holds them. Asking for one that was not loaded gives nothing and is noted:
 * the step's result is then discarded, and it runs again with that fact loaded. Asking for one that is in doubt throws.
 */
export class LoadedFacts implements Facts {
  /** The stored facts are out of date, and must be learnt again from the log. */
  isStale = false;
  wantsWhole = false;
  /** By fact: the entries that were missed, or `all`. */
  #missed: Map<string, Set<string> | "all"> | undefined;
  readonly #book: FactBook | undefined;
  readonly #snapshot: Pick<Snapshot, "session" | "entries">;
  readonly #asked: Needs;
  #prefix: string | undefined;

  constructor(book: FactBook | undefined, snapshot: Pick<Snapshot, "session" | "entries">, asked: Needs) {
    this.#book = book;
    this.#snapshot = snapshot;
    this.#asked = asked;
  }

  get isComplete(): boolean {
    return !this.isStale && !this.#missed;
  }

  get(name: string, key: string): Json | undefined {
    const prefix = this.#open();
    if (prefix === undefined) return undefined;
    const entry = entryKey(prefix, name, key);
    const text = this.#snapshot.entries.get(entry);
    if (text === IN_DOUBT) throw inDoubt(name);
    if (text !== undefined) return JSON.parse(text)[1];
    if (this.#asked.entries?.includes(entry) || this.#asked.prefixes?.includes(`${prefix}${name}/`)) {
      if (this.#snapshot.entries.has(doubtKey(prefix, name))) throw inDoubt(name);
      return undefined;
    }
    this.#missed ??= new Map();
    const missed = this.#missed.get(name) ?? new Set();
    if (missed !== "all") this.#missed.set(name, missed.add(entry));
    return undefined;
  }

  keys(name: string): string[] {
    const prefix = this.#open();
    if (prefix === undefined) return [];
    if (!this.#asked.prefixes?.includes(`${prefix}${name}/`))
      this.#missed = (this.#missed ?? new Map()).set(name, "all");
    const entries = [...this.#snapshot.entries].filter(([key]) => key.startsWith(`${prefix}${name}/`));
    if (entries.some(([, text]) => text === IN_DOUBT)) throw inDoubt(name);
    return entries.map(([, text]): string => JSON.parse(text)[0]).sort();
  }

  /** What was asked for, and what was missed. With `whole`, each fact that was missed is asked for in full. */
  widenedNeeds(whole: boolean): Pick<Needs, "entries" | "prefixes"> {
    const entries = [...(this.#asked.entries ?? [])];
    const prefixes = [...(this.#asked.prefixes ?? [])];
    for (const [name, missed] of this.#missed ?? []) {
      if (missed === "all" || whole || this.wantsWhole || missed.size > MOST_KEYS)
        prefixes.push(`${this.#prefix}${name}/`);
      else entries.push(...missed, doubtKey(this.#prefix ?? "", name));
    }
    return { entries: [...new Set(entries)], prefixes };
  }

  /** The session's prefix, or undefined if nothing can be read. */
  #open(): string | undefined {
    const { session } = this.#snapshot;
    if (session?.resultsAt === undefined || !this.#book) return undefined;
    this.isStale = !factsAreCurrent(session, this.#book);
    this.#prefix ??= factPrefix(session);
    return this.isStale ? undefined : this.#prefix;
  }
}
