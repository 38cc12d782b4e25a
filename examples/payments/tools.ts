// Needs the `stripe` package: npm install stripe
import { defineTool, type Tool } from "countersign";
import type Stripe from "stripe";
import { z } from "zod";

/** The SDK takes no signal. Its three tries, and the waits between them, must end before the tool's `timeout`. */
const TRIES = { maxNetworkRetries: 2, timeout: 20_000 };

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

    // Stripe ignores a repeat of the idempotency key. The copy in `metadata` is for `reconcile` to find.
    async execute({ charge, amount }, { idempotencyKey }) {
      const refund = { charge, amount, metadata: { action: idempotencyKey } };
      const { id, status } = await stripe.refunds.create(refund, { idempotencyKey, ...TRIES });
      return { id, status };
    },

    // Stripe's lists are up to date at once, while its search lags. The loop reads every page.
    async reconcile({ charge }, { idempotencyKey }) {
      for await (const { id, status, metadata } of stripe.refunds.list({ charge }, TRIES)) {
        if (metadata?.action === idempotencyKey) return { status: "executed", result: { id, status } };
      }
      return { status: "not_executed" };
    },
  });
}
