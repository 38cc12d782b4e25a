import { setMaxListeners } from "node:events";
import type { GateServices } from "../../gate/index.js";
import type { WebhookData } from "../../policy/server-schema.js";
import { DAY, SECOND } from "../../util/duration.js";
import { maskedMessageOf } from "../../util/environment.js";
import type { Log } from "../state.js";
import { type LeasedDelivery, LONGEST_WAIT_MS, Outbox } from "./outbox.js";
import { type Receiver, receiverOf, SEND_TIMEOUT_MS, send } from "./receiver.js";

const JOB = "send-webhooks";
const TICK_MS = 250;
const AT_ONCE = 8;
/** It outlasts a request, so a gate that runs no lease job still sends a message from one node at a time. */
const LEASE_MS = SEND_TIMEOUT_MS + 10 * SECOND;
const GIVE_UP_MS = 3 * DAY;
const GONE = "A webhook is disabled, because its receiver answered 410. To send again, change its name or its URL.";

/** Sends the policy's webhooks. Its job only starts requests and waits for none, so no message waits for another. */
export class WebhookSender {
  readonly #services: GateServices;
  readonly #log: Log;
  readonly #stopping = new AbortController();
  /** By receiver: the deliveries under way by their `seq`, and the last fault that was logged. */
  readonly #receivers = new Map<string, { sending: Map<number, Promise<unknown>>; fault?: string }>();
  #inbox: () => string | undefined = () => undefined;
  #round: Promise<unknown> | undefined;
  #removeJob: (() => void) | undefined;

  constructor(services: GateServices, log: Log) {
    this.#services = services;
    this.#log = log;
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Throws if a webhook's variable is missing. Once it resolves, no later change can be missed. */
  async prepare(): Promise<void> {
    const webhooks = this.#services.policy.data.webhooks ?? [];
    for (const webhook of webhooks) receiverOf(webhook);
    await Promise.all(webhooks.map(({ name }) => new Outbox(this.#services, name).cursor()));
  }

  /** `inbox` gives the URL that links start with. On a gate with no background, only `deliverDue` sends. */
  start(inbox: () => string | undefined): void {
    this.#inbox = inbox;
    if (!this.#services.background) return;
    const round = (): Promise<unknown> => {
      this.#round = Promise.all(this.#webhooks.map((webhook) => this.#fillSlots(webhook, inbox())));
      return this.#round;
    };
    this.#removeJob = this.#services.jobs.add(JOB, round, TICK_MS);
  }

  /**
   * Sends what is due and waits for the answers, until each receiver has had all or takes no more. It starts nothing
   * after `startUntil`, which is by `performance.now()`. Never rejects.
   */
  async deliverDue(startUntil: number): Promise<void> {
    const drain = async (webhook: WebhookData): Promise<void> => {
      for (let hasMore = true; hasMore && !this.#isStopping && performance.now() < startUntil; ) {
        const hasUnread = await this.#fillSlots(webhook, this.#inbox());
        const taken = await Promise.all(this.#receivers.get(webhook.name)?.sending.values() ?? []);
        hasMore = hasUnread || taken.includes(true);
      }
    };
    await Promise.all(this.#webhooks.map(drain));
  }

  /** A message on its way is broken off, and stays in the queue. */
  async stop(): Promise<void> {
    this.#removeJob?.();
    this.#stopping.abort();
    await this.#round;
    await Promise.all([...this.#receivers.values()].flatMap(({ sending }) => [...sending.values()]));
  }

  get #webhooks(): WebhookData[] {
    return this.#isStopping ? [] : (this.#services.policy.data.webhooks ?? []);
  }

  get #isStopping(): boolean {
    return this.#stopping.signal.aborted || this.#services.isClosing;
  }

  #runSoon(): void {
    if (this.#removeJob && !this.#isStopping) void this.#services.jobs.run(JOB);
  }

  /** Queues the receiver's new messages, and starts a due one in each free slot. True if the log has more. Never rejects. */
  async #fillSlots(webhook: WebhookData, inbox: string | undefined): Promise<boolean> {
    const { name } = webhook;
    const state = this.#receivers.get(name) ?? { sending: new Map<number, Promise<unknown>>(), fault: undefined };
    this.#receivers.set(name, state);
    const report = (error: unknown): void => {
      const fault = maskedMessageOf(error);
      if (!this.#isStopping && state.fault !== fault) this.#log.error({ webhook: name }, fault);
      state.fault = fault;
    };
    try {
      const outbox = new Outbox(this.#services, name);
      const receiver = receiverOf(webhook);
      const suspension = await outbox.suspension(receiver.url);
      const isGone = suspension !== undefined && suspension.until === undefined;
      // Nothing is queued for a receiver that is gone, or its queue would grow without end.
      const hasUnread = await outbox.collect(isGone ? { ...webhook, events: [] } : webhook);
      if (hasUnread) this.#runSoon();
      if (isGone) report(GONE);
      if (suspension) return hasUnread;
      // When the clock jumps, a delivery that is under way here may seem due again.
      const underWay = new Set(state.sending.keys());
      const due = (await outbox.due(AT_ONCE)).filter(({ seq }) => !underWay.has(seq)).slice(0, AT_ONCE - underWay.size);
      for (const leased of await Promise.all(due.map((delivery) => outbox.lease(delivery, LEASE_MS)))) {
        if (!leased) continue;
        const sending = this.#deliver(name, receiver, leased, inbox)
          .catch(report)
          .then((wasTaken) => {
            state.sending.delete(leased.seq);
            // After a failure the slot waits for the next tick, so a dead receiver with a long queue costs little.
            if (wasTaken) this.#runSoon();
            return wasTaken;
          });
        state.sending.set(leased.seq, sending);
      }
      state.fault = undefined;
      return hasUnread;
    } catch (error) {
      report(error);
      return false;
    }
  }

  async #deliver(name: string, receiver: Receiver, leased: LeasedDelivery, inbox?: string): Promise<boolean> {
    const { now, leases } = this.#services;
    const { notice, attempts } = leased;
    const stopRenewing = leases.hold({ durationMs: LEASE_MS, renewedAt: now(), renew: () => leased.dueIn(LEASE_MS) });
    const fault = await send(receiver, notice, inbox, this.#stopping.signal).finally(stopRenewing);
    if (fault?.isGone || fault?.waitMs) {
      await new Outbox(this.#services, name).suspend(receiver.url, fault.isGone ? undefined : fault.waitMs);
    }
    const goesOn =
      fault !== undefined && !fault.isGone && (this.#isStopping || now() - Date.parse(notice.at) < GIVE_UP_MS);
    await (goesOn ? leased.dueIn(backoffMs(attempts)) : leased.remove());

    const fields = { webhook: name, actionId: notice.actionId, type: notice.type, attempts };
    if (fault === undefined) this.#log.info(fields, "A webhook was delivered.");
    else if (!goesOn) this.#log.error(fields, `A webhook was given up: ${fault.reason}.`);
    else if (!this.#isStopping) this.#log.warn(fields, `A webhook will be sent again: ${fault.reason}.`);
    return fault === undefined;
  }
}

/** 5 seconds, then four times as long each time up to an hour, less up to a fifth so that retries spread out. */
function backoffMs(attempts: number): number {
  return Math.round(Math.min(5 * SECOND * 4 ** (attempts - 1), LONGEST_WAIT_MS) * (1 - Math.random() / 5));
}
