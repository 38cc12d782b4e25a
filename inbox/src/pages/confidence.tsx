import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { DECISIONS } from "../../../src/audit/activity/types.js";
import type { Report, ToolReport } from "../../../src/audit/report/types.js";
import type { ActionPage } from "../../../src/gate/types.js";
import { DAY } from "../../../src/util/duration.js";
import { get, seesSeveralTenants, signedIn, withQuery } from "../data/api.js";
import { now } from "../data/clock.js";
import { onChange } from "../data/live.js";
import { useLoad } from "../data/load.js";
import { useKnownNames } from "../data/names.js";
import { asOptions, SelectField } from "../parts/fields.js";
import { Sheet } from "../parts/sheet.js";
import { Absent, Empty, useTitle } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";
import { formatAmount, formatPercent, formatWait } from "../words.js";
import { BandChart, ThresholdChart } from "./confidence-charts.js";

const PERIODS = [7, 30, 90, 0];
const TARGETS = [0.01, 0.02, 0.05, 0.1];

const SUGGESTION_LOOKS = {
  suggested: "notice good",
  none_meets_target: "notice waiting",
  too_little_data: "",
  not_applicable: "hint",
};

const COUNTED_EVENTS = ["proposed", "voted", "edited", "rejected", "expired", "cancelled"];

export function ConfidencePage(): VNode {
  const names = useKnownNames();
  useTitle("Confidence");
  return (
    <Sheet title="Confidence" lead="How people decided held calls, beside how sure the model said it was.">
      {names.data ? <Figures tenants={names.data.tenants} /> : <Absent of={names} />}
    </Sheet>
  );
}

/** Differs after a new call or a decision, and is cheap to read. */
async function markOf(tenant: string): Promise<string> {
  const [{ actions }, { counts }] = await Promise.all([
    get<ActionPage>(withQuery("v1/actions", { tenant, order: "newest", limit: 1 })),
    get<{ counts: { pending: number } }>(withQuery("v1/counts", { tenant, status: "pending" })),
  ]);
  return `${actions[0]?.id} ${counts.pending}`;
}

/** A report reads the whole period's log, so it is made again only when asked, and says when it has fallen behind. */
function Figures({ tenants }: { tenants: string[] }): VNode {
  const [days, setDays] = useState(30);
  const [targetErrorRate, setTarget] = useState(0.05);
  // One tenant's reviews say nothing of another's calls, so they are counted together only when asked.
  const [tenant, setTenant] = useState(signedIn.value?.tenant ?? tenants[0] ?? "");
  const [recounts, setRecounts] = useState(0);
  const countedAt = useMemo(() => new Date(now.peek()), [days, targetErrorRate, tenant, recounts]);
  const mark = useMemo(() => markOf(tenant).catch(() => undefined), [countedAt]);
  const [isBehind, setBehind] = useState(false);
  useLayoutEffect(() => {
    setBehind(false);
    let isShown = true;
    // No event tells of what happened before the stream opened, or while the tab was hidden.
    const hasMoved = async (): Promise<boolean> => (await mark) !== (await markOf(tenant));
    const stop = onChange(async (event) => {
      const isNews = event
        ? COUNTED_EVENTS.includes(event.type) && (!tenant || event.tenant === tenant)
        : await hasMoved().catch(() => false);
      if (isNews && isShown) setBehind(true);
    });
    return () => {
      isShown = false;
      stop();
    };
  }, [countedAt]);
  const since = days ? new Date(countedAt.getTime() - days * DAY).toISOString() : undefined;
  const path = withQuery("v1/report", { since, targetErrorRate, tenant });
  const loaded = useLoad<Report>(`${path}#${recounts}`, { isOnce: true, read: () => mark.then(() => get(path)) });
  const report = loaded.data;
  return (
    <>
      <div class="report-options">
        {seesSeveralTenants() && (
          <SelectField
            label="Tenant"
            value={tenant}
            options={[...asOptions(tenants), ["", "All tenants together"]]}
            onChange={setTenant}
          />
        )}
        <SelectField
          label="Period"
          value={days}
          options={PERIODS.map((each) => [each, each ? `Last ${each} days` : "All time"])}
          onChange={(chosen) => setDays(Number(chosen))}
        />
        <SelectField
          label="Target for wrong calls"
          value={targetErrorRate}
          options={TARGETS.map((each) => [each, `At most ${formatPercent(each)}`])}
          onChange={(chosen) => setTarget(Number(chosen))}
        />
      </div>
      <p class={isBehind ? "notice waiting" : "hint"} role="status">
        Counted on <Moment at={countedAt.toISOString()} />. {isBehind && "There are newer calls or decisions. "}
        <button type="button" class="link" onClick={() => setRecounts(recounts + 1)}>
          Count again
        </button>
      </p>
      {!report && <Absent of={loaded} />}
      {report?.tools.length === 0 && (
        <Empty title="Nothing to report yet">
          <p>No call{tenant && seesSeveralTenants() && " of this tenant"} was held in this period.</p>
        </Empty>
      )}
      {report?.tools
        .toSorted((left, right) => right.held - left.held)
        .map((tool) => (
          <Tool key={tool.tool} tool={tool} report={report} />
        ))}
    </>
  );
}

function Tool({ tool, report }: { tool: ToolReport; report: Report }): VNode {
  const { decisionMs, fields, suggestion, thresholds } = tool;
  const counts = DECISIONS.filter((decision) => tool[decision] > 0).map(
    (decision) => `${formatAmount(tool[decision])} ${decision === "pending" ? "waiting" : decision}`,
  );
  const corrected = fields.slice(0, 5).map(({ field, count }) => `${field} (${formatAmount(count)})`);
  return (
    <section class="card">
      <h2>
        <Text>{tool.tool}</Text>
      </h2>
      <p class="quiet">
        {formatAmount(tool.held)} held{counts.length > 0 && `: ${counts.join(", ")}`}.
        {tool.unseen > 0 && ` ${formatAmount(tool.unseen)} ran unseen.`}
        {decisionMs && ` Half were decided within ${formatWait(decisionMs.median)}.`}
        {corrected.length > 0 && <Text>{` Most often edited: ${corrected.join(", ")}.`}</Text>}
      </p>
      <p class={SUGGESTION_LOOKS[suggestion.status]}>{suggestion.message}</p>
      <BandChart tool={tool} />
      {thresholds.length > 0 && <ThresholdChart tool={tool} report={report} />}
    </section>
  );
}
