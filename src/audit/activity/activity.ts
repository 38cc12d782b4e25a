import type { Calendar } from "../../core/rulebook.js";
import { iso } from "../../core/views.js";
import { calendarFor } from "../../policy/calendar.js";
import type { Store } from "../../store/store.js";
import { DAY, HOUR, MINUTE } from "../../util/duration.js";
import { entry, medianAndP90 } from "../report/tally.js";
import { chosenCalls } from "./calls.js";
import type { Summary } from "./summary.js";
import type { Activity, CallFilter } from "./types.js";

export interface ActivityOptions extends CallFilter {
  step?: "day" | "hour";
  signal?: AbortSignal;
}

const WAIT_BOUNDS_MS = [MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 8 * HOUR];

export async function activity(store: Store, options: ActivityOptions): Promise<Activity> {
  const { timeZone = "UTC", step = "day", signal } = options;
  const tally = new ActivityTally(new Periods(calendarFor("day", timeZone), step));
  for await (const calls of chosenCalls(store, options, { signal })) {
    for (const call of calls) tally.add(call);
  }
  return { timeZone, ...tally.figures() };
}

function noVerdicts(): Activity["verdicts"] {
  return { allowed: 0, held: 0, denied: 0, invalid: 0, previewed: 0 };
}

class ActivityTally {
  #calls = 0;
  #latest = -Infinity;
  readonly #periods: Periods;
  readonly #verdicts = noVerdicts();
  readonly #rules = new Map<string | null, Activity["rules"][number]>();
  readonly #tools = new Map<string, Activity["tools"][number]>();
  readonly #decisions = { approved: 0, edited: 0, rejected: 0, expired: 0, cancelled: 0, pending: 0 };
  readonly #times: number[] = [];
  readonly #wouldHave = { asked: 0, denied: 0, duplicate: 0 };
  readonly #observed = new Map<string, Activity["observed"][number]>();

  constructor(periods: Periods) {
    this.#periods = periods;
  }

  add({ at, tool, verdict, rule, decision, decisionMs, wouldHave, observedRule }: Summary): void {
    this.#calls += 1;
    this.#latest = Math.max(this.#latest, at);
    this.#verdicts[verdict] += 1;
    this.#periods.around(at).verdicts[verdict] += 1;
    const ofTool = entry(this.#tools, tool, () => ({ tool, held: 0, calls: 0 }));
    ofTool.calls += 1;
    if (verdict === "held") {
      ofTool.held += 1;
      entry(this.#rules, rule, () => ({ rule, held: 0 })).held += 1;
    }
    if (decision) this.#decisions[decision] += 1;
    if (decisionMs !== undefined) this.#times.push(decisionMs);
    if (!wouldHave) return;
    this.#wouldHave[wouldHave] += 1;
    const key = JSON.stringify([wouldHave, tool, observedRule]);
    entry(this.#observed, key, () => ({ wouldHave, tool, rule: observedRule, calls: 0 })).calls += 1;
  }

  figures(): Omit<Activity, "timeZone"> {
    const waits = [...WAIT_BOUNDS_MS, undefined].map((withinMs, index) => {
      const afterMs = WAIT_BOUNDS_MS[index - 1];
      const within = this.#times.filter((ms) => ms > (afterMs ?? -1) && ms <= (withinMs ?? Infinity));
      return { afterMs, withinMs, calls: within.length };
    });
    return {
      calls: this.#calls,
      latest: this.#calls === 0 ? null : iso(this.#latest),
      verdicts: this.#verdicts,
      periods: this.#periods.all(),
      rules: [...this.#rules.values()].sort((a, b) => b.held - a.held),
      tools: [...this.#tools.values()].filter(({ held }) => held > 0).sort((a, b) => b.held - a.held),
      decisions: this.#decisions,
      decisionMs: medianAndP90(this.#times),
      waits,
      wouldHave: this.#wouldHave,
      observed: [...this.#observed.values()].sort((a, b) => b.calls - a.calls),
    };
  }
}

interface Span {
  start: number;
  /** The first moment after it. */
  end: number;
}

/** A zone's days or their hours, each made when a call falls in it. A day may have 23 or 25 hours. */
class Periods {
  readonly #calendar: Calendar;
  readonly #step: "day" | "hour";
  readonly #byStart = new Map<number, Span & { verdicts: Activity["verdicts"] }>();
  /** Calls come nearly in order, so most fall on the day of the one before. */
  #day: Span = { start: 0, end: 0 };

  constructor(calendar: Calendar, step: "day" | "hour") {
    this.#calendar = calendar;
    this.#step = step;
  }

  around(time: number): { verdicts: Activity["verdicts"] } {
    if (time < this.#day.start || time >= this.#day.end) this.#day = this.#dayAround(time);
    let { start, end } = this.#day;
    if (this.#step === "hour") {
      start += Math.floor((time - start) / HOUR) * HOUR;
      end = Math.min(start + HOUR, end);
    }
    return entry(this.#byStart, start, () => ({ start, end, verdicts: noVerdicts() }));
  }

  all(): Activity["periods"] {
    return [...this.#byStart.values()]
      .sort((a, b) => a.start - b.start)
      .map(({ start, end, verdicts }) => ({ since: iso(start), until: iso(end - 1), verdicts }));
  }

  #dayAround(time: number): Span {
    let day = { start: time - 2 * DAY, end: time - 2 * DAY };
    while (day.end <= time) day = { start: day.end, end: this.#calendar.nextAfter(day.end) };
    return day;
  }
}
