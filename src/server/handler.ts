import { z } from "zod";
import { type Gate, servicesOf } from "../gate/index.js";
import { hostName, httpUrl } from "../policy/server-schema.js";
import { Pool } from "../util/pool.js";
import { callback, parseInput, strictObject } from "../util/problems.js";
import { QUOTAS, RateLimiter, RequestSlots } from "./auth/quotas.js";
import { appOf } from "./dispatch.js";
import { Metrics } from "./metrics.js";
import { openApiOf } from "./openapi.js";
import { mayCall } from "./route.js";
import { ROUTES } from "./routes/index.js";
import { answerCache } from "./routes/propose.js";
import { type HandlerOptions, type Log, publicUrl, type ServerState } from "./state.js";
import { WebhookSender } from "./webhooks/sender.js";

export interface Handler {
  /** `address` is the sender's, for the limit on failed sign-ins. Without it, all senders share one count. */
  fetch(request: Request, from?: { address?: string }): Promise<Response>;
  /** Ends long polls, streams and the sending of webhooks, and answers new requests with 503. The gate stays open. */
  close(): Promise<void>;
}

const handlerOptions = strictObject({
  url: httpUrl.optional(),
  hosts: z.array(hostName).optional(),
  log: z.object({ info: callback, warn: callback, error: callback }).optional(),
  mcp: callback.optional(),
});

/**
 * The whole server as a fetch handler, to mount in an application of your own. Under a prefix, strip that from the
 * request's URL. It sends the webhooks too.
 */
export async function createHandler(gate: Gate, options: HandlerOptions = {}): Promise<Handler> {
  const { handler, sendWebhooks } = await handlerOver(gate, options, new Metrics());
  sendWebhooks();
  return handler;
}

/** `ownUrl` is where a webhook's link leads when no public URL is set. */
export async function handlerOver(
  gate: Gate,
  options: HandlerOptions,
  metrics: Metrics,
): Promise<{ handler: Handler; sendWebhooks(ownUrl?: string): void }> {
  parseInput(handlerOptions, options, "server");
  const services = servicesOf(gate);
  const warn: Log["warn"] = (fields, message) => services.warn(`${message} ${JSON.stringify(fields)}`);
  let document: object | undefined;
  const server: ServerState = {
    gate,
    services,
    options,
    log: options.log ?? { info() {}, warn, error: warn },
    metrics,
    requests: new RateLimiter("requests"),
    failures: new RateLimiter("failed sign-ins"),
    waits: new RequestSlots("long polls"),
    streams: new RequestSlots("streams"),
    reports: new RequestSlots("reports"),
    largeReplies: new RequestSlots("large answers"),
    reads: new Pool({ jobs: 6, jobsPerLane: 2 }),
    largeBodies: new Pool({ jobs: Infinity, jobsPerLane: Infinity, bytes: QUOTAS.largeBodiesBytes }),
    redeliveries: answerCache(),
    draining: false,
    describe: () => (document ??= openApiOf(ROUTES)),
    routesFor: (token) => ROUTES.filter((route) => route.who !== "anyone" && mayCall(route, token)).map(({ id }) => id),
  };
  const app = appOf(server, ROUTES);
  const sender = new WebhookSender(services, server.log);
  await sender.prepare();
  const handler: Handler = {
    fetch: async (request, from) => app.fetch(request, { address: from?.address }),
    async close() {
      server.draining = true;
      for (const slots of [server.waits, server.streams, server.reports]) slots.close();
      await sender.stop();
    },
  };
  return { handler, sendWebhooks: (ownUrl) => sender.start(() => publicUrl(server)?.href ?? ownUrl) };
}
