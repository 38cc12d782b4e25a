// Many calls at once, on connections and queues that they share with each other and with the application.
import { AsyncResource } from "node:async_hooks";
import { Agent } from "node:http";
import { Pool } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { pay } from "../support/calls.js";
import { freePort } from "../support/postgres.js";
import { deferred } from "../support/time.js";
import { postWithAxios, postWithFetch, postWithHttp, postWithUndici, SENDERS } from "./senders.js";
import { answers, expectDoubt, gateFor, MANY, paysAnd, resets, retrying, startApi, TIERS } from "./support.js";

const SCRIPTS = { unknown: [paysAnd(resets), answers(429)], failed: [answers(429)], executed: [] };
const ENDINGS = MANY.map((_, index) => Object.keys(SCRIPTS)[index % 3]);

/** Proposes twenty calls at once, and then again. Gives their first statuses, and the calls that were paid twice. */
async function proposeMany(tier, post) {
  const api = await startApi(Object.fromEntries(MANY.map((to, index) => [to, SCRIPTS[ENDINGS[index]]])));
  const { propose } = await gateFor(tier, ({ to }) => post(`${api.url}/?to=${to}`));
  const statuses = (await Promise.all(MANY.map(propose))).map(({ status }) => status);
  await Promise.all(MANY.map(propose));
  return { statuses, paidTwice: api.paid.filter((to, index) => api.paid.indexOf(to) !== index) };
}

/** Where requests cannot be told apart, a refused call may be in doubt too. */
function expectSafe({ statuses, paidTwice }) {
  expect(paidTwice).toEqual([]);
  expect(statuses).toEqual(
    ENDINGS.map((ending) => (ending === "failed" ? expect.toBeOneOf(["failed", "unknown"]) : ending)),
  );
}

/** Runs `size` jobs at a time. A job that had to wait starts in the async context of the one that made room. */
function queueOf(size) {
  const waiting = [];
  let running = 0;
  function next() {
    if (running === size || waiting.length === 0) return;
    running++;
    const { job, resolve, reject } = waiting.shift();
    const makeRoom = () => {
      running--;
      next();
    };
    void job().finally(makeRoom).then(resolve, reject);
  }
  return (job) => new Promise((resolve, reject) => next(waiting.push({ job, resolve, reject })));
}

/** Runs jobs in the async context that it was made in, as a worker loop does. */
const workerHere = () => AsyncResource.bind((job) => job());

