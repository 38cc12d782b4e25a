import { expect } from "vitest";

/** Ids, tokens, digests and times, which differ from run to run. */
const VARYING = [/\b(?:act|run)_[0-9a-z]{8,}/, /\bcs_[\w-]+/, /\b[0-9a-f]{64}\b/, /\b\d{4}-\d\d-\d\dT[\d:.]+Z/];
const ANY_VARYING = new RegExp(VARYING.map(({ source }) => source).join("|"), "g");

/** Compares what commands print with what a page shows. There, `...` stands for any lines, or any part of one line. */
export class Transcript {
  #realValues = new Map();

  matches(printed, shown) {
    return patternOf(shown).test(endedLine(printed));
  }

  expect(command, printed, shown) {
    const match = patternOf(shown).exec(endedLine(printed));
    // The two differ, so this fails, with a diff.
    if (!match) expect(printed, `$ ${command}`).toBe(shown);
    for (const [index, value] of (shown.match(ANY_VARYING) ?? []).entries()) {
      if (!this.#realValues.has(value)) this.#realValues.set(value, match[index + 1]);
    }
  }

  /** Replaces each id, token or digest that the page has shown with the one that was printed in its place. */
  withRealValues(text) {
    return text.replace(ANY_VARYING, (value) => this.#realValues.get(value) ?? value);
  }
}

/** Some programs, such as curl, do not end their last line. */
const endedLine = (text) => text.replace(/(?<=[^\n])$/, "\n");

function patternOf(shown) {
  const literals = shown.split(ANY_VARYING).map((text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  const groups = (shown.match(ANY_VARYING) ?? []).map(
    (value) => `(${VARYING.find((kind) => kind.test(value)).source})`,
  );
  const pattern = literals
    .map((literal, index) => literal + (groups[index] ?? ""))
    .join("")
    .replace(/^(\\\.){3}\n/gm, "[^]*")
    .replace(/(\\\.){3}/g, ".*");
  return new RegExp(`^${pattern}$`);
}
