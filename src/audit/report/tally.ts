import type { Case, Held } from "./cases.js";
import { BANDS, estimateThresholds, type Stratum } from "./estimate.js";
import { suggest } from "./suggest.js";
import type { Band, Decisions, ToolReport } from "./types.js";

/** Keys that are data, as in a map by id, would otherwise make the list as long as the log. */
const MOST_FIELDS = 50;

/** One tool's cases. */
export class ToolTally {
  #unseen = 0;
  #leftOut = 0;
  readonly #all = new DecisionTally();
  readonly #rules = new Map<string | null, { all: DecisionTally; bands: Map<Band | null, DecisionTally> }>();
  readonly #strata = new Map<string, Stratum>();

  add({ confidence, side, hold }: Case): void {
    const band = confidence === undefined ? null : (BANDS.findLast(({ from }) => from <= confidence) ?? null);
    if (hold) {
      const rule = entry(this.#rules, hold.rule, () => ({ all: new DecisionTally(), bands: new Map() }));
      for (const tally of [this.#all, rule.all, entry(rule.bands, band, () => new DecisionTally())]) tally.add(hold);
    } else this.#unseen += 1;

    if (!band || !side) {
      this.#leftOut += Number(hold !== undefined);
      return;
    }
    const { from } = band;
    const stratum = entry(this.#strata, `${side} ${from}`, () => ({ from, calls: 0, reviewed: 0, wrong: 0 }));
    const isWrong = hold?.decision === "edited" || hold?.decision === "rejected";
    stratum.calls += 1;
    stratum.reviewed += Number(isWrong || hold?.decision === "approved");
    stratum.wrong += Number(isWrong);
  }

  /** Undefined if there is nothing to tell: no call was held, and none had a confidence. */
  report(tool: string, targetErrorRate: number): ToolReport | undefined {
    if (this.#rules.size + this.#strata.size === 0) return undefined;
    const rules = [...this.#rules].map(([rule, { all, bands }]) => ({
      rule,
      ...all.summary(),
      bands: [null, ...BANDS].flatMap((band) => {
        const tally = bands.get(band);
        return tally ? { band: band && { ...band }, ...tally.summary() } : [];
      }),
    }));
    const strata = [...this.#strata.values()];
    const thresholds = estimateThresholds(strata);
    return {
      tool,
      unseen: this.#unseen,
      ...this.#all.summary(),
      rules: rules.sort((a, b) => b.held - a.held),
      thresholds,
      suggestion: suggest(thresholds, strata, targetErrorRate, this.#leftOut),
    };
  }
}

class DecisionTally {
  readonly #counts = { held: 0, approved: 0, edited: 0, rejected: 0, expired: 0, cancelled: 0, pending: 0 };
  readonly #fields = new Map<string, number>();
  readonly #times: number[] = [];

  add({ decision, fields, decisionMs }: Held): void {
    this.#counts.held += 1;
    this.#counts[decision] += 1;
    if (decision === "edited") for (const field of fields) this.#fields.set(field, (this.#fields.get(field) ?? 0) + 1);
    if (decisionMs !== undefined) this.#times.push(decisionMs);
  }

  summary(): Decisions {
    const fields = [...this.#fields].map(([field, count]) => ({ field, count }));
    return {
      ...this.#counts,
      fields: fields.sort((a, b) => b.count - a.count).slice(0, MOST_FIELDS),
      decisionMs: medianAndP90(this.#times),
    };
  }
}

export function medianAndP90(values: readonly number[]): Decisions["decisionMs"] {
  const sorted = Float64Array.from(values).sort();
  const nearestRank = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return sorted.length === 0 ? null : { median: nearestRank(0.5), p90: nearestRank(0.9) };
}

export function entry<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
