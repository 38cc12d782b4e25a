import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PauseView } from "../../../src/gate/types.js";
import { count } from "../../../src/util/text.js";
import { type Me, may, post } from "../data/api.js";
import { DraftKey, discardDraft, draftKey } from "../data/drafts.js";
import { useLoad } from "../data/load.js";
import { Dialog } from "../parts/dialog.js";
import { Absent, Notice } from "../parts/states.js";
import { Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { PauseDialog } from "./dialog.js";
import { describePaused, mayOverlap, usePauses } from "./pauses.js";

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
