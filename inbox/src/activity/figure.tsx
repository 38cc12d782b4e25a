// Every figure is a link to the calls that it counts.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { CallFilter } from "../../../src/audit/activity/types.js";
import { formatAmount } from "../words.js";
import { countCalls } from "./words.js";

/** Gives the address of the page's calls that also fit a filter. */
export type LinkTo = (filter?: CallFilter) => string;

export function Count({ calls, href, of }: { calls: number; href: string; of: string }): VNode {
  if (calls === 0) return <span class="quiet">0</span>;
  return (
    <a href={href} aria-label={`${countCalls(calls)}: ${of}`}>
      {formatAmount(calls)}
    </a>
  );
}

interface Tile {
  label: string;
  value: string;
  /** Absent where there is nothing to list. */
  href?: string;
  /** The class that gives its colour in a chart. */
  series?: string;
}

export function countTile(label: string, calls: number, href: string, series?: string): Tile {
  return { label, value: formatAmount(calls), href: calls > 0 ? href : undefined, series };
}

export function Tiles({ tiles }: { tiles: Tile[] }): VNode {
  return (
    <ul class="tiles">
      {tiles.map(({ label, value, href, series }) => {
        const Box = href ? "a" : "div";
        return (
          <li key={label}>
            <Box href={href} class="tile">
              <span class={series && `swatch ${series}`}>{label}</span> <strong>{value}</strong>
            </Box>
          </li>
        );
      })}
    </ul>
  );
}

interface Bar {
  label: ComponentChildren;
  calls: number;
  href: string;
  series: string;
  /** Follows the number, such as its share of a whole. */
  aside?: string;
}

const FIRST_BARS = 6;

/** Each row says in words what its bar shows. */
export function Bars({ bars }: { bars: Bar[] }): VNode {
  const [isWhole, setWhole] = useState(false);
  const most = bars.reduce((most, { calls }) => Math.max(most, calls), 1);
  return (
    <>
      <ul class="bars">
        {(isWhole ? bars : bars.slice(0, FIRST_BARS)).map(({ label, calls, href, series, aside }) => {
          const Row = calls > 0 ? "a" : "div";
          return (
            <li key={href}>
              <Row href={calls > 0 ? href : undefined} class={`bar ${series}`}>
                <span>{label}</span>{" "}
                <span class="figures">
                  <strong>{formatAmount(calls)}</strong>
                  <span class="unseen">{calls === 1 ? " call" : " calls"}</span>
                  {aside && <span class="quiet"> · {aside}</span>}
                </span>
                <svg aria-hidden="true">
                  <rect width={`${calls && Math.max((100 * calls) / most, 0.6)}%`} height="100%" rx="3" />
                </svg>
              </Row>
            </li>
          );
        })}
      </ul>
      {bars.length > FIRST_BARS && (
        <button type="button" class="more" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show fewer" : `Show all ${formatAmount(bars.length)}`}
        </button>
      )}
    </>
  );
}
