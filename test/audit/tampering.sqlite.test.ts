import { describe, expect, test } from "vitest";
import { unpackBody } from "../../src/store/compact.js";
import { sha256 } from "../../src/util/digest.js";
import { loseAnswer, outsider, site } from "../recovery/support.js";
import { pay } from "../support/calls.js";
import { HOUR } from "../support/time.js";
import { codesIn, history, keyPair } from "./support.js";

const { privateKey, publicKey } = keyPair();
const S2 = "session = 's2'";
const RAISE = `content = replace(content, '"amount":10', '"amount":1000')`;

test.each([
  ["an event's body", "UPDATE events SET body = replace(body, 'lead', 'boss')", "altered_event"],
  ["a packed body", `UPDATE events SET body = replace(body, '"tier":3', '"tier":1') WHERE seq = 1`, "altered_event"],
  ["an event's hash", "UPDATE events SET hash = 'x' WHERE seq = 1", "altered_event"],
  ["an event's content", `UPDATE events SET ${RAISE}`, "altered_action"],
  ["an event's content, removed", "UPDATE events SET content = NULL WHERE seq = 2", "altered_action"],
  ["an event's session", "UPDATE events SET session = 's2' WHERE seq = 1", "altered_event"],
  ["an event's tenant", "UPDATE events SET tenant = 'b' WHERE seq = 1", "altered_event"],
  ["an event's action", "UPDATE events SET action = NULL WHERE seq = 1", "altered_event"],
  ["an event, made unreadable", "UPDATE events SET body = x'ff00', content = '{' WHERE seq = 2", "altered_event"],
  ["an event, removed", "DELETE FROM events WHERE seq = 4", "broken_chain"],
  ["an event, moved", "UPDATE events SET seq = 99 WHERE seq = 2", "broken_chain"],
  ["an event, moved to the very front", "UPDATE events SET seq = -1 WHERE seq = 2", "broken_chain"],
  [
    "an event, repeated",
    "INSERT INTO events SELECT 99, tenant, session, action, hash, body, content FROM events WHERE seq = 2",
    "broken_chain",
  ],
  ["a whole action, removed", "DELETE FROM events WHERE seq < 3; DELETE FROM actions WHERE seq = 1", "broken_chain"],
  ["a session's events, removed", `DELETE FROM events WHERE ${S2}; DELETE FROM actions WHERE ${S2}`, "broken_chain"],
  ["a chain's head, removed", "DELETE FROM sessions WHERE id = 's2'", "broken_chain"],
  ["a chain's head, made unreadable", "UPDATE sessions SET state = 'null'", "broken_chain"],
  ["a row's arguments", `UPDATE actions SET ${RAISE}`, "altered_action"],
  ["a row's state", `UPDATE actions SET state = replace(state, '"pending"', '"approved"')`, "altered_action"],
  ["a row's status column", "UPDATE actions SET status = 'failed' WHERE seq = 1", "altered_action"],
  ["a row's tenant column", "UPDATE actions SET tenant = 'b' WHERE seq = 1", "altered_action"],
  ["a row's principal column", "UPDATE actions SET principal = 'bot' WHERE seq = 1", "altered_action"],
  ["a row, made unreadable", "UPDATE actions SET state = '{' WHERE seq = 1", "altered_action"],
  ["a row, removed", "DELETE FROM actions WHERE seq = 1", "missing_action"],
  [
    "a row, invented",
    "CREATE TEMP TABLE copy AS SELECT * FROM actions LIMIT 1; UPDATE copy SET seq = 99, id = 'act_x'; INSERT INTO actions SELECT * FROM copy",
    "altered_action",
  ],
  ["a pause, lifted", "DELETE FROM settings WHERE name = 'pauses'", "altered_pauses"],
  ["the pauses, made unreadable", "UPDATE settings SET value = '{' WHERE name = 'pauses'", "altered_pauses"],
  [
    "the pauses, with an impossible number",
    "UPDATE settings SET value = '[1e999]' WHERE name = 'pauses'",
    "altered_pauses",
  ],
])("verify notices %s", async (_, sql, code) => {
  const { gate, open, store } = await history();
  await gate.pause({ by: "ops", tool: "other" });
  await gate.close();
  outsider(store).exec(sql);
  const { gate: auditor } = await open(null);
  const verification = await auditor.verify();
  expect([verification.ok, codesIn(verification)]).toEqual([false, expect.arrayContaining([code])]);
  await expect(auditor.seal({ privateKey })).rejects.toMatchObject({ code: "not_verified" });
});

test("one fault is reported once, with its place", async () => {
  const { gate, store, paid } = await history();
  outsider(store).exec(`UPDATE events SET body = replace(body, '"succeeded":1', '"succeeded":2') WHERE seq = 2`);
  expect((await gate.verify()).problems).toMatchObject([{ seq: 2, actionId: paid, session: "s1", tenant: "default" }]);
});

test("every problem is counted, and the first hundred are listed", async () => {
  const { gate, store } = await history();
  await Promise.all(Array.from({ length: 120 }, (_, n) => gate.propose(pay(n, { session: "many" }))));
  outsider(store).exec("UPDATE actions SET tool = 'other' WHERE session = 'many'");
  const { problems, problemCount } = await gate.verify();
  expect([problems.length, problemCount]).toEqual([100, 120]);
});

