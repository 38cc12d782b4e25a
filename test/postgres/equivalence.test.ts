// Random steps, many to a commit, must be shown the same snapshots by both stores, and leave the same rows.
import { expect, onTestFinished, test } from "vitest";
import { sealBody } from "../../src/core/events.js";
import { openStore } from "../../src/store/open.js";
import { seededRandom } from "../simulation/random.js";
import { ledgerPath } from "../support/gates.js";
import { storeAt } from "./support.js";

const STATUSES = ["pending", "running", "executed"];
const KEYS = ["a/1", "a/2", "a/2/x", "b/1"];

function stepsOf(seed) {
  const random = seededRandom(seed);
  const some = (items, share = 0.3) => items.filter(() => random.chance(share));
  const ids = [];
  let serial = 0;
  return function next() {
    const isNew = ids.length === 0 || random.chance(0.3);
    const id = isNew ? `act_${ids.length}` : random.pick(ids);
    const number = Number(id.slice(4));
    if (isNew) ids.push(id);
    const session = { tenant: number % 2 ? "default" : "t", id: `s${number % 3}` };
    const mark = ++serial;
    const needs = {
      action: isNew ? undefined : id,
      session,
      identities: [`i${random.below(3)}`],
      counters: some(["1:x", "1:y", "2:x"], 0.6).map((id) => ({ id, windowMs: random.pick([undefined, 5, 20]) })),
      entries: some(KEYS, 0.15),
      prefixes: some(["a/", "b/"], 0.15),
    };
    const place = { tenant: session.tenant, session: session.id };
    const state = { id, ...place, tool: `tool${number % 4}`, principal: { id: "p" }, status: random.pick(STATUSES) };
    // Its row then holds a copy, and so needs no real events.
    state.hold = {};
    const writes = {
      action: { state, content: { n: random.below(2) }, charges: [mark], dueAt: random.pick([null, random.below(50)]) },
      session: { ...session, length: mark },
      erase: some([id], 0.1)[0],
      events: [sealBody({ ...place, actionId: id, mark }, `content ${mark}`)],
      link: some(needs.identities, 0.5).map((identity) => ({ identity, actionId: random.pick([id, id, id, ids[0]]) })),
      documents: [{ digest: `d${random.below(3)}`, text: String(mark) }],
      dropEntries: some(["a/", "a/2"], 0.1),
      entries: needs.entries.map((key) => ({ key, text: random.pick([null, `\0${mark}`]) })),
      dropCounters: some(["1:"], 0.03),
      meterTable: some([{ version: mark, meters: [] }], 0.05)[0],
      pauses: some([[{ mark }]], 0.05)[0],
    };
    const [unlinks, enqueues] = [random.chance(0.4), random.chance(0.7)];
    const step = (snapshot, now) => {
      const counters = needs.counters.map(({ id, windowMs = now }) => {
        const since = snapshot.counters.find((counter) => counter.id === id)?.since ?? 0;
        return { id, total: String(mark), since: Math.max(since, now - windowMs) };
      });
      const dated = (at) =>
        counters.map((counter) => ({ counter: counter.id, at, actionId: id, amount: String(mark) }));
      const unlink = snapshot.matches.slice(0, unlinks ? 2 : 0);
      return {
        value: {
          ...snapshot,
          counters: snapshot.counters.map((each) => ({ ...each, lapsed: each.lapsed.toSorted() })),
        },
        writes: {
          ...writes,
          counters,
          unlink: unlink.map(({ identity, action }) => ({ identity, actionId: action.state.id })),
          dequeue: [...dated(now - 3), ...dated(now)],
          enqueue: enqueues ? dated(now) : [],
        },
      };
    };
    return [needs, step];
  };
}

async function collect(batches) {
  const items = [];
  for await (const batch of batches) items.push(...batch);
  return items;
}

async function everythingIn(store) {
  const selections = [{}, { tenant: "t" }, { tenant: "default", tool: "tool1" }, { session: "s1", principal: "p" }];
  const queries = [undefined, [], ["executed"], ["pending"], ["running", "executed"]].flatMap((statuses) =>
    selections.flatMap((selection) =>
      ["oldest", "newest", "expiry"].flatMap((order) =>
        [{}, { after: 20, afterDueAt: 25 }].map((page) => ({ ...selection, statuses, order, ...page, limit: 4 })),
      ),
    ),
  );
  const eventQueries = [{}, { session: "s2", after: 30 }, { actionId: "act_1" }];
  const frozen = await store.freeze();
  onTestFinished(frozen.close);
  return {
    pages: await Promise.all(queries.map((query) => store.actions(query))),
    counts: await Promise.all(queries.map((query) => store.countActions(query))),
    events: await Promise.all(eventQueries.map((query) => store.events({ ...query, limit: 500 }))),
    overdue: (await store.overdue(500)).map(({ dueAt }) => dueAt),
    rest: [
      await store.lastEventSeq(),
      await store.counterIds("1:", 5),
      await store.document("d1"),
      await store.pauses(),
    ],
    chains: (await collect(frozen.chains())).map((item) => JSON.stringify(item)).sort(),
    histories: await collect(frozen.histories()),
    pauses: await frozen.pauses(),
  };
}

test.each([1, 2, 3, 4, 5])("seed %i", async (seed) => {
  let time = 100;
  const now = () => time;
  const [postgres, sqlite] = [await storeAt(ledgerPath(), { now }), await openStore(":memory:", now)];
  onTestFinished(() => sqlite.close());
  const next = stepsOf(seed);
  for (let round = 0; round < 30; round++, time += 3) {
    const steps = Array.from({ length: [1, 4, 25][round % 3] }, next);
    const seenBy = (store) => Promise.all(steps.map((step) => store.transact(...step)));
    expect(await seenBy(postgres)).toEqual(await seenBy(sqlite));
  }
  time = 25;
  expect(await everythingIn(postgres)).toEqual(await everythingIn(sqlite));
});

test("a lone surrogate comes back whole", async () => {
  const store = await storeAt(ledgerPath());
  const entry = { key: "k/\ud800", text: "\udc00 \ud83d 😀" };
  await store.transact({}, () => ({ writes: { entries: [entry] } }));
  expect(await store.entries({ prefix: "k/", limit: 1 })).toEqual([entry]);
});
