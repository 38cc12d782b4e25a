import { lstatSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import {
  fileIdentity,
  followLinks,
  isLink,
  isWithin,
  pathFault,
  resolveFrom,
  withCompanions,
} from "../../util/files/paths.js";
import { diskSpeller } from "../../util/files/spelling.js";
import { type Json, type Path, pathsInside } from "../../util/json.js";
import type { Problem } from "../../util/problems.js";
import { isPlainObject } from "../../util/strict-json.js";

/** Where path arguments may lead. Every path in it is absolute. */
export interface Confinement {
  /** A relative path starts at the first. They may hold `{tenant}`. */
  roots: string[];
  anywhere: boolean;
  /** The ledger, the policy file, the tool module, the MCP server list and the files of its variables. */
  ownFiles: string[];
}

/** One call's path arguments, and what they are checked against. Plain data, so that it can be stored. */
export interface PathRules extends Confinement {
  paths: string[];
  tenant: string;
  isWrite: boolean;
  /** A path that ends in a link stands for the link, and not for its target. */
  actsOnLinks?: boolean;
}

// Each takes several calls to the file system, during which nothing else runs.
const MOST_PATHS = 10_000;

const AMBIGUOUS =
  "fits several names that look alike and differ in their Unicode form. List the folder, and send one exactly as it is given";

/** A function that gives a copy of a value with each path argument made absolute. What it refuses goes in `problems`. */
export function confiner(rules: PathRules, problems: Problem[]): <T>(value: T) => T {
  const checked = new Map<unknown, unknown>();
  const check = checkerFor(rules);
  const replace = (given: unknown, place: Path): unknown => {
    if (given === undefined || given === null) return given;
    if (Array.isArray(given)) return given.map((item, index) => replace(item, [...place, index]));
    if (!checked.has(given) && checked.size <= MOST_PATHS) {
      const found =
        checked.size === MOST_PATHS
          ? { fault: "is past the limit of 10,000 paths in one call" }
          : typeof given === "string"
            ? check(given)
            : { fault: "must be a path, as text" };
      if ("fault" in found) problems.push({ path: place, message: found.fault });
      checked.set(given, "fault" in found ? given : found.path);
    }
    return checked.get(given);
  };
  return <T>(value: T) => mapPaths(value, rules.paths, replace) as T;
}

function mapPaths(
  value: unknown,
  names: readonly string[],
  replace: (given: unknown, place: Path) => unknown,
  place: Path = [],
): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapPaths(item, names, replace, [...place, index]));
  if (typeof value !== "object" || value === null || names.length === 0) return value;
  if (!isPlainObject(value)) return replace(value, place);
  const entries = Object.entries(value).map(([key, item]) => {
    const inside = pathsInside(key, names);
    return [key, inside ? mapPaths(item, inside, replace, [...place, key]) : replace(item, [...place, key])];
  });
  return Object.fromEntries(entries);
}

/** The names of paths that went into a schema, and did not come out under any of the names. Those would go unchecked. */
export function lostPaths(names: readonly string[], input: Json, output: unknown): string[] {
  const valuesIn = (whole: unknown, wanted: readonly string[]): unknown[] => {
    const values: unknown[] = [];
    mapPaths(whole, wanted, (given) => values.push(given));
    return values.flat(Infinity).filter((given) => given !== null && given !== "");
  };
  const checked = new Set(valuesIn(output, names));
  return names.filter(
    (name) => valuesIn(input, [name]).some((given) => !checked.has(given)) && valuesIn(output, [name]).length === 0,
  );
}

/** The roots and the gate's own files are looked up once, for all the paths of one call. */
function checkerFor(rules: PathRules): (given: string) => { path: string } | { fault: string } {
  const roots = rules.roots.map((root) => root.replaceAll("{tenant}", () => rules.tenant));
  const realRoots: string[] = [];
  const onDisk = diskSpeller();
  const realRoot = (root: string, index: number): string => (realRoots[index] ??= followLinks(onDisk(root).path));
  let own: ReturnType<typeof ownFilesOf> | undefined;
  return (given) => {
    const fault = pathFault(given) ?? tenantFault(rules);
    if (fault) return { fault };
    try {
      const { path: named, isAmbiguous } = onDisk(resolveFrom(roots[0] ?? "", given));
      const target = followLinks(named);
      const path = rules.actsOnLinks && isLink(named) ? join(followLinks(dirname(named)), basename(named)) : target;
      if (!rules.anywhere && !roots.some((root, i) => isWithin(realRoot(root, i), path))) {
        return { fault: `leads outside the workspace (${roots.join(", ")})` };
      }
      if (isAmbiguous) return { fault: AMBIGUOUS };
      own ??= ownFilesOf(rules);
      if (own.includes(path) || own.includes(target)) return { fault: "is one of the gate's own files" };
      return rules.isWrite && own.liesUnder(target)
        ? { fault: "is a folder that holds one of the gate's own files" }
        : { path };
    } catch (error) {
      return { fault: `cannot be resolved (${(error as NodeJS.ErrnoException).code ?? "unreadable"})` };
    }
  };
}

function tenantFault({ roots, tenant }: PathRules): string | undefined {
  const isOneFolder = /^[^\\/]+$/.test(tenant) && !/^\.\.?$/.test(tenant) && pathFault(tenant) === undefined;
  return isOneFolder || !roots.some((root) => root.includes("{tenant}"))
    ? undefined
    : "has no workspace, because the tenant's id cannot be a folder's name";
}

/** The gate's own files as they stand now, under any name that they have. Paths given to it have no links in them. */
export function ownFilesOf({ ownFiles }: Confinement): Record<"includes" | "liesUnder", (path: string) => boolean> {
  // This runs for every call that has a path, so each folder is resolved once, and a missing file is not followed.
  const folders = new Map([...new Set(ownFiles.map(dirname))].map((folder) => [folder, followLinks(folder)]));
  const named = ownFiles.map((file) => join(folders.get(dirname(file)) as string, basename(file)));
  const present = named.filter((file) => lstatSync(file, { throwIfNoEntry: false }));
  const targets = present.flatMap((file) => withCompanions(followLinks(file)));
  const names = [...named.flatMap(withCompanions), ...targets].map(asFolder);
  const identities = new Set(targets.flatMap((file) => fileIdentity(file) ?? []));
  return {
    // A path under such a name counts too: a folder named as the ledger's journal stops SQLite from opening it.
    includes(path) {
      const folder = asFolder(path);
      return names.some((name) => folder.startsWith(name)) || identities.has(fileIdentity(path) ?? "");
    },
    liesUnder(path) {
      const folder = asFolder(path);
      return names.some((name) => name.startsWith(folder));
    },
  };
}

// Case is ignored everywhere, since some file systems do, and refusing a near name costs little.
function asFolder(path: string): string {
  return (path.endsWith(sep) ? path : path + sep).toLowerCase();
}
