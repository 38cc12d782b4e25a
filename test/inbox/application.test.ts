import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../../src/server/index.js";
import { openGate } from "../support/gates.js";
import { POLICY, shop } from "./sample.js";
import { openPage, until } from "./support.js";

async function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * An application with a cookie of its own, which passes `/admin/cs` on to the server as a proxy does, with another
 * Host. With `stripsSlash` it redirects as Next.js does. `posts` has the status of each POST that carried the cookie.
 */
async function openApplication(context, { stripsSlash = false, tenants = undefined } = {}) {
  const { tools, effects } = shop();
  const gate = await openGate({ tools, policy: POLICY });
  const posts = [];
  const url = await listen((incoming, response) => {
    const { url: path, method, headers } = incoming;
    if (stripsSlash && path === "/admin/cs/") return response.writeHead(308, { location: "/admin/cs" }).end();
    const forwarded = { method, headers: { ...headers, host: new URL(server.url).host } };
    const upstream = request(server.url + path, forwarded, (answer) => {
      if (method === "POST" && headers.cookie) posts.push(answer.statusCode);
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(upstream).on("error", () => response.destroy());
  });
  const authenticate = ({ headers }) =>
    headers.get("cookie") === "user=lee" ? { id: "lee", kind: "approver", tenants } : undefined;
  const server = await serve(gate, { port: 0, url, basePath: "/admin/cs", authenticate });
  onTestFinished(() => server.close({ timeoutMs: 200 }));
  const page = await openPage(context, url);
  const signIn = () => page.context().addCookies([{ name: "user", value: "lee", url }]);
  const held = await gate.propose({ session: "s", tool: "refund", args: { orderId: "A1", amount: 140 } });
  return { gate, effects, inbox: `${url}/admin/cs`, page, signIn, held, posts };
}

test.for([true, false])(
  "a deep link leads through sign-in to a vote (stripsSlash: %s)",
  async (stripsSlash, context) => {
    const { gate, effects, inbox, page, signIn, held } = await openApplication(context, { stripsSlash });
    page.on("response", (response) => response.status() === 404 && page.faults.push(response.url()));
    await page.goto(`${inbox}/#/actions/${held.actionId}`);
    await page.sees("Sign in there, then come back");
    expect(await page.getByLabel("Token").count()).toBe(0);

    await signIn();
    const streamed = page.waitForResponse(`${inbox}/v1/events/stream`);
    await page.button("Try again").click();
    expect((await streamed).status()).toBe(200);
    await page.button("Approve").click();
    await page.confirmButton("Approve and run").click();
    await until(() => expect(effects).toHaveLength(1));
    expect((await gate.get(held.actionId)).votes).toMatchObject([{ by: "lee" }]);

    await page.getByRole("button", { name: /Account and keys/ }).click();
    await page.sees("Use single-key shortcuts");
    expect(await page.button("Sign out").count()).toBe(0);
    await page.context().clearCookies();
    await gate.pause({ by: "ada" });
    await page.sees("Sign in there, then come back");
  },
);

test("a page on another port gets the cookie sent, and still casts no vote", async (context) => {
  const { gate, inbox, page, signIn, held, posts } = await openApplication(context);
  await signIn();
  const target = `${inbox}/v1/actions/${held.actionId}/approve`;
  // A plain-text form sends `name=value`, which this name and value make into JSON.
  const form = `<form method="post" enctype="text/plain" action="${target}">
    <input name='{"digest":"${held.digest}","note":"' value='"}'><button>Send</button></form>`;
  await page.goto(await listen((_, response) => response.setHeader("content-type", "text/html").end(form)));
  // Leaving the application's origin is this test's purpose, and no fault.
  page.faults.length = 0;
  const body = JSON.stringify({ digest: held.digest });
  for (const referrerPolicy of ["origin", "no-referrer"]) {
    const init = { method: "POST", mode: "no-cors", credentials: "include", referrerPolicy, body };
    await page.evaluate(([url, init]) => fetch(url, init).then(String, String), [target, init]);
  }
  await page.getByRole("button").click();
  await until(() => expect(posts).toEqual([403, 403, 403]));
  expect((await gate.get(held.actionId)).votes).toEqual([]);

  await page.goto(inbox);
  await page.evaluate(([url, body]) => fetch(url, { method: "POST", body }).then(String), [target, body]);
  expect((await gate.get(held.actionId)).status).toBe("executed");
});

test("a person with two tenants has one queue, and pauses the tenant that they choose", async (context) => {
  const { gate, inbox, page, signIn } = await openApplication(context, { tenants: ["acme", "birch"] });
  for (const tenant of ["acme", "birch", "rival"]) {
    const args = { orderId: tenant, amount: 90 };
    await gate.propose({ session: "s", tool: "refund", args, principal: { id: "bot", tenant } });
  }
  await signIn();
  await page.goto(inbox);
  await page.sees("on order acme");
  await page.sees("on order birch");
  expect(await page.locator("body").innerText()).not.toMatch(/rival|A1/);
  await page.button("Pause").click();
  await page.getByRole("dialog").getByLabel("Tenant").selectOption("birch");
  await page.confirmButton("Pause").click();
  await until(async () => expect(await gate.pauses()).toMatchObject([{ tenant: "birch", by: "lee" }]));
});
