import type { VNode } from "preact";
import type { PauseScope } from "../../../src/core/pause.js";
import type { Action } from "../../../src/core/views.js";
import type { PauseView } from "../../../src/gate/types.js";
import { isGlob } from "../../../src/util/text.js";
import { type Loaded, useLoad } from "../data/load.js";
import { Notice } from "../parts/states.js";
import { Text } from "../parts/text.js";

export function usePauses(): Loaded<{ pauses: PauseView[] }> {
  return useLoad("v1/pauses", { on: ({ type }) => type === "paused" || type === "resumed" });
}

export function describePaused({ tool, tenant }: PauseScope): string {
  return `${tool ?? "all tools"}, for ${tenant === undefined ? "all tenants" : `the tenant ${tenant}`}`;
}

/** False only where two scopes plainly share no call. Globs are not compared. */
export function mayOverlap(left: PauseScope, right: PauseScope): boolean {
  const tools = [left.tool, right.tool];
  const sharesTenant = left.tenant === undefined || right.tenant === undefined || left.tenant === right.tenant;
  return sharesTenant && (left.tool === right.tool || tools.some((tool) => tool === undefined || isGlob(tool)));
}

export function PausedNotice({ actions }: { actions: Action[] }): VNode | null {
  const { data, error } = usePauses();
  if (error) return <Notice tone="waiting">The pauses could not be read, so one may hold this back.</Notice>;
  const pauses = data?.pauses.filter((pause) => actions.some((action) => mayOverlap(pause, action))) ?? [];
  if (pauses.length === 0) return null;
  return (
    <Notice tone="waiting">
      Paused: <Text>{pauses.map(describePaused).join("; ")}</Text>. If that covers an action, it waits until an admin
      resumes.
    </Notice>
  );
}
