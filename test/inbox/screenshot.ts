// Makes docs/images/inbox.png: npm run build && npx jiti test/inbox/screenshot.ts
import { join } from "node:path";
import { createGate } from "../../src/index.js";
import { createToken, serve } from "../../src/server/index.js";
import { launch, loaded, signIn } from "./chromium.js";
import { fill, POLICY, shop } from "./sample.js";

const gate = await createGate({ tools: shop().tools, policy: POLICY, store: ":memory:" });
const amounts: Record<number, number> = { 2: 450, 5: 54 };
const { planId } = await gate.proposePlan({
  session: "chat-15",
  principal: { id: "support-agent" },
  title: "Refund Friday's cancelled concert",
  steps: Array.from({ length: 40 }, (_, n) => ({
    tool: "refund",
    args: { orderId: `T-${2101 + n}`, amount: amounts[n] ?? 45 },
  })),
});
await fill(gate);
const server = await serve(gate, { port: 0 });
const { token } = await createToken(gate, { id: "controller", kind: "approver", roles: ["finance"] });

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 830 }, locale: "en-US", timezoneId: "UTC" });
await signIn(page, `${server.url}/#/actions/${planId}`, token);
await page.getByRole("checkbox", { name: "Run step 3:" }).click();
await loaded(page);
await page.screenshot({ path: join(import.meta.dirname, "../../docs/images/inbox.png") });

await browser.close();
await server.close();
await gate.close();
