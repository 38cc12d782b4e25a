// A step may first run on a guess of the rows and of the server's time. A wrong guess must leave no trace.
import { expect, onTestFinished, test, vi } from "vitest";
import { ALLOW, pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { GUESS, increment, outsider, relayTo, storeAt } from "./support.js";

/** Sets this machine's clock back, and not the server's. */
function setClockBack(ms) {
  const now = Date.now;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now() - ms);
  onTestFinished(() => spy.mockRestore());
}

test("a node whose own clock is set back does not have a limit counted afresh", async () => {
  const store = ledgerPath();
  const policy = { ...ALLOW, limits: [{ tool: "pay", sum: "args.amount", max: 100, per: "tenant", window: "1h" }] };
  const options = { tools: [recordingTool({ tier: 3 }).tool], policy, store, background: false };
  // The limit is first counted well before the time that the clock goes back to.
  await (await openGate({ ...options, clock: { now: () => Date.now() - 120_000 } })).close();
  const [gate, sql] = [await openGate(options), await outsider(store)];
  for (const amount of [1, 2, 3]) await gate.propose(pay(amount));
  const meters = () => sql("SELECT value FROM settings WHERE name = 'meters'");
  const before = await meters();

  setClockBack(30_000);
  expect(await gate.propose(pay(4))).toMatchObject({ status: "executed" });
  expect(await meters()).toEqual(before);
});

test("a node whose guesses arrive too late stops sending them, and starts again once they would not", async () => {
  const relay = await relayTo(ledgerPath());
  const store = await storeAt(relay.url);
  await increment(store);
  const guessesIn = async (commits, delayMs) => {
    relay.sent.length = 0;
    for (let count = 0; count < commits; count += 1) {
      // The next message waits, as every one does between continents.
      if (delayMs) void relay.catch("BEGIN").then(({ resume }) => setTimeout(resume, delayMs));
      await store.transact({}, () => ({ writes: { documents: [{ digest: "d", text: "" }] } }));
    }
    return relay.sent.filter((message) => message.includes(GUESS)).length;
  };
  expect(await guessesIn(3, 300)).toBe(1);
  await expect.poll(() => guessesIn(2), { timeout: 30_000 }).toBeGreaterThan(0);
});
