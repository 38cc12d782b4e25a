const WIDTH = 120;

/** A paragraph, heading or block of code, or the items of one list. Empty ones are left out. */
export type Block = string | string[];

export function page(title: string, blocks: Block[]): string {
  const notice = "<!-- Generated from the code by `npm run docs`. Do not edit this page. -->";
  const texts = blocks.map((block) => [block].flat().join("\n")).filter((text) => text !== "");
  return `${[notice, `# ${title}`, ...texts].join("\n\n")}\n`;
}

export function paragraph(text: string): string {
  return wrap(text, "", "");
}

export function item(text: string, depth = 0): string {
  const indent = "  ".repeat(depth);
  return wrap(text, `${indent}- `, `${indent}  `);
}

/** A list item that explains a term. */
export function entry(term: string, meaning: string | undefined, depth = 0): string {
  return item(meaning ? `${term}: ${meaning}` : term, depth);
}

export function code(text: string): string {
  return `\`${text}\``;
}

/** Not for a program: the tests run the blocks whose language is `ts`, `js`, `yaml` or `console`. */
export function codeBlock(language: "text" | "typescript", text: string): string {
  return `\`\`\`${language}\n${text}\n\`\`\``;
}

/** The anchor that GitHub gives a heading. */
export function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");
}

export function linkTo(heading: string, file = ""): string {
  return `[${heading}](${file}#${anchorOf(heading)})`;
}

/** As in "a, b or c". */
export function series(words: readonly string[], conjunction: "and" | "or"): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

// A short code span or a link stays on one line. A mark that would start a list or a quote stays with the word before it.
const WORD = /(?:`[^`]{1,60}`(?!\w)|\[[^\]`]+\]\(|\S)+(?: (?:[-+*>#]|\d+[.)])(?= |$))*/g;

function wrap(text: string, firstIndent: string, indent: string): string {
  const lines: string[] = [];
  for (const word of text.replace(/\s+/g, " ").match(WORD) ?? []) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push((last === undefined ? firstIndent : indent) + word);
  }
  return lines.join("\n");
}
