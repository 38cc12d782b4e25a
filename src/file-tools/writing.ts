import { z } from "zod";
import { defineTool, type Tool } from "../tools/define.js";
import { ToolError } from "../util/errors.js";
import { changing } from "./change.js";
import { type FileState, MOST_FILE_BYTES, required } from "./disk.js";
import { pathField } from "./reading.js";
import { asText, encodeLike, requiredText } from "./text.js";

interface Edit {
  path: string;
  old_text: string;
  new_text: string;
  replace_all: boolean;
}

export function writingTools(): Tool[] {
  const text = z.string().max(MOST_FILE_BYTES);
  const writeFile = defineTool({
    name: "write_file",
    description: "Create a text file, with any folders that it needs, or replace all of its content.",
    input: z.object({ path: pathField(), content: text }),
    ...changing({ apply: written }),
  });
  const editFile = defineTool({
    name: "edit_file",
    description: "Replace old_text with new_text in a file. old_text must occur once, unless replace_all is true.",
    input: z.object({
      path: pathField(),
      old_text: text.min(1),
      new_text: text,
      replace_all: z.boolean().default(false),
    }),
    ...changing({ apply: edited, readsContent: true }),
  });
  const deleteFile = defineTool({
    name: "delete_file",
    description: "Delete one file.",
    input: z.object({ path: pathField() }),
    ...changing({ apply: () => undefined, actsOnLinks: true }),
  });
  return [writeFile, editFile, deleteFile];
}

/** A text file keeps its encoding, which the model does not see. */
function written({ content }: { path: string; content: string }, before: FileState | undefined): Buffer {
  return before && asText(before.bytes) !== undefined ? encodeLike(before.bytes, content) : Buffer.from(content);
}

function edited({ path, old_text, new_text, replace_all }: Edit, before: FileState | undefined): Buffer {
  const text = requiredText(path, before);
  // Models write "\n", whatever the file has.
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const [from = "", to = ""] = [old_text, new_text].map((part) => (isCrlf ? part.replace(/\r?\n/g, "\r\n") : part));
  const parts = text.split(from);
  const found = parts.length - 1;
  if (found === 0) throw new ToolError(`old_text is not in ${path}. Read the file, and copy the text exactly.`);
  if (found > 1 && !replace_all) {
    throw new ToolError(`old_text is in ${path} ${found} times. Add the text around it, or set replace_all.`);
  }
  const isTooLarge = text.length + found * (to.length - from.length) > MOST_FILE_BYTES;
  const bytes = isTooLarge ? undefined : encodeLike(required(path, before).bytes, parts.join(to));
  if (!bytes || bytes.length > MOST_FILE_BYTES) throw new ToolError(`${path} would grow past 4 MiB.`);
  return bytes;
}
