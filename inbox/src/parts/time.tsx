import type { VNode } from "preact";
import { MINUTE } from "../../../src/util/duration.js";
import { now } from "../data/clock.js";
import { formatMoment, formatSpan } from "../words.js";

export function Ago({ at }: { at: string }): VNode {
  const ms = now.value - Date.parse(at);
  return (
    <time dateTime={at} title={formatMoment(at)}>
      {ms < MINUTE ? "just now" : `${formatSpan(ms)} ago`}
    </time>
  );
}

export function TimeLeft({ until }: { until: string }): VNode {
  const ms = Date.parse(until) - now.value;
  return (
    <time dateTime={until} title={`Expires ${formatMoment(until)}`} class={ms < 15 * MINUTE ? "soon" : undefined}>
      {formatSpan(ms)} left
    </time>
  );
}

export function Moment({ at }: { at: string }): VNode {
  return <time dateTime={at}>{formatMoment(at)}</time>;
}
