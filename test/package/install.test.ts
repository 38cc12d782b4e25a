// One file, so that the package is packed once.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../support/shared.js";
import { App } from "./app.js";
import { GIT_URL, TARBALL } from "./setup.js";

const OLDER_DRIVER = "better-sqlite3-node20@npm:better-sqlite3@12";
const ALLOW_DRIVER = "--allow-build=better-sqlite3";

const IMPORT = /(?:^(?:import|export) .*from |^import |\bimport\(\s*(?:\/\*.*\*\/\s*)?)"(.+?)"/gm;

/** The entry points that need no optional peer. */
const STANDALONE = ["", "/agent", "/client", "/mcp", "/postgres", "/server", "/testing"].map(
  (path) => `countersign${path}`,
);

describe("the tarball", () => {
  test.for([
    ["20", "npm", "install"],
    ["20", "pnpm10", "add", ALLOW_DRIVER, OLDER_DRIVER],
    ["22.13", "npm", "install", OLDER_DRIVER],
    ["22.13", "pnpm11", "add", ALLOW_DRIVER, OLDER_DRIVER],
    ["24", "pnpm11", "add"],
  ])("runs the README's program on Node %s, with %s", async ([node, ...install], context) => {
    const app = new App(context, node);
    await app.run(...install, TARBALL, "zod");
    await app.refund();
  });

  test.for([
    ["npm", "npm"],
    ["pnpm", "pnpm11"],
  ])("on Node 22.13 with %s, says how to add a driver, and that works", async ([name, manager], context) => {
    const app = new App(context, "22.13");
    await app.run(manager, "add", TARBALL, "zod");
    const { code, stderr } = await app.attempt("node", "refund.mjs");
    expect(code).toBe(1);
    const [, mend] = new RegExp(`No SQLite driver loads under Node 22.*?\`(${name} .*?)\``).exec(stderr);
    for (const command of mend.split(" && ")) await app.run(manager, ...command.split(" ").slice(1));
    await app.refund();
  });

  test("on Node 24 with npm, has no install script, and every part works", async (context) => {
    const app = new App(context, "24");
    await app.run("npm", "install", TARBALL, "zod");
    expect(readFileSync(join(app.folder, "package-lock.json"), "utf8")).not.toContain("hasInstallScript");
    await app.refund();

    await app.run("countersign", "init");
    expect(JSON.parse(await app.run("countersign", "check", "--json")).ok).toBe(true);
    app.write(
      "serve.mjs",
      `${STANDALONE.map((entry) => `import "${entry}";`).join("\n")}
      import { createGate } from "countersign";
      import { serve } from "countersign/server";
      const gate = await createGate();
      const server = await serve(gate, { port: 0 });
      console.log(await (await fetch(server.url)).text());
      await server.close();
      await gate.close();`,
    );
    expect(await app.run("node", "serve.mjs")).toMatch(/<title>.*Countersign.*<\/title>/);
    expect(
      await app.attempt("countersign", "run", "Hello", "--model", "openai:any", "--base-url", "http://127.0.0.1:9"),
    ).toMatchObject({ code: 2, stderr: expect.stringContaining("npm install openai") });
  });

  test("runs the README's program in Bun", async (context) => {
    const app = new App(context, "24");
    await app.run("bun", "add", TARBALL, "zod");
    await app.refund("bun");
  });

  test("without a driver, the command says what to do", async (context) => {
    const app = new App(context, "24");
    await app.run("npm", "install", "--omit=optional", TARBALL);
    await app.run("countersign", "init");
    expect(await app.attempt("countersign", "token", "create", "--id=ann", "--kind=admin")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^No SQLite driver loads .* with optional dependencies\.\n$/),
    });
  });

  test("on Node 18, the command and each import say that it is too old", async (context) => {
    const app = new App(context, "24");
    await app.run("npm", "install", TARBALL);
    app.useNode(context, "18");
    const sentence = "Countersign needs Node 20.19 or later, and this is Node 18";
    const command = await app.attempt("countersign", "--help");
    expect(command).toMatchObject({ code: 2, stderr: expect.stringMatching(`^${sentence}.*\n$`) });
    // The client runs wherever there is `fetch`.
    for (const entry of STANDALONE.filter((each) => each !== "countersign/client")) {
      app.write("old.mjs", `import "${entry}";`);
      expect((await app.attempt("node", "old.mjs")).stderr, entry).toContain(`Error: ${sentence}`);
    }
  });

  test.for([
    ["20", 'await import("countersign")'],
    ["24", 'require("countersign")'],
  ])("works in a CommonJS project's Jest tests on Node %s, by %s", async ([node, load], context) => {
    const app = new App(context, node);
    await app.run("npm", "install", TARBALL);
    app.write(
      "pay.test.js",
      `test("pays", async () => {
        const { createGate, defineTool } = ${load};
        const input = { type: "object", properties: { amount: { type: "number" } } };
        const pay = defineTool({ name: "pay", tier: 4, input, execute: (args) => ({ paid: args.amount }) });
        const gate = await createGate({ tools: [pay], store: ":memory:" });
        const { actionId } = await gate.propose({ session: "chat", tool: "pay", args: { amount: 40 } });
        await gate.approve(actionId, { by: "ann" });
        expect(await gate.wait(actionId)).toMatchObject({ status: "executed", result: { paid: 40 } });
        await gate.close();
      });`,
    );
    app.env.NODE_OPTIONS = "--experimental-vm-modules";
    await app.run("jest", "--cacheDirectory=.cache");
  });

  // pnpm lets a package see only what it declares.
  test("has type declarations that compile, from ES modules and from CommonJS", async (context) => {
    const app = new App(context, "24");
    await app.run("pnpm11", "add", "--config.hoist=false", TARBALL, "zod");
    mkdirSync(join(app.folder, "node_modules/@types"));
    symlinkSync(join(ROOT, "node_modules/@types/node"), join(app.folder, "node_modules/@types/node"));
    const program = `${STANDALONE.map((entry, index) => `export * as entry${index} from "${entry}";`).join("\n")}
      import { defineTool } from "countersign";
      import { z } from "zod";
      defineTool({
        name: "pay",
        tier: 4,
        input: z.object({ amount: z.number() }),
        // @ts-expect-error: the amount is a number.
        execute: (args) => args.amount.trim(),
      });`;
    app.write("module.mts", program);
    app.write("common.cts", program);
    const options = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node"];
    await app.run(join(ROOT, "node_modules/.bin/tsc"), ...options, "module.mts", "common.cts");
  });
});

