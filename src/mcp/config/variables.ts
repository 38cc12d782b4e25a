import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { unreadableFile } from "../../util/files/encoding.js";
import { resolveFrom } from "../../util/files/paths.js";
import { ownValue } from "../../util/json.js";
import type { ListedServer } from "./server-list.js";

const BRACED = String.raw`\$\{(?:(?<kind>env|input):(?!-))?(?<braced>[\w./-]+)(?::-(?<fallback>[^}]*))?\}`;
const ANYWHERE = String.raw`\$(?<bare>[A-Za-z_]\w*)${process.platform === "win32" ? String.raw`|%(?<percent>\w+)%` : ""}`;
const LAST_WORD = String.raw`(?<=^|\s)\$(?<bare>[A-Z_][A-Z0-9_]*)$`;
const OPENCODE = String.raw`\{env:(?<bare>[^}]+)\}|\{file:(?<file>[^}]+)\}`;

/** In a command, an argument or a URL, `$NAME` may be meant for a shell. At the end of a value it is a variable. */
const FORMS = {
  braced: { word: [BRACED], value: [BRACED, LAST_WORD] },
  bare: { word: [BRACED, ANYWHERE], value: [BRACED, ANYWHERE] },
  opencode: { word: [OPENCODE], value: [OPENCODE] },
  none: { word: [], value: [] },
};

/** Reads one server's variables, in every client's spelling. */
export class Variables {
  /** Each environment variable that was asked for, and how the client's own file would ask for it. */
  readonly used = new Map<string, string>();
  readonly unset = new Set<string>();
  /** The files that it was told to read. They hold secrets. */
  readonly files: string[] = [];
  readonly #server: ListedServer;
  readonly #environment: NodeJS.ProcessEnv;

  constructor(server: ListedServer, environment: NodeJS.ProcessEnv) {
    this.#server = server;
    this.#environment = environment;
  }

  /** For a command, an argument or a URL. */
  inWord(text: string): string {
    return this.#expand(text, FORMS[this.#server.dialect.variables].word);
  }

  /** For a value in `env` or `headers`. */
  inValue(text: string): string {
    return this.#expand(text, FORMS[this.#server.dialect.variables].value);
  }

  /** A variable that the entry names outright. */
  optional(name: string): string | undefined {
    this.used.set(name, name);
    return ownValue(this.#environment, name);
  }

  required(name: string): string {
    if (this.optional(name) === undefined) this.unset.add(name);
    return this.optional(name) ?? "";
  }

  #read(path: string): string {
    const file = resolveFrom(this.#server.fileFolder, path);
    this.files.push(file);
    try {
      return readFileSync(file, "utf8").trim();
    } catch (error) {
      throw unreadableFile(file, error, "invalid_policy");
    }
  }

  #expand(text: string, forms: string[]): string {
    if (forms.length === 0) return text;
    return text.replace(new RegExp(forms.join("|"), "g"), (written: string, ...rest: unknown[]) => {
      const { kind, braced, bare, percent, fallback, file } = rest.at(-1) as Record<string, string | undefined>;
      if (file !== undefined) return this.#read(file);
      const word = braced ?? bare ?? percent ?? "";
      const builtIn = kind === undefined && braced !== undefined ? this.#builtIn(word) : undefined;
      if (builtIn !== undefined) return builtIn;

      // The gateway cannot prompt, so the client passes each answer in a variable.
      const name = kind === "input" ? word.replace(/\W/g, "_").toUpperCase() : word;
      // A default may be a secret, so it is not repeated.
      this.used.set(name, fallback === undefined ? written : `\${${name}:-}`);
      const value = ownValue(this.#environment, name);
      if (fallback !== undefined) return value || fallback;
      // A client that does not know the variable passes its spelling on.
      if (value === undefined || value === written) this.unset.add(name);
      return value ?? "";
    });
  }

  #builtIn(name: string): string | undefined {
    const { folder } = this.#server;
    return new Map([
      ["userHome", homedir()],
      ["workspaceFolder", folder],
      ["workspaceFolderBasename", basename(folder)],
      ["pathSeparator", sep],
      ["/", sep],
    ]).get(name);
  }
}
