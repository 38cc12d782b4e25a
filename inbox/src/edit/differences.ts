import { diffArrays } from "diff";
import { isObject, type Json, ownValue, type Path } from "../../../src/util/json.js";

/** A side is undefined where the value is absent. A removed item has its old place, and any other its new one. */
export interface Change {
  path: Path;
  before?: Json;
  after?: Json;
}

/** Lists that differ in more items than this are compared place by place. */
const MOST_ALIGNED = 500;

export function changesBetween(before: Json | undefined, after: Json | undefined, path: Path = []): Change[] {
  if (isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => changesBetween(ownValue(before, key), ownValue(after, key), [...path, key]));
  }
  if (Array.isArray(before) && Array.isArray(after)) {
    return align(before, after).flatMap(([from, to]) =>
      changesBetween(before[from ?? -1], after[to ?? -1], [...path, to ?? from ?? 0]),
    );
  }
  return before === after ? [] : [{ path, before, after }];
}

type Places = [from: number | undefined, to: number | undefined];

/** The places of the items that differ. A run of them is taken as changed in place if it has kept its length. */
function align(before: Json[], after: Json[]): Places[] {
  const [oldTexts = [], newTexts = []] = [before, after].map((list) => list.map((item) => JSON.stringify(item)));
  const runs = diffArrays(oldTexts, newTexts, { maxEditLength: MOST_ALIGNED });
  const times = (length: number, at: (index: number) => Places): Places[] => Array.from({ length }, (_, n) => at(n));
  if (!runs) return times(Math.max(before.length, after.length), (n) => [n, n]);
  let [from, to] = [0, 0];
  return runs.flatMap(({ added, removed, count }, index) => {
    const isPaired = runs[index + (removed ? 1 : -1)]?.[removed ? "added" : "removed"];
    const isInPlace = isPaired && runs[index + (removed ? 1 : -1)]?.count === count;
    const [oldStart, newStart] = [from, to];
    if (!added) from += count;
    if (!removed) to += count;
    if (added) return times(count, (n) => [isInPlace ? oldStart - count + n : undefined, newStart + n]);
    return removed && !isInPlace ? times(count, (n) => [oldStart + n, undefined]) : [];
  });
}
