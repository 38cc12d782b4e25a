import { Command, Help } from "commander";

/** The program, or one of its commands. */
export class Program extends Command {
  override createCommand(name?: string): Program {
    return new Program(name);
  }

  /** Adds paragraphs to the end of its help. The reference prints them too. */
  notes(...paragraphs: string[]): this {
    return this.addHelpText("after", () => {
      const text = paragraphs.map((paragraph) => paragraph.replace(/\s+/g, " ")).join("\n\n");
      return `\n${new Help().boxWrap(text, 80)}`;
    });
  }
}
