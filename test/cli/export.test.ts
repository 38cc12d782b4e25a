import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LocalTime } from "../../src/cli/local-time.js";
import { periodBound } from "../../src/cli/options.js";
import { spreadsheetRow } from "../../src/cli/output/csv.js";
import { outsider } from "../recovery/support.js";
import { jsonLines, ledgerIn, project } from "./support.js";

const CELL = /(?<=^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g;

function recordsOf(csv) {
  const cellsOf = (line) => [...line.matchAll(CELL)].map(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare);
  const [names, ...rows] = csv.split("\r\n").slice(0, -1).map(cellsOf);
  return rows.map((row) => Object.fromEntries(row.map((cell, index) => [names[index], cell])));
}

test("an export says who approved what, on what evidence and under which policy, up to the end of its last day", async () => {
  const clock = { time: 0, now: () => clock.time };
  const preview = ({ to, amount }) => ({ summary: `向 ${to} 退款 ${amount}`, basis: "order" });
  const tool = { tier: 3, sensitive: ["to"], preview, context: () => ({ total: 99 }) };
  const { gate, propose, cli } = await project({ policy: "version: 2020-01", tool, clock });
  const times = [
    "2019-12-31T15:59:59.999Z",
    "2019-12-31T16:00:00Z",
    "2020-01-31T15:59:59.999Z",
    "2020-01-31T16:00:00Z",
  ];
  const ids = [];
  for (const [amount, time] of times.entries()) {
    clock.time = Date.parse(time);
    const more = { session: "00123456789012345678", reason: "=客户要求 acct-secret-77" };
    const { actionId } = await propose({ to: "acct-secret-77", amount }, more);
    ids.push(actionId);
    const args = { to: "acct-secret-77", amount: 50 };
    if (amount === 1) await gate.approve(actionId, { by: "李雷", roles: ["finance"], args });
  }

  const month = ["export", "--since", "2020-01-01", "--until", "2020-01-31", "--time-zone", "Asia/Shanghai"];
  const [csv, lines] = await Promise.all([cli(month), cli([...month, "--json", "--status", "executed"])]);
  expect([csv.stdout[0], csv.stdout + lines.stdout]).toEqual(["\uFEFF", expect.not.stringContaining("secret-77")]);
  const rows = recordsOf(csv.stdout.slice(1));
  expect(rows).toMatchObject([
    {
      id: ids[1],
      proposedAt: "2020-01-01T00:00:00.000+08:00",
      status: "executed",
      args: expect.stringContaining('"amount":50'),
      proposedArgs: expect.stringContaining('"amount":1'),
      session: "'00123456789012345678",
      proposedBy: "agent",
      reason: expect.stringMatching(/^'=客户要求/),
      approvedBy: "李雷",
      approverRoles: "finance",
      shownSummary: expect.stringMatching(/退款 50$/),
      policyVersion: "'2020-01",
      policy: (await gate.get(ids[1])).policy,
    },
    { id: ids[2], status: "expired", approvedBy: "", shown: "", context: '{"total":99}' },
  ]);
  const shown = { args: { amount: 50 }, context: { total: 99 } };
  expect(jsonLines(lines.stdout)).toMatchObject([{ id: ids[1], decision: { by: "李雷", shown } }]);
  expect(await cli(["export", "--time-zone", "Mars/Olympus"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining('no time zone "Mars/Olympus"'),
  });
});

test.each([
  ["Europe/Berlin", "2030-03-31", "2030-03-30T23:00:00.000Z", "2030-03-31T21:59:59.999Z"],
  ["America/Santiago", "2024-09-08", "2024-09-08T04:00:00.000Z", "2024-09-09T02:59:59.999Z"],
  ["Pacific/Kiritimati", "2030-01-01", "2029-12-31T10:00:00.000Z", "2030-01-01T09:59:59.999Z"],
  ["-11:30", "2030-01-01 08:00", "2030-01-01T19:30:00.000Z", "2030-01-01T19:30:00.000Z"],
  ["Asia/Tokyo", "2030-01-01T08:00:00Z", "2030-01-01T08:00:00.000Z", "2030-01-01T08:00:00.000Z"],
])("in %s, %s runs from %s to %s", (zone, text, first, last) => {
  const clock = new LocalTime(zone);
  expect(clock.period(periodBound(text), periodBound(text))).toEqual({
    since: Date.parse(first),
    until: Date.parse(last),
  });
  expect(Date.parse(clock.format(last))).toBe(Date.parse(last));
});

test("a spreadsheet is left nothing to reinterpret", () => {
  const altered = ["007", "12e5", "1/2", "MAR-1", "3 pm", "５", "1月2日", "TRUE", "$5", "=1+1", "@a", "-a", 2 ** 53];
  for (const cell of altered) expect(spreadsheetRow([cell])).toBe(`'${cell}\r\n`);
  const kept = ["act_01", "订单 7", "2030-01-01T00:00:00.000Z", "may", 0.95, true];
  for (const cell of kept) expect(spreadsheetRow([cell])).toBe(`${cell}\r\n`);
  expect(spreadsheetRow(["x".repeat(40_000)]).length).toBeLessThan(32_767);
});

test("policy prints what judged any action, without secrets, and will not guess between two of one version", async () => {
  const secrets = [
    "webhooks: [{ name: chat, url: 'https://hooks.example.com/hunter2', secretEnv: HOOK }]",
    "mcpServers: { bank: { command: bank, env: { KEY: hunter2 } } } # hunter2",
  ].join("\n");
  const policy = (version, most) =>
    `version: ${version}\nrules: [{ when: args.amount < ${most}, then: allow }]\n${secrets}`;
  const { gate, cwd, cli, json, propose } = await project({ policy: policy("a", 10), tool: { tier: 3 } });
  const first = await gate.get((await propose({ to: "ann", amount: 1 })).actionId);
  expect(first).toMatchObject({ status: "executed", policyVersion: "a" });
  for (const most of [20, 30]) {
    writeFileSync(join(cwd, "countersign.yaml"), policy("b", most));
    await gate.reload();
  }

  const [byVersion, byDigest, twice, none, log] = await Promise.all([
    cli(["policy", "a"]),
    json(["policy", first.policy.slice(0, 8)]),
    cli(["policy", "b"]),
    cli(["policy", "c"]),
    cli(["log"]),
  ]);
  expect(byVersion.stdout).toMatch(new RegExp(`^# Digest: ${first.policy}\n.*args.amount < 10`, "s"));
  expect(byDigest.policy).toEqual({ version: "a", rules: [{ when: "args.amount < 10", then: "allow" }] });
  expect(twice).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("2 different policies") });
  expect(none).toMatchObject({ stdout: "", stderr: expect.stringContaining("has no policy") });
  expect(log.stdout).toMatch(/policy_changed: default is now b \(\w{12}\)/);

  const database = outsider(ledgerIn(cwd));
  expect(JSON.stringify(database.prepare("SELECT text FROM documents").all())).not.toContain("hunter2");
  database.exec("UPDATE documents SET text = replace(text, '< 10', '< 99')");
  expect((await gate.verify()).problems).toMatchObject([{ code: "altered_policy" }]);
  expect((await cli(["policy", "a"])).stderr).toContain("removed or changed");
});

test("an inverse was proposed by whoever asked for the undo", async () => {
  const { gate, propose, cli } = await project({ tool: { tier: 2, undo() {} } });
  await gate.undo((await propose({ to: "ann", amount: 1 })).actionId, { by: "ops" });
  expect(recordsOf((await cli(["export"])).stdout).map(({ proposedBy }) => proposedBy)).toEqual(["agent", "ops"]);
});
