// Nothing that the release offered may go away. surface.json lists it, from 42fd29f's build and its docs.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { connect } from "../../src/client/index.js";
import { connectMcpServers, createMcpEndpoint } from "../../src/mcp/index.js";
import { createHandler, createToken, serve } from "../../src/server/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { startProcess } from "../support/cli.js";
import { openGate, scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";

const released = JSON.parse(readFileSync(join(import.meta.dirname, "surface.json"), "utf8"));

/** A user's project, with the built package installed. */
function project() {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/countersign"), "junction");
  return folder;
}

/** Runs Node on a module that imports these names from each entry. */
function importEach(namesOf, file, ...program) {
  const cwd = project();
  const lines = Object.entries(released.exports).map(([entry, names], index) => {
    const imported = namesOf(names).map((name) => `${name} as ${name}${index}`);
    return `import { ${imported.join(", ")} } from "${entry}";`;
  });
  writeFileSync(join(cwd, file), lines.join("\n"));
  return startProcess(process.execPath, [...program, file], { cwd }).done;
}

async function servedGate() {
  const gate = await openGate();
  const server = await serve(gate, { port: 0 });
  onTestFinished(() => server.close());
  return { gate, server };
}

test("every exported value can be imported", async () => {
  const { code, stderr } = await importEach(({ values }) => values, "main.mjs");
  expect(code, stderr).toBe(0);
});

test("every export has its declaration, types included", async () => {
  const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "--noEmit", "--skipLibCheck", "--module", "nodenext"];
  const checked = await importEach(({ values, types }) => [...values, ...types], "main.mts", ...tsc);
  expect(checked).toMatchObject({ code: 0, stdout: "" });
});

test.each(released.files)("%s can be imported", (name) => {
  expect(createRequire(join(project(), "main.js"))(name)).toBeTypeOf("object");
});

test("every method is there", async () => {
  const { gate, server } = await servedGate();
  const { token } = await createToken(gate, { id: "agent", kind: "agent" });
  const mcpServers = await connectMcpServers(gate);
  const closable = {
    client: await connect({ url: server.url, token }),
    handler: await createHandler(gate),
    mcpEndpoint: createMcpEndpoint(gate, mcpServers),
    mcpServers,
  };
  const objects = { ...closable, gate, server, fakeClock: fakeClock() };
  const missing = Object.entries(released.methods).flatMap(([name, methods]) =>
    methods.filter((method) => typeof objects[name][method] !== "function").map((method) => `${name}.${method}`),
  );
  expect(missing).toEqual([]);
  for (const each of Object.values(closable)) await each.close();
});

test.each(Object.entries(released.commands))("%s is there, with its flags", (name, flags) => {
  const inner = (parent, word) => parent.commands.find((each) => each.name() === word);
  const command = name.split(" ").slice(1).reduce(inner, createProgram());
  const offered = [...command.helpInformation().matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm)].flatMap(
    ([, ...names]) => names,
  );
  expect(flags.filter((flag) => !offered.includes(flag))).toEqual([]);
});

test("every route is served", async () => {
  const { server } = await servedGate();
  // Without a token, a route that exists is refused before any action is looked up.
  const isGone = async (route) => {
    const [method, path] = route.split(" ");
    const response = await fetch(server.url + path.replace(":id", "act_1"), { method });
    await response.arrayBuffer();
    return [404, 405].includes(response.status);
  };
  const gone = [];
  for (const route of [...released.routes, "GET /v1/never", "PUT /v1/me"]) if (await isGone(route)) gone.push(route);
  expect(gone).toEqual(["GET /v1/never", "PUT /v1/me"]);
});
