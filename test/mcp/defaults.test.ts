import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGate } from "../../src/index.js";
import { ROOT } from "../support/shared.js";
import {
  actionIdIn,
  actionThatIs,
  connect,
  EVERY_WAY,
  eventually,
  gatewayClient,
  openProject,
  project,
  reference,
  serveProject,
  textOf,
} from "./support.js";

const site = { command: process.execPath, args: [join(ROOT, "test/mcp/site.js")] };
const withSite = (policy = {}) => project({ mcpServers: { site }, mcp: { hold: "1ms" }, ...policy });
const SELECT = { query: "SELECT n FROM stock" };
const UPDATE = { query: "UPDATE stock SET n = n + 1" };

test.each(EVERY_WAY)("$kind on $door: a repeated query or click gets a fresh result", async (way) => {
  const { call } = await gatewayClient(withSite(), way);
  const said = [];
  for (const args of [SELECT, UPDATE, SELECT, UPDATE, UPDATE, SELECT]) said.push(textOf(await call("sql", args)));
  expect(said).toEqual(["1", "1", "2", "1", "1", "4"]);
  expect([textOf(await call("click")), textOf(await call("click"))]).toEqual(["1", "2"]);
});

test("a repeat at tier 3 is held, though a rule allows the tool, and then gets a fresh result", async () => {
  const { gate, url } = await serveProject(withSite({ tools: { sql: { tier: 3 } }, rules: [{ then: "allow" }] }));
  const { call } = await connect("v2", { url });
  await call("sql", UPDATE);
  expect(textOf(await call("sql", SELECT))).toBe("2");
  const again = await call("sql", UPDATE);
  expect([again.isError, textOf(again)]).toEqual([true, expect.stringMatching(/^Not run yet/)]);
  await gate.approve(actionIdIn(again), { by: "lead" });
  expect(textOf(await call("sql", UPDATE))).toMatch(/^1\nAlready done/);
  expect(textOf(await call("sql", { query: "SELECT max(n) FROM stock" }))).toBe("3");
  await gate.approve(actionIdIn(await call("sql", SELECT)), { by: "lead" });
  expect(textOf(await call("sql", SELECT))).toMatch(/^3\n/);
});

test.each(["v1", "v2"])("%s loses its stream during a write, and its retry collects the result", async (kind) => {
  const made = withSite();
  const { gate, url, dropConnections } = await serveProject(made);
  const first = await connect(kind, { url });
  first.call("click", { until: "go" }).catch(() => {});
  await eventually(() => expect(made.effects()).toHaveLength(1));
  await dropConnections();
  writeFileSync(join(made.folder, "go"), "");
  await actionThatIs(gate, "executed");

  const { call } = await connect(kind, { url });
  expect(textOf(await call("click", { until: "go" }))).toMatch(/^1\nAlready done/);
  expect(textOf(await call("click", { until: "go" }))).toBe("2");
});

test("a write that ends after its client has left is collected from the next gateway, once", async () => {
  const made = withSite();
  const first = await gatewayClient(made);
  first.call("click", { until: "go" }).catch(() => {});
  await eventually(() => expect(made.effects()).toHaveLength(1));
  // The gateway has read the end of its input by the time that it has recorded the result.
  await new Promise((resolve) => first.transport._process.stdin.end(resolve));
  writeFileSync(join(made.folder, "go"), "");
  await actionThatIs(await made.observer(), "executed");

  const { call } = await gatewayClient(made);
  expect(textOf(await call("click", { until: "go" }))).toMatch(/^1\nAlready done/);
  expect(made.effects()).toHaveLength(1);
  await call("click", { until: "go" });
  expect(made.effects()).toHaveLength(2);
});

test.each(EVERY_WAY)(
  "$kind on $door: after a cancel, a held call is held anew and a running one is not resent",
  async (way) => {
    const made = withSite({ mcp: { hold: "10m" }, tools: { sql: { tier: 3 } } });
    const { call } = await gatewayClient(made, way);
    const ledger = await made.observer();
    const cancel = async (tool, args, isReady, status) => {
      const stop = new AbortController();
      const called = call(tool, args, { signal: stop.signal }).catch(() => {});
      await isReady();
      stop.abort();
      await called;
      await actionThatIs(ledger, status);
    };
    await cancel("sql", SELECT, () => actionThatIs(ledger, "pending"), "cancelled");
    await cancel("click", { until: "go" }, () => eventually(() => expect(made.effects()).toHaveLength(1)), "unknown");
    expect((await call("click", { until: "go" }))._meta["countersign/outcome"].status).toBe("unknown");
    expect(made.effects()).toHaveLength(1);

    const approving = actionThatIs(ledger, "pending").then(({ id }) => ledger.approve(id, { by: "lead" }));
    expect(textOf(await call("sql", SELECT))).toBe("1");
    await approving;
  },
);

