import { Help } from "commander";

/** Paragraphs for `addHelpText("after", …)`. The reference prints them too. */
export function notes(...paragraphs: string[]): () => string {
  return () => {
    const text = paragraphs.map((paragraph) => paragraph.replace(/\s+/g, " ")).join("\n\n");
    return `\n${new Help().boxWrap(text, 80)}`;
  };
}
