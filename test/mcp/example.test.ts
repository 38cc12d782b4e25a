import { join } from "node:path";
import { expect, test } from "vitest";
import { startProcess } from "../support/cli.js";
import { ROOT } from "../support/shared.js";

test("orders: a refund is refused before a look-up, then held, approved, and paid once", async () => {
  const args = [join(ROOT, "node_modules/jiti/lib/jiti-cli.mjs"), "examples/orders/main.ts"];
  const { code, stdout, stderr } = await startProcess(process.execPath, args, { cwd: ROOT }).done;
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(
    /Look the order up first.*Rotterdam depot.*Not run yet.*"refunded":120.*Not run yet.*has already run/s,
  );
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({ status: "shipped", amount: 249, refunded: 120 });
});