describe("a git URL", () => {
  test.for([
    ["npm 11", "20", "npm11", ["npm", "install"]],
    ["npm 12", "24", "npm12", ["npm", "install", "--allow-git=root"]],
    ["pnpm 11", "24", "npm11", ["pnpm11", "add", `--allow-build=countersign@${GIT_URL}`]],
  ])("runs the README's program with %s, on Node %s", async ([, node, npm, install], context) => {
    const app = new App(context, node, npm);
    await app.run(...install, GIT_URL, "zod");
    await app.refund();
  });

  test.for([
    ["node", "npm", "install", "--allow-git=root", "--ignore-scripts"],
    ["bun", "bun", "add"],
  ])("that was not built says so in %s, after %s", async ([runtime, ...install], context) => {
    const app = new App(context, "24", "npm12");
    await app.run(...install, GIT_URL, "zod");
    const stderr = expect.stringContaining("installed without being built. Run `npm ci && npm pack` in a clone");
    expect(await app.attempt(runtime, "refund.mjs")).toMatchObject({ code: 1, stderr });
    expect(await app.attempt("countersign", "init")).toMatchObject({ code: 2, stderr });
  });
});

test("the dependencies are exactly the packages that the build and its public types import", () => {
  const targets = Object.values(manifest.exports).flatMap((target) => target.types ?? []);
  const scripts = readdirSync(join(ROOT, "dist"), { recursive: true }).filter((file) => /^(?!inbox).*\.js$/.test(file));
  const files = new Set([...targets.map((file) => join(ROOT, file)), ...scripts.map((js) => join(ROOT, "dist", js))]);
  const imported = new Set();
  for (const file of files) {
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(IMPORT)) {
      if (!specifier.startsWith(".")) imported.add(/^(@[^/]+\/)?[^/]+/.exec(specifier)[0]);
      else if (file.endsWith(".d.ts")) files.add(join(dirname(file), specifier.replace(/\.js$/, ".d.ts")));
    }
  }
  const declared = { ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.peerDependencies };
  expect([...imported].filter((name) => !isBuiltin(name)).sort()).toEqual(Object.keys(declared).sort());
});

// It starts processes by computed paths, which fails the build of an application that Next.js bundles.
test("no export leads to the command line's code", () => {
  const leadsThere = (entry) => {
    const files = new Set([join(ROOT, entry)]);
    for (const file of files) {
      const code = readFileSync(file, "utf8");
      if (code.includes("src/cli/relay.ts")) return true;
      for (const [, path] of code.matchAll(IMPORT)) if (path.startsWith(".")) files.add(join(dirname(file), path));
    }
    return false;
  };
  const built = Object.values(manifest.exports).flatMap((target) => target.types?.replace(/\.d\.ts$/, ".js") ?? []);
  expect([...built, "dist/cli/main.js"].filter(leadsThere)).toEqual(["dist/cli/main.js"]);
});
