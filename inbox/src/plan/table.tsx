import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { isDuplicate } from "../../../src/core/plan.js";
import type { Action } from "../../../src/core/views.js";
import { clip } from "../../../src/util/text.js";
import { describeStanding, mayReject } from "../action/standing.js";
import { Code, Text } from "../parts/text.js";
import { Value } from "../parts/value.js";
import { titleOf } from "../words.js";
import { waitsForPlan } from "./entries.js";
import { briefly, fieldsOf, type Layout, layoutOf } from "./fields.js";
import type { Marks } from "./marks.js";
import { awaitsApproval, fateOf, type Plan, positionOf } from "./standing.js";

const MOST_INLINE = 6;

interface TableProps {
  plan: Plan;
  marks: Marks;
  /** The positions that this person has unticked. */
  unticked: number[];
  /** Absent if they cannot change that. */
  setUnticked?(positions: number[]): void;
  linkOf(step: Action): string;
}

export function StepTable({ plan, marks, unticked, setUnticked, linkOf }: TableProps): VNode {
  const [wantsMarked, setWantsMarked] = useState(false);
  const layout = useMemo(() => layoutOf(plan.actions), [plan]);
  const marked = plan.actions.filter(({ id }) => marks.ofStep.has(id));
  const shown = wantsMarked && marked.length > 0 ? marked : plan.actions;
  const isWaiting = awaitsApproval(plan);
  const hasTicks = isWaiting && setUnticked !== undefined;
  const tickable = shown.filter((step) => waitsForPlan(step) && mayReject(step)).map(positionOf);
  const ticked = tickable.filter((position) => !unticked.includes(position));
  const isNumeric = (name: string): boolean => layout.numeric.includes(name);
  const setTicks = (positions: number[], isOn: boolean): void =>
    setUnticked?.([...unticked.filter((each) => !positions.includes(each)), ...(isOn ? [] : positions)]);

  return (
    <section class="steps">
      <div class="spread">
        <h2>Steps, in order</h2>
        {marked.length > 0 && marked.length < plan.actions.length && (
          <label class="choice">
            <input type="checkbox" checked={wantsMarked} onChange={() => setWantsMarked(!wantsMarked)} />
            Show only the {marked.length === 1 ? "1 that stands" : `${marked.length} that stand`} out
          </label>
        )}
      </div>
      {layout.shared.size > 0 && (
        <div class="box">
          <p class="caption">
            <span>
              The same in every <Code>{layout.tool}</Code>
            </span>
          </p>
          <Value value={Object.fromEntries(layout.shared)} />
        </div>
      )}
      <table aria-label="Steps" onKeyDown={moveBetweenTicks}>
        <thead>
          <tr>
            {hasTicks && (
              <td class="step-tick">
                <label class="choice">
                  <input
                    type="checkbox"
                    aria-label="Run all steps shown"
                    disabled={tickable.length === 0}
                    checked={ticked.length > 0 && ticked.length === tickable.length}
                    indeterminate={ticked.length > 0 && ticked.length < tickable.length}
                    onChange={() => setTicks(tickable, ticked.length < tickable.length)}
                  />
                </label>
              </td>
            )}
            <th class="number">#</th>
            <th>Step</th>
            {layout.columns.map((name) => (
              <th key={name} class={isNumeric(name) ? "column number" : "column"}>
                <Text most={40}>{name}</Text>
              </th>
            ))}
            {!isWaiting && <th class="fate">Outcome</th>}
          </tr>
        </thead>
        <tbody>
          {shown.map((step) => {
            const position = positionOf(step);
            const isKept = waitsForPlan(step) && !unticked.includes(position);
            const [fate, tone] = fateOf(step, plan);
            const badge = <span class={`badge ${tone}`}>{fate}</span>;
            const fields = step.tool === layout.tool ? fieldsOf(step.args) : undefined;
            const own = marks.ofStep.get(step.id) ?? [];
            const remark = remarkOn(step, plan);
            return (
              <tr key={step.id} class={isWaiting && !isKept ? "unticked" : isWaiting && own.length > 0 ? "marked" : ""}>
                {hasTicks && (
                  <td class="step-tick">
                    <label class="choice">
                      <input
                        type="checkbox"
                        aria-label={`Run step ${position + 1}: ${clip(titleOf(step), 200)}`}
                        aria-describedby={own.length > 0 ? `marks-${position}` : undefined}
                        disabled={!tickable.includes(position)}
                        checked={isKept}
                        onChange={() => setTicks([position], !isKept)}
                      />
                    </label>
                  </td>
                )}
                <td class="number quiet">{position + 1}</td>
                <th scope="row">
                  <a href={linkOf(step)}>
                    <Text most={200}>{step.preview?.summary.trim() ? step.preview.summary : step.tool}</Text>
                  </a>{" "}
                  {isWaiting && !waitsForPlan(step) && badge}
                  <InlineFields step={step} layout={layout} />
                  {own.length > 0 && (
                    <ul id={`marks-${position}`} class="marks">
                      {own.map((mark) => (
                        <li key={mark}>
                          <Text most={300}>{mark}</Text>
                        </li>
                      ))}
                    </ul>
                  )}
                  {remark && (
                    <span class="hint">
                      <Text most={400}>{remark}</Text>
                    </span>
                  )}
                </th>
                {layout.columns.map((name) => (
                  <td key={name} class={isNumeric(name) ? "column number" : "column"}>
                    {fields?.has(name) && <Text>{briefly(fields.get(name))}</Text>}
                  </td>
                ))}
                {!isWaiting && <td class="fate">{badge}</td>}
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}

/** The arguments that no column has. A narrow page has no columns, and shows theirs here too. */
function InlineFields({ step, layout }: { step: Action; layout: Layout }): VNode {
  const isMain = step.tool === layout.tool;
  const fields = [...fieldsOf(step.args)].filter(([name]) => !(isMain && layout.shared.has(name)));
  const isColumn = (name: string): boolean => isMain && layout.columns.includes(name);
  const rest = fields.filter(([name]) => !isColumn(name));
  const hasMore = step.preview?.details !== undefined || step.context !== undefined;
  return (
    <span class="hint inline-fields">
      {!isMain && step.preview && <Code>{step.tool}</Code>}
      {[...fields.filter(([name]) => isColumn(name)), ...rest.slice(0, MOST_INLINE)].map(([name, value]) => (
        <span key={name} class={isColumn(name) ? "of-column" : undefined}>
          <Text most={40}>{name}</Text>: <Text>{briefly(value)}</Text>
        </span>
      ))}
      {rest.length > MOST_INLINE && <span>and {rest.length - MOST_INLINE} more</span>}
      {hasMore && <span>Its page has details.</span>}
    </span>
  );
}

/** Why a step did not simply run. */
function remarkOn(step: Action, plan: Plan): string | undefined {
  const { status, code, detail, endedBy, contradiction, external } = step;
  if (contradiction) return contradiction;
  if (plan.skipped.includes(positionOf(step))) return `Left out by ${endedBy}.`;
  if (waitsForPlan(step) || ["executed", "running", "undone"].includes(status)) return undefined;
  if (status === "approved") return external ? "A worker must claim it." : undefined;
  if (status === "pending") return detail;
  if (isDuplicate(step) || code === "plan_stopped" || endedBy || status === "expired") return describeStanding(step);
  return `${describeStanding(step)} ${detail ?? ""}`;
}

/** The arrow keys pass over the links that Tab stops at. */
function moveBetweenTicks(event: KeyboardEvent): void {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const ticks = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("input:enabled")];
  const at = ticks.indexOf(event.target as HTMLElement);
  if (!move || at === -1) return;
  event.preventDefault();
  ticks[at + move]?.focus();
}
