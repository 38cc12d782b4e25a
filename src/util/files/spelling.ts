import { lstatSync, readdirSync } from "node:fs";
import { join, parse, sep } from "node:path";

/**
 * A function that spells an absolute path as the disk does. "é" may be one character or two, and most file systems take
 * those for different names, though no reader can. A name that exists as it is given stays. Each folder is listed once.
 */
export function diskSpeller(): (path: string) => { path: string; isAmbiguous: boolean } {
  const listings = new Map<string, Map<string, string[]>>();
  const lookAlikes = (folder: string, name: string): string[] => {
    if (!hasOtherForms(name) || lstatSync(join(folder, name), { throwIfNoEntry: false })) return [];
    const listing = listings.get(folder) ?? namesByForm(folder);
    listings.set(folder, listing);
    return listing.get(name.normalize()) ?? [];
  };
  return (given) => {
    if (!hasOtherForms(given)) return { path: given, isAmbiguous: false };
    let path = parse(given).root;
    let isAmbiguous = false;
    for (const part of given.slice(path.length).split(sep)) {
      const [name = part, ...others] = lookAlikes(path, part);
      isAmbiguous ||= others.length > 0;
      path = join(path, name);
    }
    return { path, isAmbiguous };
  };
}

function hasOtherForms(text: string): boolean {
  return text.normalize("NFC") !== text || text.normalize("NFD") !== text;
}

function namesByForm(folder: string): Map<string, string[]> {
  const names = new Map<string, string[]>();
  try {
    for (const name of readdirSync(folder)) names.set(name.normalize(), [...(names.get(name.normalize()) ?? []), name]);
  } catch {
    // The folder is still to be made, or may be entered but not listed.
  }
  return names;
}
