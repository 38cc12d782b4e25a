// An action that cannot be read whole must never pass for one that did not happen.
import { describe, expect, inject, test } from "vitest";
import { outsider as postgresOutsider } from "../postgres/support.js";
import { outsider, site } from "../recovery/support.js";
import { pay } from "../support/calls.js";

const FIRST = "seq = (SELECT min(seq) FROM events WHERE session = 'bad')";
const LAST = "seq = (SELECT max(seq) FROM events WHERE session = 'bad')";

describe.each([
  ["its first event removed", `DELETE FROM events WHERE ${FIRST}`],
  ["its last event removed", `DELETE FROM events WHERE ${LAST}`],
  ["all its events removed", "DELETE FROM events WHERE session = 'bad'"],
  ["its arguments removed", `UPDATE events SET content = NULL WHERE ${FIRST}`],
  ["an unreadable event", `UPDATE events SET body = '{' WHERE ${FIRST}`],
  ["another status in its row", "UPDATE actions SET status = 'failed' WHERE session = 'bad'"],
])("a payment with %s", (_, sql) => {
  const call = pay(5, { session: "bad" });

  async function damaged() {
    const { open, store } = site();
    const { gate } = await open();
    const { actionId } = await gate.propose(call);
    await gate.close();
    if (inject("postgres")) await (await postgresOutsider(store))(sql);
    else outsider(store).exec(sql);
    const fault = { code: "store_failed", message: expect.stringContaining(`action ${actionId} is damaged`) };
    return { open, actionId, fault };
  }

  test("is not made again, and is named by what reads it", async () => {
    const { open, actionId, fault } = await damaged();
    const { gate, effects } = await open();
    for (const meet of [() => gate.propose(call), () => gate.get(actionId), gate.list, gate.report])
      await expect(meet()).rejects.toMatchObject(fault);
    await gate.propose(pay(1));
    expect(effects).toEqual([pay(1).args]);
    expect((await gate.verify()).problems).toContainEqual(expect.objectContaining({ actionId }));
  });

  test("is not left out of a new limit", async () => {
    const { open, fault } = await damaged();
    const limits = [{ sum: "args.amount", max: 7, per: "tenant" }];
    await expect(open({}, { limits }).then(({ gate }) => gate.propose(pay(3)))).rejects.toMatchObject(fault);
  });
});