describe.each(TIERS)("at tier %i", (tier) => {
  describe.each([
    ["node:http", (agent) => (url) => postWithHttp(url, { agent })],
    ["axios", (httpAgent) => (url) => postWithAxios(url, { httpAgent })],
  ])("twenty calls through %s on two sockets", (_, sender) => {
    test.each([true, false])("each end by their own requests, with keepAlive %s", async (keepAlive) => {
      const agent = new Agent({ keepAlive, maxSockets: 2 });
      onTestFinished(() => agent.destroy());
      expect(await proposeMany(tier, retrying(sender(agent)))).toEqual({ statuses: ENDINGS, paidTwice: [] });
    });
  });

  test("twenty calls through fetch each end by their own requests", async () => {
    expect(await proposeMany(tier, retrying(postWithFetch))).toEqual({ statuses: ENDINGS, paidTwice: [] });
  });

  function poolOf(connections) {
    let pool = null;
    onTestFinished(() => pool.destroy());
    return (url) => {
      pool ??= new Pool(new URL(url).origin, { connections });
      return postWithUndici(url, { dispatcher: pool });
    };
  }

  test("twenty calls on an undici pool of two connections", async () => {
    expectSafe(await proposeMany(tier, retrying(poolOf(2))));
  });

  test.each([10, 0])("a call that waits behind the application in a pool, with stackTraceLimit %i", async (limit) => {
    const { stackTraceLimit } = Error;
    onTestFinished(() => void Object.assign(Error, { stackTraceLimit }));
    Error.stackTraceLimit = limit;
    const busy = deferred();
    const api = await startApi({ app: [busy.resolve], a: [paysAnd(answers(200)), answers(400)] });
    const post = poolOf(1);
    const applicationRequest = post(`${api.url}/?to=app`);
    const exchange = await busy.promise;
    const site = await gateFor(tier, async () => {
      const charge = post(api.url);
      exchange.response.end();
      await Promise.all([charge, applicationRequest]);
      return postWithFetch(api.url);
    });
    await expectDoubt(site, api.paid);
    expect(Error.stackTraceLimit).toBe(limit);
  });

  describe.each(SENDERS.slice(0, 3))("a queue of jobs that use %s", (_, post) => {
    test.each([
      ["in each other's contexts, one at a time", () => queueOf(1)],
      ["in each other's contexts, three at a time", () => queueOf(3)],
      ["in no context", workerHere],
    ])("runs twenty calls %s", async (_, makeQueue) => {
      const enqueue = makeQueue();
      expectSafe(await proposeMany(tier, (url) => enqueue(() => retrying(post)(url))));
    });

    test("runs a call in no context, and its second request goes to another host", async () => {
      const [bank, mailer] = [await startApi(), await startApi({ a: [answers(400)] })];
      const enqueue = workerHere();
      await expectDoubt(
        await gateFor(tier, () => enqueue(() => post(bank.url).then(() => post(mailer.url)))),
        bank.paid,
      );
    });

    test.each([
      ["before it is answered, and the second is sent directly", false],
      ["after it is answered, and the second is queued", true],
    ])("runs a first request in the context of a call that ends %s", async (_, endsAfterAnswer) => {
      const [worker, arrived, hostMayEnd] = [deferred(), deferred(), deferred()];
      const api = await startApi({ a: [paysAnd(arrived.resolve), answers(400)] });
      const site = await gateFor(tier, async ({ to }) => {
        if (to === "host") {
          worker.resolve(workerHere());
          return hostMayEnd.promise;
        }
        const enqueue = await worker.promise;
        const first = enqueue(() => post(api.url));
        const exchange = await arrived.promise;
        const answerFirst = () => Promise.all([first, exchange.response.end()]);
        if (endsAfterAnswer) await answerFirst();
        hostMayEnd.resolve();
        await host;
        if (endsAfterAnswer) return enqueue(() => post(api.url));
        return answerFirst().then(() => post(api.url));
      });
      const host = site.propose("host");
      await expectDoubt(site, api.paid);
    });
  });

  describe.each(SENDERS)("while other calls and the application succeed and fail through %s", (_, post) => {
    test.each(["a refusal", "a closed port"])("%s is still a failure", async (kind) => {
      const noise = { paid: [], refused: [answers(400)], reset: [paysAnd(resets)], broken: [paysAnd(answers(500))] };
      const controllers = { call: new AbortController(), app: new AbortController() };
      const scripts = Object.entries(controllers).flatMap(([who, controller]) =>
        Object.entries({ ...noise, aborted: [() => controller.abort()] }).map(([name, steps]) => [
          `${who}-${name}`,
          steps,
        ]),
      );
      const api = await startApi({ ...Object.fromEntries(scripts), a: [answers(400)] });
      const closed = `http://127.0.0.1:${await freePort()}`;
      const send = (to) => {
        const signal = to.endsWith("aborted") ? controllers[to.split("-")[0]].signal : undefined;
        return post(to.endsWith("closed") ? closed : `${api.url}/?to=${to}`, { signal });
      };
      const [started, quiet] = [deferred(), deferred()];
      const { propose } = await gateFor(tier, async ({ to }) => {
        if (to !== "a") return send(to);
        started.resolve();
        await quiet.promise;
        return send(kind === "a refusal" ? "a" : "closed");
      });

      const outcome = propose();
      await started.promise;
      const names = [...scripts.map(([to]) => to), "call-closed", "app-closed"];
      await Promise.allSettled(names.map((to) => (to.startsWith("call") ? propose(to) : send(to))));
      quiet.resolve();
      const { status, detail } = await outcome;
      expect([status, api.paid.length], detail).toEqual(["failed", 6]);
      expect((await propose()).status).toBe(kind === "a refusal" ? "executed" : "failed");
    });
  });

  test("a request that was on its way before a call began is not that call's", async () => {
    const [sent, arrived] = [deferred(), deferred()];
    const api = await startApi({ earlier: [arrived.resolve], a: [answers(400)] });
    const { propose } = await gateFor(tier, async ({ to }) => {
      if (to === "earlier")
        return sent.resolve([postWithHttp(`${api.url}/?to=earlier`)]) ?? arrived.promise.then(String);
      (await arrived.promise).response.end();
      await Promise.all(await sent.promise);
      return postWithHttp(api.url);
    });
    await propose("earlier");
    expect((await propose()).status).toBe("failed");
  });

  test("a call that another tool proposed puts that tool in doubt too", async () => {
    const api = await startApi({ outer: [answers(400)] });
    const site = await gateFor(tier, async ({ to }) => {
      if (to === "inner") return postWithFetch(api.url);
      await site.gate.propose(pay(10, { to: "inner", session: crypto.randomUUID() }));
      return postWithFetch(`${api.url}/?to=outer`);
    });
    await expectDoubt(site, api.paid);
  });
});
