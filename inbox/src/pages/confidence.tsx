import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Report, ToolReport } from "../../../src/audit/report/types.js";
import { DAY, SECOND } from "../../../src/util/duration.js";
import { get, withQuery } from "../data/api.js";
import { now } from "../data/clock.js";
import { useLoad } from "../data/load.js";
import { Sheet } from "../parts/sheet.js";
import { Absent, Empty, useTitle } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { formatAmount, formatPercent, formatSpan } from "../words.js";
import { BandChart, ThresholdChart } from "./confidence-charts.js";

const PERIODS = [7, 30, 90, 0];
const TARGETS = [0.01, 0.02, 0.05, 0.1];

const SUGGESTION_LOOKS = {
  suggested: "notice good",
  none_meets_target: "notice waiting",
  too_little_data: "",
  not_applicable: "hint",
};

export function ConfidencePage(): VNode {
  const [days, setDays] = useState(30);
  const [targetErrorRate, setTarget] = useState(0.05);
  const since = useMemo(() => (days ? new Date(now.value - days * DAY).toISOString() : undefined), [days]);
  const loaded = useLoad<Report>(withQuery("v1/report", { since, targetErrorRate }), { isOnce: true, read: get });
  const report = loaded.data;
  useTitle("Confidence");
  return (
    <Sheet title="Confidence" lead="How people decided held calls, beside how sure the model said it was.">
      <div class="report-options">
        <label class="field">
          <span class="label">Period</span>
          <select value={days} onChange={(event) => setDays(Number(event.currentTarget.value))}>
            {PERIODS.map((each) => (
              <option key={each} value={each}>
                {each ? `Last ${each} days` : "All time"}
              </option>
            ))}
          </select>
        </label>
        <label class="field">
          <span class="label">Target for wrong calls</span>
          <select value={targetErrorRate} onChange={(event) => setTarget(Number(event.currentTarget.value))}>
            {TARGETS.map((each) => (
              <option key={each} value={each}>
                At most {formatPercent(each)}
              </option>
            ))}
          </select>
        </label>
      </div>
      {!report && <Absent of={loaded} />}
      {report?.tools.length === 0 && (
        <Empty title="Nothing to report yet">
          <p>No call was held in this period.</p>
        </Empty>
      )}
      {report?.tools
        .toSorted((left, right) => right.held - left.held)
        .map((tool) => (
          <Tool key={tool.tool} tool={tool} report={report} />
        ))}
    </Sheet>
  );
}

function Tool({ tool, report }: { tool: ToolReport; report: Report }): VNode {
  const { decisionMs, fields, suggestion, thresholds } = tool;
  const counts = (["approved", "edited", "rejected", "expired", "cancelled", "pending"] as const)
    .filter((decision) => tool[decision] > 0)
    .map((decision) => `${formatAmount(tool[decision])} ${decision === "pending" ? "waiting" : decision}`);
  const corrected = fields.slice(0, 5).map(({ field, count }) => `${field} (${formatAmount(count)})`);
  return (
    <section class="card">
      <h2>
        <Text>{tool.tool}</Text>
      </h2>
      <p class="quiet">
        {formatAmount(tool.held)} held{counts.length > 0 && `: ${counts.join(", ")}`}.
        {tool.unseen > 0 && ` ${formatAmount(tool.unseen)} ran unseen.`}
        {decisionMs && ` Half were decided within ${formatSpan(Math.max(decisionMs.median, SECOND))}.`}
        {corrected.length > 0 && <Text>{` Most often edited: ${corrected.join(", ")}.`}</Text>}
      </p>
      <p class={SUGGESTION_LOOKS[suggestion.status]}>{suggestion.message}</p>
      <BandChart tool={tool} />
      {thresholds.length > 0 && <ThresholdChart tool={tool} report={report} />}
    </section>
  );
}