test("a server gets no default that the caller left out, at any depth or after an edit elsewhere", async () => {
  const made = withSite({ rules: [{ when: "args.title == 'Held'", then: "ask" }] });
  const { gate, propose } = await openProject(made);
  await propose("update_page", { title: "A", blocks: [{ default: "x" }] });
  expect((await propose("update_page", { title: "A", blocks: [{ default: 1.5, more: 1 }] })).status).toBe("invalid");
  const { actionId } = await propose("update_page", { title: "Held" });
  await (await made.observer()).approve(actionId, { by: "lead", args: { title: "B" } });
  expect((await gate.wait(actionId)).status).toBe("executed");
  expect(made.effects()).toEqual(['update_page {"title":"A","blocks":[{"default":"x"}]}', 'update_page {"title":"B"}']);
  expect(JSON.stringify(gate.declarations("mcp"))).toContain('"default":"public"');
});

test("an action that was held with defaults filled in never runs with them, and the same call then runs once", async () => {
  const made = withSite({ tools: { update_page: { tier: 3 } } });
  const probe = await openProject(made);
  const { tool, digest } = probe.servers.offerOf("update_page").definition;
  await probe.close();
  // The same tool as a function has its defaults filled in, as a server's had in 0.1.0.
  const preview = () => ({ summary: "Update", basis: { server: "site", definition: digest } });
  const filling = { name: tool.name, input: tool.inputSchema, preview, execute() {} };
  const earlier = await createGate({ policy: made.config, tools: [filling] });
  const hold = async (title) => (await earlier.propose({ session: "s1", tool: tool.name, args: { title } })).actionId;
  const [shown, edited, later] = [await hold("A"), await hold("B"), await hold("C")];
  await earlier.close();

  const ledger = await made.observer();
  expect((await ledger.get(shown)).args).toEqual({ title: "A", visibility: "public" });
  await ledger.approve(shown, { by: "lead" });
  await ledger.approve(edited, { by: "lead", args: { title: "B" } });
  const { gate, propose } = await openProject(made);
  await gate.approve(later, { by: "lead" });
  for (const id of [shown, edited, later]) {
    expect(await gate.wait(id)).toMatchObject({ status: "denied", message: expect.stringContaining("call again") });
  }
  const { actionId } = await propose("update_page", { title: "A" });
  await gate.approve(actionId, { by: "lead" });
  expect(made.effects()).toEqual(['update_page {"title":"A"}']);
});

test.each([{ mode: "workspace", workspace: "." }, { workspace: undefined }])(
  "with %j and no paths, a local server reaches its files but not the policy",
  async (policy) => {
    const made = project(({ folder }) => ({ mcpServers: { site, files: reference("filesystem", folder) }, ...policy }));
    const before = readFileSync(made.config, "utf8");
    const { call } = await gatewayClient(made, { door: "http" });
    for (const [tool, args] of [
      ["read_text_file", { path: made.config }],
      ["read_multiple_files", { paths: ["countersign.yaml"] }],
      ["move_file", { source: "work", destination: "countersign.yaml" }],
      ["browser_snapshot", { filename: "countersign.yaml" }],
    ]) {
      expect(textOf(await call(tool, args))).toMatch(
        new RegExp(`the gate's own files.*${tool}: \\{ paths: \\[\\] \\}`),
      );
    }
    expect(textOf(await call("browser_snapshot", { filename: "../page.md" }))).toContain("outside the workspace");
    expect(readFileSync(made.config, "utf8")).toBe(before);

    await call("browser_snapshot", { filename: "page.md" });
    expect(textOf(await call("read_text_file", { path: "page.md" }))).toBe("snapshot");
    expect(textOf(await call("git_commit", { repo_path: "." }))).toBe(JSON.stringify(made.folder));
    expect(textOf(await call("get_file_contents", { owner: "o", repo: "r", path: "/a.md" }))).toBe('"/a.md"');
  },
);

test.each([
  [{ browser_snapshot: { paths: [] } }, true],
  [{ "browser_*": { paths: [] } }, true],
  [{ "*": { paths: ["path"] } }, false],
  [{ "*": { tier: 1 } }, false],
])("the settings %j lift a guess: %s", async (tools, isLifted) => {
  const made = withSite({ tools });
  const { propose } = await openProject(made);
  const { status } = await propose("browser_snapshot", { filename: join(made.folder, "page.md") });
  expect([status, existsSync(join(made.folder, "page.md"))]).toEqual([isLifted ? "executed" : "denied", isLifted]);
});
