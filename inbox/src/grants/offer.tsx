import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { GrantTerms } from "../../../src/core/grants.js";
import type { Action } from "../../../src/core/views.js";
import { messageOf } from "../../../src/util/errors.js";
import { clip } from "../../../src/util/text.js";
import { actionPath, post } from "../data/api.js";
import { useDraft } from "../data/drafts.js";
import { useLoad } from "../data/load.js";
import { SelectField } from "../parts/fields.js";
import { Passage } from "../parts/text.js";
import { formatAmount } from "../words.js";
import { amountsIn } from "./amounts.js";
import { blankForm, durations, type GrantForm, mayGrant, termsOf } from "./terms.js";

const TYPING_PAUSE_MS = 250;

export interface Offer {
  /** Present while a grant is wanted. */
  form?: GrantForm;
  setForm(form: GrantForm | undefined): void;
  /** Present only while the screen says what they cover. */
  terms?: GrantTerms;
  covers?: string;
  problem?: string;
}

export function useGrantOffer(action: Action): Offer {
  const [draft, setForm] = useDraft<GrantForm | undefined>("grant", undefined);
  const form = mayGrant(action) ? draft : undefined;
  const asked = form && termsOf(form);
  const grant = typeof asked === "object" ? asked : undefined;
  const path = actionPath(action.id, "/preview-grant");
  // The terms are part of the key, so the words for earlier terms are never shown for these.
  const { data, error } = useLoad<{ covers: string } | undefined>(`${path} ${JSON.stringify(grant)}`, {
    on: ({ type }) => type === "policy_changed",
    async read(_, unwanted) {
      if (!grant) return undefined;
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      return unwanted.aborted ? undefined : post(path, { grant });
    },
  });
  if (typeof asked === "string") return { form, setForm, problem: asked };
  if (error !== undefined) return { form, setForm, problem: messageOf(error) };
  return { form, setForm, terms: data && grant, covers: data?.covers };
}

export function GrantOffer({ action, offer }: { action: Action; offer: Offer }): VNode | null {
  const { form, setForm } = offer;
  if (!mayGrant(action)) return null;
  return (
    <>
      <label class="choice">
        <input
          type="checkbox"
          checked={form !== undefined}
          onChange={() => setForm(form ? undefined : blankForm(action))}
        />
        Also allow later calls like this, for a while
      </label>
      {form && <Fields action={action} form={form} setForm={setForm} />}
      {form && <Coverage offer={offer} />}
    </>
  );
}

function Fields({ action, form, setForm }: { action: Action; form: GrantForm; setForm: Offer["setForm"] }): VNode {
  const amounts = amountsIn(action.args);
  const sums = amounts.map(
    ({ expression, name, value }) => [expression, `${clip(name, 40)} (${formatAmount(value)})`] as const,
  );
  const set = (key: keyof GrantForm) => (value: string) => setForm({ ...form, [key]: value });
  const bind = (key: keyof GrantForm) => ({
    value: form[key],
    onInput: (event: { currentTarget: { value: string } }) => set(key)(event.currentTarget.value),
  });
  return (
    <div class="grant-terms">
      <SelectField
        label="For the next"
        value={form.for}
        options={durations().map(({ value, label }) => [value, label])}
        onChange={set("for")}
      />
      <label class="field">
        <span class="label">Most calls</span>
        <input inputMode="numeric" autocomplete="off" placeholder="Any number" {...bind("uses")} />
      </label>
      {(amounts.length > 0 || form.max) && (
        <>
          <label class="field">
            <span class="label">Up to, in all</span>
            <input inputMode="decimal" autocomplete="off" placeholder="No limit" {...bind("max")} />
          </label>
          <SelectField label="Adding up" value={form.sum} options={[["", "Choose…"], ...sums]} onChange={set("sum")} />
        </>
      )}
      <label class="field whole">
        <span class="label">
          Only where{" "}
          <span class="quiet">
            (a condition, such as {amounts[0]?.expression ?? "args.amount"} {"<"} 100)
          </span>
        </span>
        <input
          class="json"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          placeholder="Any arguments"
          {...bind("when")}
        />
      </label>
    </div>
  );
}

function Coverage({ offer: { terms, covers, problem } }: { offer: Offer }): VNode {
  const box = useRef<HTMLDivElement>(null);
  // On a small screen it would start below the fold, while the button that makes the grant is in view.
  useLayoutEffect(() => box.current?.scrollIntoView({ block: "nearest" }), [covers]);
  const isUnbounded = terms && terms.uses === undefined && terms.max === undefined;
  return (
    <div ref={box} role="status" class={`notice coverage ${problem ? "bad" : isUnbounded ? "waiting" : "plain"}`}>
      <Passage>{problem ?? (covers ? `${covers} This call is not counted.` : "Working out what this covers…")}</Passage>
    </div>
  );
}
