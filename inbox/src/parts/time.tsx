import type { VNode } from "preact";
import { MINUTE } from "../../../src/util/duration.js";
import { useCell } from "../data/cell.js";
import { now } from "../data/clock.js";
import { formatMoment, formatSpan } from "../words.js";

export function Ago({ at }: { at: string }): VNode {
  const ms = useCell(now) - Date.parse(at);
  return (
    <time dateTime={at} title={formatMoment(at)}>
      {ms < MINUTE ? "just now" : `${formatSpan(ms)} ago`}
    </time>
  );
}

export function TimeLeft({ until }: { until: string }): VNode {
  const ms = Date.parse(until) - useCell(now);
  return (
    <time dateTime={until} title={`Expires ${formatMoment(until)}`} class={ms < 15 * MINUTE ? "soon" : undefined}>
      {formatSpan(ms)} left
    </time>
  );
}

export function Moment({ at }: { at: string }): VNode {
  return <time dateTime={at}>{formatMoment(at)}</time>;
}
