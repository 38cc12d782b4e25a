import { Command, Help } from "commander";

/** Paragraphs for `addHelpText("after", …)`. The reference prints them too. */
export function notes(...paragraphs: string[]): () => string {
  return () => {
    const text = paragraphs.map((paragraph) => paragraph.replace(/\s+/g, " ")).join("\n\n");
    return `\n${new Help().boxWrap(text, 80)}`;
  };
}

/** The program, or one of its commands. */
export class Program extends Command {
  override createCommand(name?: string): Program {
    return new Program(name);
  }

  /** Adds paragraphs to the end of its help. */
  notes(...paragraphs: string[]): this {
    return this.addHelpText("after", notes(...paragraphs));
  }
}
