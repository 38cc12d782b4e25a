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
  return sum === undefined ? "No total" : `${formatAmount(sum)} ${unit}`.trim();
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
                ? `${total.field} is masked or missing in some`
                : `total ${total.field}${total.steps < counted.length ? ` of ${total.steps} ${total.tool}` : ""}`}
            </Text>
          </span>
        </li>
      ))}
    </ul>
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
