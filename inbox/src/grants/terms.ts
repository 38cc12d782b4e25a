// From what an approver fills in to a grant's terms. The server checks them, and says what they cover.
import { stillNeeded } from "../../../src/core/approvers.js";
import type { GrantTerms } from "../../../src/core/grants.js";
import type { Action } from "../../../src/core/views.js";
import { formatDuration, HOUR, MINUTE, parseDuration } from "../../../src/util/duration.js";
import { count } from "../../../src/util/text.js";
import { isMineToConfirm } from "../action/standing.js";
import { signedIn } from "../data/api.js";
import { amountsIn } from "./amounts.js";

/** The form's fields, as they were typed. */
export type GrantForm = Record<keyof GrantTerms, string>;

/** An explanation lists these among the rules, and no grant answers them. */
const NOT_RULES = ["minConfidence", "spotCheck"];

/** Whether a grant of this person's could approve a call that is held as this one is. */
export function mayGrant(action: Action): boolean {
  const { longestGrant, roles = [] } = signedIn.value ?? {};
  const { tier, approvers = [], explanation, grants } = action;
  const isHeldByRule = (explanation?.rules ?? []).some(
    ({ name, then, enforce }) => then === "ask" && enforce !== false && !NOT_RULES.includes(name),
  );
  if (!longestGrant || tier === 4 || grants || isMineToConfirm(action)) return false;
  return (tier === 3 || isHeldByRule) && stillNeeded(approvers, [{ roles }]).length === 0;
}

/** Shortest first, up to the longest that the policy allows. */
export function durations(): { value: string; label: string }[] {
  const longest = parseDuration(signedIn.value?.longestGrant ?? "") ?? 0;
  const usual = [15 * MINUTE, HOUR, 4 * HOUR, 8 * HOUR, 24 * HOUR].filter((ms) => ms < longest);
  return [...usual, longest].map((ms) => {
    const value = formatDuration(ms);
    const inMinutes = ms % MINUTE === 0 ? count(ms / MINUTE, "minute") : value;
    return { value, label: ms % HOUR === 0 ? count(ms / HOUR, "hour") : inMinutes };
  });
}

export function blankForm({ args }: Action): GrantForm {
  const offered = durations();
  const [only, other] = amountsIn(args);
  const duration = offered.find(({ value }) => value === "1h") ?? offered.at(-1);
  return { for: duration?.value ?? "", max: "", sum: only && !other ? only.expression : "", uses: "", when: "" };
}

/** The terms, or what is wrong with the form. */
export function termsOf(form: GrantForm): GrantTerms | string {
  const [max, uses] = [form.max, form.uses].map((text) => text.normalize("NFKC").trim() || undefined);
  if (max && !/^(?=.*[1-9])\d+(\.\d+)?$/.test(max))
    return "The total must be a number above zero with no separators, such as 1500.50.";
  if (max && !form.sum) return "Choose what the total adds up.";
  if (uses && !/^[1-9]\d{0,8}$/.test(uses)) return "The number of calls must be a whole number above zero.";
  const when = form.when.trim() || undefined;
  return { for: form.for, when, uses: uses ? Number(uses) : undefined, sum: max && form.sum, max };
}
