import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  answers,
  expectDoubt,
  expectPlainFailure,
  gateFor,
  paysAnd,
  resets,
  scratchHome,
  startApi,
  TIERS,
} from "./support.js";

const fault = (status, type) =>
  answers(
    status,
    { "content-type": "application/x-amz-json-1.0" },
    JSON.stringify({ __type: `com.amazonaws.sqs#${type}`, message: type }),
  );

async function sending(tier, steps, config = {}) {
  scratchHome();
  const api = await startApi({ a: steps });
  const credentials = { accessKeyId: "dummy", secretAccessKey: "dummy" };
  const settings = { endpoint: api.url, region: "us-east-1", credentials, defaultsMode: "standard", md5: false };
  const sqs = new SQSClient({ ...settings, ...config });
  onTestFinished(() => sqs.destroy());
  const message = { QueueUrl: `${api.url}/000000000000/orders`, MessageBody: "Ship it" };
  return { api, ...(await gateFor(tier, () => sqs.send(new SendMessageCommand(message)))) };
}

describe.each(TIERS)("at tier %i", (tier) => {
  test("the server acts and dies, and the retries find the port closed", async () => {
    const site = await sending(tier, [paysAnd(({ close }) => close())]);
    const detail = await expectDoubt(site, site.api.paid);
    expect(detail).toContain("ECONNREFUSED");
    expect(detail).toContain(`POST to ${site.api.host} was sent, and got no answer.`);
  });

  test("the server acts and resets, and the retry is answered 400", async () => {
    const site = await sending(tier, [paysAnd(resets), fault(400, "QueueDoesNotExist")]);
    expect(await expectDoubt(site, site.api.paid)).toContain("QueueDoesNotExist");
  });

  test("a 504 under $metadata is doubt", async () => {
    const site = await sending(tier, [paysAnd(fault(504, "GatewayTimeout"))], { maxAttempts: 1 });
    expect(await expectDoubt(site, site.api.paid)).toContain("was answered 504");
  });

  test("a plain 400 under $metadata is a failure", async () => {
    const site = await sending(tier, [fault(400, "InvalidMessageContents")]);
    await expectPlainFailure(site);
    expect(site.api.paid).toEqual(["a"]);
  });

  test("a port that is closed on every try is a failure", async () => {
    const site = await sending(tier, []);
    site.api.close();
    await expectPlainFailure(site);
  });
});
