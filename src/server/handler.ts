import { z } from "zod";
import { describeObserving } from "../core/observe.js";
import { type Gate, inputs, type RecoverOptions, type Recovery, servicesOf } from "../gate/index.js";
import { hostName, httpUrl } from "../policy/server-schema.js";
import { endsWithin } from "../util/ends-within.js";
import { Pool } from "../util/pool.js";
import { callback, parseInput, strictObject } from "../util/problems.js";
import { QUOTAS, RateLimiter, RequestSlots } from "./auth/quotas.js";
import { appOf } from "./dispatch.js";
import { Metrics } from "./metrics.js";
import { openApiOf } from "./openapi.js";
import { answerCache } from "./redeliveries.js";
import { mayCall } from "./route.js";
import { ROUTES } from "./routes/index.js";
import { basePathOf, type HandlerOptions, type Log, publicUrl, type ServerState } from "./state.js";
import { WebhookSender } from "./webhooks/sender.js";

export interface Handler {
  /** `address` is the sender's, for the limit on failed sign-ins. Without it, all senders share one count. */
  fetch(request: Request, from?: { address?: string }): Promise<Response>;
  /** The gate's `recover`, and then the webhooks that are due. With `background: false`, nothing else sends them. */
  recover(options?: RecoverOptions): Promise<Recovery>;
  /** Ends long polls, streams and the sending of webhooks, and answers new requests with 503. The gate stays open. */
  close(): Promise<void>;
}

const BASE_PATH = "must be a path such as /countersign, of letters, digits, dots, dashes and underscores";

const handlerOptions = strictObject({
  basePath: z
    .string(BASE_PATH)
    .regex(/^(\/[\w-][\w.-]*)*\/?$/, BASE_PATH)
    .optional(),
  authenticate: callback.optional(),
  url: httpUrl.optional(),
  hosts: z.array(hostName).optional(),
  log: z.object({ info: callback, warn: callback, error: callback }).optional(),
  mcp: callback.optional(),
});

/** The whole server as a fetch handler, to mount in an application of your own. It sends the webhooks too. */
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
    failedSignIns: new RateLimiter("failed sign-ins"),
    waits: new RequestSlots("long polls"),
    streams: new RequestSlots("streams"),
    reports: new RequestSlots("reports"),
    largeReplies: new RequestSlots("large answers"),
    reads: new Pool({ jobs: 6, jobsPerLane: 2 }),
    largeBodies: new Pool({ jobs: Infinity, jobsPerLane: Infinity, bytes: QUOTAS.largeBodiesBytes }),
    redeliveries: answerCache(),
    draining: false,
    openApiDocument: () => (document ??= openApiOf(ROUTES, basePathOf(options))),
    routesFor: (caller) =>
      ROUTES.filter((route) => route.who !== "anyone" && mayCall(route, caller)).map(({ id }) => id),
  };
  const observing = describeObserving(services.policy);
  if (observing) services.warn(observing);
  const app = appOf(server, ROUTES);
  const sender = new WebhookSender(services, server.log);
  await sender.prepare();
  const handler: Handler = {
    fetch: async (request, from) => app.fetch(request, { address: from?.address }),
    async recover(limits = {}) {
      const { timeoutMs = Infinity } = parseInput(inputs.recover, limits, "recover");
      const begun = performance.now();
      const deliver = (): Promise<void> => sender.deliverDue(begun + timeoutMs / 2);
      // The first pass does not wait for the gate, so that a slow tool cannot use up the webhooks' time.
      const firstPass = deliver();
      try {
        return await gate.recover(limits);
      } finally {
        await endsWithin(firstPass.then(deliver), begun + timeoutMs - performance.now());
      }
    },
    async close() {
      server.draining = true;
      for (const slots of [server.waits, server.streams, server.reports]) slots.close();
      await sender.stop();
    },
  };
  return {
    handler,
    sendWebhooks: (ownUrl) => sender.start(() => publicUrl(server)?.href ?? (ownUrl && ownUrl + basePathOf(options))),
  };
}
