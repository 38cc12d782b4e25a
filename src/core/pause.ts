import { clip, sentence } from "../util/text.js";
import type { ActionState } from "./action.js";

/** With neither field, everything. `tool` is a name or a glob. */
export interface PauseScope {
  tenant?: string;
  tool?: string;
}

export interface Pause extends PauseScope {
  by: string;
  reason?: string;
  at: number;
}

/** Pauses and changes of policy have a chain of their own. No session or tenant can have an empty id. */
export const PAUSE_CHAIN = { tenant: "", id: "" };

/** Who pauses a restored ledger. */
export const RESTORED_BY = "countersign:restore";

/** Whether these are the pauses of a restored copy that nobody has resumed yet. */
export function awaitsRestore(pauses: readonly Pause[]): boolean {
  return pauses.some(({ by }) => by === RESTORED_BY);
}

export const INVERSE_PREFIX = "undo:";

/** The first pause that covers the action. A tool's pause covers its inverse. */
export function pauseOver<Scope extends PauseScope>(
  pauses: readonly Scope[],
  { tenant, tool, undoes }: Pick<ActionState, "tenant" | "tool" | "undoes">,
  matcher: (globs: string[]) => (tool: string) => boolean,
): Scope | undefined {
  const name = undoes === undefined ? tool : tool.slice(INVERSE_PREFIX.length);
  return pauses.find((pause) => (pause.tenant ?? tenant) === tenant && (!pause.tool || matcher([pause.tool])(name)));
}

export function sameScope(left: PauseScope, right: PauseScope): boolean {
  return left.tenant === right.tenant && left.tool === right.tool;
}

/** A second pause of one scope adds its reason to the first. Only that of a restored copy replaces it. */
export function pausesAfter(
  pauses: readonly Pause[],
  { type, scope, by, reason, at }: { type: "paused" | "resumed"; scope: PauseScope } & Omit<Pause, keyof PauseScope>,
): Pause[] {
  const others = pauses.filter((pause) => !sameScope(pause, scope));
  if (type === "resumed") return others;
  const first = by === RESTORED_BY ? undefined : pauses.find((pause) => sameScope(pause, scope));
  if (!first) return [...others, { ...scope, by, reason, at }];
  const earlier = first.reason ? `${sentence(clip(first.reason, 2000))} ` : "";
  return [...others, { ...first, reason: `${earlier}${by} adds: ${reason}` }];
}

export function describePause({ tool, reason }: Pause): string {
  return `An operator has paused ${tool === undefined ? "all tools" : "this tool"}.${reason ? ` ${sentence(reason)}` : ""}`;
}
