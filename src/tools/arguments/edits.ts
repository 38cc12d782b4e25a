// An approver edits the schema's input or its output. What they left alone must come out as it was shown.
import { isObject, type Json, type JsonObject, keeps, ownValue } from "../../util/json.js";
import {
  type Arguments,
  type BadArguments,
  isSame,
  type Reader,
  readArguments,
  type StoredArguments,
  withGainedKeys,
} from "./read.js";

type Read = Arguments | BadArguments;

/** By the form of the arguments that was edited. */
export const EDIT_READERS = {
  args: { withTool: readEdit, blindly: readEditBlindly },
  input: { withTool: readInputEdit, blindly: readInputEditBlindly },
};

/**
 * With the tool's own schema. The stored input may hold values that nobody was shown, so a reading that draws on it
 * is `asGiven` only if it gives exactly the edit.
 */
async function readEdit(edited: JsonObject, stored: StoredArguments, reader: Reader): Promise<Read> {
  const { args: shown, input } = stored;
  const direct = await readArguments(edited, reader);
  const keepsUntouched = (read: Read): boolean =>
    !read.problems && keeps(read.args, overlay(edited, shown, { untouched: shown, touched: read.args }));
  if (!input || keepsUntouched(direct)) return direct;

  const asInput = overlay(edited, shown, { untouched: input, touched: edited });
  const plain = await readArguments(asInput, reader);
  // A generated default stays only if it is given, and a key that the schema renames only if it is brought back.
  const withDefaults = await readArguments(withGainedKeys(asInput, edited), reader);
  const renamed = await readArguments(
    overlay(edited, shown, { untouched: input, touched: edited, unseen: true }),
    reader,
  );
  const exact = [plain, withDefaults, renamed].find((read) => !read.problems && isSame(read.args, edited));
  const read = exact ?? [plain, withDefaults].find(keepsUntouched) ?? plain;
  return read.problems ? read : { ...read, asGiven: exact !== undefined };
}

/**
 * With only the JSON Schema of the tool's input, which transforms nothing. The gate that runs it reads it in full, and
 * asks again unless that gives exactly these `args`.
 */
async function readEditBlindly(edited: JsonObject, stored: StoredArguments, reader: Reader): Promise<Read> {
  const { args: shown, input } = stored;
  if (!input) return readArguments(edited, reader);
  const read = await readArguments(overlay(edited, shown, { untouched: input, touched: edited, unseen: true }), reader);
  if (read.problems) return read;
  const args = overlay(edited, shown, { untouched: shown, touched: read.args }) as JsonObject;
  const given = read.input ?? read.args;
  return { ...read, args, input: isSame(args, given) ? null : given };
}

/** It is `asGiven` only if the schema changes none of the new values, and gives the old ones back as they were shown. */
async function readInputEdit(edited: JsonObject, stored: StoredArguments, reader: Reader): Promise<Read> {
  const expected = untransformed(edited, stored);
  const plain = await readArguments(edited, reader);
  // A generated default stays only if it is given.
  const withDefaults = await readArguments(withGainedKeys(edited, expected), reader);
  const exact = [plain, withDefaults].find((read) => !read.problems && isSame(read.args, expected));
  const { args, input } = stored;
  const keepsUntouched = (read: Read): boolean =>
    !read.problems &&
    keeps(read.args, overlay(edited, input ?? args, { untouched: args, touched: read.args, unseen: true }));
  const read = exact ?? [plain, withDefaults].find(keepsUntouched) ?? plain;
  return read.problems ? read : { ...read, asGiven: exact !== undefined || (read.asGiven && keepsUntouched(read)) };
}

/** The new values stand in `args` as typed, until the gate that runs it reads them and asks again if they differ. */
async function readInputEditBlindly(edited: JsonObject, stored: StoredArguments, reader: Reader): Promise<Read> {
  const read = await readArguments(edited, reader);
  if (read.problems) return read;
  const input = read.input ?? read.args;
  const args = untransformed(input, stored);
  // A new value that merely equals the old output is no vote for that output.
  const asGiven = !isSame(args, stored.args) || isSame(input, stored.input ?? stored.args);
  return { ...read, args, input: isSame(args, input) ? null : input, asGiven };
}

/** The arguments that an edited input would give, if the schema left its new values alone. */
function untransformed(edited: JsonObject, { args, input }: StoredArguments): JsonObject {
  return overlay(edited, input ?? args, { untouched: args, touched: edited, unseen: true }) as JsonObject;
}

interface Sources<Part = Json | undefined> {
  /** It has the layout of what was shown. */
  untouched: Part;
  /** It has the layout of the edit. */
  touched: Part;
  /** Whether to keep the keys of `untouched` that are in neither the edit nor what was shown. */
  unseen?: boolean;
}

/** Takes each part from one source or the other, by whether the edit left it as it was shown. */
function overlay(edited: Json, shown: Json, sources: Sources<Json>): Json;
function overlay(edited: Json | undefined, shown: Json | undefined, sources: Sources): Json | undefined;
function overlay(edited: Json | undefined, shown: Json | undefined, sources: Sources): Json | undefined {
  const { untouched, touched, unseen } = sources;
  if (edited === undefined && shown === undefined) return unseen ? untouched : undefined;
  if (edited === undefined || shown === undefined) return touched;
  if (isSame(edited, shown)) return untouched;
  if (isObject(edited) && isObject(shown) && isObject(untouched) && isObject(touched)) {
    const entries = Object.keys({ ...touched, ...untouched }).map((key) => [
      key,
      overlay(ownValue(edited, key), ownValue(shown, key), {
        untouched: ownValue(untouched, key),
        touched: ownValue(touched, key),
        unseen,
      }),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (!Array.isArray(edited) || !Array.isArray(shown) || !Array.isArray(untouched) || !Array.isArray(touched))
    return touched;
  if (untouched.length !== shown.length || touched.length !== edited.length) return touched;
  const places = new Map(shown.map((item, place) => [JSON.stringify(item), place]));
  return edited.map((item, index) => {
    const place = places.get(JSON.stringify(item)) ?? (edited.length === shown.length ? index : -1);
    return overlay(item, shown[place], { untouched: untouched[place], touched: touched[index], unseen }) ?? null;
  });
}
