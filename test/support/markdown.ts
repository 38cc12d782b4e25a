import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./shared.js";

export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export function pageText(page) {
  return readFileSync(join(ROOT, page), "utf8");
}

export function codeBlocks(page, language) {
  return [...pageText(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms"))].map(([, code]) => code);
}
