import { count } from "../../util/text.js";
import { estimateThresholds, fewestReviews, LEVEL, type Stratum } from "./estimate.js";
import type { Suggestion, Threshold } from "./types.js";

/** `leftOut` counts the held calls that no threshold decides. */
export function suggest(
  thresholds: readonly Threshold[],
  strata: readonly Stratum[],
  target: number,
  leftOut: number,
): Suggestion {
  const suggestion = choose(thresholds, strata, target);
  if (leftOut === 0 || suggestion.status === "not_applicable") return suggestion;
  const note = `This leaves out ${count(leftOut, "call")} held for another reason, such as a rule.`;
  return { ...suggestion, message: `${suggestion.message} ${note}` };
}

/** The reviews among which one wrong call is to be expected at the target rate. Fewer say nothing of a band. */
function fewestInBand(target: number): number {
  return Math.ceil(1 / target);
}

/** Many good calls above a band must not carry it, so its own reviews have to meet the target too. */
function isSoundBand(strata: readonly Stratum[], from: number, target: number): boolean {
  const [own] = estimateThresholds(strata.filter((stratum) => stratum.from === from));
  return own !== undefined && own.reviewed >= fewestInBand(target) && (own.errorRate ?? 1) <= target;
}

/** The lowest threshold whose whole interval is within the target, and whose own band is sound. */
function choose(thresholds: readonly Threshold[], strata: readonly Stratum[], target: number): Suggestion {
  const [lowest] = thresholds;
  if (!lowest) {
    const message = "No threshold applies: its calls have no confidence, or are held whatever their confidence.";
    return { status: "not_applicable", message };
  }
  const goal = `the target of ${percent(target)}`;
  const within = thresholds.filter(({ interval }) => interval.high <= target);
  const threshold = within.find(({ minConfidence }) => isSoundBand(strata, minConfidence, target));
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
  if (within.length > 0) {
    const message =
      `Too little data to suggest a threshold. On average the calls meet ${goal}, but a threshold's lowest band ` +
      `must meet it too, on at least ${fewestInBand(target)} reviews of its own.`;
    return { status: "too_little_data", message };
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
