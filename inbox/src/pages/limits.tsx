import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { LimitView } from "../../../src/gate/query/limits.js";
import { signedIn, withQuery } from "../data/api.js";
import { useLoad } from "../data/load.js";
import { linkTo } from "../data/place.js";
import { Meter } from "../parts/meter.js";
import { Sheet } from "../parts/sheet.js";
import { Absent, Empty, NotFresh, useTitle } from "../parts/states.js";
import { Code, More, Text } from "../parts/text.js";
import { Moment } from "../parts/time.js";
import { describeScope, formatAmount, HIDDEN_USE } from "../words.js";

export function LimitsPage({ query: { session, tenant } }: { query: Record<string, string> }): VNode {
  const loaded = useLoad<{ limits: LimitView[] }>(withQuery("v1/limits", { session, tenant }));
  useTitle("Limits");
  return (
    <Sheet title="Limits" lead="How much of each limit is in use now. Held actions count as used.">
      {session && (
        <p>
          For the session <Code>{session}</Code>
        </p>
      )}
      {!loaded.data && <Absent of={loaded} />}
      {loaded.data?.limits.length === 0 && (
        <Empty title="The policy sets no limits">
          <p>
            Add them under <code>limits</code> in the policy file.
          </p>
        </Empty>
      )}
      {loaded.data?.limits.map((limit) => (
        <Limit key={limit.name} limit={limit} />
      ))}
      <NotFresh of={loaded} />
    </Sheet>
  );
}

function Limit({ limit }: { limit: LimitView }): VNode {
  const { name, tools, per, max, computed, when, by, sum, then, resetsAt, enforce, usage } = limit;
  const [shown, setShown] = useState(8);
  const unused = {
    global: signedIn.value?.tenants === "all" ? "Nothing is used." : HIDDEN_USE,
    session: "Each session has its own count. Open it from the session's timeline.",
    tenant: "Nothing is used.",
    principal: "Nothing is used.",
  };
  return (
    <section class="card">
      <h2>
        <Text>{name}</Text>
      </h2>
      <p class="quiet">
        At most {computed ? <Code>{max}</Code> : formatAmount(max)}{" "}
        {sum ? (
          <>
            of <Code>{sum}</Code> on
          </>
        ) : (
          "calls to"
        )}{" "}
        <Code>{tools.join(", ")}</Code>
        {when && (
          <>
            {" "}
            where <Code>{when}</Code>
          </>
        )}
        , {describeScope(limit)}. Beyond that, a call {enforce === false ? "would be" : "is"}{" "}
        {then === "ask" ? "held for a person" : "denied"}
        {enforce === false && (
          <>
            , but <strong>this limit is not enforced</strong>
          </>
        )}
        .
        {resetsAt && (
          <>
            {" "}
            It starts again <Moment at={resetsAt} />.
          </>
        )}
      </p>
      {usage.length === 0 && <p>{unused[per]}</p>}
      {usage.slice(0, shown).map(({ tenant, principal, session, by: value, actionId, used, left }, rank) => {
        const owner = describeOwner(tenant, principal ?? session);
        const isOver = left === "0" && Number(used) > Number(max);
        return (
          <div key={rank} class="usage">
            {by === undefined ? <Text>{owner}</Text> : <Counted owner={owner} value={value} actionId={actionId} />}
            {left === undefined ? <span /> : <Meter max={max} used={used} />}
            <span class="figures">
              <span class="quiet">
                {formatAmount(used)}
                {isOver && ` of ${formatAmount(max)}`} used{left && ","}
              </span>{" "}
              {left && (
                <strong class={left === "0" ? "bad" : undefined}>
                  {isOver ? "over the limit" : `${formatAmount(left)} left`}
                </strong>
              )}
            </span>
          </div>
        );
      })}
      {usage.length >= 1000 && <p class="hint">These are the most used. There may be more.</p>}
      <More left={usage.length - shown} of="rows" onClick={() => setShown(shown * 10)} />
    </section>
  );
}

/** One value of `by`. It leads to its latest action, where an approver can see even a sensitive one. */
function Counted({ owner, value, actionId }: { owner: string; value?: string; actionId?: string }): VNode {
  const name = <Text most={60}>{value ?? "Value not shown"}</Text>;
  return (
    <span>
      {actionId ? <a href={linkTo("actions", actionId)}>{name}</a> : name}
      <span class="hint">
        <Text>{owner}</Text>
      </span>
    </span>
  );
}

function describeOwner(tenant: string | undefined, within: string | undefined): string {
  if (within === undefined) return tenant === undefined ? "All tenants" : `Tenant ${tenant}`;
  return tenant === (signedIn.value?.tenant ?? "default") ? within : `${tenant} / ${within}`;
}
