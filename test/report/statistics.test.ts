import { expect, test } from "vitest";
import { fewestReviews } from "../../src/audit/report/estimate.js";
import { gammaQuantile } from "../../src/audit/report/gamma.js";
import { ToolTally } from "../../src/audit/report/tally.js";

const TARGET = 0.05;

function reportOf(...groups) {
  const tally = new ToolTally();
  for (const [times, confidence, side, decision] of groups) {
    const hold = decision && { rule: side, decision, fields: [] };
    for (let n = 0; n < times; n++) tally.add({ confidence, side, hold });
  }
  return tally.report("tool", TARGET);
}

test.each([0.5, 1, 3, 40, 5000])("a gamma quantile of shape %d leaves the right area below it", (shape) => {
  for (const probability of [0.003, 0.5, 0.997]) {
    // With x = u², the density has no pole. The midpoint rule then needs no gamma function.
    const area = (end) => {
      const step = Math.sqrt(end) / 50_000;
      let total = 0;
      for (let n = 0.5; n < 50_000; n++) {
        const x = (n * step) ** 2;
        total += Math.exp((shape - 0.5) * Math.log(x / shape) - x + shape) * step;
      }
      return total;
    };
    const quantile = gammaQuantile(probability, 2 * shape, 4 * shape) / 2;
    expect(area(quantile) / area(2 * shape + 60)).toBeCloseTo(probability, 5);
  }
});

test("the stated number of clean reviews is enough, and one fewer is not", () => {
  const statusWith = (reviews) => reportOf([reviews, 1, "above", "approved"]).suggestion.status;
  expect(fewestReviews(TARGET)).toBe(116);
  expect([115, 116].map(statusWith)).toEqual(["too_little_data", "suggested"]);
});

test("a spot check stands for its share, also in a band that today's threshold cuts in two", () => {
  const { thresholds } = reportOf(
    [100, 0.72, "below", "approved"],
    [5, 0.78, "above", "approved"],
    [5, 0.78, "above", "edited"],
    [90, 0.78, "above", undefined],
  );
  expect(thresholds).toMatchObject([{ minConfidence: 0.7, calls: 200, reviewed: 110, wrong: 5, errorRate: 0.25 }]);
});

test("no threshold is suggested in a band that nobody has looked at", () => {
  const { suggestion } = reportOf([1, 0.2, "below", "expired"], [500, 0.9, "above", "approved"]);
  expect(suggestion.threshold.minConfidence).toBe(0.9);
});

test("a model that is often wrong at every confidence gets no threshold", () => {
  const { suggestion } = reportOf([50, 0.99, "above", "rejected"], [50, 0.99, "above", "approved"]);
  expect(suggestion.status).toBe("none_meets_target");
});

/** A Lehmer generator. */
function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Ledgers of 3,000 calls whose chance of being wrong is known. A tenth of the holds expire. */
function simulate({ wrongAt, spotCheck, minConfidence = 0.8 }, runs) {
  const random = seeded(20_300_101);
  const seen = { missed: 0, suggested: 0, unsafe: 0 };
  for (let run = 0; run < runs; run++) {
    const tally = new ToolTally();
    const confidences = Array.from({ length: 3000 }, () => 1 - 0.6 * random() ** 2);
    for (const confidence of confidences) {
      const side = confidence < minConfidence ? "below" : "above";
      const decision = random() < 0.1 ? "expired" : random() < wrongAt(confidence) ? "edited" : "approved";
      const isHeld = side === "below" || random() < spotCheck;
      tally.add({ confidence, side, hold: isHeld ? { rule: side, decision, fields: [] } : undefined });
    }
    const truthAt = (threshold) => {
      const through = confidences.filter((confidence) => confidence >= threshold.minConfidence);
      return through.reduce((total, confidence) => total + wrongAt(confidence), 0) / through.length;
    };
    const { thresholds, suggestion } = tally.report("tool", TARGET);
    seen.missed += thresholds.some((each) => truthAt(each) < each.interval.low || truthAt(each) > each.interval.high);
    seen.suggested += suggestion.status === "suggested";
    seen.unsafe += suggestion.status === "suggested" && truthAt(suggestion.threshold) > TARGET;
  }
  return seen;
}

const RUNS = 400;

test.each([
  ["errors fall as confidence rises", { wrongAt: (c) => (1 - c) ** 2, spotCheck: 0.2 }, 0.9],
  ["the threshold cuts a band", { wrongAt: (c) => (1 - c) ** 2, spotCheck: 0.2, minConfidence: 0.75 }, 0.9],
  ["every threshold just misses the target", { wrongAt: () => 0.051, spotCheck: 0.2 }, 0],
  ["the model is wrong when it is sure", { wrongAt: (c) => (c < 0.8 ? 0.002 : 0.1), spotCheck: 0.03 }, 0],
  ["nothing is spot-checked", { wrongAt: (c) => (c < 0.8 ? 0 : 0.1), spotCheck: 0 }, 0],
])("all intervals hold at once in 19 of 20 simulated ledgers: %s", (_name, world, power) => {
  const { missed, suggested, unsafe } = simulate(world, RUNS);
  expect(missed / RUNS).toBeLessThanOrEqual(0.05);
  expect(unsafe / RUNS).toBeLessThanOrEqual(0.025);
  expect(suggested / RUNS).toBeGreaterThanOrEqual(power);
});

test.each([
  ["is half wrong", [15, 0.75, "below", "approved"], [15, 0.75, "below", "rejected"]],
  ["has one review", [1, 0.75, "below", "approved"]],
])("many good calls do not carry a lowest band that %s", (_name, ...band) => {
  const { thresholds, suggestion } = reportOf(...band, [2000, 0.9, "above", "approved"]);
  expect(thresholds[0].interval.high).toBeLessThan(TARGET);
  expect(suggestion.threshold.minConfidence).toBe(0.9);
});

test("the advice says that it leaves out what a rule held", () => {
  const { suggestion } = reportOf([200, 0.9, "above", "approved"], [30, 0.9, undefined, "rejected"]);
  expect(suggestion.message).toContain("This leaves out 30 calls held for another reason, such as a rule.");
});
