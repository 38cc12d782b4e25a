import { expect, test } from "vitest";
import { openStore } from "../../src/store/open.js";
import { contentsOf, copyOfFixture } from "../released/support.js";

test("migrating deletes the gateway's list of held calls, and no other entry", async () => {
  const location = await copyOfFixture();
  const entries = async () => (await contentsOf(location)).tables.entries;
  const before = await entries();
  const others = before.filter((row) => !JSON.parse(row).key.startsWith("mcp/held/"));
  expect(others.length).toBeLessThan(before.length);
  await (await openStore(location)).close();
  expect(await entries()).toEqual(others);
});
