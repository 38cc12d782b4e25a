import { once } from "node:events";
import { text } from "node:stream/consumers";
import nodemailer from "nodemailer";
import { SMTPServer } from "smtp-server";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../support/postgres.js";
import { expectDoubt, expectPlainFailure, gateFor, scratchHome, TIERS } from "./support.js";

function mailing(tier, port) {
  scratchHome();
  const transport = nodemailer.createTransport({ host: "127.0.0.1", port, name: "client.test", ignoreTLS: true });
  return gateFor(tier, () => transport.sendMail({ from: "shop@example.com", to: "buyer@example.com", text: "Paid." }));
}

describe.each(TIERS)("at tier %i", (tier) => {
  test("the server takes the message, and the connection is cut before it says so", async () => {
    const [messages, sockets] = [[], []];
    const smtp = new SMTPServer({
      authOptional: true,
      disableReverseLookup: true,
      async onData(stream) {
        messages.push(await text(stream));
        sockets.pop().destroy();
      },
    });
    smtp.server.on("connection", (socket) => sockets.push(socket));
    await once(smtp.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void smtp.server.close());
    const site = await mailing(tier, smtp.server.address().port);
    expect(await expectDoubt(site, messages)).toContain("Connection closed");
  });

  test("a closed port is a failure", async () => {
    await expectPlainFailure(await mailing(tier, await freePort()));
  });
});
