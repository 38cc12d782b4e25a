import { lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import nodePath, { isAbsolute, join, type PlatformPath, parse, resolve, sep } from "node:path";

const MOST_LINKS = 40;

/** An absolute path for one that a person or a model wrote. `~` is the home folder. */
export function resolveFrom(folder: string, path: string): string {
  return resolve(
    folder,
    path.replace(/^~(?=$|[\\/])/, () => homedir()),
  );
}

/** Where an absolute path leads once every link is followed, dangling ones too. It need not exist. */
export function followLinks(path: string, linksLeft = MOST_LINKS): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
  let place = parse(path).root;
  const parts = path.slice(place.length).split(sep === "/" ? "/" : /[\\/]/);
  for (const [index, part] of parts.entries()) {
    const stats = lstatSync(join(place, part), { throwIfNoEntry: false });
    if (stats && !stats.isSymbolicLink()) {
      place = join(place, part);
      continue;
    }
    const rest = parts.slice(index + 1);
    if (!stats) {
      // A link's target can lead out of a missing folder again, and on through another link.
      if (rest.includes("..")) throw Object.assign(new Error("no such folder"), { code: "ENOENT" });
      return join(realpathSync.native(place), part, ...rest);
    }
    if (linksLeft === 0) throw Object.assign(new Error("too many links"), { code: "ELOOP" });
    // Joined as text: a ".." in the target starts from where the part before it really leads.
    const target = readlinkSync(join(place, part));
    return followLinks([isAbsolute(target) ? target : place + sep + target, ...rest].join(sep), linksLeft - 1);
  }
  return realpathSync.native(place);
}

/** SQLite keeps part of a database in files beside it, whose names end so. */
export const COMPANIONS = ["-wal", "-shm", "-journal"];

export function withCompanions(file: string): string[] {
  return [file, ...COMPANIONS.map((end) => file + end)];
}

export function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** Whether `path` is `folder` or lies under it. Both are absolute. */
export function isWithin(folder: string, path: string, platform: PlatformPath = nodePath): boolean {
  const way = platform.relative(folder, path);
  return way !== ".." && !way.startsWith(`..${platform.sep}`) && !platform.isAbsolute(way);
}

/** The same for every name of one file, hard links included. Undefined if there is no such file. */
export function fileIdentity(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats?.ino ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
}

/** Why the text cannot be taken as a path on this platform, if so. */
export function pathFault(text: string, platform: PlatformPath = nodePath): string | undefined {
  if (text.includes("\0")) return "holds a NUL character";
  if (text.length > 4096) return "is longer than 4,096 characters";
  if (platform.sep === "/") {
    return /^[a-z]:[\\/]|^\\\\|(^|[\\/])\.\.\\/i.test(text) ? "is a Windows path, and this is not Windows" : undefined;
  }
  const { root } = platform.parse(text);
  if (/^[\\/]{2}[?.]/.test(text) || /^[a-z]:$/i.test(root)) return "must be a plain absolute or relative path";
  // Windows reads each of these as another name than the one that would be checked.
  const isAlias = (part: string): boolean =>
    /:|[^.]\.+$| $|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(part) || /^\.{3,}$/.test(part);
  return text.slice(root.length).split(/[\\/]/).some(isAlias)
    ? "has a part that Windows reserves or rewrites"
    : undefined;
}
