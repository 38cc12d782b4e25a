import type { ActionState } from "../../core/action.js";
import { likelyCounter } from "../../core/charges.js";
import { type DeliveryMark, withMarks } from "../../core/delivery.js";
import type { SealedEvent } from "../../core/events.js";
import { LoadedFacts } from "../../core/facts.js";
import { pauseOver } from "../../core/pause.js";
import { MOST_UPCOMING, type Prepared, type Request, Requests } from "../../core/requests.js";
import type { Call, FactBook, Rulebook } from "../../core/rulebook.js";
import { inverseKeys } from "../../core/same-action.js";
import type { Decided, Meter, Needs, Snapshot, Step, WindowEntry, World } from "../../core/step.js";
import { gateClosed } from "../../util/errors.js";
import { matcher } from "../../util/globs.js";
import type { Ledger } from "./ledger.js";
import { relearn } from "./relearn.js";

/** Whose action a step is about. Without an id, it is about one that is not stored yet. */
export type Subject = Pick<ActionState, "tenant" | "session" | "tool" | "principal" | "undoes" | "hold"> & {
  id?: string;
};

export interface StepOptions<T> {
  identities?: string[];
  /** For a step that applies limits: their meters are first brought up to date. */
  rulebook?: Rulebook;
  /** The call that the step charges. It saves an attempt where a limit has `by`. */
  call?(): Call;
  /** The step will probably change no charge, so no counter is locked for it unless it asks for one. */
  keepsCharges?: boolean;
  /** For a step that records a result. The default is the rulebook's. */
  factBook?: FactBook;
  /** Whether the step's answer may be given before its writes reach the disk. Never where a limit counts the action. */
  lazyIf?(value: T): boolean;
  /** For a step on a whole plan, which may have any tools: the ids of its stored steps, or the calls of new ones. */
  plan?: Pick<Needs, "steps"> & { calls?: Call[] };
}

type Missing =
  | { missing: "meters"; misdated?: number[] }
  | { missing: "durability" }
  | { missing: "facts"; facts: LoadedFacts }
  | { missing: "requests"; unmet: Request[] }
  | { missing: "matches"; keys: string[] };

/** `marks` are the deliveries that its writes record too. */
type Attempted<T> = Missing | { missing?: undefined; decided: Decided<T>; marks: readonly DeliveryMark[] };

/** What one attempt asks its store for, and the meters that this rests on. */
interface Load {
  needs: Needs & Required<Pick<Needs, "session">>;
  prepared: Prepared;
  meters: Meter[];
  metersVersion: number;
}

/** A rule that is still finding new keys after this many attempts is given those facts whole. */
const ATTEMPTS_BY_KEY = 6;

/** Load, decide, append. What must be loaded is only known once a step has run, so it grows from one attempt to the next. */
export class Transaction<T> {
  readonly #ledger: Ledger;
  readonly #subject: Subject;
  readonly #options: StepOptions<T>;
  readonly #factBook: FactBook | undefined;
  #identities: string[] | undefined;
  #mayBeLazy: boolean;
  #facts: Pick<Needs, "entries" | "prefixes"> | undefined;
  #factAttempts = 0;
  readonly #counters: Prepared["counters"] = [];
  readonly #keys: string[] = [];
  #windows: Map<string, WindowEntry[]> | undefined;

  constructor(ledger: Ledger, subject: Subject, options: StepOptions<T> = {}) {
    this.#ledger = ledger;
    this.#subject = subject;
    this.#options = options;
    this.#factBook = options.factBook ?? options.rulebook?.facts;
    this.#identities = options.identities;
    this.#mayBeLazy = options.lazyIf !== undefined;
  }

