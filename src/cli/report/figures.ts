import { HOUR, MINUTE, SECOND } from "../../util/duration.js";
import type { Column } from "../output/table.js";

export function numbers(titles: readonly string[]): Column[] {
  return titles.map((title) => ({ title: title.toUpperCase(), align: "right" }));
}

export function formatTime(ms: number | undefined): string | undefined {
  if (ms === undefined) return undefined;
  if (ms >= 2 * HOUR) return `${Math.round(ms / HOUR)}h`;
  return ms >= 2 * MINUTE ? `${Math.round(ms / MINUTE)}m` : `${Math.round(ms / SECOND)}s`;
}
