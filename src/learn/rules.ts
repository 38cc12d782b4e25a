// What one write's evidence supports asking about.
import { kindsOf } from "../check/kinds.js";
import { anyValueAt, select, type Test } from "./conditions.js";
import { type Distribution, roundFigure } from "./counts.js";
import type { Lookup, ToolEvidence } from "./evidence.js";
import { DECIMAL, type Field, ITEMS } from "./fields.js";
import { isPlain, namesAmount, namesParticular } from "./words.js";

/** A rule that asks a person about an unusual call. */
export interface AskRule {
  /** Ends the rule's name. */
  topic: string;
  when: string;
  reason: string;
  evidence: string;
}

/** The same, with a test of one field's value in place of the whole condition. */
type FieldRule = Omit<AskRule, "when"> & { test: Test };

const NEARLY_ALWAYS = 0.9;
/** Shorter text is a label, whose length says little. */
const SHORTEST_PROSE = 100;
/** A set is closed if so few values, each from several sessions, cover nearly all of so many calls. */
const CLOSED_SET = { mostValues: 12, sessionsEach: 3, share: 0.95, fewestCalls: 20 };

/** `facts` gives the name of the fact that records a lookup. */
export function askRulesFor(tool: ToolEvidence, facts: (lookup: Lookup, evidence: string) => string): AskRule[] {
  const fields = tool.fields.all.filter(({ isSecret }) => !isSecret);
  const finish = (field: Field, found: FieldRule | undefined): AskRule[] =>
    found
      ? [{ ...found, topic: `${labelOf(field)}${found.topic}`, when: conditionOn(tool, field.path, found.test) }]
      : [];
  const lookups = fields.flatMap((field) => finish(field, notLookedUp(field, facts)));
  return [
    ...fields.flatMap((field) =>
      [amount, listSize, textLength, outsideSet].flatMap((find) => finish(field, find(field))),
    ),
    ...(lookups.length > 0 ? lookups : withoutRead(tool)),
  ];
}

/** For each amount that got no bound: its name, and the condition that a call has it. */
export function unboundedAmounts(tool: ToolEvidence): { label: string; when: string }[] {
  const { all } = tool.fields;
  const shape = tool.profile.shape();
  const isNumber = (key: string): boolean => (shape && kindsOf(shape.child(key))?.includes("a number")) ?? false;
  const unseen = (shape?.keys() ?? []).filter((key) => isPlain(key) && !all.some(({ path }) => path[0] === key));
  const isUnbounded = (field: Field): boolean => {
    if (field.isSecret) return namesAmount(field.name);
    const isAmount = namesAmount(field.name) ? field.scalars.times > 0 : field.amounts.count.times > 0;
    return isAmount && !amount(field);
  };
  // A rare key that no schema declares may be data.
  const mayName = ({ path: [key = ""] }: Field): boolean =>
    shape?.declares(key) || namesAmount(key) || all.some(({ path, seen }) => path[0] === key && seen.isEnough);
  return [
    ...unseen.filter((key) => isNumber(key) && !namesParticular(key)).map((key) => [key]),
    ...all.filter((field) => isUnbounded(field) && mayName(field)).map(({ path }) => path),
  ].map((path) => ({ label: labelOf({ path }), when: conditionOn(tool, path) }));
}

/** Room for half as many again, and one more. */
export function roomForCount(top: number): number {
  return Math.ceil(1.5 * top) + 1;
}

function conditionOn({ profile, hasOneSchema }: ToolEvidence, path: readonly string[], test?: Test): string {
  return anyValueAt(path, hasOneSchema ? profile.shape() : undefined, test);
}

function labelOf({ path }: Pick<Field, "path">): string {
  return path.filter((step) => step !== ITEMS).join(".");
}

function describe(sizes: Distribution, what: string, unit = ""): string {
  const { top, covered } = sizes.usual();
  const { times, sessions } = sizes.count;
  return `${shareOf(covered, times)} ${what}, in ${sessions} sessions, were at most ${top}${unit}.`;
}

export function shareOf(part: number, whole: number): string {
  return part === whole ? `All ${whole}` : `${part} of ${whole}`;
}

function amountsOf({ amounts, amountsAsText }: Field): Distribution {
  return amountsAsText.count.times > amounts.count.times ? amountsAsText : amounts;
}

/** A ledger may hold calls from before the schema changed. */
function mayBe({ shape }: Field, kind: NonNullable<Test["needs"]>): boolean {
  return (shape && kindsOf(shape)?.includes(kind)) ?? true;
}

