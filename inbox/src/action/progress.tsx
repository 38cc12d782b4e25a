import type { VNode } from "preact";
import type { Approvers } from "../../../src/core/action.js";
import { describeApprovers, stillNeeded, tally } from "../../../src/core/approvers.js";
import { requesterOf } from "../../../src/core/people.js";
import type { Action } from "../../../src/core/views.js";
import { linkTo } from "../data/place.js";
import { Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";

/** Who has approved it and who still must, by stage while it waits. */
export function Progress({ action }: { action: Action }): VNode {
  const { status, approvers = [], stages = [], votes, grants } = action;
  const isPending = status === "pending";
  return (
    <>
      {isPending && stages.length > 1 ? (
        <Stages action={action} />
      ) : (
        <Votes action={action} votes={votes} needed={isPending ? stillNeeded(approvers, votes) : []} />
      )}
      {grants?.map((id) => (
        <p key={id} class="hint">
          An approval of it also made <a href={linkToGrant(id, action)}>a grant for later calls</a>.
        </p>
      ))}
    </>
  );
}

/** A grant's time is up only after the actions that made it or used it were proposed. */
function linkToGrant(id: string, { tenant, createdAt }: Action): string {
  return linkTo("grants", id, { tenant, since: createdAt });
}

function Stages({ action }: { action: Action }): VNode {
  const stages = tally(action.approvers ?? [], action.votes);
  const open = stages.findIndex(({ needed }) => needed.length > 0);
  const spare = action.votes.filter((vote) => !stages.some(({ votes }) => votes.includes(vote)));
  return (
    <>
      <ol class="stages">
        {stages.map(({ votes, needed }, index) => {
          const [label, tone] =
            needed.length === 0 ? ["Done", "good"] : index === open ? ["Open now", "waiting"] : ["Later", "plain"];
          return (
            <li key={index} aria-current={index === open ? "step" : undefined}>
              <p>
                <span class="label">Stage {index + 1}</span> <span class={`badge ${tone}`}>{label}</span>
              </p>
              <Votes action={action} votes={votes} needed={needed} />
            </li>
          );
        })}
      </ol>
      {spare.length > 0 && (
        <p class="hint">
          <Text>{`Also approved by ${spare.map(({ by }) => by).join(", ")}, which counts for no stage.`}</Text>
        </p>
      )}
    </>
  );
}

function Votes({ action, votes, needed }: { action: Action; votes: Action["votes"]; needed: Approvers[] }): VNode {
  return (
    <ul class="votes">
      {votes.map(({ by, roles, at, requester, grant }) => (
        <li key={by} class="cast">
          <span>
            {grant ? (
              <a href={linkToGrant(grant, action)}>
                A grant by <Text>{by}</Text>
              </a>
            ) : (
              <Text>{by}</Text>
            )}{" "}
            <span class="hint">
              {requester ? "confirmed" : "approved"} <Ago at={at} />
              {requester ? ", as the requester" : roles.length > 0 && <Text>{`, as ${roles.join(", ")}`}</Text>}
              {grant && ", without asking"}
            </span>
          </span>
        </li>
      ))}
      {needed.length > 0 && (
        <li>
          <span>
            <Text>{`Needs ${describeApprovers(needed)}`}</Text>
            {needed.some(({ requester }) => requester) && (
              <span class="hint">
                That is <Text>{requesterOf(action)}</Text>
              </span>
            )}
          </span>
        </li>
      )}
    </ul>
  );
}
