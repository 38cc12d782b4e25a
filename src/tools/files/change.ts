import { hash } from "node:crypto";
import { rm, rmdir } from "node:fs/promises";
import { dirname } from "node:path";
import { ToolError } from "../../core/errors.js";
import { lazy } from "../../files/lazy.js";
import { isWithin } from "../../files/paths.js";
import type { PreviewResult, Tool } from "../define.js";
import { Undoable } from "../results.js";
import { type FileState, inTurn, readState, replaceFile } from "./disk.js";
import { asText } from "./text.js";

const MOST_DIFF_CHARACTERS = 200_000;
const MOST_DIFF_LINES = 3000;
// Where lines repeat, a diff costs the lines of the file times those that differ.
const MOST_DIFF_STEPS = 30_000_000;

const diffs = lazy<typeof import("diff")>("diff");

type Memento = {
  /** The old bytes, in base64. Null if there was no file. */
  before: string | null;
  mode: number | null;
  /** The hash of what the change left. */
  after: string;
  madeFolder: string | null;
};

/** A tool's preview, execution and undo, from what it makes of a file. Undefined stands for no file. */
export function changing<Args extends { path: string }>(
  change: (args: Args, before: FileState | undefined) => Buffer | undefined,
): Pick<Tool<Args>, "tier" | "repeat" | "paths" | "preview" | "execute" | "undo"> {
  return {
    tier: 2,
    // Anyone may have changed the file since, so the same write again is no duplicate.
    repeat: "allow",
    paths: ["path"],
    async preview(args) {
      const before = await readState(args.path);
      return previewOf(args.path, before?.bytes, change(args, before));
    },
    execute: (args, { signal }) =>
      inTurn(args.path, async () => {
        const { path } = args;
        const before = await readState(path);
        const after = change(args, before);
        if (signal.aborted) throw new ToolError(`${path} is unchanged: the time ran out.`);
        const madeFolder = after ? await replaceFile(path, after, before?.mode) : void (await rm(path));
        const memento: Memento = {
          before: before?.bytes.toString("base64") ?? null,
          mode: before?.mode ?? null,
          after: hashOf(after),
          madeFolder: madeFolder ?? null,
        };
        return new Undoable(after ? { path, bytes: after.length } : { path, deleted: true }, memento);
      }),
    undo: ({ path }, _result, { memento }) => inTurn(path, () => restore(path, memento as Memento | undefined)),
  };
}

async function restore(path: string, memento: Memento | undefined): Promise<{ path: string }> {
  if (!memento) throw new ToolError(`The old content of ${path} was lost with the process that changed it.`);
  const { before, mode, after, madeFolder } = memento;
  if (hashOf((await readState(path))?.bytes) !== after)
    throw new ToolError(`${path} has changed since, so it is left as it is.`);
  if (before !== null) await replaceFile(path, Buffer.from(before, "base64"), mode ?? undefined);
  else await rm(path);
  for (let folder = dirname(path); madeFolder !== null && isWithin(madeFolder, folder); folder = dirname(folder)) {
    // A folder that has since gained other files stays.
    await rmdir(folder).catch(() => {});
  }
  return { path };
}

function hashOf(bytes: Buffer | undefined): string {
  return bytes ? hash("sha256", bytes, "hex") : "absent";
}

function previewOf(path: string, before: Buffer | undefined, after: Buffer | undefined): PreviewResult {
  const verb = after ? (before ? "Change" : "Create") : "Delete";
  const basis = hashOf(before);
  const [old, fresh] = [before, after].map((bytes) => (bytes ? asText(bytes)?.text : ""));
  const maxEditLength = Math.min(MOST_DIFF_LINES, Math.ceil(MOST_DIFF_STEPS / (old ?? "").split("\n").length));
  const patch =
    old === undefined || fresh === undefined
      ? undefined
      : diffs().structuredPatch(path, path, old, fresh, undefined, undefined, { context: 3, maxEditLength });
  const diff =
    patch &&
    diffs()
      .formatPatch(patch)
      .replace(/^(Index: .*\n)?=+\n/, "");
  if (!patch || !diff || diff.length > MOST_DIFF_CHARACTERS) {
    const sizes = `${before?.length ?? 0} bytes become ${after?.length ?? 0}`;
    return {
      summary: `${verb} ${path} (${sizes}; not text, or too large to show as a diff)`,
      details: { path },
      basis,
    };
  }
  const count = (sign: string): number =>
    patch.hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  return { summary: `${verb} ${path} (+${count("+")} -${count("-")})`, details: { path, diff }, basis };
}
