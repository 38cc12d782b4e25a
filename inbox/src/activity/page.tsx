import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Activity } from "../../../src/audit/activity/types.js";
import { get, seesSeveralTenants, withQuery } from "../data/api.js";
import { now } from "../data/clock.js";
import { type Loaded, useLoad } from "../data/load.js";
import { useKnownNames } from "../data/names.js";
import { linkTo } from "../data/place.js";
import { asOptions, SelectField } from "../parts/fields.js";
import { Sheet } from "../parts/sheet.js";
import { Absent, Empty, NotFresh, useTitle } from "../parts/states.js";
import { linkToCalls } from "./calls.js";
import { HoldCards, ObservedCard, VerdictsCard } from "./cards.js";
import type { LinkTo } from "./figure.js";
import { slotsOf, TIME_ZONE } from "./periods.js";
import { countCalls } from "./words.js";

const PERIODS = [1, 7, 30, 90];

/** The period and the tenant live in the URL, so that coming back from a list keeps them. */
export function ActivityPage({ query }: { query: Record<string, string> }): VNode {
  const days = PERIODS.find((each) => String(each) === query.days) ?? 7;
  const { tenant } = query;
  const [refreshedAt, setRefreshedAt] = useState(0);
  const slots = useMemo(() => slotsOf(days, now.peek()), [days, refreshedAt]);
  const [since, until] = [slots[0]?.start ?? 0, (slots.at(-1)?.end ?? 0) - 1];
  const path = withQuery("v1/activity", {
    tenant,
    since: new Date(since).toISOString(),
    until: new Date(until).toISOString(),
    timeZone: TIME_ZONE,
    step: days === 1 ? "hour" : "day",
  });
  const loaded = useLoad<Activity>(path, { isOnce: true, read: get });
  const activity = loaded.data;
  // A list ends with the last call that was counted, so that later calls do not make it longer than its figure.
  const link: LinkTo = (filter = {}) => {
    const end = Math.min(Number(filter.until ?? until), Date.parse(activity?.latest ?? ""));
    const start = Math.max(Number(filter.since ?? since), since);
    return linkToCalls({ tenant, ...filter, since: start, until: end }, query.days);
  };
  const choose = (key: string, value: string): void =>
    location.replace(linkTo("activity", undefined, { ...query, [key]: value }));
  useTitle("Activity");

  const observed = activity && <ObservedCard activity={activity} link={link} />;
  return (
    <Sheet
      title="Activity"
      lead={`Choose any figure to see its calls. Times are for ${TIME_ZONE.replaceAll("_", " ")}.`}
    >
      <div class="activity-options">
        <SelectField
          label="Period"
          value={days}
          options={PERIODS.map((each) => [each, each === 1 ? "Today" : `Last ${each} days`])}
          onChange={(chosen) => choose("days", chosen)}
        />
        {seesSeveralTenants() && <TenantChoice tenant={tenant} choose={choose} />}
        <Refresh loaded={loaded} onStart={() => setRefreshedAt(now.peek())} />
      </div>
      <p class="unseen" role="status">
        {activity && `${countCalls(activity.calls)} in this period.`}
      </p>
      {!activity && <Absent of={loaded} />}
      {activity?.calls === 0 && (
        <Empty title="No calls in this period">
          <p>Every call that an agent proposes is counted here. A longer period may have some.</p>
        </Empty>
      )}
      {activity && activity.calls > 0 && (
        <>
          <VerdictsCard activity={activity} link={link} slots={slots} unit={days === 1 ? "Hour" : "Day"} />
          {activity.observed.length > 0 && observed}
          <HoldCards activity={activity} link={link} />
          {activity.observed.length === 0 && observed}
        </>
      )}
      <NotFresh of={loaded} />
    </Sheet>
  );
}

function TenantChoice({ tenant, choose }: { tenant?: string; choose(key: string, value: string): void }): VNode | null {
  const known = useKnownNames().data?.tenants ?? [];
  if (known.length < 2 && tenant === undefined) return null;
  const names = [...new Set([...known, tenant ?? []].flat())];
  return (
    <SelectField
      label="Tenant"
      value={tenant ?? ""}
      options={[["", "All tenants"], ...asOptions(names)]}
      onChange={(chosen) => choose("tenant", chosen)}
    />
  );
}

/** The figures cost too much to follow the log, and would move while they are being read. */
function Refresh({ loaded, onStart }: { loaded: Loaded<Activity>; onStart(): void }): VNode {
  const [isBusy, setBusy] = useState(false);
  function refresh(): void {
    if (isBusy) return;
    setBusy(true);
    onStart();
    void loaded.reload().finally(() => setBusy(false));
  }
  return (
    <button type="button" class={isBusy ? "busy" : undefined} onClick={refresh}>
      Refresh
    </button>
  );
}
