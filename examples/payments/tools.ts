// Needs the `stripe` package: npm install stripe
import { defineTool, type Tool, ToolError } from "countersign";
import type Stripe from "stripe";
import { z } from "zod";

/** The SDK takes no signal. Its three tries, and the waits between them, must end before the tool's `timeout`. */
const TRIES = { maxNetworkRetries: 2, timeout: 20_000 };

/** If no webhook has come by then, `reconcile` asks Stripe. */
const ASK_AFTER = "1d";

export function refundTool(stripe: Stripe): Tool {
  // There is no `undo`, because Stripe cannot take back a refund that it has paid.
  return defineTool({
    name: "refund",
    description: "Refund a charge. The amount is in the currency's smallest unit, such as cents",
    input: z.object({ charge: z.string(), amount: z.int().positive() }),
    tier: 4,
    timeout: "2m",

    // One refund per charge, whichever conversation asks.
    key: ({ charge }) => charge,

    // If the basis changes before the refund runs, the approver is asked again.
    async preview({ charge, amount }) {
      const { amount_captured, amount_refunded, currency } = await stripe.charges.retrieve(charge, {}, TRIES);
      const left = amount_captured - amount_refunded;
      return {
        summary: `Refund ${amount} of the ${left} left on ${charge} (${currency}, minor units)`,
        basis: { left },
      };
    },

    // Stripe ignores a repeat of the idempotency key. The id in `metadata` is for `reconcile` and the webhook to find.
    async execute({ charge, amount }, { actionId, idempotencyKey, defer }) {
      const params = { charge, amount, metadata: { action: actionId } };
      const refund = await stripe.refunds.create(params, { idempotencyKey, ...TRIES });
      const ending = endingOf(refund);
      if (ending?.status === "failed") throw new ToolError(ending.error);
      return ending ? ending.result : defer({ within: ASK_AFTER, ref: refund.id });
    },

    // Stripe's lists are up to date at once, while its search lags. The loop reads every page.
    async reconcile({ charge }, { actionId, defer }) {
      for await (const refund of stripe.refunds.list({ charge }, TRIES)) {
        if (refund.metadata?.action !== actionId) continue;
        const ending = endingOf(refund);
        if (!ending) return defer({ within: ASK_AFTER, ref: refund.id });
        return ending.status === "executed" ? ending : { status: "not_executed" };
      }
      // Stripe may book a request long after it answered it with a 500, so finding nothing proves nothing.
      return { status: "unknown" };
    },
  });
}

type Ending = { status: "executed"; result: { id: string; status: string } } | { status: "failed"; error: string };

/** Undefined while the refund is still under way. */
export function endingOf({ id, status, failure_reason }: Stripe.Refund): Ending | undefined {
  if (status === "succeeded") return { status: "executed", result: { id, status } };
  if (status !== "failed" && status !== "canceled") return undefined;
  return { status: "failed", error: `Stripe did not pay refund ${id}: ${failure_reason ?? status}.` };
}
