import { gammaQuantile } from "./gamma.js";
import type { Band, Threshold } from "./types.js";

// Fixed before any data is seen: the intervals are widened for exactly this many tries.
const EDGES = [0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95];

/** Lowest first. Their lower edges are the thresholds that the report tries. */
export const BANDS: readonly Band[] = EDGES.map((from, index) => ({ from, to: EDGES[index + 1] ?? 1 }));

export const LEVEL = 0.95;

// Split between both ends of every threshold's interval, so that whichever is picked afterwards still holds.
const TAIL = (1 - LEVEL) / 2 / BANDS.length;

// Past this share, a single figure would pass off what was reviewed as the whole.
const MOST_UNSAMPLED = 0.05;

/** Calls that all had the same chance of being reviewed: one band's, either held for low confidence or let through. */
export interface Stratum {
  /** The lower edge of the band. */
  from: number;
  calls: number;
  reviewed: number;
  wrong: number;
}

/** A band with no calls gives no threshold, since nothing is known of what it would let through. */
export function estimateThresholds(strata: readonly Stratum[]): Threshold[] {
  const all = sum(strata, ({ calls }) => calls);
  return BANDS.filter((band) => strata.some(({ from }) => from === band.from)).map(({ from: minConfidence }) => {
    const above = strata.filter(({ from }) => from >= minConfidence);
    const calls = sum(above, (stratum) => stratum.calls);
    return { minConfidence, calls, share: calls / all, ...estimate(above, calls) };
  });
}

/** Fay and Feuer's gamma interval for a weighted sum of counts. With equal weights it is the exact Poisson interval. */
function estimate(strata: readonly Stratum[], calls: number): Omit<Threshold, "minConfidence" | "calls" | "share"> {
  const sampled = strata
    .filter(({ reviewed }) => reviewed > 0)
    .map((stratum) => ({ ...stratum, weight: stratum.calls / stratum.reviewed }));
  const covered = sum(sampled, (stratum) => stratum.calls);
  const counts = {
    reviewed: sum(sampled, ({ reviewed }) => reviewed),
    wrong: sum(sampled, ({ wrong }) => wrong),
    unsampled: calls - covered,
  };
  if (covered === 0) return { ...counts, errorRate: null, interval: { low: 0, high: 1 } };

  const errors = sum(sampled, ({ wrong, weight }) => wrong * weight);
  const variance = sum(sampled, ({ wrong, weight }) => wrong * weight ** 2);
  const heaviest = Math.max(...sampled.map(({ weight }) => weight));
  const fewest = errors === 0 ? 0 : gammaQuantile(TAIL, errors, variance);
  const most = gammaQuantile(1 - TAIL, errors + heaviest, variance + heaviest ** 2) + counts.unsampled;
  const errorRate = counts.unsampled > MOST_UNSAMPLED * calls ? null : errors / covered;
  return { ...counts, errorRate, interval: { low: fewest / calls, high: Math.min(most / calls, 1) } };
}

/** The smallest sample that can show a rate to be within `target`: equally weighted, and with none wrong. */
export function fewestReviews(target: number): number {
  return Math.ceil(-Math.log(TAIL) / target);
}

function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}
