// A bank on loopback. It lives in the soak's own process, so it outlives the gates that call it.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { addEffect, effectsOf, TIMEOUT_MS } from "./world.js";

/** The bank's conduct goes by the amount, as a payment provider's test mode goes by the card. */
export const AMOUNTS = { declined: 10, resetFrom: 60, fatal: 80 };
/** After the gate's lease, and within the tool's timeout. */
const LATE_MS = TIMEOUT_MS * 0.6;

/** `kill(name)` ends the worker of that name, and says whether there was one. */
export async function startBank(setting, random, kill) {
  const counts = { refusedRetries: 0, orphanedTransfers: 0, lateBookings: 0 };
  const payoutKeys = new Set();
  const inspections = new Map();
  const handling = new Set();

  // Stripe's route. A retry never pays again, so a double payment takes a second action.
  function payout(request, response, body) {
    const form = new URLSearchParams(body);
    const [id, amount] = [request.headers["idempotency-key"], Number(form.get("amount"))];
    if (amount === AMOUNTS.declined) return refuse(response, 402);
    const isTroubled = amount >= AMOUNTS.resetFrom;
    if (payoutKeys.has(id)) {
      return isTroubled ? refuse(response, counts.refusedRetries++ % 2 ? 409 : 429) : answer(response, 200, { id });
    }
    payoutKeys.add(id);
    const [item, session] = [form.get("metadata[item]"), form.get("metadata[session]")];
    addEffect(setting, { tool: "payout", item, amount, session, id });
    return isTroubled ? request.socket.resetAndDestroy() : answer(response, 200, { id });
  }

  // It has no idempotency keys. Of the transfers whose sender has died, it books every other one late, and loses the rest.
  async function transfer(request, response, body) {
    const { sender, startedAt, ...effect } = JSON.parse(body);
    await sleep(random() * 15);
    const isOrphaned = (effect.amount === AMOUNTS.fatal && kill(sender)) || request.socket.destroyed;
    if (isOrphaned) {
      if (counts.orphanedTransfers++ % 2 === 0) return;
      await sleep(Math.max(0, startedAt + LATE_MS - Date.now()));
    }
    while (inspections.has(effect.item)) await inspections.get(effect.item);
    // The gate promises nothing about a request that takes effect after its tool's timeout.
    if (Date.now() >= startedAt + TIMEOUT_MS) return refuse(response, 400);
    addEffect(setting, { tool: "transfer", ...effect });
    if (isOrphaned) counts.lateBookings += 1;
    answer(response, 200, { id: effect.id });
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const route = request.url === "/v1/payouts" ? payout : transfer;
    // A sender that is killed in mid-request has asked for nothing.
    const handled = text(request).then(
      (body) => route(request, response, body),
      () => {},
    );
    handling.add(handled);
    void handled.then(() => handling.delete(handled));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    port: server.address().port,
    counts,
    /** Tells `use` whether the books show this transfer. They stand still meanwhile, so a slow ruling is still true. */
    async inspect({ id, args }, use) {
      const using = use(effectsOf(setting, "transfer", args.item).some((effect) => effect.id === id));
      inspections.set(
        args.item,
        using.catch(() => {}).then(() => inspections.delete(args.item)),
      );
      await inspections.get(args.item);
      return using;
    },
    async close() {
      server.close().closeAllConnections();
      await Promise.all(handling);
    },
  };
}

function answer(response, status, body) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function refuse(response, status) {
  answer(response, status, { error: { message: `The bank answered ${status}.` } });
}