test("an event of no known shape is reported, even under a right hash", async () => {
  const { gate, store } = await history();
  await gate.pause({ by: "ops" });
  const body = '{"type":"resumed"}';
  outsider(store)
    .prepare("INSERT INTO events (tenant, session, hash, body) VALUES ('', '', ?, ?)")
    .run(sha256(body), body);
  expect(codesIn(await gate.verify())).toContain("altered_event");
});

describe("only a seal notices", () => {
  /** Recomputes a chain's links and its head, after `edit` has changed each body. */
  function rechain(database, session, edit = (body) => body) {
    const where = `tenant = 'default' AND session = '${session}'`;
    let [index, prev] = [0, ""];
    for (const { seq, action, body } of database.prepare(`SELECT * FROM events WHERE ${where} ORDER BY seq`).all()) {
      const whole = unpackBody(body, { tenant: "default", session, actionId: action });
      const text = JSON.stringify({ ...edit(JSON.parse(whole)), index: ++index, prev });
      prev = sha256(text);
      database.prepare("UPDATE events SET body = ?, hash = ? WHERE seq = ?").run(text, prev, seq);
    }
    const update = "UPDATE sessions SET state = json_set(state, '$.length', ?, '$.head', ?)";
    database.prepare(`${update} WHERE tenant = 'default' AND id = ?`).run(BigInt(index), prev, session);
  }
  const removeTail = (database, { held }) =>
    rechain(
      database.exec(`DELETE FROM events WHERE action = '${held}'; DELETE FROM actions WHERE id = '${held}'`),
      "s1",
    );
  const removeSession = (database) =>
    database.exec(
      `DELETE FROM events WHERE ${S2}; DELETE FROM actions WHERE ${S2}; DELETE FROM sessions WHERE id = 's2'`,
    );
  const rewrite = (database) =>
    rechain(database, "s1", (body) => (body.by === "lead" ? { ...body, by: "boss" } : body));

  test.each([
    ["a removed tail", removeTail, "s1"],
    ["a removed session", removeSession, "s2"],
    ["a rewritten chain", rewrite, "s1"],
  ])("%s, even once the chain has grown again", async (_, tamper, session) => {
    const place = await history();
    const { gate } = place;
    const seal = await gate.seal({ privateKey });
    tamper(outsider(place.store), place);
    const caught = [{ code: "not_as_sealed", tenant: "default", session }];
    for (const amount of [50, 51]) {
      expect((await gate.verify()).problems).toEqual([]);
      expect((await gate.verify({ seal, publicKey })).problems).toMatchObject(caught);
      await gate.propose(pay(amount, { session }));
    }
  });
});

describe("an action that was edited in the store never runs:", () => {
  test.each([
    ["its row", `UPDATE actions SET ${RAISE}`],
    ["its row and its event", `UPDATE actions SET ${RAISE}; UPDATE events SET ${RAISE}`],
    ["its principal", `UPDATE actions SET state = replace(state, '"roles":[]', '"roles":["admin"]')`],
  ])("%s, before the approval", async (_, sql) => {
    const { open, store } = site();
    const { gate, effects } = await open({ tier: 4 });
    const { actionId: id, digest } = await gate.propose(pay(10));
    outsider(store).exec(sql);
    expect(await gate.approve(id, { by: "lead", digest })).toMatchObject({ status: "denied", code: "digest_mismatch" });
    expect(effects).toEqual([]);
  });

  test("its status, set to approved with a vote that nobody cast", async () => {
    const { open, store } = site();
    const { gate, effects } = await open({ tier: 4 });
    const { actionId: id, digest } = await gate.propose(pay(10));
    const votes = JSON.stringify([{ by: "lead", roles: [], digest, at: 0 }]);
    const state = "json_set(state, '$.status', 'approved', '$.votes', json(?))";
    outsider(store).prepare(`UPDATE actions SET status = 'approved', state = ${state}`).run(votes);
    await gate.recover();
    expect([(await gate.get(id)).status, effects]).toEqual(["denied", []]);
  });

  test.each([{ retrySafe: true }, { reconcile: () => ({ status: "not_executed" }) }])(
    "as a second attempt (%o)",
    async (fields) => {
      const { open, store, advance } = site();
      await (await open({ execute: loseAnswer })).gate.propose(pay(10));
      outsider(store).exec(`UPDATE events SET ${RAISE}`);
      advance(HOUR);
      const { gate, effects } = await open(fields);
      await gate.recover();
      expect([effects, (await gate.list()).actions[0].status]).toEqual([[], "unknown"]);
    },
  );

  test("as an inverse", async () => {
    const { open, store } = site();
    const { gate } = await open({ undo: expect.unreachable });
    const { actionId: id } = await gate.propose(pay(10));
    outsider(store).exec(`UPDATE events SET ${RAISE}`);
    await expect(gate.undo(id, { by: "ops" })).rejects.toThrow("altered");
  });

  test("with its success removed from the log", async () => {
    const { open, store, advance } = site();
    const { gate, effects } = await open({ retrySafe: true });
    await gate.propose(pay(10));
    outsider(store).exec("DELETE FROM events WHERE seq = 2");
    advance(HOUR);
    await gate.recover();
    await expect(gate.propose(pay(10))).rejects.toThrow("countersign verify");
    expect([effects.length, codesIn(await gate.verify())]).toEqual([1, ["altered_action", "broken_chain"]]);
  });
});
