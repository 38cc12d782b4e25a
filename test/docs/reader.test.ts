import { expect, test } from "vitest";
import { Reader } from "./reader.js";

const block = (language, code) => `\`\`\`${language}\n${code}\n\`\`\`\n`;

test.each([
  ["a program that throws", block("js", 'throw new Error("broken");'), "broken"],
  ["a program that prints something else", block("js", "console.log(1); // → two"), "two"],
  ["a command that prints more", block("console", "$ echo one; echo two\none"), "echo one"],
  ["a server that does not start", block("console", "$ sh -c 'echo crashed' &\nlistening"), "crashed"],
  ["a policy that does not load", block("yaml", "rulez: []"), "rulez"],
  [
    "a file that prints something else when a command runs it",
    block("js", "// a.js\nconsole.log(1); // → two") + block("console", "$ node a.js\n..."),
    "two",
  ],
])("a page fails for %s", (_, page, cause) => expect(new Reader().follow(page)).rejects.toThrow(cause));
