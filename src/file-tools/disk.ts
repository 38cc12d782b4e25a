import { hash } from "node:crypto";
import { constants } from "node:fs";
import { lstat, mkdir, open, readlink } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, ToolError } from "../util/errors.js";
import { replaceAtomically } from "../util/files/atomic.js";

/** A larger file is neither read nor changed: its old content must fit in the ledger, for undo. */
export const MOST_FILE_BYTES = 4 * 1024 * 1024;

export interface FileState {
  /** For a link, the path that it holds. */
  bytes: Buffer;
  mode: number;
  owner: { uid: number; gid: number };
  isLink?: boolean;
}

/** Undefined if there is no such file. The path has been checked, so a link that has appeared since is refused. */
export async function readState(path: string): Promise<FileState | undefined> {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch((error) => {
    if (error.code === "ENOENT") return undefined;
    throw new ToolError(`${path} cannot be read (${error.code}).`);
  });
  if (!file) return undefined;
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new ToolError(`${path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
    if (stats.size > MOST_FILE_BYTES) throw new ToolError(`${path} is larger than 4 MiB.`);
    return { bytes: await file.readFile(), mode: stats.mode & 0o777, owner: { uid: stats.uid, gid: stats.gid } };
  } finally {
    await file.close();
  }
}

/** Like `readState`, but a link stands for itself. */
export async function readEntry(path: string): Promise<FileState | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isSymbolicLink()) return readState(path);
  return {
    bytes: await readlink(path, "buffer"),
    mode: 0o777,
    owner: { uid: stats.uid, gid: stats.gid },
    isLink: true,
  };
}

export function required(path: string, state: FileState | undefined): FileState {
  if (!state) throw new ToolError(`${path} does not exist.`);
  return state;
}

export function hashOf(bytes: Buffer | undefined): string {
  return bytes ? hash("sha256", bytes, "hex") : "absent";
}

/** The outermost folder that a write to this path would have to make. */
export async function firstMissingFolder(path: string): Promise<string | null> {
  const folder = dirname(path);
  const exists = folder === path || (await lstat(folder).catch(() => undefined));
  return exists ? null : ((await firstMissingFolder(folder)) ?? folder);
}

export function replaceFile(path: string, bytes: Buffer, mode: number | undefined): Promise<void> {
  return changeOrRefuse(path, async () => {
    await mkdir(dirname(path), { recursive: true });
    await replaceAtomically(path, bytes, mode);
  });
}

/** For a change that leaves the file as it was if it fails. */
export async function changeOrRefuse(path: string, change: () => Promise<unknown>): Promise<void> {
  try {
    await change();
  } catch (error) {
    const why = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    throw new ToolError(`${path} cannot be written (${why}), and is unchanged.`);
  }
}
