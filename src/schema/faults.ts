import { formatPath, type Path } from "../util/json.js";
import type { Problem } from "../util/problems.js";
import { clip } from "../util/text.js";

/** A validator's error, in one form for every library. */
export interface Fault extends Problem {
  /** Set where the value has the wrong type, is not one of the constants, or is absent. */
  kind?: "type" | "constant" | "missing";
  /** For a union that failed, the faults of each branch. They are made on demand, since nested unions multiply them. */
  branches?(): Fault[][];
}

/** Far more than a message shows. */
export const MOST_FAULTS = 100;

export const UNDECLARED = "is not a field of this tool. Leave it out.";

/** The problems to report. A failed union is explained by the branch that the value most plausibly means. */
export function explain(faults: Fault[]): Problem[] {
  const problems: Problem[] = [];
  const add = (fault: Fault): void => {
    if (problems.length >= MOST_FAULTS) return;
    const candidates = likeliestBranches(fault.branches?.() ?? [], fault.path);
    const firsts = candidates.flatMap(([first]) => first ?? []);
    const inner = candidates.length === 1 ? candidates[0] : candidates.find(([first]) => isInnerUnion(first, fault));
    if (inner?.length) inner.forEach(add);
    else
      problems.push({
        path: fault.path,
        message: firsts.length > 0 ? alternatives(firsts, fault.path) : fault.message,
      });
  };
  faults.forEach(add);
  return problems;
}

function isInnerUnion(fault: Fault | undefined, union: Fault): boolean {
  return fault?.branches !== undefined && fault.path.length > union.path.length;
}

/** Those of the right type, and among them those whose tags match and whose required fields are there. */
function likeliestBranches(branches: Fault[][], place: Path): Fault[][] {
  const isWrongType = ({ path, kind }: Fault): boolean => kind !== undefined && path.length === place.length;
  const isOtherForm = ({ path, kind }: Fault): boolean =>
    (kind === "constant" || kind === "missing") && path.length === place.length + 1;
  return [isWrongType, isOtherForm].reduce((rest, rulesOut) => {
    const kept = rest.filter((faults) => !faults.some(rulesOut));
    return kept.length > 0 ? kept : rest;
  }, branches);
}

function alternatives(faults: Fault[], place: Path): string {
  const reasons = faults.map(({ path, message }) => `${formatPath(path.slice(place.length))} ${message}`.trim());
  const distinct = [...new Set(reasons)];
  const text = distinct.every((reason) => reason.startsWith("must be "))
    ? `must be ${distinct.map((reason) => reason.slice("must be ".length)).join(" or ")}`
    : `fits none of its allowed forms: ${distinct.join("; or ")}`;
  return clip(text, 600);
}
