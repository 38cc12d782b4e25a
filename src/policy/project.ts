import { lstatSync, mkdirSync, type Stats, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

export const POLICY_FILE = "countersign.yaml";
/** Holds a project's default ledger. */
export const DATA_FOLDER = ".countersign";
export const PACKAGE_FILE = "package.json";

/** What makes a folder a project's, strongest first. */
const MARKS = [POLICY_FILE, DATA_FOLDER, PACKAGE_FILE];

export const NO_PROJECT = `Neither this folder nor one above it holds ${POLICY_FILE}, ${DATA_FOLDER}/ or ${PACKAGE_FILE}.`;

/** Where the library and the command line both find their default policy and ledger. */
export interface Project {
  folder: string;
  /** Relative to the working folder, as messages show it. */
  policyFile?: string;
  /** The folders from the working one up to the project's, both included. */
  way: string[];
}

/** The working folder is a real path, so a link that leads into a project finds that project. */
export function findProject(): Project | undefined {
  const start = process.cwd();
  const folders = foldersUp(start);
  for (const mark of MARKS) {
    const index = folders.findIndex((folder) => holds(folder, mark));
    const folder = folders[index];
    if (folder === undefined) continue;
    const policyFile = mark === POLICY_FILE ? relative(start, join(folder, mark)) : undefined;
    return { folder, policyFile, way: folders.slice(0, index + 1) };
  }
  return undefined;
}

/** A broken link counts, so that reading it fails and no default takes its place. */
export function holds(folder: string, name: string): boolean {
  return statsOf(join(folder, name)) !== undefined;
}

/** Makes a data folder if need be, with the file that keeps all of it out of git. An existing file stays as it is. */
export function ignoreInGit(dataFolder: string): void {
  if (holds(dataFolder, ".gitignore")) return;
  try {
    mkdirSync(dataFolder, { recursive: true });
    writeFileSync(join(dataFolder, ".gitignore"), "*\n", { flag: "wx" });
  } catch {
    // Another process was first, or the folder is read-only. Neither is a reason not to open the ledger.
  }
}

/** It stops below a folder such as `/tmp`, where anyone could leave a policy whose `module` would then be run. */
function foldersUp(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder || isSharedByAll(parent) ? [folder] : [folder, ...foldersUp(parent)];
}

function isSharedByAll(folder: string): boolean {
  const stickyAndWritable = 0o1002;
  return ((statsOf(folder)?.mode ?? 0) & stickyAndWritable) === stickyAndWritable;
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    // A folder that this process may not enter is no project of its own.
    return undefined;
  }
}
