import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { loadPolicy } from "../../src/policy/load.js";
import { CLI, startProcess } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { blocksOf } from "../support/markdown.js";
import { freePort } from "../support/postgres.js";
import { ROOT } from "../support/shared.js";
import { Transcript } from "./transcript.js";

const COMMAND_AND_OUTPUT = /^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm;
const SERVE = /\bcountersign serve\b(?!.*--help)/;
const DEFAULT_PORT = /\b8787\b/g;

const commandsOf = ({ language, code }) => (language === "console" ? [...code.matchAll(COMMAND_AND_OUTPUT)] : []);

/**
 * Does what a page says, block by block, in one new project that has the built package installed.
 *
 * - A block whose first line is a comment with a file's name is saved as that file. JSON loses the comment.
 * - A `js` or `ts` block is run, and must print the text of each `// → text` comment. `ts` is type-checked too.
 * - A `yaml` block must load as a policy. Mark other YAML `yml`.
 * - A file that a later command names is left for that command to run or load.
 * - In a `console` block, each `$ command` must print what follows it: see `Transcript`. Variables and the working
 *   folder carry over. `countersign serve`, and a command that ends in `&`, stay running once their stdout matches.
 * - A free port stands in for 8787.
 */
export class Reader {
  folder = project();
  transcript = new Transcript();
  /** The processes that were left running, oldest first. */
  background = [];
  #home = scratch();
  #env = shellEnv(this.#home);
  #typeScriptFiles = new Set();
  /** What each file must print, once a command runs it. */
  #promises = new Map();
  #port;

  /** Where `countersign serve` listens. */
  get url() {
    return `http://127.0.0.1:${this.#port}`;
  }

  /** Follows a page, or the next part of one. */
  async follow(text) {
    this.#port ??= await freePort();
    const blocks = blocksOf(text.replace(DEFAULT_PORT, this.#port));
    for (const [index, block] of blocks.entries()) {
      if (block.language === "console") {
        expect(block.code, "A console block starts with a command").toMatch(/^\$ /);
        for (const [, command, output] of commandsOf(block)) await this.#type(command, output);
      } else {
        await this.#use(block, `block-${index + 1}.${block.language}`, blocks.slice(index).flatMap(commandsOf));
      }
    }
    if (this.#typeScriptFiles.size > 0) await this.#checkTypes();
  }

  async #use({ language, code, file }, fallbackName, laterCommands) {
    if (!file && !["js", "ts", "yaml"].includes(language)) return;
    const name = file ?? fallbackName;
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, language.startsWith("json") ? code.replace(/.*\n/, "") : code);
    if (language === "ts") this.#typeScriptFiles.add(name);
    this.#promises.set(
      name,
      [...code.matchAll(/(?:\/\/|#) → (.*)/g)].map(([, text]) => text),
    );

    if (laterCommands.some(([, command]) => command.split(/\s+/).includes(name))) return;
    if (language === "yaml") await loadPolicy(path);
    if (language === "js") await this.#succeed(`node ${name}`);
    if (language === "ts") await this.#succeed(`jiti ${name}`);
  }

  async #checkTypes() {
    const compilerOptions = { strict: true, module: "nodenext", noEmit: true, skipLibCheck: true, types: ["node"] };
    const config = join(this.folder, "tsconfig.json");
    writeFileSync(config, JSON.stringify({ compilerOptions, files: [...this.#typeScriptFiles] }));
    await this.#succeed(`tsc --project ${config}`);
  }

  async #succeed(command) {
    const { code, stdout } = await this.#run(command);
    expect(code, `$ ${command}\n${stdout}`).toBe(0);
  }

  async #type(written, output) {
    const command = this.transcript.withRealValues(written);
    if (SERVE.test(command) || command.endsWith(" &")) return this.#leaveRunning(command.replace(/ &$/, ""), output);
    this.transcript.expect(command, (await this.#run(command)).stdout, output);
  }

  async #run(command) {
    const { child, done } = this.#shell(`exec 2>&1; ${command}\nstatus=$?; remember; exit $status`);
    child.stdin.end();
    const result = await done;
    for (const word of command.split(/\s+/)) {
      for (const text of this.#promises.get(word) ?? []) expect(result.stdout, `$ ${command}`).toContain(text);
      this.#promises.delete(word);
    }
    return result;
  }

  async #leaveRunning(command, output) {
    // The server shows its first token only to a terminal.
    const terminal = "NODE_OPTIONS=--import=data:text/javascript,process.stdout.isTTY=true";
    const line = SERVE.test(command) ? `${terminal} ${command.replace(SERVE, `$& --port ${this.#port}`)}` : command;
    const started = this.#shell(`exec env ${line}`);
    this.background.push(started);
    // It must be gone before its folder is removed.
    onTestFinished(async () => {
      started.child.kill();
      await started.done;
    });

    let printed = "";
    let ended: { stderr: string } | undefined;
    started.child.stdout.on("data", (text) => (printed += text));
    void started.done.then((result) => (ended = result));
    await vi
      .waitUntil(() => ended || this.transcript.matches(printed, `${output}...\n`), { timeout: 60_000 })
      .catch(() => {});
    this.transcript.expect(`${command}\n${ended?.stderr ?? ""}`, printed, `${output}...\n`);
  }

  #shell(script) {
    const remember = `remember() { { export -p; echo "cd '$PWD'"; } > "$HOME/state"; }`;
    const args = ["-c", `set -a; . "$HOME/state"; ${remember}; ${script}`];
    return startProcess("sh", args, { cwd: this.folder, env: this.#env });
  }
}

function project() {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/countersign"));
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  return folder;
}

/** Some programs load a provider's SDK, which must find no key or setting of whoever runs the tests. */
function shellEnv(home) {
  writeFileSync(join(home, "state"), "");
  writeFileSync(join(home, "countersign"), `#!/bin/sh\nexec node "${CLI}" "$@"`, { mode: 0o755 });
  writeFileSync(join(home, "npx"), '#!/bin/sh\nexec "$@"', { mode: 0o755 });
  const PATH = [home, dirname(process.execPath), join(ROOT, "node_modules/.bin"), process.env.PATH].join(delimiter);
  return { ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])), HOME: home, PATH };
}
