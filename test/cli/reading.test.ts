import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI } from "../support/cli.js";
import { jsonLines, project } from "./support.js";

describe("pending", () => {
  test("--json is list's page, and the table says when there are more", async () => {
    const { gate, cli, json, hold } = await project();
    const ids = [];
    for (const amount of [1, 2, 3]) ids.push(await hold({ to: "ann", amount }));

    const page = await json(["pending", "--limit", "2"]);
    expect(page).toEqual(await gate.list({ status: "pending", limit: 2 }));
    expect(await json(["pending", "--cursor", page.cursor])).toMatchObject({ actions: [{ id: ids[2] }], cursor: null });

    const { stdout, stderr } = await cli(["pending", "--limit", "2"]);
    expect(stdout.split("\n").map((line) => line.split(" ")[0])).toEqual(["ID", ids[0], ids[1], ""]);
    expect(stderr).toContain(`--cursor ${page.cursor}`);
    expect((await cli(["pending"])).stderr).toBe("");
  });

  test("on SQLite and plain text, it loads nothing that only other work needs", async () => {
    const { cli, hold } = await project();
    await hold();
    const env = { NODE_DEBUG: "esm", NODE_OPTIONS: "--import=data:text/javascript,delete(Intl.Segmenter)" };
    const { code, stderr } = await cli(["pending"], { env });
    expect([code, stderr]).toEqual([0, expect.stringContaining("/chunks/")]);
    const chunks = join(CLI, "../../chunks");
    // Words from the PostgreSQL driver, replay and learn.
    for (const words of ["SCRAM-SHA-256", "has no tool calls", "Drafted by"]) {
      const holders = readdirSync(chunks).filter((name) => readFileSync(join(chunks, name), "utf8").includes(words));
      expect(holders).not.toEqual([]);
      for (const name of holders) expect(stderr).not.toContain(name);
    }
  });

  test("filters by session, tenant and tool", async () => {
    const { cli, json, hold } = await project();
    await hold();
    expect(await cli(["pending", "--tool", "p*"])).toMatchObject({ code: 2, stderr: expect.stringContaining("glob") });
    const id = await hold(undefined, { session: "other", principal: { id: "bot", tenant: "acme" } });
    expect((await json(["pending", "--session", "other"])).actions).toMatchObject([{ id }]);
    expect((await json(["pending", "--tenant", "acme", "--tool", "pay"])).actions).toMatchObject([{ id }]);
    expect((await json(["pending", "--tool", "refund"])).actions).toEqual([]);
  });
});

