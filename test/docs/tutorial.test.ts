import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHROMIUM, signIn } from "../inbox/chromium.js";
import { openPage } from "../inbox/support.js";
import { pageText } from "../support/markdown.js";
import { skipWithout } from "../support/shared.js";
import { Reader } from "./reader.js";

test("docs/tutorial.md pays once, through the inbox and a kill", async (context) => {
  skipWithout(context, "Chromium", CHROMIUM);
  const text = pageText("docs/tutorial.md");
  const [untilApproval, damage, restart, rest] = text.split(/^## [789]\. /m);
  /** The inbox's words, which the page must quote. */
  function quoted(words) {
    expect(text).toContain(`**${words}**`);
    return words;
  }
  const reader = new Reader();
  const payments = () =>
    readFileSync(join(reader.folder, "bank.txt"), { encoding: "utf8", flag: "a+" }).match(/^paid/gm) ?? [];

  await reader.follow(untilApproval);
  const page = await openPage(context, reader.url);
  await signIn(page, reader.url, reader.transcript.withRealValues("cs_YOUR_TOKEN"));
  await page.getByRole("link", { name: quoted("Refund $140 on order A1") }).click();
  await page.button(quoted("Approve")).click();
  expect(payments()).toHaveLength(0);
  await page.confirmButton(quoted("Approve and run")).click();

  const [server] = reader.background;
  await server.done;
  expect(server.child.signalCode).toBe("SIGKILL");
  await page.sees(quoted("The server did not answer"));
  await page.confirmButton(quoted("Cancel")).click();
  await reader.follow(damage);

  await reader.follow(restart);
  await page.sees(quoted("Done. It ran."));
  await reader.follow(rest);
  expect(payments()).toHaveLength(1);
}, 300_000);
