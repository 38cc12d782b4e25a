import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { signIn } from "../inbox/chromium.js";
import { openPage, until } from "../inbox/support.js";
import { userEnv } from "../support/cli.js";
import { pageText } from "../support/markdown.js";
import { ROOT } from "../support/shared.js";

const commandFor = (name) => [join(ROOT, "node_modules/jiti/lib/jiti-cli.mjs"), `examples/${name}/main.ts`];

function runExample(name, flags = []) {
  const command = [...commandFor(name), ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, {
    cwd: ROOT,
    env: userEnv(),
    encoding: "utf8",
  });
  expect(status, stderr).toBe(0);
  return {
    stdout,
    statuses: [...stdout.matchAll(/^(?:\[|gate +)(\w+)/gm)].map(([, each]) => each),
  };
}

test("support: calls run, one is refused, a refund proposed twice is paid once, and a plan pays 38", () => {
  const { stdout, statuses } = runExample("support", ["--unattended", "--port", "0"]);
  expect(statuses).toEqual([
    ...["executed", "executed", "denied", "pending", "pending", "pending"],
    ...["executed", "duplicate", "executed"],
  ]);
  expect(stdout).toContain("Payments for order A1: 1");
  expect(stdout).toContain("Tickets refunded: 38");
});

async function startSupport(port) {
  const child = spawn(process.execPath, [...commandFor("support"), "--port", String(port)], {
    cwd: ROOT,
    env: userEnv(),
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (printed[name] += chunk));
  await until(() => expect(printed.stdout, printed.stderr).toContain("Ctrl-C"));
  async function interrupt() {
    child.kill("SIGINT");
    expect([...(await once(child, "close")), printed.stderr]).toEqual([0, null, ""]);
  }
  return { printed, interrupt, url: /http:\S+/.exec(printed.stdout)[0], token: /cs_\S+/.exec(printed.stdout)[0] };
}

test("support: approving in the inbox pays once, and the terminal says so", async (context) => {
  const { url, token, printed, interrupt } = await startSupport(0);
  const page = await openPage(context, url);
  await signIn(page, url, token);
  await page.getByRole("link", { name: /Refund 140/ }).click();
  await page.button("Approve").click();
  await page.confirmButton("Approve and run").click();
  await page.sees("Done. It ran.");
  await until(() => expect(printed.stdout).toContain("Payments for order A1: 1"));
  await page.getByRole("link", { name: /cancelled concert/ }).click();
  await page.getByLabel("Show only the 2 that stand out").click();
  await page.getByLabel("Run all steps shown").click();
  await page.button("Approve 38 steps").click();
  await page.confirmButton("Approve and run 38 steps").click();
  await until(() => expect(printed.stdout).toContain("Tickets refunded: 38"));
  await interrupt();
});

test("support: it takes another port if its own is taken, and Ctrl-C ends it before any decision", async () => {
  const squatter = createServer();
  await once(squatter.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void squatter.close());
  const { url, interrupt } = await startSupport(squatter.address().port);
  expect(await (await fetch(url)).text()).toContain("<title>Countersign</title>");
  await interrupt();
});

test("helpdesk: a limit across a restart, strict arguments, holds and a dry run", () => {
  expect(runExample("helpdesk").statuses).toEqual([
    ...["invalid", "invalid", "executed", "executed", "executed", "denied"],
    ...["invalid", "invalid", "pending", "denied"],
    ...["executed", "pending", "pending"],
    ...["previewed", "executed"],
  ]);
});

test("race: four processes on one ledger", () => {
  expect(runExample("race").stdout.trim().split("\n")).toEqual([
    "200 identical proposals: 199 duplicate, 1 executed. Effects: 1",
    "200 different ones, limit 50: 150 denied, 50 executed. Effects: 50",
    "4 approvals at once: 4 executed. Effects: 1",
  ]);
});

test("the index lists every example", () => {
  const listed = [...pageText("examples/README.md").matchAll(/\[([\w-]+)\]\(/g)].map(([, name]) => name);
  expect([...listed, "README.md"].sort()).toEqual(readdirSync(join(ROOT, "examples")).sort());
});
