import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Activity, FirstVerdict } from "../../../src/audit/activity/types.js";
import { Count, type LinkTo } from "./figure.js";
import type { Slot } from "./periods.js";
import { countCalls, VERDICT_WORDS } from "./words.js";

interface ChartProps {
  columns: Column[];
  verdicts: FirstVerdict[];
}

interface Column extends Slot {
  count(verdict: FirstVerdict): number;
  link(verdict: FirstVerdict): string;
}

export function VerdictsOverTime(props: {
  activity: Activity;
  slots: Slot[];
  verdicts: FirstVerdict[];
  unit: string;
  link: LinkTo;
}): VNode {
  const { activity, slots, verdicts, unit, link } = props;
  const [hidesAllowed, setHidesAllowed] = useState(false);
  const periods = activity.periods.map((each) => ({
    ...each,
    since: Date.parse(each.since),
    until: Date.parse(each.until),
  }));
  const columns = slots.map((slot): Column => {
    // The server's rules for a time zone may be older or newer than the browser's, so their days may differ by an hour.
    const middle = (slot.start + slot.end) / 2;
    const { since, until, verdicts } = periods.find((each) => each.since <= middle && middle <= each.until) ?? {};
    return {
      ...slot,
      count: (verdict) => verdicts?.[verdict] ?? 0,
      link: (verdict) => link({ verdict, since, until }),
    };
  });
  // The rarer verdicts stand on the baseline, where their heights can be compared.
  const stacked = verdicts.filter((verdict) => verdict !== "allowed");
  return (
    <>
      <Picture columns={columns} verdicts={hidesAllowed ? stacked : [...stacked, "allowed"]} />
      <label class="choice">
        <input type="checkbox" checked={hidesAllowed} onChange={() => setHidesAllowed(!hidesAllowed)} />
        Leave allowed calls out of the chart
      </label>
      <details class="as-table">
        <summary>Show each {unit.toLowerCase()} in a table</summary>
        <Table columns={columns} verdicts={verdicts} unit={unit} />
      </details>
    </>
  );
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

/** A round number, no less than `most`, whose half is whole. */
function topOfScale(most: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const tops = [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10].map((factor) => factor * power);
  return tops.find((top) => top >= most && top % 2 === 0) ?? 2;
}

/** For eyes and pointers. The table has the same figures and links for keyboards and screen readers. */
function Picture({ columns, verdicts }: ChartProps): VNode {
  const sum = (column: Column, some: FirstVerdict[]): number =>
    some.reduce((total, verdict) => total + column.count(verdict), 0);
  const top = topOfScale(Math.max(...columns.map((column) => sum(column, verdicts))));
  const across = (place: number): string => `${(100 * place) / columns.length}%`;
  const tall = (calls: number): string => `${(100 * calls) / top}%`;
  return (
    <div class="column-chart">
      <svg aria-hidden="true">
        {[0, top / 2, top].map((calls) => (
          <g key={calls}>
            <line x2="100%" y1={tall(top - calls)} y2={tall(top - calls)} />
            <text class="scale" x="-8" y={tall(top - calls)}>
              {COMPACT.format(calls)}
            </text>
          </g>
        ))}
        {columns.map((column, place) => (
          <g key={column.start}>
            {verdicts.map(
              (verdict, layer) =>
                column.count(verdict) > 0 && (
                  // SVG's attributes are case-sensitive, and the types know only `tabIndex`.
                  <a key={verdict} href={column.link(verdict)} class={`verdict-${verdict}`} {...{ tabindex: -1 }}>
                    <title>{`${column.name}. ${VERDICT_WORDS[verdict]}: ${countCalls(column.count(verdict))}`}</title>
                    <rect
                      x={across(place + 0.15)}
                      width={across(0.7)}
                      y={tall(top - sum(column, verdicts.slice(0, layer + 1)))}
                      height={tall(column.count(verdict))}
                    />
                  </a>
                ),
            )}
            {column.ticks.map((tick, line) => (
              <text key={tick} x={across(place + 0.5)} y="100%" dy={18 + 14 * line}>
                {tick}
              </text>
            ))}
          </g>
        ))}
      </svg>
    </div>
  );
}

function Table({ columns, verdicts, unit }: ChartProps & { unit: string }): VNode {
  return (
    <table>
      <caption class="unseen">Calls by verdict. Rows with no call are left out.</caption>
      <thead>
        <tr>
          <th scope="col">{unit}</th>
          {verdicts.map((verdict) => (
            <th key={verdict} scope="col">
              {VERDICT_WORDS[verdict]}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {columns
          .filter((column) => verdicts.some(column.count))
          .map(({ start, name, count, link }) => (
            <tr key={start}>
              <th scope="row">{name}</th>
              {verdicts.map((verdict) => (
                <td key={verdict}>
                  <Count calls={count(verdict)} href={link(verdict)} of={`${VERDICT_WORDS[verdict]}, ${name}`} />
                </td>
              ))}
            </tr>
          ))}
      </tbody>
    </table>
  );
}
