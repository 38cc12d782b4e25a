// The real release, built from the repository's history. The fixtures' writer uses it too, so it needs no test runner.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, skipWithout } from "./shared.js";

export const RELEASE = "42fd29f";

const FOLDER = join(ROOT, "node_modules/.cache", `countersign-${RELEASE}`);

/**
 * The folder of the release's package, which runs on this checkout's dependencies. It is compiled by `tsc` alone, so it
 * has the library and `serve`, but neither the inbox nor the bundle that the other commands start from.
 */
export function buildRelease() {
  if (existsSync(FOLDER)) return FOLDER;
  mkdirSync(dirname(FOLDER), { recursive: true });
  // Whoever asks builds a draft of their own, and the first rename wins. So nobody sees half a build.
  const draft = mkdtempSync(`${FOLDER}-draft-`);
  try {
    const archive = join(draft, "source.tar");
    execFileSync("git", ["archive", "-o", archive, RELEASE, "src", "package.json", "tsconfig.json"], { cwd: ROOT });
    execFileSync("tar", ["-xf", archive], { cwd: draft });
    // Its types were checked when it was released, and need not fit the dependencies of today.
    const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "--noCheck", "--declaration", "false"];
    execFileSync(process.execPath, tsc, { cwd: draft, stdio: ["ignore", "inherit", "inherit"] });
    renameSync(draft, FOLDER);
  } catch (error) {
    if (!existsSync(FOLDER)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return FOLDER;
}

/** The same for a test, which skips where the checkout lacks the commit, as a shallow clone does. */
export function releasedPackage(context) {
  const { status } = spawnSync("git", ["cat-file", "-e", `${RELEASE}^{commit}`], { cwd: ROOT });
  skipWithout(context, `The commit ${RELEASE}`, status === 0);
  return buildRelease();
}
