import type { VNode } from "preact";
import { isHeld } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import type { LimitView } from "../../../src/gate/query/limits.js";
import { withQuery } from "../data/api.js";
import { now } from "../data/clock.js";
import { useLoad } from "../data/load.js";
import { Meter } from "../parts/meter.js";
import { Code, Passage, Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";
import { describeScope, formatAmount, HIDDEN_USE } from "../words.js";
import { Progress } from "./progress.js";

const RULE_WORDS = { allow: "allows it", ask: "asks a person", deny: "denies it" };

const WOULD_HAVE_WORDS = {
  asked: "Enforcing would have held it.",
  denied: "Enforcing would have denied it.",
  duplicate: "Enforcing would not have run it again.",
};

const HEADINGS: Partial<Record<Action["status"], string>> = {
  pending: "Why it is held",
  denied: "Why it was denied",
  invalid: "What was wrong",
  failed: "Why it failed",
  unknown: "Why it is in doubt",
  executed: "How it was judged",
  undone: "How it was judged",
  previewed: "How it was judged",
};

export function Grounds({ action }: { action: Action }): VNode | null {
  const { status, verdict, detail, explanation, quietAt, wouldHave, observed } = action;
  const isEarly = Date.parse(quietAt ?? "") > now.value;
  const rules = explanation?.rules ?? [];
  if (!detail && !wouldHave && rules.length === 0) return null;
  return (
    <section>
      <h2>{HEADINGS[status] ?? (verdict?.decision === "allow" ? "How it was judged" : "Why it was held")}</h2>
      {detail && (
        <p>
          {detail.includes("[hidden]") && <span class="hint">As the model was told it</span>}
          <Passage>{detail}</Passage>
        </p>
      )}
      {explanation?.contextError && (
        <p class="hint">
          <Passage>{explanation.contextError}</Passage>
        </p>
      )}
      {wouldHave && (
        <p>
          <strong>{WOULD_HAVE_WORDS[wouldHave]}</strong> {observed?.detail && <Passage>{observed.detail}</Passage>}
        </p>
      )}
      {quietAt && isEarly && (
        <p class="hint">
          It may still take effect until <Moment at={quietAt} />, so it cannot be ruled out before then.
        </p>
      )}
      {rules.map(({ name, then, reason, enforce }) => (
        <p key={name} class="hint">
          The rule <Code>{name}</Code> {RULE_WORDS[then]}
          {enforce === false && ", but was not enforced"}.{" "}
          {reason && !`${detail} ${observed?.detail}`.includes(reason) && <Text>{reason}</Text>}
        </p>
      ))}
    </section>
  );
}

export function Approvals({ action }: { action: Action }): VNode | null {
  const { status, approvers, votes, voteNotes = [], note, expiresAt } = action;
  if (votes.length === 0 && !(status === "pending" && approvers) && !note) return null;
  return (
    <section>
      <h2>Approvals</h2>
      <Progress action={action} />
      {voteNotes.map((each, index) => (
        <p key={index} class="remark">
          <span class="hint">
            Note from <Text>{each.by}</Text>
          </span>
          <Passage>{each.note}</Passage>
        </p>
      ))}
      {note && note !== voteNotes.at(-1)?.note && (
        <p class="remark">
          <span class="hint">Latest note</span>
          <Passage>{note}</Passage>
        </p>
      )}
      {isHeld(status) && expiresAt && (
        <p class="hint">
          Expires <Moment at={expiresAt} />
        </p>
      )}
    </section>
  );
}

export function Limits({ action }: { action: Action }): VNode | null {
  return isHeld(action.status) ? <LimitsNow action={action} /> : <LimitsThen action={action} />;
}

function nameOf({ name, enforce }: { name: string; enforce?: boolean }): string {
  return enforce === false ? `${name} (not enforced)` : name;
}

function LimitsNow({ action }: { action: Action }): VNode | null {
  const { tenant, session, principal, tool, explanation } = action;
  const path = withQuery("v1/limits", { tenant, session, principal: principal.id, tool });
  const { data } = useLoad<{ limits: LimitView[] }>(path);
  // A server that only takes decisions may not have the policy that judged this.
  if (!data?.limits.length) return <LimitsThen action={action} />;
  // Only the judgement knows which count is this action's own, and its maximum.
  const dependsOnCall = ({ when, by, computed }: LimitView): unknown => when ?? by ?? computed;
  if (data.limits.some(dependsOnCall) || explanation?.limits.some(({ reason }) => reason))
    return <LimitsThen action={action} />;
  return (
    <section>
      <h2>
        Limits <span class="aside">counting this action</span>
      </h2>
      {data.limits.map((limit) => {
        const [usage] = limit.usage;
        const own = explanation?.limits.find(({ name }) => name === limit.name)?.amount;
        const over = usage && Number(usage.used) > Number(limit.max);
        return (
          <div key={limit.name} class="limit">
            <p class="spread">
              <Text>{nameOf(limit)}</Text>
              {usage && (
                <strong class={over ? "bad" : undefined}>
                  {over ? "Over the limit" : `${formatAmount(usage.left ?? "0")} left`}
                </strong>
              )}
            </p>
            {usage && <Meter max={limit.max} used={usage.used} own={own} />}
            <p class="hint">
              {own && `This takes ${formatAmount(own)}. `}
              {usage ? `In all, ${formatAmount(usage.used)} of ` : "At most "}
              {formatAmount(limit.max)} {describeScope(limit)}.{!usage && HIDDEN_USE}
            </p>
          </div>
        );
      })}
    </section>
  );
}

function LimitsThen({ action: { explanation } }: { action: Action }): VNode | null {
  if (!explanation?.limits.length) return null;
  return (
    <section>
      <h2>
        Limits <span class="aside">when it was judged</span>
      </h2>
      {explanation.limits.map((limit) => (
        <p key={limit.name}>
          <Text>{nameOf(limit)}</Text>
          <span class="hint">
            It asked for {formatAmount(limit.amount)} of {formatAmount(limit.max)} {describeScope(limit)}. Used before
            it: {formatAmount(limit.used)}. {limit.reason && <Text>{limit.reason}</Text>}
          </span>
        </p>
      ))}
    </section>
  );
}
