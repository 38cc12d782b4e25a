import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { connect, loadDriver } from "../../src/store/sqlite/driver.js";
import { markMoved } from "../../src/store/sqlite/moved.js";
import { runCli, startProcess } from "../support/cli.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";

await loadDriver();

const LEDGER = ".countersign/ledger.db";
const OVER_100 = "rules: [{ tool: refund, when: args.amount > 100, then: deny }]\n";

const PROGRAM = `
import { createGate } from ${JSON.stringify(pathToFileURL(join(ROOT, "dist/index.js")))};
const { amount, ...options } = JSON.parse(process.argv[1]);
const refund = { name: "refund", tier: 2, input: { type: "object" }, key: () => "A1", execute() {} };
try {
  const gate = await createGate({ tools: [refund], ...options });
  console.log((await gate.propose({ session: "chat", tool: "refund", args: { amount } })).status);
  await gate.close();
} catch (error) {
  console.log(error.code, error.message);
}`;

/** A tree of files. A name that ends in a slash is a folder. `refund` runs a program there, and gives what it printed. */
function tree(files) {
  const root = realpathSync(scratch());
  const at = (path) => join(root, path);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(name.endsWith("/") ? at(name) : dirname(at(name)), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(at(name), text);
  }
  async function refund(folder, options = {}, env = {}) {
    const args = ["--input-type=module", "-e", PROGRAM, JSON.stringify({ amount: 40, ...options })];
    const { stdout, stderr } = await startProcess(process.execPath, args, { cwd: at(folder), env }).done;
    return (stdout + stderr).trim();
  }
  return { at, refund, cli: (folder, args, env) => runCli(args, { cwd: at(folder), env }) };
}

test("the project's policy applies unnamed, from a subfolder and with another store, unless the policy is {}", async () => {
  const { refund, cli } = tree({ "countersign.yaml": OVER_100, "packages/a/package.json": "{}" });
  expect(await refund("", { amount: 400 })).toBe("denied");
  expect(await refund("packages/a", { amount: 400, store: ":memory:" })).toBe("denied");
  expect((await cli("packages/a", ["check"])).stdout).toContain("../../countersign.yaml is valid: 1 rule");
  expect(await refund("packages/a", { amount: 400, policy: {} })).toBe("executed");
});

test.each(["countersign.yaml", ".countersign/", "package.json"])(
  "with %s, subfolders, links to them and the command line share one ledger",
  async (mark) => {
    const { at, refund, cli } = tree({ [`shop/${mark}`]: "{}", "shop/jobs/night/": "" });
    symlinkSync(at("shop/jobs"), at("link"));
    expect([await refund("shop/jobs/night"), await refund("shop"), await refund("link")]).toEqual([
      "executed",
      "duplicate",
      "duplicate",
    ]);
    expect((await cli("link", ["verify"])).stdout).toContain("1 action");
    expect(readdirSync(at("shop/jobs"), { recursive: true })).toEqual(["night"]);
  },
);

test("the store that the project's policy sets is shared by a policy given as data", async () => {
  const { at, refund } = tree({ "countersign.yaml": "store: data/real.db", "jobs/": "" });
  expect([await refund("jobs"), await refund("jobs", { policy: {} })]).toEqual(["executed", "duplicate"]);
  expect([existsSync(at("data/real.db")), existsSync(at(".countersign"))]).toEqual([true, false]);
});

test("a ledger in a subfolder is not passed over: both are named, and so is the mend", async () => {
  const { at, refund, cli } = tree({ "countersign.yaml": OVER_100, "jobs/": "" });
  expect(await refund("jobs", { store: LEDGER })).toBe("executed");
  for (const said of [
    await refund("jobs"),
    await refund("jobs", { policy: {} }),
    (await cli("jobs", ["pending"])).stderr,
  ]) {
    for (const part of [at(LEDGER), at(`jobs/${LEDGER}`), "--store"]) expect(said).toContain(part);
  }
  expect(existsSync(at(".countersign"))).toBe(false);
  renameSync(at("jobs/.countersign"), at(".countersign"));
  expect(await refund("jobs")).toBe("duplicate");
});

