// The callers' part in work that the gate does not finish: a worker for `ship`, and the webhooks of `remit`.
import { ToolError } from "countersign";
import { webhooksOf } from "./world.js";

/** `calls` has the gate's `claim`, `renew` and `settle`, and `notify`, which settles as the outside system does. */
export async function followUp({ setting, random, act, calls }, { tool, session }, { status, actionId: id }) {
  if (tool === "ship" && status === "approved")
    await work(calls, id, (args, ctx) => act(tool, args, { ...ctx, session }));
  if (tool !== "remit") return;
  // Any of the session's will do, so a webhook comes early, twice, late or never.
  const webhooks = webhooksOf(setting, session);
  const { id: about, ...ending } = webhooks[Math.floor(random() * webhooks.length)] ?? {};
  if (about) await calls.notify(about, ending);
}

async function work(calls, id, run) {
  const { claim } = await calls.claim(id);
  if (!claim) return;
  const { attempt, args, idempotencyKey } = claim;
  const running = run(args, { idempotencyKey }).then(
    (result) => ({ status: "executed", result }),
    (error) => ({ status: error instanceof ToolError ? "failed" : "unknown", error: error.message }),
  );
  await calls.renew(id, { attempt });
  await calls.settle(id, { attempt, ...(await running) });
}
