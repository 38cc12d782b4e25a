// A file is written under a temporary name beside its own, and takes its own name only once it is whole and on disk.
import { hash, randomBytes } from "node:crypto";
import { existsSync, rmSync, type Stats } from "node:fs";
import { type FileHandle, link, mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { COMPANIONS, withCompanions } from "./paths.js";

type Fill = (file: FileHandle, partial: string) => Promise<void>;

const AFTER_PREFIX = new RegExp(`^[0-9a-f]{12}\\.partial(${COMPANIONS.join("|")})?$`);

const inProgress = new Set<string>();

/**
 * Readers see the old content or the new, never a part. If it throws, the file is as it was. A file keeps its owner and
 * group, or is refused. So is one with a hard link: its other names, which nobody has checked, would change or be cut off.
 */
export async function replaceAtomically(path: string, content: Buffer | string, mode?: number): Promise<void> {
  const old = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (old?.isFile() && old.nlink > 1) throw new Error("it has a hard link. Replace it with a copy first");
  await writeAndPublish(path, mode, rename, async (file) => {
    if (old) await keepOwner(old, file);
    await file.writeFile(content);
    if (mode !== undefined) await file.chmod(mode);
  });
}

/** The file appears whole or not at all, with any folders that it needs. No file is overwritten. */
export async function createAtomically(path: string, mode: number | undefined, fill: Fill): Promise<void> {
  try {
    if (existsSync(path)) throw new Error(`${path} exists`);
    await mkdir(dirname(path), { recursive: true });
    await writeAndPublish(path, mode, linkAsNew, fill);
  } finally {
    // Once the name is taken, no other writer can succeed, even if it is still alive.
    if (existsSync(path)) await removeLeftovers(path);
  }
}

/** Removes the partial files of killed writers of this path. A writer that is still alive will fail, and change nothing. */
export async function removeLeftovers(path: string): Promise<void> {
  const [folder, prefix] = [dirname(path), prefixOf(path)];
  for (const name of await readdir(folder).catch(() => [])) {
    const isLeftover = name.startsWith(prefix) && AFTER_PREFIX.test(name.slice(prefix.length));
    if (isLeftover) await rm(join(folder, name)).catch(() => {});
  }
}

/** Removes the partial files that this process is writing. For a process that is about to end. */
export function abandonWrites(): void {
  inProgress.forEach(removePartial);
}

/** Gives a function that removes the file or folder. Until that is called, `abandonWrites` or an exit removes it. */
export function markTemporary(path: string): () => void {
  if (inProgress.add(path).size === 1) process.on("exit", abandonWrites);
  return () => {
    removePartial(path);
    inProgress.delete(path);
    if (inProgress.size === 0) process.off("exit", abandonWrites);
  };
}

async function writeAndPublish(
  path: string,
  mode: number | undefined,
  publish: (partial: string, path: string) => Promise<void>,
  fill: Fill,
): Promise<void> {
  const partial = join(dirname(path), `${prefixOf(path)}${randomBytes(6).toString("hex")}.partial`);
  const remove = markTemporary(partial);
  try {
    const file = await open(partial, "ax", mode);
    try {
      await fill(file, partial);
      await file.sync();
    } finally {
      await file.close();
    }
    await publish(partial, path);
  } finally {
    remove();
  }
}

// A name may have 255 bytes, the rest of the partial file's included.
function prefixOf(path: string): string {
  const name = basename(path);
  return `${Buffer.byteLength(name) > 200 ? hash("sha256", name) : name}.countersign-`;
}

function removePartial(partial: string): void {
  try {
    for (const file of withCompanions(partial)) rmSync(file, { force: true, recursive: true });
  } catch {
    // The write's own result is the one to report.
  }
}

// Unlike a rename, a link fails where a file has appeared in the meantime. Some file systems have no links.
async function linkAsNew(partial: string, path: string): Promise<void> {
  await link(partial, path).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "EEXIST" || existsSync(path)) throw new Error(`${path} exists`);
    return rename(partial, path);
  });
  // The new name must outlive a power cut too. Windows cannot open a folder.
  const folder = await open(dirname(path), "r").catch(() => undefined);
  await folder?.sync().catch(() => {});
  await folder?.close();
}

async function keepOwner({ uid, gid }: Stats, file: FileHandle): Promise<void> {
  const made = await file.stat();
  if (made.uid === uid && made.gid === gid) return;
  await file.chown(uid, gid).catch((cause: unknown) => {
    throw new Error(`it would lose its owner and group (${uid}:${gid}). Change it as that owner`, { cause });
  });
}
