import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startProcess } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { codeBlocks } from "../support/markdown.js";
import { environment, findNode, prebuildDriver, TOOLS } from "./setup.js";

const PROGRAMS = {
  pnpm10: ["node", join(TOOLS, "pnpm10/bin/pnpm.cjs")],
  pnpm11: ["node", join(TOOLS, "pnpm11/bin/pnpm.mjs")],
  bun: [join(TOOLS, "bun/bin/bun.exe")],
  jest: ["node", join(TOOLS, "jest/bin/jest.js")],
  countersign: ["node_modules/.bin/countersign"],
};

/** A user's new project, which holds the README's program as `refund.mjs`. */
export class App {
  folder = scratch();
  env;

  constructor(context, nodeVersion, npm = "npm11") {
    this.useNode(context, nodeVersion, npm);
    this.write("package.json", '{ "private": true }');
    this.write("refund.mjs", codeBlocks("README.md", "js")[0]);
  }

  useNode(context, version, npm = "npm11") {
    const node = findNode(context, version);
    if (["20", "22.13"].includes(version)) prebuildDriver(node);
    this.env = environment(node, npm);
  }

  write(file, text) {
    writeFileSync(join(this.folder, file), text);
  }

  /** Resolves to `{ code, stdout, stderr }`. */
  attempt(name, ...args) {
    const [program, ...before] = PROGRAMS[name] ?? [name];
    const { child, done } = startProcess(program, [...before, ...args], { cwd: this.folder, env: this.env });
    child.stdin.end();
    return done;
  }

  /** The command must succeed. Resolves to its stdout. */
  async run(...command) {
    const { code, stdout, stderr } = await this.attempt(...command);
    expect(code, `$ ${command.join(" ")}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  /** The README's refund is held, approved with the installed command, and paid once. */
  async refund(runtime = "node") {
    expect(await this.run(runtime, "refund.mjs")).toMatch(/^pending/);
    const [{ id }] = JSON.parse(await this.run("countersign", "pending", "--json")).actions;
    await this.run("countersign", "approve", id);
    expect(await this.run(runtime, "refund.mjs")).toMatch(/^Paying.*^executed/ms);
    expect(await this.run(runtime, "refund.mjs")).toMatch(/^duplicate/);
  }
}