function amount(field: Field): FieldRule | undefined {
  const sizes = amountsOf(field);
  const isText = sizes === field.amountsAsText;
  const needs = isText ? "text" : "a number";
  const isUsualForm = sizes.count.times >= NEARLY_ALWAYS * field.scalars.times;
  if (!sizes.count.isEnough || !isUsualForm || !mayBe(field, needs)) return undefined;
  const most = sizes.bound((top) => roundFigure(2 * top));
  const least = field.hasNegatives ? -most : 0;
  const of = (value: string): string =>
    isText
      ? `!${value}.matches('${DECIMAL}') || double(${value}) > ${most}`
      : `${value} < ${least} || ${value} > ${most}`;
  const reason = `${labelOf(field)} is outside the usual range of ${least} to ${most}.`;
  return { topic: "", test: { needs, of }, reason, evidence: describe(sizes, "values") };
}

function listSize(field: Field): FieldRule | undefined {
  const { listSizes } = field;
  if (!listSizes.count.isEnough || !mayBe(field, "a list")) return undefined;
  const most = listSizes.bound(roomForCount);
  return {
    topic: "-size",
    test: { needs: "a list", of: (value) => `size(${value}) > ${most}` },
    reason: `${labelOf(field)} has more than ${most} entries.`,
    evidence: describe(listSizes, "lists", " long"),
  };
}

function textLength(field: Field): FieldRule | undefined {
  const { textLengths } = field;
  if (!textLengths.count.isEnough || textLengths.usual().top < SHORTEST_PROSE || !mayBe(field, "text"))
    return undefined;
  const most = textLengths.bound((top) => roundFigure(3 * top));
  return {
    topic: "-length",
    test: { needs: "text", of: (value) => `size(${value}) > ${most}` },
    reason: `${labelOf(field)} is longer than ${most} characters.`,
    evidence: describe(textLengths, "texts", " characters long"),
  };
}

function outsideSet(field: Field): FieldRule | undefined {
  const { scalars, choices, shape } = field;
  const common = [...field.values].filter(
    ([value, { sessions }]) => sessions >= CLOSED_SET.sessionsEach && (shape?.admits(value) ?? true),
  );
  const values = common.map(([value]) => value).sort();
  const covered = common.reduce((total, [, { times }]) => total + times, 0);
  const isClosed = values.length <= CLOSED_SET.mostValues && covered >= CLOSED_SET.share * scalars.times;
  const areAllUsed = (choices.length > 0 ? choices : [true, false]).every((each) =>
    values.some((used) => used === each),
  );
  if (!scalars.isEnough || scalars.times < CLOSED_SET.fewestCalls || !isClosed || areAllUsed) return undefined;
  const list = values.map((value) => (typeof value === "string" ? `'${value}'` : value)).join(", ");
  return {
    topic: "-value",
    test: { of: (value) => `!(${value} in [${list}])` },
    reason: `${labelOf(field)} is usually ${values.join(" or ")}.`,
    evidence: `${shareOf(covered, scalars.times)} values, in ${scalars.sessions} sessions, were in this list.`,
  };
}

function notLookedUp(field: Field, facts: (lookup: Lookup, evidence: string) => string): FieldRule | undefined {
  const { times, sessions, isEnough } = field.scalars;
  const best = isEnough ? nearlyAlways(field.lookedUp, times) : undefined;
  if (!best) return undefined;
  const lookup: Lookup = JSON.parse(best.key);
  const [read, argument] = lookup;
  const fact = facts(lookup, `Remembers each ${argument} that ${read} was asked for, for the rules below.`);
  return {
    topic: "-lookup",
    test: { of: (value) => `!(${value} in facts.${fact})` },
    reason: `This ${labelOf(field)} was not looked up with ${read} first.`,
    evidence: `${shareOf(best.times, times)} values, in ${sessions} sessions, had been looked up with ${read}.`,
  };
}

function withoutRead({ after, done }: ToolEvidence): AskRule[] {
  const best = nearlyAlways(after, done.times);
  if (!best) return [];
  return [
    {
      topic: "lookup",
      when: `${select("session.calls", best.key)} == 0`,
      reason: `${best.key} was not called first.`,
      evidence: `${shareOf(best.times, done.times)} calls, in ${done.sessions} sessions, came after ${best.key}.`,
    },
  ];
}

/** The most frequent, and of those the last that a session first met, which is nearest to the write. */
function nearlyAlways(counts: Map<string, number>, total: number): { key: string; times: number } | undefined {
  const most = Math.max(...counts.values());
  const [key] = [...counts].findLast(([, times]) => times === most) ?? [];
  return key !== undefined && most >= NEARLY_ALWAYS * total ? { key, times: most } : undefined;
}
