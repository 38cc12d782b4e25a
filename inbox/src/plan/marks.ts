// Why a step deserves a second look. Marks only guide the eye: the policy has already said who must approve.
import type { Action } from "../../../src/core/views.js";
import type { Json } from "../../../src/util/json.js";
import { formatAmount } from "../words.js";
import { briefly, fieldsOf, groupBy, namesIn } from "./fields.js";
import { amountFieldsOf, decimalOf, unitOf } from "./totals.js";

export interface Marks {
  /** What holds for every step, and so sets none apart. */
  ofAll: string[];
  /** By the step's id. It has only those that stand out. */
  ofStep: Map<string, string[]>;
}

type Mark = [step: Action, text: string];

/** Fewer steps than this have no usual value. */
const FEWEST = 4;
/** The share of the steps that makes something usual. */
const USUAL = 0.75;
/** An amount this many times the median is unusual. */
const FAR = 3;

export function marksOf(steps: Action[]): Marks {
  const tools = groupBy(steps, ({ tool }) => tool);
  const marks = [
    ...steps.flatMap((step) => ownMarks(step).map((text): Mark => [step, text])),
    ...unusualIn(tools).map((step): Mark => [step, `Another tool: ${step.tool}`]),
    ...tools.flatMap(unusualArguments),
  ];
  const ofAll = groupBy(marks, ([, text]) => text).flatMap((group) =>
    group.length === steps.length ? (group[0]?.[1] ?? []) : [],
  );
  const ofStep = new Map<string, string[]>();
  for (const [{ id }, text] of marks) if (!ofAll.includes(text)) ofStep.set(id, [...(ofStep.get(id) ?? []), text]);
  return { ofAll, ofStep };
}

function ownMarks({ tier, repeats, status, code, edited, verdict, explanation }: Action): string[] {
  const rules = explanation?.rules.filter(({ then, enforce }) => then === "ask" && enforce !== false) ?? [];
  const limits = explanation?.limits.filter(({ name }) => verdict?.matched.includes(name)) ?? [];
  const marks = [
    tier === 4 && "Irreversible",
    repeats && code !== "same_action" && "Repeats an earlier action",
    edited && "Edited",
    status === "pending" && code && "Held again",
    ...rules.map(({ name, reason }) => `Rule ${name}${reason ? `: ${reason}` : ""}`),
    ...limits.map(({ name }) => `Over the limit ${name}`),
  ];
  return marks.flatMap((mark) => mark || []);
}

/** The members of all groups but the largest, if that is large enough to be the usual one. */
function unusualIn([usual = [], ...others]: Action[][]): Action[] {
  const size = usual.length + others.flat().length;
  return size >= FEWEST && usual.length >= USUAL * size ? others.flat() : [];
}

/** `steps` have one tool. Each gets at most one mark for each argument. */
function unusualArguments(steps: Action[]): Mark[] {
  const fields = new Map(steps.map((step) => [step, fieldsOf(step.args)]));
  const amounts = amountFieldsOf(steps);
  const byUnit = groupBy(steps, unitOf);
  return namesIn([...fields.values()]).flatMap((name) => {
    const read: Read = (step) => fields.get(step)?.get(name);
    const marks = amounts.includes(name)
      ? byUnit.flatMap((group) => [...farAmounts(group, name, read), ...otherValues(group, name, read)])
      : [...otherValues(steps, name, read), ...otherDomains(steps, name, read), ...sameValues(steps, name, read)];
    return marks.filter(([step], index) => marks.findIndex(([each]) => each === step) === index);
  });
}

type Read = (step: Action) => Json | undefined;

function otherValues(steps: Action[], name: string, read: Read): Mark[] {
  const groups = groupBy(steps, (step) => JSON.stringify(read(step)));
  const usual = briefly(read(groups[0]?.[0] as Action), 40);
  return unusualIn(groups).map((step) => [
    step,
    `Unusual ${name}: ${briefly(read(step), 40)}, where most have ${usual}`,
  ]);
}

function otherDomains(steps: Action[], name: string, read: Read): Mark[] {
  const domainsOf: Read = (step) => {
    const domains = JSON.stringify(read(step) ?? "").match(/(?<=@|:\/\/)[\p{L}\p{N}.-]+/gu);
    return domains ? [...new Set(domains)].sort().join(", ").toLowerCase() : undefined;
  };
  return otherValues(steps, `domain in ${name}`, domainsOf);
}

/** Where nearly every step has a value of its own, as with an order's id, a shared one may be the same item twice. */
function sameValues(steps: Action[], name: string, read: Read): Mark[] {
  const groups = groupBy(steps, (step) => JSON.stringify(read(step)));
  if (steps.length < FEWEST || groups.length < USUAL * steps.length) return [];
  return groups.flatMap((group) =>
    group.flatMap((step): Mark[] => {
      const twin = group.find((each) => each !== step)?.plan;
      return twin && read(step) !== undefined ? [[step, `The same ${name} as step ${twin.position + 1}`]] : [];
    }),
  );
}

function farAmounts(steps: Action[], name: string, read: Read): Mark[] {
  const sorted = steps.flatMap((step) => decimalOf(read(step)) ?? []).sort((left, right) => left.cmp(right));
  const median = sorted[(sorted.length - 1) >> 1];
  return steps.flatMap((step): Mark[] => {
    const amount = decimalOf(read(step));
    if (amount?.lt(0) && sorted.at(-1)?.gt(0)) return [[step, `Negative ${name}, which lowers the total`]];
    if (!amount || !median?.gt(0) || sorted.length < FEWEST || amount.lt(median.times(FAR))) return [];
    const times = formatAmount(amount.div(median).round(1, 0).toFixed());
    return [[step, `Unusual ${name}: ${times} times the typical ${formatAmount(median.toFixed())}`]];
  });
}
