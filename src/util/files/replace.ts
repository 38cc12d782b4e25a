import { randomUUID } from "node:crypto";
import type { Stats } from "node:fs";
import { type FileHandle, open, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";

/**
 * Readers see the old content or the new, never a part. If it throws, the file is as it was. A file keeps its owner and
 * group, or is refused. So is one with a hard link: its other names, which nobody has checked, would change or be cut off.
 */
export async function replaceAtomically(path: string, content: Buffer | string, mode?: number): Promise<void> {
  const old = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (old?.isFile() && old.nlink > 1) throw new Error("it has a hard link. Replace it with a copy first");
  const partial = join(dirname(path), `.${randomUUID()}.partial`);
  try {
    const file = await open(partial, "wx", mode);
    try {
      if (old) await giveTo(old, file);
      await file.writeFile(content);
      if (mode !== undefined) await file.chmod(mode);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw error;
  }
}

async function giveTo({ uid, gid }: Stats, file: FileHandle): Promise<void> {
  const made = await file.stat();
  if (made.uid === uid && made.gid === gid) return;
  await file.chown(uid, gid).catch((cause: unknown) => {
    throw new Error(`it would lose its owner and group (${uid}:${gid}). Change it as that owner`, { cause });
  });
}