describe("show", () => {
  test("tells the whole story of an edited action", async () => {
    const { gate, cli, json, hold } = await project({
      policy: "rules: [{ name: large, then: ask, reason: It is large }]",
      tool: { preview: ({ amount }) => `Pay ${amount}` },
    });
    const id = await hold(undefined, { reason: "She asked twice" });
    const held = (await cli(["show", id])).stdout;
    expect(held).toMatch(/^Held because +\| It is large\./m);
    expect(held).toMatch(/^Model says +\| "She asked twice" \(the model's own reason/m);
    expect(held).toMatch(/^Preview +\| Pay 40$/m);
    expect(held).toContain((await gate.get(id)).expiresAt);

    await gate.approve(id, { by: "lee", roles: ["finance"], args: { to: "ann", amount: 30 } });
    const { stdout } = await cli(["show", id]);
    expect(stdout).toMatch(/^Model's args [^}]*"amount": 40/m);
    expect(stdout).toMatch(/^Edited args [^}]*"amount": 30/m);
    expect(stdout).toMatch(/^Votes +\| lee \(finance\) at /m);
    expect(stdout).toMatch(/^Result [^}]*"receipt": 1/m);
    expect(stdout).toMatch(/^Events .*proposed.*\n.*edited by lee.*\n.*started.*\n.*executed/m);
    expect(stdout).toContain((await gate.get(id)).digest);
    expect(await json(["show", id])).toEqual({ ...(await gate.get(id)), events: await gate.events({ actionId: id }) });
  });

  test("explains the rules and limits, as review does", async () => {
    const { cli, hold } = await project({
      policy: `rules: [{ name: large, then: ask, reason: It is large }]
limits: [{ name: daily, sum: args.amount, max: 500, per: tenant, window: 24h }]`,
    });
    await hold();
    const id = await hold({ to: "bo", amount: 2.5 }, { confidence: 0.4 });
    for (const command of ["show", "review"]) {
      const { stdout } = await cli([command, id]);
      expect(stdout).toMatch(/^Rules +\| large \(ask\): It is large/m);
      expect(stdout).toMatch(/^Limits +\| daily: 40 of 500 per tenant in 24h was used, and this call adds 2.5$/m);
      expect(stdout).toMatch(/^Confidence +\| 0.4 /m);
    }
  });

  test("an unknown id fails, with its code under --json", async () => {
    const { code, stdout, stderr } = await (await project()).cli(["show", "absent", "--json"]);
    expect([code, stdout, JSON.parse(stderr).error.code]).toEqual([1, "", "not_found"]);
  });
});

describe("log", () => {
  test("prints a line for each event, filtered", async () => {
    const { gate, cli, hold } = await project();
    const id = await hold();
    await hold(undefined, { session: "other", principal: { id: "bot", tenant: "acme" } });
    await gate.reject(id, { by: "lee", note: "Wrong account" });
    const events = await gate.events();
    const logged = async (...args) => jsonLines((await cli(["log", "--json", ...args])).stdout);

    expect(await logged()).toEqual(events);
    expect(await logged("--action", id)).toEqual([events[0], events[2]]);
    expect(await logged("--session", "other")).toEqual([events[1]]);
    expect(await logged("--tenant", "acme")).toEqual([events[1]]);
    expect(await logged("--after", String(events[0].seq), "--limit", "1")).toEqual([events[1]]);
    expect((await cli(["log"])).stdout).toMatch(/^.*proposed.*\n.*proposed.*\n.*rejected by lee: Wrong account\n$/);
  });

  test("far more than a pipe holds arrives whole, and a closed pipe ends it quietly", async () => {
    const { cli, start, hold } = await project();
    await Promise.all(Array.from({ length: 1200 }, (_, amount) => hold({ to: "x".repeat(1000), amount })));
    expect(jsonLines((await cli(["log", "--json"])).stdout)).toHaveLength(1200);

    const { child, shown, done } = start(["log", "--json"]);
    await shown("\n");
    child.stdout.destroy();
    expect(await done).toMatchObject({ code: 0, stderr: "" });
  });
});

describe("what a model wrote", () => {
  const everyView = (id) =>
    [["pending"], ["show", id], ["log"], ["review"]].flatMap((args) => [args, [...args, "--json"]]);

  test("cannot steer the terminal or fake a line, in any view", async () => {
    const to = "退款👍\x1b[2J\x9b\u202e\u200b\u{e0041}\r\nStatus       | executed";
    const { cli, json, hold, propose } = await project({
      tool: { preview: (args) => ({ summary: args.to, details: args.to }) },
    });
    const id = await hold({ to, amount: 1 }, { reason: to });
    await propose({ [to]: 1 });
    await propose({}, { tool: to });
    for (const args of everyView(id)) {
      const { stdout, stderr } = await cli(args);
      const output = stdout + stderr;
      expect(output).toContain("退款👍\\u001b[2J\\u009b");
      expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      expect(output).not.toMatch(/^Status +\| executed/m);
    }
    expect((await json(["show", id])).args.to).toBe(to);
  });

  test("is masked where it is sensitive, except in review and under --reveal", async () => {
    const { cli, hold } = await project({ tool: { sensitive: ["to"], preview: ({ to }) => `Pay ${to}` } });
    const id = await hold({ to: "4111-1111", amount: 1 });
    for (const args of [...everyView(id), ["show", id, "--reveal"]]) {
      const { stdout, stderr } = await cli(args);
      const revealed = args.includes("review") || args.includes("--reveal");
      expect((stdout + stderr).includes("4111-1111"), args.join(" ")).toBe(revealed);
    }
  });

  test("is clipped in a table, and whole in show and review", async () => {
    const to = `${"长".repeat(100_000)}end`;
    const { cli, hold } = await project();
    const id = await hold({ to, amount: 1 });
    expect((await cli(["pending"])).stdout).toMatch(/^.*\n.{1,160}…\n$/);
    expect((await cli(["show", id])).stdout).toContain(to);
    expect((await cli(["review"])).stdout).toContain(to);
  });
});
