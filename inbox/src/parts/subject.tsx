import type { VNode } from "preact";
import type { Action } from "../../../src/core/views.js";
import { seesSeveralTenants } from "../data/api.js";
import { titleOf } from "../words.js";
import { Passage, Text } from "./text.js";

/** What a dialog is about. */
export function Subject({ action, title = titleOf(action) }: { action: Action; title?: string }): VNode {
  return (
    <p class="subject">
      <Passage most={300}>{title}</Passage>
      <span class="hint">
        <TenantOf action={action} before="Tenant " />
      </span>
    </p>
  );
}

/** Nothing, for someone who has only one tenant. */
export function TenantOf({ action, before }: { action: Action; before: string }): VNode | null {
  if (!seesSeveralTenants()) return null;
  return (
    <>
      {before}
      <Text>{action.tenant}</Text>
    </>
  );
}

export function Irreversible({ among }: { among: Action[] }): VNode | null {
  const { length } = among.filter(({ tier }) => tier === 4);
  return length === 0 ? null : <strong>{length === 1 ? "1 is" : `${length} are`} irreversible.</strong>;
}
