import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { PAGES, pageText, WRITTEN_PAGES, withoutBlocks } from "../support/markdown.js";
import { ROOT } from "../support/shared.js";
import { Reader } from "./reader.js";

/** These need a browser or a model, and have test files of their own. */
const TESTED_APART = ["docs/tutorial.md", "docs/zh.md"];

const runnable = WRITTEN_PAGES.filter(
  (page) => !TESTED_APART.includes(page) && /```(js|ts|yaml|console)\n/.test(pageText(page)),
);

test.each(runnable)("%s runs, and prints what it shows", (page) => new Reader().follow(pageText(page)), 300_000);

/** The links that stay in the repository. */
function linksOf(page) {
  const prose = withoutBlocks(pageText(page)).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
    path: target ? join(dirname(page), target) : page,
    anchor,
  }));
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page) {
  const slugs = [...withoutBlocks(pageText(page)).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

test.each(PAGES)("%s has no dead link", (page) => {
  const isLive = ({ path, anchor }) => existsSync(join(ROOT, path)) && (!anchor || anchorsOf(path).includes(anchor));
  expect(linksOf(page).filter((link) => !isLive(link))).toEqual([]);
});

describe("the manual", () => {
  test("every page can be reached from the README", () => {
    const reached = new Set(["README.md"]);
    for (const page of reached) for (const { path } of linksOf(page)) if (PAGES.includes(path)) reached.add(path);
    expect(PAGES.filter((page) => !reached.has(page))).toEqual([]);
  });

  test.each(PAGES)("the tables of %s fit 120 columns", (page) => {
    const rows = withoutBlocks(pageText(page)).match(/^ *\|.*/gm) ?? [];
    expect(rows.filter((row) => stringWidth(row) > 120)).toEqual([]);
  });

  test("it has fewer than 23,500 words that are not generated", () => {
    const wordsOf = (page) =>
      pageText(page)
        .split(/\s+/)
        .filter((word) => /[\p{L}\p{N}]/u.test(word)).length;
    const total = WRITTEN_PAGES.reduce((sum, page) => sum + wordsOf(page), 0);
    expect(total, WRITTEN_PAGES.map((page) => `${page}: ${wordsOf(page)}`).join("\n")).toBeLessThan(23_500);
  });
});
