import type { ActionRecord } from "./action.js";
import type { DeliveryMark } from "./delivery.js";
import type { SealedEvent } from "./events.js";
import type { Pause } from "./pause.js";
import type { Requests } from "./requests.js";
import type { Calendar, FactBook, Facts, Measures, MeterDefinition } from "./rulebook.js";

/** What a store must lock and load before a step runs. */
export interface Needs {
  action?: string;
  /** A second action of the same session. */
  linked?: string;
  /** The steps of a plan. */
  steps?: string[];
  /** Its lock covers its actions, and the keys that only it files them under. */
  session?: { tenant: string; id: string };
  identities?: string[];
  counters?: { id: string; windowMs?: number }[];
  /** Entries by key. Each key is locked, whether or not it exists. */
  entries?: string[];
  /** Every entry whose key starts with one of these. They are not locked, so the session's lock must cover them. */
  prefixes?: string[];
  /** The step may change the meters or the pauses, so no other step may run beside it. */
  exclusive?: boolean;
  /** Its writes may be lost in a power cut, so its caller need not wait for the disk. */
  lazy?: boolean;
}

/** Text under a key: facts, tokens, runs and the like. Keys hold no NUL, and sort by their UTF-8 bytes. */
export interface Entry {
  key: string;
  text: string;
}

export interface EntryChange {
  key: string;
  /** Null deletes it. */
  text: string | null;
}

export interface Session {
  tenant: string;
  id: string;
  /** The number of events in its chain. */
  length: number;
  /** The hash of the last one. */
  head: string;
  /** Where in the chain its latest write was executed. */
  lastWriteIndex: number;
  /** If that write is a plan's step: the plan, and where the last write that is not one of its steps was executed. */
  latestPlan?: { id: string; writeBefore: number };
  /** Where in the chain the latest-proposed of its executed writes was proposed. */
  lastWriteProposedIndex?: number;
  /** The endings that have been delivered, for as long as they could otherwise be collected. */
  delivered?: DeliveryMark[];
  /** Where in the chain a write that is no inverse last started or executed. */
  lastWorkIndex?: number;
  /** Live and executed actions, by tool. */
  calls: [tool: string, count: number][];
  /** Live writes that were held for a person. */
  held?: number;
  /** It has been shown what an untrusted tool gave. */
  tainted?: boolean;
  /** Where in the chain its results last changed. */
  resultsAt?: number;
  /** The definitions and the results that its stored facts were learnt from. */
  learnt?: { digest: string; at: number };
}

/** What names a session. */
export type SessionKey = Pick<Session, "tenant" | "id">;

/** The same as one text, for a map. Ids hold no control characters. */
export function keyOfSession({ tenant, id }: SessionKey): string {
  return `${tenant}\n${id}`;
}

/** One row of the index that finds earlier actions. */
export interface IdentityLink {
  identity: string;
  actionId: string;
}

export interface Counter {
  id: string;
  /** An exact decimal: every reserved charge, and every dated one after `since`. */
  total: string;
  since: number;
}

/** A dated charge, queued to leave its counter when the window rolls past it. */
export interface WindowEntry {
  counter: string;
  at: number;
  actionId: string;
  amount: string;
}

/** A meter that the ledger keeps up to date. Every process charges all of them, whatever its own policy says. */
export interface MeterRecord {
  /** Never reused. It prefixes the ids of the meter's counters. */
  id: number;
  key: string;
  /** False until the ledger's history has been charged to it. */
  ready: boolean;
  /** When a gate whose policy uses it last renewed it. */
  seenAt: number;
}

export interface MeterTable {
  /** Rises with every change to the table. */
  version: number;
  meters: MeterRecord[];
}

export interface Meter extends MeterRecord, MeterDefinition, Measures {
  covers(tool: string): boolean;
  /** Present with `period`. */
  calendar?: Calendar;
}

export interface Snapshot {
  action?: ActionRecord;
  linked?: ActionRecord;
  /** Those asked for that exist, in order. */
  steps?: ActionRecord[];
  /** Absent when it was not asked for, or has no events yet. */
  session?: Session;
  /** The actions linked to the identities asked for, newest first. */
  matches: { identity: string; action: ActionRecord }[];
  /** The counters asked for that exist, each with the amounts of its entries dated `windowMs` ago or earlier. */
  counters: (Counter & { lapsed: string[] })[];
  /** The entries asked for that exist, by key. */
  entries: ReadonlyMap<string, string>;
  meterTable: MeterTable;
  pauses: Pause[];
  /** Whether any action's `dueAt` has come. */
  hasOverdue: boolean;
}

export interface Document {
  digest: string;
  text: string;
}

/** What a store must write, all or nothing. */
export interface Writes {
  /** In place of all the rest: several steps' writes in order, each with the snapshot that it saw. */
  sequence?: { writes: Writes; snapshot: Snapshot }[];
  action?: ActionRecord;
  linked?: ActionRecord;
  session?: Session;
  /** The action whose earlier events lose their content. */
  erase?: string;
  events?: SealedEvent[];
  link?: IdentityLink[];
  unlink?: IdentityLink[];
  /** Saving a counter drops its entries dated `since` or earlier. */
  counters?: Counter[];
  /** `dequeue` is applied before `enqueue`. */
  dequeue?: WindowEntry[];
  enqueue?: WindowEntry[];
  documents?: Document[];
  /** The entries whose keys start with one of these are deleted, before `entries` is applied. */
  dropEntries?: string[];
  entries?: EntryChange[];
  meterTable?: MeterTable;
  pauses?: Pause[];
  /** The counters and entries whose ids start with one of these are deleted. */
  dropCounters?: string[];
}

export interface Decided<T> {
  value: T;
  writes?: Writes;
}

/** A snapshot with the time, and the meters and the pause that cover the action. */
export interface World extends Snapshot {
  now: number;
  /** When this process last saw the clock jump, or -Infinity. */
  jumpedAt: number;
  meters: Meter[];
  requests: Requests;
  pause: Pause | undefined;
  factBook?: FactBook;
  facts: Facts;
  /** What the step records gives no notice. */
  isQuiet?: boolean;
}

/** Synchronous and pure, and it leaves its snapshot as it found it. One that throws writes nothing. */
export type Step<T> = (world: World) => Decided<T>;

/** For a step that asked for an action which its caller has already seen. Actions are never deleted. */
export function subjectOf({ action }: Snapshot): ActionRecord {
  if (!action) throw new Error("The step's action is missing from the ledger.");
  return action;
}
