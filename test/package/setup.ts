// What the installs share: the package, packed once, the package managers, and the older SQLite driver's binaries.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll } from "vitest";
import { scratch } from "../support/gates.js";
import { ROOT, skipWithout } from "../support/shared.js";

const WORK = mkdtempSync(join(tmpdir(), "countersign-package-"));
const REPOSITORY = join(WORK, "repository");
const PREBUILDS = join(ROOT, "node_modules/.cache/sqlite-prebuilds");
const { name, version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

export const TOOLS = join(ROOT, "node_modules/.cache/package-tools/node_modules");
export const TARBALL = join(WORK, `${name}-${version}.tgz`);
export const GIT_URL = `git+${pathToFileURL(REPOSITORY)}`;

const exec = (cwd, command, args, env = {}) =>
  execFileSync(command, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", stdio: "pipe" }).trim();

/** The Node that runs the tests, and those that `TEST_NODES` lists, in the manner of `PATH`. */
const NODES = [process.execPath, ...(process.env.TEST_NODES?.split(delimiter) ?? [])].filter(Boolean).map((path) => ({
  path,
  ...JSON.parse(exec(ROOT, path, ["--print", "JSON.stringify(process.versions)"])),
}));

const NPM_SETTINGS = JSON.parse(exec(ROOT, "npm", ["config", "list", "--json"]));

beforeAll(() => {
  cpSync(join(import.meta.dirname, "tools"), dirname(TOOLS), { recursive: true });
  exec(dirname(TOOLS), "npm", ["install", "--no-save", "--prefer-offline"]);
  exec(ROOT, "npm", ["pack", "--pack-destination", WORK]);
  commitWorkingTree();
});
afterAll(() => rmSync(WORK, { recursive: true, force: true }));

/** So that a git install covers changes that are not committed yet. */
function commitWorkingTree() {
  const files = exec(ROOT, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(REPOSITORY, file));
  exec(REPOSITORY, "git", ["init"]);
  exec(REPOSITORY, "git", ["add", "."]);
  exec(REPOSITORY, "git", ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Snapshot"]);
}

/** The Node whose version starts so. The test is skipped if there is none. */
export function findNode(context, wanted) {
  const node = NODES.find((each) => each.node.startsWith(`${wanted}.`));
  skipWithout(context, `Node ${wanted}, in TEST_NODES,`, node);
  return node;
}

/**
 * The environment of a user who has this Node and this npm, an empty home folder and no compiler. Only the registry
 * and npm's cache come from whoever runs the tests.
 */
export function environment(node, npm) {
  const bin = scratch();
  symlinkSync(node.path, join(bin, "node"));
  symlinkSync(join(TOOLS, npm, "bin/npm-cli.js"), join(bin, "npm"));
  const kept = /^(NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i;
  return {
    ...Object.fromEntries(Object.entries(process.env).map(([key, value]) => [key, kept.test(key) ? value : undefined])),
    PATH: [bin, "/usr/bin", "/bin"].join(delimiter),
    HOME: WORK,
    CC: "false",
    CXX: "false",
    DO_NOT_TRACK: "1",
    npm_config_registry: NPM_SETTINGS.registry,
    npm_config_cache: NPM_SETTINGS.cache,
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    npm_config_nodedir: join(node.path, "../.."),
    pnpm_config_registry: NPM_SETTINGS.registry,
    pnpm_config_update_notifier: "false",
    // The older driver's install script downloads nothing. It takes the binary that was made for it here, or fails.
    ...(Number(node.napi) < 10
      ? { npm_config_better_sqlite3_local_prebuilds: PREBUILDS }
      : { npm_config_build_from_source: "true" }),
  };
}

/** Makes the archive that the older driver would download. It is compiled at most once for a Node, and unoptimised. */
export function prebuildDriver(node) {
  const source = join(ROOT, "node_modules/better-sqlite3-node20");
  const binary = "build/Release/better_sqlite3.node";
  const driver = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
  const target = `node-v${node.modules}-${process.platform}-${process.arch}`;
  const archive = join(PREBUILDS, `better-sqlite3-v${driver.version}-${target}.tar.gz`);
  if (existsSync(archive)) return;

  let built = source;
  if (node.path !== process.execPath || !existsSync(join(source, binary))) {
    built = scratch();
    cpSync(source, built, { recursive: true });
    const gyp = [join(TOOLS, "npm11/node_modules/node-gyp/bin/node-gyp.js"), "rebuild", "--jobs=max"];
    exec(built, node.path, gyp, { npm_config_nodedir: join(node.path, "../.."), CFLAGS: "-O0", CXXFLAGS: "-O0" });
  }
  mkdirSync(PREBUILDS, { recursive: true });
  exec(built, "tar", ["-czf", archive, binary]);
}
