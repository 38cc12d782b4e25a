import type { ActionRecord, ActionState } from "../core/action.js";
import type { ActionEventBody, ParsedEvent, SealedEvent } from "../core/events.js";
import type { RawAction, RawEvent, RawHead } from "../core/integrity.js";
import type { Status } from "../core/lifecycle.js";
import type { WouldHave } from "../core/observe.js";
import type { Pause } from "../core/pause.js";
import type { Decided, Entry, Needs, Snapshot, WindowEntry } from "../core/step.js";
import { CountersignError } from "../util/errors.js";

export type StoreStep<T> = (snapshot: Snapshot, now: number) => Decided<T>;

/** A row with its place in the order of writing. */
export type Numbered<T> = T & { seq: number };

export interface Page {
  /** Only rows that come after the one with this `seq`, in the order asked for. */
  after?: number;
  limit: number;
}

export interface ActionSelection {
  /** Of each plan, only the first step that has one of these statuses and this tool. */
  foldPlans?: boolean;
  statuses?: readonly Status[];
  tenant?: string;
  /** Any of these. It must not be empty. */
  tenants?: readonly string[];
  session?: string;
  tool?: string;
  principal?: string;
  /** Any of these. It must not be empty, and no index finds it. */
  wouldHave?: readonly WouldHave[];
}

export interface ActionQuery extends Page, ActionSelection {
  /** The default is `oldest`. `expiry` goes by `dueAt`, then `seq`, and leaves out what has no `dueAt`. */
  order?: "oldest" | "newest" | "expiry";
  /** With `expiry`: the `dueAt` of the row that `after` names. */
  afterDueAt?: number;
  /** Gives each action's events too, oldest first. */
  withEvents?: boolean;
}

export type ListedAction = Numbered<{ action: ActionRecord; events?: ParsedEvent[] }>;

/** An action without its text. `bytes` is the size of that text. */
export type ActionHead = Numbered<
  Record<"id" | "tenant" | "session" | "tool" | "principal", string> & { status: Status; bytes: number }
>;

export interface StateQuery extends Pick<ActionSelection, "tenant" | "tenants" | "tool"> {
  /** Only actions whose id sorts before this. */
  below: string;
  limit: number;
}

export interface StatePage {
  /** An action that was never held may be given as it was proposed. */
  states: ActionState[];
  /** The last id that was looked at, selected or not. Undefined if none was left. */
  lastId: string | undefined;
}

export interface EventQuery extends Page {
  actionId?: string;
  session?: string;
  /** Its events, and those of pauses. No index finds them, so bound the scan with `upTo`. */
  tenant?: string;
  /** The last `seq` to look at. It must be no later than one that the store has given. */
  upTo?: number;
}

/** What an event is about, without its text. A pause's has no action. */
export type EventHead = Numbered<{ tenant: string; actionId: string | null }>;

export interface EntryQuery {
  prefix: string;
  /** Only keys that sort after this one. */
  after?: string;
  limit: number;
}

/** An event, with its action as that stands at the same moment. The events of a page share that object. */
export type StoredEvent = Numbered<{ event: SealedEvent; action: ActionRecord | undefined }>;

/** The ledger as of one moment, unparsed, since any of it may be damaged. */
export interface Frozen {
  /** By session id: that id's events in the order of writing, and the heads of its chains before or after them. */
  chains(): AsyncIterable<(RawHead | RawEvent)[]>;
  /** By action id: the action's row, then its events in the order of writing. */
  histories(): AsyncIterable<(RawAction | RawEvent)[]>;
  pauses(): Promise<string | undefined>;
  close(): Promise<void>;
}