  /** Undefined, with nothing written, if the step needed more than was loaded. The caller then attempts it again. */
  async attempt(step: Step<T>): Promise<Decided<T> | undefined> {
    const { meters, store, deliveries, changes } = this.#ledger;
    const { rulebook, plan } = this.#options;
    if (rulebook && !meters.areCurrent(rulebook)) {
      const tool = plan ? undefined : this.#subject.tool;
      do await meters.ensure(rulebook, tool);
      while (!meters.areCurrent(rulebook, tool));
    }
    const load = this.#nextLoad();
    const result = await store.transact(load.needs, (snapshot, now) => this.#decide(step, load, snapshot, now));
    if (result.missing) return void (await this.#supply(result));

    const { writes } = result.decided;
    const events = writes?.sequence?.flatMap((part) => part.writes.events ?? []) ?? writes?.events;
    if (events && result.marks.length > 0) deliveries.forget(load.needs.session, result.marks);
    for (const { body } of events ?? []) changes.announce(body.actionId);
    return result.decided;
  }

  #nextLoad(): Load {
    const subject = this.#subject;
    const { plan, rulebook, keepsCharges } = this.#options;
    const known = this.#ledger.meters;
    const meters = plan ? known.all : known.covering(subject, rulebook !== undefined);
    const counters = keepsCharges ? this.#counters : this.#withLikelyCounters(meters);
    const keys = this.#keys;
    const needs = {
      entries: this.#facts?.entries,
      prefixes: this.#facts?.prefixes,
      action: subject.id,
      linked: subject.undoes,
      steps: plan?.steps,
      session: { tenant: subject.tenant, id: subject.session },
      identities: keys.length === 0 ? this.#identities : [...(this.#identities ?? []), ...keys],
      counters,
      lazy: this.#mayBeLazy && meters.length === 0,
    };
    return { needs, prepared: { counters, keys, windows: this.#windows }, meters, metersVersion: known.version };
  }

  #withLikelyCounters(meters: Meter[]): Prepared["counters"] {
    const { plan, call } = this.#options;
    const counters = this.#counters.slice();
    const now = this.#ledger.store.now();
    for (const meter of meters) {
      const calls = plan ? (plan.calls ?? []).filter(({ tool }) => meter.covers(tool)) : [call?.()];
      for (const each of calls) {
        const id = likelyCounter(meter, this.#subject, now, each);
        if (id && !counters.some((counter) => counter.id === id)) counters.push({ id, windowMs: meter.windowMs });
      }
    }
    return counters;
  }

  #decide(step: Step<T>, load: Load, snapshot: Snapshot, now: number): Decided<Attempted<T>> {
    const ledger = this.#ledger;
    const { rulebook, lazyIf } = this.#options;
    if (snapshot.meterTable.version !== load.metersVersion) return { value: { missing: "meters" } };
    const misdated = rulebook && ledger.meters.findMisdated(rulebook, { counters: snapshot.counters, now });
    if (misdated?.length) return { value: { missing: "meters", misdated } };
    const marks = ledger.deliveries.of(load.needs.session);
    const world = this.#worldOf(snapshot, now, load, marks);
    const keys = world.matches.length === 0 ? [] : inverseKeys(world).filter((key) => !this.#identities?.includes(key));
    if (keys.length > 0) return { value: { missing: "matches", keys } };

    let decided: Decided<T>;
    try {
      decided = step(world);
    } catch (error) {
      const missing = missingIn(world);
      if (!missing) throw error;
      return { value: missing };
    }
    const missing = missingIn(world);
    if (missing) return { value: missing };
    const { writes } = decided;
    if (writes?.action && writes.events?.some(isClaim)) {
      if (!ledger.mayClaim) throw gateClosed();
      ledger.clock.noteClaim(writes.action);
    }
    if (load.needs.lazy && writes && !lazyIf?.(decided.value)) return { value: { missing: "durability" } };
    return { value: { decided, marks }, writes };
  }

  #worldOf(
    snapshot: Snapshot,
    now: number,
    { needs, prepared, meters }: Load,
    marks: readonly DeliveryMark[],
  ): World & { facts: LoadedFacts } {
    const { action, linked, steps, session, matches, counters, entries, meterTable, pauses, hasOverdue } = snapshot;
    const { keys } = prepared;
    return {
      action,
      linked,
      steps,
      session: session && marks.length > 0 ? withMarks(session, marks, now) : session,
      matches: keys.length === 0 ? matches : matches.filter(({ identity }) => !keys.includes(identity)),
      counters,
      entries,
      meterTable,
      pauses,
      hasOverdue,
      now,
      jumpedAt: this.#ledger.clock.observe(now),
      meters,
      requests: new Requests(prepared, matches),
      pause: pauseOver(pauses, this.#subject, matcher),
      factBook: this.#factBook,
      facts: new LoadedFacts(this.#factBook, snapshot, needs),
    };
  }

  async #supply(result: Missing): Promise<void> {
    const { meters, store } = this.#ledger;
    const { tenant, session: id } = this.#subject;
    switch (result.missing) {
      case "meters":
        meters.noteMisdated(result.misdated ?? []);
        return meters.refresh();
      case "durability":
        this.#mayBeLazy = false;
        return;
      case "matches":
        this.#identities = [...(this.#identities ?? []), ...result.keys];
        return;
      case "facts":
        if (result.facts.isStale && this.#factBook) return relearn(store, this.#factBook, { tenant, id });
        this.#facts = result.facts.widenedNeeds(++this.#factAttempts > ATTEMPTS_BY_KEY);
        return;
      case "requests":
        for (const request of result.unmet) await this.#prepare(request);
    }
  }

  async #prepare(request: Request): Promise<void> {
    if (request.kind === "counter") this.#counters.push({ id: request.id, windowMs: request.windowMs });
    else if (request.kind === "key") this.#keys.push(request.id);
    else {
      this.#windows ??= new Map();
      this.#windows.set(request.id, await this.#ledger.store.windowEntries(request.id, request.after, MOST_UPCOMING));
    }
  }
}

function missingIn({ facts, requests: { unmet } }: World & { facts: LoadedFacts }): Missing | undefined {
  if (!facts.isComplete) return { missing: "facts", facts };
  return unmet.length > 0 ? { missing: "requests", unmet } : undefined;
}

function isClaim({ body }: SealedEvent): boolean {
  return body.actionId !== undefined && body.state.status === "running" && body.state.attempt !== undefined;
}
