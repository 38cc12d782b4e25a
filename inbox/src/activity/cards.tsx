import type { ComponentChildren, VNode } from "preact";
import { type Activity, DECISIONS, FIRST_VERDICTS } from "../../../src/audit/activity/types.js";
import { WOULD_HAVE } from "../../../src/core/observe.js";
import { Code } from "../parts/text.js";
import { formatPercent, formatWait } from "../words.js";
import { Bars, countTile, type LinkTo, Tiles } from "./figure.js";
import type { Slot } from "./periods.js";
import { VerdictsOverTime } from "./verdict-chart.js";
import { DECISION_WORDS, describeWait, NO_RULE, VERDICT_WORDS, WOULD_HAVE_WORDS } from "./words.js";

interface CardProps {
  activity: Activity;
  link: LinkTo;
}

function Card({ title, lead, children }: { title: string; lead: string; children?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      <p class="quiet">{lead}</p>
      {children}
    </section>
  );
}

export function VerdictsCard({ activity, link, slots, unit }: CardProps & { slots: Slot[]; unit: string }): VNode {
  const { calls, verdicts } = activity;
  const shown = FIRST_VERDICTS.filter((each) => verdicts[each] > 0 || (each !== "invalid" && each !== "previewed"));
  const tiles = shown.map((verdict) =>
    countTile(VERDICT_WORDS[verdict], verdicts[verdict], link({ verdict }), `verdict-${verdict}`),
  );
  return (
    <Card title="Calls by verdict" lead="What the gate said when each call was proposed.">
      <Tiles tiles={[countTile("All calls", calls, link()), ...tiles]} />
      <VerdictsOverTime activity={activity} slots={slots} verdicts={shown} unit={unit} link={link} />
    </Card>
  );
}

export function ObservedCard({ activity: { wouldHave: totals, observed }, link }: CardProps): VNode {
  const title = "What would have been stopped";
  if (observed.length === 0) {
    return <Card title={title} lead="Nothing. Calls appear here when observe mode lets them past the policy." />;
  }
  const tiles = WOULD_HAVE.map((wouldHave) =>
    countTile(WOULD_HAVE_WORDS[wouldHave], totals[wouldHave], link({ wouldHave }), `would-${wouldHave}`),
  );
  const bars = observed.map(({ wouldHave, tool, rule, calls }) => ({
    label: (
      <>
        <Code>{tool}</Code> {WOULD_HAVE_WORDS[wouldHave].toLowerCase()}
        {rule !== null && (
          <>
            {" by "}
            <Code>{rule}</Code>
          </>
        )}
      </>
    ),
    calls,
    href: link({ wouldHave, tool, rule }),
    series: `would-${wouldHave}`,
  }));
  return (
    <Card title={title} lead="Observe mode did not stop these calls. This is what enforcing would do with them.">
      <Tiles tiles={tiles} />
      <Bars bars={bars} />
    </Card>
  );
}

export function HoldCards({ activity, link }: CardProps): VNode {
  const { verdicts, rules, tools } = activity;
  if (verdicts.held === 0) return <Card title="Held calls" lead="No call was held for a person in this period." />;
  const ruleBars = rules.map(({ rule, held }) => ({
    label: rule === null ? `${NO_RULE}: the tier or the caller` : <Code>{rule}</Code>,
    calls: held,
    aside: formatPercent(held / verdicts.held),
    href: link({ verdict: "held", rule }),
    series: "verdict-held",
  }));
  const toolBars = tools.map(({ tool, held, calls }) => ({
    label: <Code>{tool}</Code>,
    calls: held,
    aside: formatPercent(held / calls),
    href: link({ verdict: "held", tool }),
    series: "verdict-held",
  }));
  return (
    <div class="card-pairs">
      <Card title="Rules that hold most" lead="Held calls, and their share of all that were held.">
        <Bars bars={ruleBars} />
      </Card>
      <Card title="Tools that are held most" lead="Held calls, and their share of that tool's calls.">
        <Bars bars={toolBars} />
      </Card>
      <WaitsCard activity={activity} link={link} />
      <DecisionsCard activity={activity} link={link} />
    </div>
  );
}

function WaitsCard({ activity: { decisionMs, waits }, link }: CardProps): VNode {
  const title = "How long people take";
  if (!decisionMs) return <Card title={title} lead="Nobody has decided one of these calls." />;
  const within = (label: string, ms: number) => ({ label, value: formatWait(ms), href: link({ withinMs: ms }) });
  const bars = waits.map(({ calls, ...wait }) => ({
    label: describeWait(wait),
    calls,
    href: link(wait),
    series: "neutral",
  }));
  return (
    <Card title={title} lead="From the hold to the approval, edit or rejection.">
      <Tiles tiles={[within("Half within", decisionMs.median), within("9 in 10 within", decisionMs.p90)]} />
      <Bars bars={bars} />
    </Card>
  );
}

function DecisionsCard({ activity: { decisions, verdicts }, link }: CardProps): VNode {
  const bars = DECISIONS.map((decision) => ({
    label: DECISION_WORDS[decision],
    calls: decisions[decision],
    aside: formatPercent(decisions[decision] / verdicts.held),
    href: link({ decision }),
    series: "neutral",
  }));
  return (
    <Card title="What became of held calls" lead="One that was edited and then approved counts as edited.">
      <Bars bars={bars} />
    </Card>
  );
}
