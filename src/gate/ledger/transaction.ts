import type { ActionState } from "../../core/action.js";
import { likelyCounter } from "../../core/charges.js";
import { CounterRequests, MOST_UPCOMING } from "../../core/counter-requests.js";
import { type DeliveryMark, withMarks } from "../../core/delivery.js";
import type { SealedEvent } from "../../core/events.js";
import { LoadedFacts } from "../../core/facts.js";
import { Lookups } from "../../core/lookups.js";
import { pauseOver } from "../../core/pause.js";
import type { Call, FactBook, Rulebook } from "../../core/rulebook.js";
import { inverseKeys } from "../../core/same-action.js";
import type { Decided, Needs, Step, WindowEntry } from "../../core/step.js";
import { gateClosed } from "../../util/errors.js";
import { matcher } from "../../util/globs.js";
import { extend } from "../../util/json.js";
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
  plan?: Pick<Needs, "steps" | "ofSession"> & { calls?: Call[] };
}

type Missing =
  | { missing: "meters" | "durability" }
  | { missing: "facts"; facts: LoadedFacts }
  | { missing: "counters"; requests: CounterRequests }
  | { missing: "matches" | "lookups"; keys: string[] };

/** A rule that is still finding new keys after this many attempts is given those facts whole. */
const ATTEMPTS_BY_KEY = 6;

/** Load, decide, append. What must be loaded is only known once a step has run, so it grows from one attempt to the next. */
export class Transaction<T> {
  readonly #ledger: Ledger;
  readonly #subject: Subject;
  readonly #options: StepOptions<T>;
  #wanted: Pick<Needs, "identities" | "entries" | "prefixes" | "lazy" | "counters">;
  #windows: Map<string, WindowEntry[]> | undefined;
  #lookups: string[] = [];
  #attempts = 0;

  constructor(ledger: Ledger, subject: Subject, options: StepOptions<T> = {}) {
    this.#ledger = ledger;
    this.#subject = subject;
    this.#options = options;
    this.#wanted = { identities: options.identities, lazy: options.lazyIf !== undefined };
  }

  /** Undefined, with nothing written, if the step needed more than was loaded. The caller then attempts it again. */
  async attempt(step: Step<T>): Promise<Decided<T> | undefined> {
    const ledger = this.#ledger;
    const subject = this.#subject;
    const { rulebook, factBook = rulebook?.facts, lazyIf, plan } = this.#options;
    if (rulebook && !ledger.meters.areCurrent(rulebook)) {
      const tool = plan ? undefined : subject.tool;
      do await ledger.meters.ensure(rulebook, tool);
      while (!ledger.meters.areCurrent(rulebook, tool));
    }
    const { version } = ledger.meters;
    const meters = plan ? ledger.meters.all : ledger.meters.covering(subject);
    const session = { tenant: subject.tenant, id: subject.session };
    const { identities, entries, prefixes, lazy } = this.#wanted;
    const counters = [...(this.#wanted.counters ?? [])];
    for (const meter of this.#options.keepsCharges ? [] : meters) {
      const calls = plan ? (plan.calls ?? []).filter(({ tool }) => meter.covers(tool)) : [this.#options.call?.()];
      for (const call of calls) {
        const id = likelyCounter(meter, subject, ledger.store.now(), call);
        if (id && !counters.some((each) => each.id === id)) counters.push({ id, windowMs: meter.windowMs });
      }
    }
    const looked = this.#lookups;
    const needs: Needs = {
      entries,
      prefixes,
      action: subject.id,
      linked: subject.undoes,
      steps: plan?.steps,
      ofSession: plan?.ofSession,
      session,
      identities: looked.length === 0 ? identities : [...(identities ?? []), ...looked],
      counters,
      lazy: lazy && meters.length === 0,
    };

    type Result = Missing | { decided: Decided<T>; marks: readonly DeliveryMark[] };
    const result = await ledger.store.transact<Result>(needs, (loaded, now) => {
      const snapshot =
        looked.length === 0
          ? loaded
          : { ...loaded, matches: loaded.matches.filter(({ identity }) => !looked.includes(identity)) };
      if (snapshot.meterTable.version !== version) return { value: { missing: "meters" } };
      if (rulebook && ledger.meters.findMisdated(rulebook, { counters: snapshot.counters, now }))
        return { value: { missing: "meters" } };
      const keys = inverseKeys(snapshot).filter((key) => !identities?.includes(key));
      if (keys.length > 0) return { value: { missing: "matches", keys } };
      const facts = new LoadedFacts(factBook, snapshot, needs);
      const pause = pauseOver(snapshot.pauses, subject, matcher);
      const requests = new CounterRequests(counters, this.#windows);
      const lookups = new Lookups(looked, loaded.matches);
      const lacking = (): Missing | undefined => {
        if (!facts.isComplete) return { missing: "facts", facts };
        if (lookups.missing.length > 0) return { missing: "lookups", keys: lookups.missing };
        return requests.isComplete ? undefined : { missing: "counters", requests };
      };
      const jumpedAt = ledger.clock.observe(now);
      const world = extend(snapshot, { now, jumpedAt, meters, requests, lookups, pause, factBook, facts });
      const marks = ledger.deliveries.of(session);
      if (world.session && marks.length > 0) world.session = withMarks(world.session, marks, now);
      try {
        const decided = step(world);
        const missing = lacking();
        if (missing) return { value: missing };
        if (decided.writes?.action && decided.writes.events?.some(isClaim)) {
          if (!ledger.mayClaim) throw gateClosed();
          ledger.clock.noteClaim(decided.writes.action);
        }
        if (needs.lazy && decided.writes && !lazyIf?.(decided.value)) return { value: { missing: "durability" } };
        return { value: { decided, marks }, writes: decided.writes };
      } catch (error) {
        const missing = lacking();
        if (!missing) throw error;
        return { value: missing };
      }
    });

    if ("missing" in result) return void (await this.#supply(result, factBook));
    const { writes } = result.decided;
    const events = writes?.sequence?.flatMap((part) => part.writes.events ?? []) ?? writes?.events;
    if (events && result.marks.length > 0) ledger.deliveries.forget(session, result.marks);
    for (const { body } of events ?? []) ledger.changes.announce(body.actionId);
    return result.decided;
  }

  async #supply(result: Missing, factBook: FactBook | undefined): Promise<void> {
    const { tenant, session: id } = this.#subject;
    this.#attempts += 1;
    if (result.missing === "meters") await this.#ledger.meters.refresh();
    else if (result.missing === "counters") await this.#supplyCounters(result.requests);
    else if (result.missing === "lookups") this.#lookups = [...this.#lookups, ...result.keys];
    else if (result.missing === "matches")
      this.#wanted.identities = [...(this.#wanted.identities ?? []), ...result.keys];
    else if (result.missing !== "facts") this.#wanted.lazy = false;
    else if (result.facts.isStale && factBook) await relearn(this.#ledger.store, factBook, { tenant, id });
    else Object.assign(this.#wanted, result.facts.widenedNeeds(this.#attempts > ATTEMPTS_BY_KEY));
  }

  async #supplyCounters({ missingCounters, missingWindows }: CounterRequests): Promise<void> {
    this.#wanted.counters = [...(this.#wanted.counters ?? []), ...missingCounters];
    for (const { counter, after } of missingWindows) {
      this.#windows ??= new Map();
      this.#windows.set(counter, await this.#ledger.store.windowEntries(counter, after, MOST_UPCOMING));
    }
  }
}

function isClaim({ body }: SealedEvent): boolean {
  return body.actionId !== undefined && body.state.status === "running" && body.state.attempt !== undefined;
}
