import type { VNode } from "preact";
import { describeApprovers } from "../../../src/core/approvers.js";
import type { Action } from "../../../src/core/views.js";
import { count } from "../../../src/util/text.js";
import { Text } from "../parts/text.js";
import { formatAmount } from "../words.js";
import { groupBy } from "./fields.js";
import { neededFor, type Plan } from "./standing.js";
import { type Total, totalsOf } from "./totals.js";

function describeSum({ sum, unit }: Total): string {
  if (sum === undefined) return "No total";
  return /^[A-Z]*\p{Sc}$/u.test(unit) ? `${unit}${formatAmount(sum)}` : `${formatAmount(sum)} ${unit}`.trim();
}

/** On one line. */
export function describeTotals(counted: Action[], plan: Plan): string {
  const totals = totalsOf(counted, plan.actions);
  const [only] = totals;
  return only?.sum && totals.length === 1 ? `Total ${only.field}: ${describeSum(only)}.` : "";
}

/** How many of the `counted` steps each tool has, and what they add up to. */
export function Totals({ counted, plan }: { counted: Action[]; plan: Plan }): VNode {
  const tools = groupBy(counted, ({ tool }) => tool);
  const totals = totalsOf(counted, plan.actions);
  return (
    <ul class="totals">
      <li>
        <strong>{count(counted.length, "step")}</strong>
        <span class="hint">
          <Text>
            {tools.map((group) => `${tools.length > 1 ? `${group.length} ` : ""}${group[0]?.tool}`).join(", ")}
          </Text>
        </span>
      </li>
      {totals.map((total, index) => (
        <li key={index}>
          <strong>
            <Text>{describeSum(total)}</Text>
          </strong>
          <span class="hint">
            <Text>
              {total.sum === undefined
                ? `of ${total.steps} ${total.tool}: ${total.field} or its unit is masked or missing`
                : `total ${total.field}${total.steps < counted.length ? ` of ${total.steps} ${total.tool}` : ""}`}
            </Text>
          </span>
        </li>
      ))}
    </ul>
  );
}

const MOST_REASONS = 3;

/** The commonest reasons for which these steps are held. */
export function PlanGrounds({ steps }: { steps: Action[] }): VNode | null {
  const asked = steps.filter(({ approvers, detail }) => approvers && detail);
  const groups = groupBy(asked, ({ detail }) => detail);
  if (groups.length === 0) return null;
  return (
    <section>
      <h2>Why it is held</h2>
      {groups.slice(0, MOST_REASONS).map((group) => (
        <p key={group[0]?.id}>
          <Text most={300}>{group[0]?.detail ?? ""}</Text>{" "}
          {group.length < steps.length && <span class="quiet">({count(group.length, "step")})</span>}
        </p>
      ))}
      {groups.length > MOST_REASONS && <p class="hint">Each step's page has its own reason.</p>}
    </section>
  );
}

/** Who has approved any of the steps, and who must still approve those that are `kept`. */
export function PlanApprovals({ plan, kept }: { plan: Plan; kept: Action[] }): VNode | null {
  const asked = plan.actions.filter((step, position) => step.approvers && !plan.skipped.includes(position));
  const voters = groupBy(
    asked.flatMap(({ votes }) => votes),
    ({ by }) => by,
  );
  const needed = neededFor(kept);
  if (voters.length === 0 && needed.length === 0) return null;
  return (
    <section>
      <h2>Approvals</h2>
      <ul class="votes">
        {voters.map((votes) => (
          <li key={votes[0]?.by} class="cast">
            <Text>{`${votes[0]?.by} approved ${count(votes.length, "step")}`}</Text>
          </li>
        ))}
        {needed.length > 0 && (
          <li>
            <Text>{`Needs ${describeApprovers(needed)}`}</Text>
          </li>
        )}
      </ul>
    </section>
  );
}
