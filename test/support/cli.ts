import { spawn } from "node:child_process";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { ROOT } from "./shared.js";

export const CLI = join(ROOT, "dist/cli/main.js");

/** The environment of a user's shell. Vitest's own `NODE_ENV` would keep a program from its default ledger. */
export const userEnv = () => ({ ...process.env, NODE_ENV: undefined });

/** Starts a program with its input open. `shown(text)` waits for new output, on either stream, that holds the text. */
export function startProcess(program, args, { cwd, env } = {}) {
  const child = spawn(program, args, { cwd, env: { ...userEnv(), ...env } });
  onTestFinished(() => void child.kill());
  child.stdin.on("error", () => {});

  const output = { stdout: "", stderr: "" };
  let unread = "";
  let ended = false;
  let wake = () => {};
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
      unread += text;
      wake();
    });
  }
  const done = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code) => {
      ended = true;
      wake();
      resolve({ code, ...output });
    });
  });
  async function shown(text) {
    while (!unread.includes(text)) {
      if (ended) throw new Error(`The command ended without showing "${text}":\n${output.stdout}${output.stderr}`);
      await new Promise((resolve) => {
        wake = resolve;
      });
    }
    unread = unread.slice(unread.indexOf(text) + text.length);
  }
  return { child, done, shown, type: (text) => child.stdin.write(text) };
}

export function startCli(args, options) {
  return startProcess(process.execPath, [CLI, ...args], options);
}

/** Runs the built command to its end, with `input` as all of its stdin. Resolves to `{ code, stdout, stderr }`. */
export function runCli(args, { input = "", ...options } = {}) {
  const { child, done } = startCli(args, options);
  child.stdin.end(input);
  return done;
}
