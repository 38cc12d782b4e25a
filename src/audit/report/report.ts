import type { ActionEventBody } from "../../core/events.js";
import { timeRange } from "../../policy/time-range.js";
import { pages, type Store } from "../../store/store.js";
import { activity } from "../activity/activity.js";
import { type Case, Cases } from "./cases.js";
import { LEVEL } from "./estimate.js";
import { entry, ToolTally } from "./tally.js";
import type { Report, ReportOptions } from "./types.js";

/** Reads the log once, a page at a time. */
export async function report(store: Store, options: ReportOptions): Promise<Report> {
  const { targetErrorRate = 0.05, signal } = options;
  const isWanted = selector(options);
  const cases = new Cases();
  const tallies = new Map<string, ToolTally>();
  const add = (complete: Case | undefined): void =>
    complete && entry(tallies, complete.tool, () => new ToolTally()).add(complete);

  for await (const rows of pages((page) => store.events(page))) {
    signal?.throwIfAborted();
    for (const { event, action } of rows) {
      const { body, contentText } = event;
      if (body.actionId === undefined) continue;
      if (body.type !== "proposed") add(cases.advance(body, action));
      else if (isWanted(body)) add(cases.begin(body, contentText));
    }
  }
  for (const open of cases.rest(store.now())) add(open);

  const tools = [...tallies.keys()].sort().flatMap((tool) => tallies.get(tool)?.report(tool, targetErrorRate) ?? []);
  return { targetErrorRate, level: LEVEL, tools, activity: await activity(store, options) };
}

function selector({ tenant, tenants, tool, ...period }: ReportOptions): (proposed: ActionEventBody) => boolean {
  const { since, until } = timeRange(period);
  return ({ at, state, tenant: owner }) =>
    at >= since &&
    at <= until &&
    owner === (tenant ?? owner) &&
    (tenants?.includes(owner) ?? true) &&
    state.tool === (tool ?? state.tool);
}
