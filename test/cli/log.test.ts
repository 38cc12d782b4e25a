import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { csvRow } from "../../src/cli/output/csv.js";
import { openGate, recordingTool } from "../support/gates.js";
import { folderWith, jsonLines, project } from "./support.js";

/** One action held on the 1st and run on the 3rd, and another principal's held on the 2nd and rejected on the 4th. */
async function history(hour = 0) {
  const folder = folderWith();
  let now = 0;
  const on = (day) => {
    now = Date.UTC(2020, 0, day, hour);
  };
  const gate = await openGate({
    tools: [recordingTool().tool, recordingTool({ name: "mail" }).tool],
    policy: { approval: { expires: "30d" } },
    store: join(folder.cwd, ".countersign/ledger.db"),
    clock: { now: () => now },
  });
  const args = { to: "ann", amount: 1 };
  on(1);
  const { actionId: paid } = await gate.propose({ session: "s", tool: "pay", args });
  on(2);
  const { actionId: mailed } = await gate.propose({ session: "s", tool: "mail", args, principal: { id: "bot" } });
  on(3);
  await gate.approve(paid, { by: "lee" });
  on(4);
  await gate.reject(mailed, { by: "lee" });
  const logged = async (...flags) => jsonLines((await folder.cli(["log", "--json", ...flags])).stdout);
  return { ...folder, paid, mailed, logged };
}

function cellsOf(row) {
  const cells = [...row.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(?:,|\r\n)/gy)];
  return cells.map(([, quoted, bare]) => bare ?? quoted.replaceAll('""', '"'));
}

test("filters by tool, principal, status and time", async () => {
  const { logged, paid, mailed } = await history();
  const both = [{ actionId: mailed }, { actionId: mailed }];
  expect(await logged("--tool", "mail")).toMatchObject(both);
  expect(await logged("--principal", "bot")).toMatchObject(both);
  expect(await logged("--status", "executed,rejected")).toMatchObject([{ actionId: paid }, { actionId: mailed }]);
  expect(await logged("--since", "2020-01-02", "--until", "2020-01-02 12:00")).toMatchObject([{ actionId: mailed }]);
});

test("--at gives the state at a past time", async () => {
  const { cli, json, logged, paid, mailed } = await history();
  expect(await logged("--at", "2020-01-01")).toMatchObject([{ id: paid, status: "pending" }]);
  expect(await logged("--at", "2020-01-03", "--status", "pending")).toMatchObject([{ id: mailed }]);
  expect(await logged("--at", "now", "--principal", "bot")).toMatchObject([{ id: mailed, status: "rejected" }]);
  expect((await cli(["log", "--at", "1h", "--limit", "1"])).stdout).toMatch(/^\S+ +act_\S+ +s +pay +executed\n$/);

  expect(await json(["show", paid, "--at", "2020-01-02"])).toMatchObject({ votes: [], events: [{ type: "proposed" }] });
  expect((await cli(["show", paid, "--at", "2020-01-02"])).stdout).toMatch(/^As of .*2020-01-02.*\(in 29d\)/s);
  expect(await cli(["show", paid, "--at", "2019-12-31"])).toMatchObject({ code: 1, stdout: "" });
});

test.each([
  [["--since", "01/02/2020"], "such as 2030-01-31"],
  [["--since", "1h", "--until", "2h"], "later than --until"],
  [["--status", "done"], "one or more of"],
  [["--at", "1h", "--follow"], "cannot be used with"],
  [["--csv", "--json"], "Choose one"],
])("log %j is refused", async (flags, said) => {
  expect(await folderWith().cli(["log", ...flags])).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
});

test("--follow prints each event as it comes, until interrupted", async () => {
  const { start, hold } = await project();
  const first = await hold();
  const { child, shown, done } = start(["log", "--follow"]);
  await shown(first);
  await shown(await hold({ to: "bo", amount: 2 }));
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 0, stderr: "" });
});

test("--csv has a row for each record, with formulas made text and secrets masked", async () => {
  const { cli, hold } = await project({ tool: { sensitive: ["to"] } });
  await hold({ to: "4111-1111", amount: 1 }, { session: "=1+1", reason: '@SUM(1,2)\n"x";=2' });
  for (const flags of [[], ["--at", "now"]]) {
    const { stdout } = await cli(["log", "--csv", ...flags]);
    const [titles, ...rows] = stdout.split(/(?<=\n)/).map(cellsOf);
    const records = rows.map((row) => Object.fromEntries(titles.map((title, index) => [title, row[index]])));
    expect(records).toMatchObject([{ session: "'=1+1", principal: "agent", reason: `'@SUM(1,2)\\n"x"\\u003b=2` }]);
    expect(JSON.parse(records[0].args).amount).toBe(1);
    expect(stdout).not.toContain("4111-1111");
  }
});

test("no CSV cell is a formula, whether commas or semicolons are taken to part them", () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@＝";, \t\r\n\\a1') });
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), (texts) => {
      const row = csvRow([...texts, texts]);
      const cells = cellsOf(row);
      expect(cells).toHaveLength(texts.length + 1);
      expect(JSON.parse(cells.at(-1))).toEqual(texts);
      for (const cell of [...cells, ...row.split(";")]) expect(cell).not.toMatch(/^[\s"]*[=+\-@＝]|^[\t\r]/);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a date after --until includes its day, as it does for export", async () => {
  const { logged, paid, mailed } = await history(9);
  expect(await logged("--until", "2020-01-02")).toMatchObject([{ actionId: paid }, { actionId: mailed }]);
  expect(await logged("--since", "2020-01-02 06:00", "--until", "2020-01-02")).toMatchObject([{ actionId: mailed }]);
});