test("nor is the default ledger passed over for the policy's store, unless it was migrated", async () => {
  const { at, refund } = tree({ "countersign.yaml": "store: new.db" });
  await refund("", { store: LEDGER });
  expect(await refund("")).toMatch(/^store_unavailable .*new\.db, but there is another at .*ledger\.db/);
  const database = connect(at(LEDGER));
  markMoved(database, { id: "1", to: "postgres://db/ledger" });
  database.close();
  expect(await refund("")).toBe("executed");
});

test("a package is not given the ledger of the home folder", async () => {
  const { at, refund } = tree({ ".countersign/": "", "code/shop/package.json": "{}" });
  const env = { HOME: at("") };
  expect(await refund("", {}, env)).toBe("executed");
  expect(await refund("code/shop", {}, env)).toContain(`create the folder ${at("code/shop/.countersign")}`);
  mkdirSync(at("code/shop/.countersign"));
  expect(await refund("code/shop", {}, env)).toBe("executed");
});

test("outside a project nothing is made, and a policy in a folder that all can write to is not one's own", async () => {
  const { at, refund, cli } = tree({ "countersign.yaml": OVER_100, "mine/": "" });
  chmodSync(at(""), 0o1777);
  expect(await refund("mine")).toMatch(/^store_unavailable There is no project.*countersign init.*store option/);
  for (const args of [["serve"], ["token", "create", "--id", "a", "--kind", "agent"]]) {
    expect(await cli("mine", args)).toMatchObject({ code: 2, stderr: expect.stringContaining("There is no project") });
  }
  expect(readdirSync(at("mine"))).toEqual([]);
});

test.each(["", `store: ${LEDGER}`])(
  "a test's stub cannot run a real approved action, under the policy '%s'",
  async (policy) => {
    const { at, refund, cli } = tree({
      "countersign.yaml": `${policy}\nmodule: tools.mjs`,
      "tools.mjs": "export default []",
    });
    const real = await openGate({ tools: [recordingTool({ name: "refund" }).tool], store: at(LEDGER) });
    const { actionId } = await real.propose({ session: "chat", tool: "refund", args: { to: "ann", amount: 1 } });
    await real.close();
    const env = { NODE_ENV: "test" };
    expect((await cli("", ["approve", actionId, "--by", "lead"], env)).code).toBe(0);

    for (const options of [{}, { policy: {} }, { policy: "countersign.yaml" }]) {
      expect(await refund("", options, env)).toMatch(/^store_unavailable NODE_ENV is test.*":memory:"/);
    }
    for (const args of [["serve"], ["mcp"], ["undo", actionId]]) {
      expect(await cli("", args, env)).toMatchObject({ code: 2, stderr: expect.stringContaining("NODE_ENV is test") });
    }
    expect(await refund("", { store: ":memory:" }, env)).toBe("executed");
    expect(JSON.parse((await cli("", ["show", actionId, "--json"], env)).stdout).status).toBe("approved");
  },
);

test("init in a subfolder writes the project's policy, and starts no second project unasked", async () => {
  const { at, cli } = tree({ "package.json": "{}", "src/": "" });
  expect((await cli("src", ["init"])).stdout).toContain("Wrote ../countersign.yaml");
  expect(await cli("src", ["init", "--force"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--config") });
  expect(readdirSync(at("src"))).toEqual([]);
  expect((await cli("src", ["init", "--config", "countersign.yaml"])).code).toBe(0);
});

test("git ignores the data folder, also one that was made without that", async () => {
  const { at, refund, cli } = tree({ "package.json": "{}" });
  const git = (...args) => execFileSync("git", args, { cwd: at(""), encoding: "utf8", stdio: "pipe" });
  git("init");
  await refund("");
  expect(git("status", "--porcelain")).toBe("?? package.json\n");
  rmSync(at(".countersign/.gitignore"));
  await cli("", ["pending"]);
  expect(git("status", "--porcelain")).toBe("?? package.json\n");
});

test.each(["countersign.yaml", ".countersign/admin-tok_1"])(
  "no path argument reaches %s beside another policy",
  async (to) => {
    const { at } = tree({ "other.yaml": "workspace: ." });
    const gate = await openGate({ tools: [recordingTool({ tier: 2, paths: ["to"] }).tool], policy: at("other.yaml") });
    const write = async (to) => (await gate.propose({ session: "chat", tool: "pay", args: { to, amount: 1 } })).status;
    expect([await write(to), await write("notes")]).toEqual(["denied", "executed"]);
  },
);
