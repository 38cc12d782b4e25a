import { count } from "../../util/text.js";
import { fewestReviews, LEVEL, type Stratum } from "./estimate.js";
import type { Suggestion, Threshold } from "./types.js";

/** The lowest threshold whose whole interval is within the target, and whose own band a person has looked at. */
export function suggest(thresholds: readonly Threshold[], strata: readonly Stratum[], target: number): Suggestion {
  const [lowest] = thresholds;
  if (!lowest) {
    const message = "No threshold applies: its calls have no confidence, or are held whatever their confidence.";
    return { status: "not_applicable", message };
  }
  const goal = `the target of ${percent(target)}`;
  const threshold = thresholds.find(
    ({ minConfidence, interval }) =>
      interval.high <= target && strata.some(({ from, reviewed }) => from === minConfidence && reviewed > 0),
  );
  if (threshold) {
    const { minConfidence, share, errorRate, interval, reviewed } = threshold;
    const range = `${percent(LEVEL)} interval ${percent(interval.low)} to ${percent(interval.high)}`;
    const rate = errorRate === null ? `at most ${percent(interval.high)}` : `an estimated ${percent(errorRate)}`;
    const message =
      `minConfidence: ${minConfidence} meets ${goal}. It lets ${percent(share)} of calls through, of which ` +
      `${rate} are wrong (${range}, from ${count(reviewed, "review")}).`;
    return { status: "suggested", message, threshold };
  }
  if (thresholds.every(({ interval }) => interval.low > target)) {
    const message = `No threshold meets ${goal}: people correct or reject more than that at every one.`;
    return { status: "none_meets_target", message };
  }
  const blind = `No review stands for ${count(lowest.unsampled, "call")}: set spotCheck, and decide what is held.`;
  const message =
    `Too little data to show that a threshold meets ${goal}. That takes at least ${fewestReviews(target)} reviews ` +
    `at or above it, and more if some are wrong or few are spot checks. There ${lowest.reviewed === 1 ? "is" : "are"} ` +
    `${lowest.reviewed} in all.${lowest.unsampled > 0 ? ` ${blind}` : ""}`;
  return { status: "too_little_data", message };
}

/** Three significant digits. */
export function percent(share: number): string {
  return `${Number((share * 100).toPrecision(3))}%`;
}
