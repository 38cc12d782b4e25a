import { expect, test, vi } from "vitest";
import { cancelRun, listRuns, runAgent } from "../../src/agent/index.js";
import { scriptedModel } from "../../src/testing/scripted-model.js";
import { httpBank } from "../adapters/http-bank.js";
import { deferred } from "../support/time.js";
import { mockProvider, PROVIDERS } from "./mock-server.js";
import { bank, pay } from "./support.js";

const task = "Pay Ann.";
const statuses = async (gate) => (await gate.list()).actions.map(({ status }) => status);

test.each([10, 200])("a payment of %i that is reset after its effect, then refused, is in doubt", async (amount) => {
  const provider = await httpBank();
  const { gate, paid } = await bank({ tool: { execute: provider.payWithRetry } });
  const mock = await mockProvider("openai", [{ calls: [pay(amount)] }, { calls: [pay(amount)] }, "Please check."]);
  const onHold = ({ actionId }) => gate.approve(actionId, { by: "lead" });
  await runAgent({ gate, task, onHold, ...mock.options });
  expect(mock.resultsIn()).toEqual(Array(2).fill(expect.stringMatching(/not known whether.*got no answer/)));
  expect([await statuses(gate), paid(), provider.paid]).toEqual([["unknown"], [amount], 1]);
});

test.each(PROVIDERS)("POSTs to %s, of this run and of one beside it, add no doubt to a refusal", async (name) => {
  const provider = await httpBank();
  const [started, mayGoOn] = [deferred(), deferred()];
  const execute = () => {
    started.resolve();
    return mayGoOn.promise.then(() => provider.post("/declined"));
  };
  const { gate } = await bank({ tool: { execute } });
  const run = runAgent({ gate, task, ...(await mockProvider(name, [{ calls: [pay(10)] }, "Declined."])).options });
  await started.promise;
  mayGoOn.resolve(await runAgent({ gate, task, ...(await mockProvider(name, ["Hello."])).options }));
  await run;
  expect(await statuses(gate)).toEqual(["failed"]);
});

test.each(["cancelled", "aborted"])("a run that is %s during a write records the write's own ending", async (how) => {
  const [started, mayEnd, controller] = [deferred(), deferred(), new AbortController()];
  const execute = () => {
    started.resolve();
    return mayEnd.promise;
  };
  const { gate, paid } = await bank({ tool: { execute } });
  const model = scriptedModel([{ calls: [pay(1), pay(2)] }, "Done."]);
  const run = runAgent({ gate, model, task, signal: controller.signal }).catch(() => {});
  await started.promise;
  if (how === "aborted") controller.abort();
  else await cancelRun(gate, (await listRuns(gate))[0].runId, { by: "ops" });
  mayEnd.resolve("R-late");
  await run;
  await vi.waitFor(async () => expect((await gate.list()).actions).toMatchObject([{ status: "executed" }]), 30_000);
  expect(paid()).toEqual([1]);
});
