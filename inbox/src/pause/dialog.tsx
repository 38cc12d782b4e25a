import type { VNode } from "preact";
import type { Me } from "../data/api.js";
import { useDraft } from "../data/drafts.js";
import { useKnownNames } from "../data/names.js";
import { Dialog } from "../parts/dialog.js";
import { asOptions, NoteField, SelectField, useNote } from "../parts/fields.js";
import { Text } from "../parts/text.js";

export function PauseDialog({
  me,
  onSend,
  onClose,
}: {
  me: Me;
  onSend(body: object): Promise<void>;
  onClose(): void;
}): VNode {
  const [tool, setTool] = useDraft<string | undefined>("tool", undefined);
  const own = me.tenants === "all" ? undefined : me.tenants;
  const [tenant, setTenant] = useDraft("tenant", own?.[0]);
  const reason = useNote("reason");
  const { data: names } = useKnownNames();
  const body = { tool, tenant, reason: reason.text };
  return (
    <Dialog
      title="Pause the gate?"
      confirm={{ label: "Pause", isDangerous: true, run: () => onSend(body) }}
      onClose={onClose}
    >
      <p>
        New calls are refused, and approved actions wait. What is already running goes on. Only an admin can resume.
      </p>
      {own && (
        <p>
          This covers only the tenant{" "}
          <strong>
            <Text>{tenant ?? ""}</Text>
          </strong>
          . Any other tenant goes on.
        </p>
      )}
      <NameField label="Tool" other="A pattern, or another tool…" known={names?.tools} name={tool} onChoose={setTool} />
      {own && own.length > 1 && (
        <SelectField label="Tenant" value={tenant ?? ""} options={asOptions(own)} onChange={setTenant} />
      )}
      {!own && (
        <NameField label="Tenant" other="Another tenant…" known={names?.tenants} name={tenant} onChoose={setTenant} />
      )}
      <NoteField label="Reason" hint="The model is shown it." note={reason} />
    </Dialog>
  );
}

interface NameFieldProps {
  label: string;
  /** The choice that leads to typing. The server refuses a near miss of a known name. */
  other: string;
  known: string[] | undefined;
  /** Undefined stands for all. */
  name: string | undefined;
  onChoose(name: string | undefined): void;
}

/** No name can hold a control character. */
const OTHER = "\n";

function NameField({ label, other, known = [], name, onChoose }: NameFieldProps): VNode {
  const [choice, setChoice] = useDraft(`${label} choice`, "");
  function choose(value: string): void {
    setChoice(value);
    onChoose(value === OTHER ? "" : value || undefined);
  }
  return (
    <>
      <SelectField
        label={label}
        value={choice}
        options={[["", `All ${label.toLowerCase()}s`], ...asOptions(known), [OTHER, other]]}
        onChange={choose}
      />
      {choice === OTHER && (
        <label class="field">
          <span class="label">Its name</span>
          <input required defaultValue={name} onInput={(event) => onChoose(event.currentTarget.value.trim())} />
        </label>
      )}
    </>
  );
}
