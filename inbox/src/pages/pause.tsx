import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PauseScope } from "../../../src/core/pause.js";
import type { KnownNames } from "../../../src/gate/query/known-names.js";
import type { PauseView } from "../../../src/gate/types.js";
import { count, isGlob } from "../../../src/util/text.js";
import { type Me, may, post } from "../data/api.js";
import { DraftKey, discardDraft, draftKey, useDraft } from "../data/drafts.js";
import { type Loaded, useLoad } from "../data/load.js";
import { Dialog, NoteField } from "../parts/dialog.js";
import { Absent, Notice } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";

export function usePauses(): Loaded<{ pauses: PauseView[] }> {
  return useLoad("v1/pauses", { on: ({ type }) => type === "paused" || type === "resumed" });
}

export function describePaused({ tool, tenant }: PauseScope): string {
  return `${tool ?? "all tools"}, for ${tenant === undefined ? "all tenants" : `the tenant ${tenant}`}`;
}

/** False only where two scopes plainly share no call. Globs are not compared. */
export function mayOverlap(left: PauseScope, right: PauseScope): boolean {
  const tools = [left.tool, right.tool];
  const sharesTenant = left.tenant === undefined || right.tenant === undefined || left.tenant === right.tenant;
  return sharesTenant && (left.tool === right.tool || tools.some((tool) => tool === undefined || isGlob(tool)));
}

export function PauseSwitch({ me }: { me: Me }): VNode | null {
  const { data, error, reload } = usePauses();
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
  const isClear = pauses.length === 0 && !error;
  if (isClear && !may("pause")) return null;
  return (
    <>
      <button type="button" class={isClear ? "pause" : "pause on"} onClick={() => setStep(isClear ? "pause" : "list")}>
        <svg viewBox="0 0 10 10" width={10} height={10} aria-hidden="true">
          <path d="M1 0h3v10H1zM6 0h3v10H6z" />
        </svg>
        {isClear ? "Pause" : error ? "May be paused" : isWhole ? "Paused" : "Partly paused"}
      </button>
      {step === "pause" && (
        <DraftKey.Provider value={draftKey("pause")}>
          <PauseDialog me={me} onSend={(body) => send("v1/pause", body)} onClose={close} />
        </DraftKey.Provider>
      )}
      {step === "list" && (
        <Dialog title="What is paused" onClose={close}>
          {error !== undefined && <Absent of={{ error, reload }} />}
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
          <ResumeEffects pause={step} />
        </Dialog>
      )}
    </>
  );
}

function ResumeEffects({ pause }: { pause: PauseView }): VNode {
  const { tenant, tool } = pause;
  const loaded = useLoad<{ pauses: PauseView[]; released: number; stillHeld: number }>("v1/resume", {
    on: ({ type, status }) => type === "paused" || type === "resumed" || status !== "pending",
    read: (path) => post(path, { tenant, tool, dryRun: true }),
  });
  if (!loaded.data || loaded.error) return <Absent of={loaded} />;
  const { pauses, released, stillHeld } = loaded.data;
  const others = pauses.filter((other) => mayOverlap(other, pause));
  return (
    <>
      <p>
        {released === 0
          ? "This releases no approved action."
          : `This releases ${count(released, "approved action")}, to run at once.`}
      </p>
      {others.length > 0 && (
        <Notice tone="waiting">
          Still paused: <Text>{others.map(describePaused).join("; ")}</Text>.
          {stillHeld > 0 && ` That keeps ${count(stillHeld, "approved action")} waiting.`}
        </Notice>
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
