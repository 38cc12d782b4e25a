import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import spawnAnywhere from "cross-spawn";
import type { Program } from "../config/server-spec.js";
import { inheritedEnvironment } from "./environment.js";

const IS_WINDOWS = process.platform === "win32";
const GRACE_MS = 500;

// Its input closes when this process ends, however that comes about, even by SIGKILL.
const WATCHDOG = 'read -r line; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';

export interface ProcessTree {
  child: ChildProcess;
  /** Closes the program's input, then ends it and all that it started. Never rejects. */
  end(): Promise<void>;
}

/** Starts a program in a process group of its own, since launchers such as npx pass no signal on. */
export function startTree({ command, args, env, cwd }: Program): ProcessTree {
  const options = { cwd, env: { ...inheritedEnvironment(), ...env }, detached: !IS_WINDOWS, windowsHide: true };
  const child = spawnAnywhere(command, args, options);
  const { pid } = child;
  if (pid === undefined) return { child, end: async () => {} };

  const exited = once(child, "exit").catch(() => {});
  const watchdog = IS_WINDOWS
    ? undefined
    : spawn("/bin/sh", ["-c", WATCHDOG, "countersign-watchdog", String(pid)], {
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      }).on("error", () => {});
  const end = async (): Promise<void> => {
    child.stdin?.end();
    await Promise.race([exited, sleep(GRACE_MS, undefined, { ref: false })]);
    await (IS_WINDOWS ? endWindowsTree(child) : endGroup(pid));
    watchdog?.kill("SIGKILL");
  };
  let ending: Promise<void> | undefined;
  return { child, end: () => (ending ??= end()) };
}

async function endGroup(pid: number): Promise<void> {
  const signal = (name: NodeJS.Signals | 0): boolean => {
    try {
      return process.kill(-pid, name);
    } catch {
      return false;
    }
  };
  signal("SIGTERM");
  for (let waitedMs = 0; signal(0); waitedMs += 25) {
    if (waitedMs >= GRACE_MS) return void signal("SIGKILL");
    await sleep(25);
  }
}

async function endWindowsTree({ pid, exitCode }: ChildProcess): Promise<void> {
  if (exitCode !== null) return;
  const taskkill = spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true });
  await once(taskkill, "exit").catch(() => {});
}
