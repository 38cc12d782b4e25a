import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./shared.js";

const pagesUnder = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `${folder}/${name}`);

export const PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...["docs", "examples"].flatMap(pagesUnder)];

/** The reference is generated from the code. */
export const WRITTEN_PAGES = PAGES.filter((page) => !page.startsWith("docs/reference/"));

const FENCED_BLOCK = /^( *)```(\w*)\n(.*?)^\1```$/gms;

export function pageText(page) {
  return readFileSync(join(ROOT, page), "utf8");
}

export function withoutBlocks(text) {
  return text.replace(FENCED_BLOCK, "");
}

/** The fenced blocks, in order. `file` is the name in a block's first line, if that is a comment with nothing else. */
export function blocksOf(text) {
  return [...text.matchAll(FENCED_BLOCK)].map(([, indent, language, indented]) => {
    const code = indented.replace(new RegExp(`^${indent}`, "gm"), "");
    return { language, code, file: /^(?:\/\/|#) ([\w./-]*\.\w+)\n/.exec(code)?.[1] };
  });
}

export function codeBlocks(page, language) {
  return blocksOf(pageText(page))
    .filter((block) => block.language === language)
    .map(({ code }) => code);
}
