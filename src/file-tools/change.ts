import { lchown, rmdir, symlink, unlink } from "node:fs/promises";
import { dirname } from "node:path";
import type { Tool, ToolContext } from "../tools/define.js";
import { messageOf, ToolError } from "../util/errors.js";
import { removeLeftovers } from "../util/files/atomic.js";
import { isWithin } from "../util/files/paths.js";
import { Pool } from "../util/pool.js";
import {
  changeOrRefuse,
  type FileState,
  firstMissingFolder,
  hashOf,
  readEntry,
  readState,
  replaceFile,
  required,
} from "./disk.js";
import { reasonToHoldWrite } from "./guarded.js";
import { previewOf } from "./preview.js";

/** What a change keeps in the ledger, for `undo` and `reconcile`. */
type Memento = {
  /** The old bytes, in base64. Null if there was no file. */
  before: string | null;
  mode: number | null;
  owner?: FileState["owner"] | null;
  isLink?: boolean;
  /** The hash of what the change leaves. */
  after: string;
  madeFolder: string | null;
};

interface Change<Args> {
  /** What the tool makes of a file. Undefined stands for no file. */
  apply(args: Args, before: FileState | undefined): Buffer | undefined;
  /** Whether it succeeds depends on the content, so its answer tells the model of that content. */
  readsContent?: boolean;
  actsOnLinks?: boolean;
}

const changes = new Pool({ jobs: Infinity, jobsPerLane: 1 });

/** Changes to one file take turns in this process, so that parallel edits do not lose each other. */
function inTurn<T>(path: string, change: () => Promise<T>): Promise<T> {
  return changes.run(path, 0, change);
}

/** All of a writing tool but its name and schema. */
export function changing<Args extends { path: string }>({
  apply,
  readsContent,
  actsOnLinks,
}: Change<Args>): Omit<Tool<Args>, "name" | "input"> {
  const read = actsOnLinks ? readEntry : readState;
  const change = (args: Args, before: FileState | undefined): Buffer | undefined => {
    const after = apply(args, before);
    if (!after) required(args.path, before);
    return after;
  };
  return {
    tier: 2,
    // Anyone may have changed the file since, so the same write again is no duplicate.
    repeat: "allow",
    paths: ["path"],
    actsOnLinks,
    caution: reasonToHoldWrite,
    async preview(args, context) {
      const before = await read(args.path);
      if (!before || (await isReadable(args.path, context))) return previewOf(args.path, before, change(args, before));
      const forModel = `Only an approver is shown the change to ${args.path}`;
      try {
        return { ...previewOf(args.path, before, change(args, before)), forModel };
      } catch (error) {
        // Only a proposal's preview is told what is readable. Any later one follows a person's vote or edit.
        if (!context.readable) throw error;
        return { summary: `This will fail: ${messageOf(error)}`, basis: hashOf(before.bytes), forModel };
      }
    },
    execute: (args, context) =>
      inTurn(args.path, async () => {
        const { path } = args;
        if (readsContent && context.isApproved === false && !(await isReadable(path, context))) {
          const hint = "Let read_file read it, or have a rule ask a person about this call";
          throw new ToolError(`${path} is unchanged: an edit reads it, which read_file may not do unasked. ${hint}.`);
        }
        const before = await read(path);
        const after = change(args, before);
        await context.keep?.(await mementoOf(path, before, after));
        if (hashOf((await read(path))?.bytes) !== hashOf(before?.bytes))
          throw new ToolError(`${path} is being changed by another program, so it is left as it is. Try again.`);
        if (context.signal.aborted) throw new ToolError(`${path} is unchanged: the time ran out.`);
        await (after ? replaceFile(path, after, before?.mode) : changeOrRefuse(path, () => unlink(path)));
        return resultOf(path, after);
      }),
    // It never says `not_executed`: running an old write again could undo a later one.
    async reconcile(args, context) {
      await inTurn(args.path, () => removeLeftovers(args.path));
      const now = await read(args.path);
      const memento = context.memento as Memento | undefined;
      // With no memento, nothing was changed, or an earlier version ran it. The file may still be as the call asks.
      const wanted = memento?.after ?? (readsContent ? undefined : hashOf(apply(args, now)));
      const isDone = hashOf(now?.bytes) === wanted;
      return isDone ? { status: "executed", result: resultOf(args.path, now?.bytes) } : { status: "unknown" };
    },
    undo: ({ path }, _result, { memento }) => inTurn(path, () => restore(path, memento as Memento | undefined)),
  };
}

async function isReadable(path: string, { readable }: ToolContext): Promise<boolean> {
  return readable !== undefined && (await readable([path])).length > 0;
}

function resultOf(path: string, after: Buffer | undefined): object {
  return after ? { path, bytes: after.length } : { path, deleted: true };
}

async function mementoOf(path: string, before: FileState | undefined, after: Buffer | undefined): Promise<Memento> {
  return {
    before: before?.bytes.toString("base64") ?? null,
    mode: before?.mode ?? null,
    owner: before?.owner ?? null,
    isLink: before?.isLink ?? false,
    after: hashOf(after),
    madeFolder: await firstMissingFolder(path),
  };
}

async function restore(path: string, memento: Memento | undefined): Promise<{ path: string }> {
  if (!memento) throw new ToolError(`The ledger has no copy of what ${path} held before.`);
  const { before, mode, owner, isLink, after, madeFolder } = memento;
  const now = await readEntry(path);
  if (now?.isLink || hashOf(now?.bytes) !== after)
    throw new ToolError(`${path} has changed since, so it is left as it is.`);
  const bytes = before === null ? undefined : Buffer.from(before, "base64");
  if (!bytes) await changeOrRefuse(path, () => unlink(path));
  else if (isLink) await changeOrRefuse(path, () => symlink(bytes, path));
  else await replaceFile(path, bytes, mode ?? undefined);
  // Only root can give a file away. Under another owner, a deleted file is still better back than lost.
  if (!now && owner) await lchown(path, owner.uid, owner.gid).catch(() => {});
  for (let folder = dirname(path); madeFolder !== null && isWithin(madeFolder, folder); folder = dirname(folder)) {
    // A folder that has since gained other files stays.
    await rmdir(folder).catch(() => {});
  }
  return { path };
}
