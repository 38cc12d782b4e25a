// The tools that call the bank. Neither can `reconcile`, so what the gate makes of their errors decides.

/** Pays through Stripe's SDK, which retries by itself. */
export function payoutTool(Stripe, { bankPort: port }) {
  const options = { host: "127.0.0.1", port, protocol: "http", telemetry: false, maxNetworkRetries: 1 };
  const stripe = new Stripe("sk_test_dummy", options);
  return {
    name: "payout",
    execute: ({ item, amount }, { idempotencyKey, session }) =>
      stripe.payouts.create({ amount, currency: "usd", metadata: { item, session } }, { idempotencyKey }),
  };
}

/** Tells the bank when its attempt began, so that the bank can keep within the timeout however slow the machine is. */
export function transferTool(getGate, { bankPort }, sender) {
  return {
    name: "transfer",
    tier: 4,
    async execute(args, { actionId: id, session }) {
      const startedAt = Date.parse((await (await getGate()).get(id)).startedAt);
      const body = JSON.stringify({ ...args, session, id, sender, startedAt });
      const response = await fetch(`http://127.0.0.1:${bankPort}/transfers`, { method: "POST", body });
      if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
      return response.json();
    },
  };
}
