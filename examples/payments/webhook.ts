// Needs the `stripe` package: npm install stripe
import { CountersignError, type Gate } from "countersign";
import type Stripe from "stripe";
import { endingOf } from "./tools.js";

/** Sending these again would not help: the refund is another ledger's, or a person is already shown the conflict. */
const FINAL = ["not_found", "already_settled"];

/** A fetch handler for Stripe's refund events. If it throws, answer 500, and Stripe sends the event again. */
export function stripeWebhook(gate: Gate, stripe: Stripe, secret: string): (request: Request) => Promise<Response> {
  return async (request) => {
    const [body, signature] = [await request.text(), request.headers.get("stripe-signature") ?? ""];
    const event = await stripe.webhooks.constructEventAsync(body, signature, secret).catch(() => undefined);
    if (!event) return new Response("The signature is wrong, or too old.", { status: 400 });

    if (event.type === "refund.created" || event.type === "refund.updated" || event.type === "refund.failed") {
      // Events come in any order, so ask how the refund stands now.
      const refund = await stripe.refunds.retrieve(event.data.object.id);
      // Unlike the `ref`, the id in `metadata` is there even if this comes before `execute` has returned.
      const [actionId, ending] = [refund.metadata?.action, endingOf(refund)];
      if (actionId && ending) await gate.settle(actionId, { by: "stripe", ...ending }).catch(ignoreIfFinal);
    }
    return new Response(null, { status: 204 });
  };
}

function ignoreIfFinal(error: unknown): void {
  if (!(error instanceof CountersignError && FINAL.includes(error.code))) throw error;
}