/** Reads take no lock, and see only what has been committed. */
export interface Reads {
  action(id: string): Promise<ActionRecord | undefined>;
  /** A page may be cut short to bound its memory, so only an empty one is the last. */
  actions(query: ActionQuery): Promise<ListedAction[]>;
  actionHead(id: string): Promise<ActionHead | undefined>;
  /** Oldest first. The status must not be `executed`, which no index finds. */
  actionHeads(status: Status, page: Page): Promise<ActionHead[]>;
  /** The highest id first. `limit` counts the actions that are looked at, so a page is quick however few it selects. */
  actionStates(query: StateQuery): Promise<StatePage>;
  /** The events of these actions without their content, oldest first, and paged like `actions`. */
  eventBodies(actionIds: readonly string[], page: Page): Promise<Numbered<{ body: ActionEventBody }>[]>;
  countActions(selection: ActionSelection): Promise<number>;
  /** Oldest first, and paged like `actions`. A reader that goes on from the last `seq` it saw misses none. */
  events(query: EventQuery): Promise<StoredEvent[]>;
  /** The same order and promise as `events`, for a reader that only wants to know what has changed. */
  eventHeads(page: Required<Page>): Promise<EventHead[]>;
  /** A `seq` from which a reader sees every event that is committed from now on. */
  lastEventSeq(): Promise<number>;
  entry(key: string): Promise<string | undefined>;
  /** By key, and paged like `actions`. */
  entries(query: EntryQuery): Promise<Entry[]>;
  /** The first ids that start with the prefix, and come after `after`. */
  counterIds(prefix: string, limit: number, after?: string): Promise<string[]>;
  /** A counter's oldest charges that are dated after a time. */
  windowEntries(counter: string, after: number, limit: number): Promise<WindowEntry[]>;
  /** Actions whose `dueAt` has come, soonest first. A damaged one is left out. */
  overdue(limit: number): Promise<ActionRecord[]>;
  document(digest: string): Promise<string | undefined>;
  pauses(): Promise<Pause[]>;
}

/** Locks, loads and writes. It holds no rule. Every error is a `CountersignError`. */
export interface Store extends Reads {
  /** Resolves once the step's writes are durable. The step may be run more than once, and only the last run counts. */
  transact<T>(needs: Needs, step: StoreStep<T>): Promise<T>;
  /** The clock that steps are given. */
  now(): number;
  /** Calls `listener` when another process has changed an action. A notice may be lost, and SQLite gives none. */
  onChange?(listener: (actionId: string) => void): void;
  /** Writers are not held up while it is open. */
  freeze(): Promise<Frozen>;
  /** Copies the ledger, as of one moment, to a file that does not exist yet. The copy is paused. */
  backup(path: string): Promise<void>;
  /** Drops stale copies of erased content from the store's files. False if a reader kept it from finishing. */
  scrub(): Promise<boolean>;
  /** Commits the steps that are waiting, if it can at once, and refuses later ones. */
  close(): Promise<void>;
}

/** The reads that the doors may use. */
export type LedgerReader = Pick<
  Reads,
  "action" | "actionHead" | "actions" | "countActions" | "document" | "events" | "lastEventSeq"
>;

/** Every row of a paged read, a page at a time. */
export async function* pages<Row extends { seq: number }>(
  read: (page: Page) => Promise<Row[]>,
  after = 0,
): AsyncGenerator<Row[]> {
  for (let last = after; ; ) {
    const rows = await read({ after: last, limit: 500 });
    if (rows.length === 0) return;
    yield rows;
    last = rows.at(-1)?.seq ?? last;
  }
}

/** All of one action's events, oldest first. */
export async function historyOf(ledger: LedgerReader, actionId: string): Promise<StoredEvent[]> {
  const history: StoredEvent[] = [];
  for await (const rows of pages((page) => ledger.events({ ...page, actionId }))) history.push(...rows);
  return history;
}

/** The keys that start with a prefix are those from the first bound up to the second. Its last character is ASCII. */
export function prefixRange(prefix: string): [from: string, below: string] {
  return [prefix, prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1)];
}

export function tooNew(name: string, format: number, newestKnown: number): CountersignError {
  return new CountersignError(
    "ledger_too_new",
    `The ledger ${name} is from a newer version of Countersign: it has format ${format}, and this version ` +
      `reads up to ${newestKnown}. It was left untouched. Upgrade Countersign.`,
  );
}
