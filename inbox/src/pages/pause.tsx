import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PauseScope } from "../../../src/core/pause.js";
import type { KnownNames } from "../../../src/gate/query/known-names.js";
import type { PauseView } from "../../../src/gate/types.js";
import { type Me, may, post } from "../data/api.js";
import { DraftKey, discardDraft, draftKey, useDraft } from "../data/drafts.js";
import { type Loaded, useLoad } from "../data/load.js";
import { Dialog, NoteField } from "../parts/dialog.js";
import { Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";

export function usePauses(): Loaded<{ pauses: PauseView[] }> {
  return useLoad("v1/pauses", { on: ({ type }) => type === "paused" || type === "resumed" });
}

export function describePaused({ tool, tenant }: PauseScope): string {
  return `${tool ?? "all tools"}, for ${tenant === undefined ? "all tenants" : `the tenant ${tenant}`}`;
}

export function PauseSwitch({ me }: { me: Me }): VNode | null {
  const { data, reload } = usePauses();
  const [step, setStep] = useState<"list" | "pause" | PauseView>();
  const pauses = data?.pauses ?? [];
  const isWhole = pauses.some(({ tool, tenant }) => !tool && (tenant === undefined || tenant === me.tenant));
  const close = (): void => setStep(undefined);
  async function send(path: string, body: object): Promise<void> {
    await post(path, body);
    discardDraft(draftKey("pause"));
    await reload();
    close();
  }
  if (pauses.length === 0 && !may("pause")) return null;
  return (
    <>
      <button
        type="button"
        class={pauses.length > 0 ? "pause on" : "pause"}
        onClick={() => setStep(pauses.length > 0 ? "list" : "pause")}
      >
        <svg viewBox="0 0 10 10" width={10} height={10} aria-hidden="true">
          <path d="M1 0h3v10H1zM6 0h3v10H6z" />
        </svg>
        {pauses.length === 0 ? "Pause" : isWhole ? "Paused" : "Partly paused"}
      </button>
      {step === "pause" && (
        <DraftKey.Provider value={draftKey("pause")}>
          <PauseDialog me={me} onSend={(body) => send("v1/pause", body)} onClose={close} />
        </DraftKey.Provider>
      )}
      {step === "list" && (
        <Dialog title="What is paused" onClose={close}>
          {pauses.map((pause) => (
            <div key={describePaused(pause)} class="spread">
              <PauseLine pause={pause} />
              {may("resume") && (me.tenants === "all" || pause.tenant !== undefined) ? (
                <button type="button" onClick={() => setStep(pause)}>
                  Resume…
                </button>
              ) : (
                <span class="hint">{may("resume") ? "An admin of all tenants" : "An admin"} can resume it</span>
              )}
            </div>
          ))}
          {!isWhole && may("pause") && (
            <button type="button" class="link" onClick={() => setStep("pause")}>
              Pause something else…
            </button>
          )}
        </Dialog>
      )}
      {typeof step === "object" && (
        <Dialog
          title="Resume?"
          confirm={{ label: "Resume", run: () => send("v1/resume", { tenant: step.tenant, tool: step.tool }) }}
          onClose={close}
        >
          <PauseLine pause={step} />
          <p>Actions that were approved in the meantime run at once.</p>
        </Dialog>
      )}
    </>
  );
}

function PauseLine({ pause }: { pause: PauseView }): VNode {
  return (
    <p>
      <strong>
        Paused: <Text>{describePaused(pause)}</Text>
      </strong>
      <span class="hint">
        By <Text>{pause.by}</Text>, <Ago at={pause.at} />. {pause.reason && <Text>{pause.reason}</Text>}
      </span>
    </p>
  );
}

function PauseDialog({ me, onSend, onClose }: { me: Me; onSend(body: object): Promise<void>; onClose(): void }): VNode {
  const [tool, setTool] = useDraft<string | undefined>("tool", undefined);
  const own = me.tenants === "all" ? undefined : me.tenants;
  const [tenant, setTenant] = useDraft("tenant", own?.[0]);
  const [reason, setReason] = useDraft("reason", "");
  const { data: names } = useLoad<KnownNames>("v1/names", { isOnce: true });
  const body = {
    tool,
    tenant,
    reason: reason.trim() || undefined,
  };
  return (
    <Dialog
      title="Pause the gate?"
      confirm={{ label: "Pause", isDangerous: true, run: () => onSend(body) }}
      onClose={onClose}
    >
      <p>
        New calls are refused, and approved actions wait. What is already running goes on. Only an admin can resume.
      </p>
      <NameField label="Tool" other="A pattern, or another tool…" known={names?.tools} name={tool} onChoose={setTool} />
      {own && own.length > 1 && (
        <label class="field">
          <span class="label">Tenant</span>
          <select value={tenant} onChange={(event) => setTenant(event.currentTarget.value)}>
            {own.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </label>
      )}
      {!own && (
        <NameField label="Tenant" other="Another tenant…" known={names?.tenants} name={tenant} onChoose={setTenant} />
      )}
      <NoteField label="Reason" hint="The model is shown it." value={reason} onInput={setReason} />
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
      <label class="field">
        <span class="label">{label}</span>
        <select value={choice} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">All {label.toLowerCase()}s</option>
          {known.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
          <option value={OTHER}>{other}</option>
        </select>
      </label>
      {choice === OTHER && (
        <label class="field">
          <span class="label">Its name</span>
          <input required defaultValue={name} onInput={(event) => onChoose(event.currentTarget.value.trim())} />
        </label>
      )}
    </>
  );
}
