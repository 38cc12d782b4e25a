import { connect, createServer } from "node:http2";
import { H2CClient } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { postWithUndici } from "./senders.js";
import {
  answers,
  checkStatus,
  expectDoubt,
  expectPlainFailure,
  gateFor,
  MANY,
  paysAnd,
  retrying,
  startApi,
  TIERS,
} from "./support.js";

const [major, minor] = process.versions.node.split(".").map(Number);
const HAS_CHANNEL = major > 24 || (major === 24 && minor >= 1) || (major === 22 && minor >= 17);

const resetsStream = ({ request }) => request.stream.on("error", () => {}).close(2);

function withHttp2(origin) {
  let session = null;
  onTestFinished(() => session?.destroy());
  return (path) =>
    new Promise((resolve, reject) => {
      if (!session || session.destroyed) session = connect(origin).on("error", () => {});
      const stream = session.request({ ":method": "POST", ":path": path });
      stream.on("response", (headers) => resolve(headers[":status"]));
      stream.on("error", reject).resume().end("{}");
    }).then(checkStatus);
}

function withUndici(origin) {
  const dispatcher = new H2CClient(origin);
  onTestFinished(() => dispatcher.destroy());
  return (path) => postWithUndici(origin + path, { dispatcher });
}

describe.each(TIERS)("at tier %i", (tier) => {
  describe.each([
    ["node:http2", withHttp2, HAS_CHANNEL],
    ["undici's HTTP/2", withUndici, true],
  ])("through %s", (_, connectTo, isWatched) => {
    async function calling(scripts) {
      const api = await startApi(scripts, createServer);
      const post = retrying(connectTo(api.url));
      return { api, ...(await gateFor(tier, ({ to }) => post(`/?to=${to}`))) };
    }

    test.runIf(isWatched)("a reset after the effect stays doubt when the retry is refused", async () => {
      const site = await calling({ a: [paysAnd(resetsStream), answers(429)] });
      expect(await expectDoubt(site, site.api.paid)).toContain(`POST to ${site.api.host} was sent, and got no answer.`);
    });

    test("a closed port is a failure", async () => {
      const site = await calling({});
      site.api.close();
      await expectPlainFailure(site);
    });

    test("refusals are failures, while other calls succeed on the same connection", async () => {
      const refused = MANY.filter((_, index) => index % 2 === 0);
      const { propose } = await calling(Object.fromEntries(refused.map((to) => [to, [answers(400)]])));
      await propose("opener");
      const statuses = (await Promise.all(MANY.map(propose))).map(({ status }) => status);
      expect(statuses).toEqual(MANY.map((to) => (refused.includes(to) ? "failed" : "executed")));
    });
  });
});
