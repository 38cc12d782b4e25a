import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Grant } from "../../../src/gate/approve/grants.js";
import { DAY } from "../../../src/util/duration.js";
import { may, offline, post, seesSeveralTenants, signedIn, withQuery } from "../data/api.js";
import { now } from "../data/clock.js";
import { useLoad } from "../data/load.js";
import { linkTo, type Place } from "../data/place.js";
import { Dialog } from "../parts/dialog.js";
import { Meter } from "../parts/meter.js";
import { Sheet } from "../parts/sheet.js";
import { Absent, Empty, NotFresh, useTitle } from "../parts/states.js";
import { Code, Passage, Text } from "../parts/text.js";
import { Moment, TimeLeft } from "../parts/time.js";
import { formatAmount, type Tone } from "../words.js";

const GRANT_WORDS: Record<Grant["status"], [label: string, tone: Tone]> = {
  active: ["Active", "good"],
  used_up: ["Used up", "waiting"],
  policy_changed: ["Ended by a policy change", "plain"],
  revoked: ["Revoked", "plain"],
  expired: ["Expired", "plain"],
  erased: ["Erased", "plain"],
};

/** With an id in the place, it shows that grant alone. */
export function GrantsPage({ here: { id, query } }: { here: Place }): VNode {
  const yesterday = useMemo(() => new Date(now.peek() - DAY).toISOString(), []);
  const path = withQuery("v1/grants", { tenant: query.tenant, since: query.since ?? yesterday });
  const loaded = useLoad<{ grants: Grant[] }>(path);
  const [revoking, setRevoking] = useState<Grant>();
  const list = useRef<HTMLDivElement>(null);
  // Revoking takes away the button that had the focus.
  useLayoutEffect(() => {
    if (!revoking && document.activeElement === document.body) list.current?.focus({ preventScroll: true });
  }, [revoking]);
  useTitle("Grants");
  const grants = loaded.data?.grants
    .filter((grant) => grant.id === (id ?? grant.id))
    .sort((left, right) => Number(mayApprove(right)) - Number(mayApprove(left)) || newestFirst(left, right));

  async function revoke(grant: Grant): Promise<void> {
    await post(`v1/grants/${grant.id}/revoke`);
    await loaded.reload();
    setRevoking((current) => (current === grant ? undefined : current));
  }

  const lead = id ? (
    <a href={linkTo("grants")}>See all grants</a>
  ) : (
    "Standing approvals, each in one person's name. They stay here for a day after their time is up."
  );
  return (
    <Sheet title="Grants" lead={lead}>
      {!grants && <Absent of={loaded} />}
      {grants?.length === 0 && (
        <Empty title={id ? "There is no such grant" : "No grants"}>
          <p>
            {signedIn.value?.longestGrant
              ? "As you approve an action, you can also allow later calls like it."
              : "The policy allows none, since it has no approval.grants."}
          </p>
        </Empty>
      )}
      <div ref={list} class="cards" tabIndex={-1}>
        {grants?.map((grant) => (
          <GrantCard key={grant.id} grant={grant} onRevoke={() => setRevoking(grant)} />
        ))}
      </div>
      {revoking && (
        <Dialog
          title="Revoke this grant?"
          confirm={{ label: "Revoke", isDangerous: true, run: () => revoke(revoking) }}
          onClose={() => setRevoking(undefined)}
        >
          <p class="notice plain coverage">
            <Passage>{revoking.covers}</Passage>
          </p>
          <p>It approves nothing more. A call that it approved, and that has not started, waits for a person again.</p>
        </Dialog>
      )}
      <NotFresh of={loaded} />
    </Sheet>
  );
}

/** Whether it could still approve a call: room can come back, and so can the policy that it was made under. */
function mayApprove({ status }: Grant): boolean {
  return status === "active" || status === "used_up" || status === "policy_changed";
}

function newestFirst(left: Grant, right: Grant): number {
  return Date.parse(right.createdAt) - Date.parse(left.createdAt);
}

function GrantCard({ grant, onRevoke }: { grant: Grant; onRevoke(): void }): VNode {
  const { by, tool, tenant, session, uses, max, used, expiresAt, revokedBy, revokedAt } = grant;
  // No event marks the end of its time.
  const status = mayApprove(grant) && Date.parse(expiresAt) <= now.value ? "expired" : grant.status;
  const [label, tone] = GRANT_WORDS[status];
  return (
    <section class="card grant">
      <h2>
        <Code>{tool}</Code>, granted by <Text>{by}</Text>
      </h2>
      <p class="standing">
        <span class={`badge ${tone}`}>{label}</span>
        {(status === "active" || status === "used_up") && <TimeLeft until={expiresAt} />}
        {status === "expired" && <Moment at={expiresAt} />}
        {revokedAt && (
          <span>
            <Moment at={revokedAt} />, by <Text>{revokedBy ?? ""}</Text>
          </span>
        )}
        {seesSeveralTenants() && tenant !== "default" && <Text>{`Tenant ${tenant}`}</Text>}
      </p>
      <p>
        <Passage>{grant.covers}</Passage>
      </p>
      <Use name="Calls" used={String(used.calls)} max={uses?.toString()} />
      {max !== undefined && <Use name="In all" used={used.sum ?? "0"} max={max} />}
      <div class="buttons">
        <a href={linkTo("history", grant.actionId, { session, tenant, tool })}>See where it was made</a>
        {mayApprove({ ...grant, status }) && may("revokeGrant") && (
          <button type="button" disabled={offline.value} onClick={onRevoke}>
            Revoke
          </button>
        )}
      </div>
    </section>
  );
}

function Use({ name, used, max }: { name: string; used: string; max?: string }): VNode {
  return (
    <div class="limit">
      <p class="spread">
        {name}
        <span>
          <strong>{formatAmount(used)}</strong>
          {max !== undefined && ` of ${formatAmount(max)}`} used
        </span>
      </p>
      {max !== undefined && <Meter max={max} used={used} />}
    </div>
  );
}
