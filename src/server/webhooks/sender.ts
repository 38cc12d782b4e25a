import { setMaxListeners } from "node:events";
import { clearInterval, setInterval } from "node:timers";
import type { GateServices } from "../../gate/index.js";
import type { WebhookData } from "../../policy/server-schema.js";
import { DAY, SECOND } from "../../util/duration.js";
import { maskedMessageOf } from "../../util/environment.js";
import type { Log } from "../state.js";
import { type Delivery, LONGEST_WAIT_MS, Outbox } from "./outbox.js";
import { type Receiver, receiverOf, SEND_TIMEOUT_MS, send } from "./receiver.js";

const TICK_MS = 250;
const AT_ONCE = 8;
const LEASE_MS = 3 * SEND_TIMEOUT_MS;
const GIVE_UP_MS = 3 * DAY;

/** Sends the policy's webhooks. Each receiver has a round of its own, so none waits for another. */
export class WebhookSender {
  readonly #services: GateServices;
  readonly #log: Log;
  readonly #stopping = new AbortController();
  readonly #rounds = new Map<string, Promise<void>>();
  readonly #faults = new Map<string, string>();
  #timer: NodeJS.Timeout | undefined;

  constructor(services: GateServices, log: Log) {
    this.#services = services;
    this.#log = log;
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Throws if a webhook's variable is missing. Once it resolves, no later change can be missed. */
  async prepare(): Promise<void> {
    const webhooks = this.#services.policy.data.webhooks ?? [];
    for (const webhook of webhooks) receiverOf(webhook);
    await Promise.all(webhooks.map((webhook) => this.#outboxOf(webhook).place()));
  }

  /** `inbox` gives the URL that links start with. The timer never keeps a process alive. */
  start(inbox: () => string | undefined): void {
    this.#timer = setInterval(() => {
      if (this.#isStopping) return clearInterval(this.#timer);
      for (const webhook of this.#services.policy.data.webhooks ?? []) {
        if (this.#rounds.has(webhook.name)) continue;
        const round = this.#round(webhook, inbox()).then(
          () => void this.#faults.delete(webhook.name),
          (error: unknown) => this.#report(webhook, maskedMessageOf(error)),
        );
        this.#rounds.set(
          webhook.name,
          round.finally(() => this.#rounds.delete(webhook.name)),
        );
      }
    }, TICK_MS).unref();
  }

  /** A message on its way is broken off, and stays in the queue. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#stopping.abort();
    await Promise.all(this.#rounds.values());
  }

  get #isStopping(): boolean {
    return this.#stopping.signal.aborted || this.#services.isClosing;
  }

  // A batch that all fails ends the round, so a dead receiver with a long queue costs little. So does a reload.
  async #round(webhook: WebhookData, inbox: string | undefined): Promise<void> {
    const { policy } = this.#services;
    const outbox = this.#outboxOf(webhook);
    for (let goOn = true; goOn && !this.#isStopping && this.#services.policy === policy; ) {
      const hasMore = await outbox.collect(webhook);
      const receiver = receiverOf(webhook);
      const due = await outbox.due(AT_ONCE);
      const taken = await Promise.all(due.map((delivery) => this.#deliver(webhook, receiver, delivery, inbox)));
      goOn = hasMore || (due.length === AT_ONCE && taken.includes(true));
    }
  }

  async #deliver(webhook: WebhookData, receiver: Receiver, due: Delivery, inbox: string | undefined): Promise<boolean> {
    const { now } = this.#services;
    const outbox = this.#outboxOf(webhook);
    const leased = { ...due, dueAt: now() + LEASE_MS, attempts: due.attempts + 1 };
    if (!(await outbox.replace(due, leased))) return false;
    const { notice, attempts } = leased;
    const fault = await send(receiver, notice, inbox, this.#stopping.signal);
    const goesOn = fault !== undefined && (this.#isStopping || now() - Date.parse(notice.at) < GIVE_UP_MS);
    await outbox.replace(leased, goesOn ? { ...leased, dueAt: now() + backoffMs(attempts) } : undefined);

    const fields = { webhook: webhook.name, actionId: notice.actionId, type: notice.type, attempts };
    if (fault === undefined) this.#log.info(fields, "A webhook was delivered.");
    else if (!goesOn) this.#log.error(fields, `A webhook was given up: ${fault}.`);
    else if (!this.#isStopping) this.#log.warn(fields, `A webhook will be sent again: ${fault}.`);
    return fault === undefined;
  }

  #outboxOf({ name }: WebhookData): Outbox {
    return new Outbox(this.#services, name);
  }

  #report({ name }: WebhookData, fault: string): void {
    if (!this.#isStopping && this.#faults.get(name) !== fault) this.#log.error({ webhook: name }, fault);
    this.#faults.set(name, fault);
  }
}

/** 5 seconds, then four times as long each time up to an hour, less up to a fifth so that retries spread out. */
function backoffMs(attempts: number): number {
  return Math.round(Math.min(5 * SECOND * 4 ** (attempts - 1), LONGEST_WAIT_MS) * (1 - Math.random() / 5));
}
