import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { ownValue } from "../../util/json.js";
import type { ListedServer } from "./server-list.js";

const BRACED = String.raw`\$\{(?:(?<kind>env|input):(?!-))?(?<braced>[\w./-]+)(?::-(?<fallback>[^}]*))?\}`;
const ANYWHERE = String.raw`\$(?<bare>[A-Za-z_]\w*)${process.platform === "win32" ? String.raw`|%(?<percent>\w+)%` : ""}`;
const LAST_WORD = String.raw`(?<=^|\s)\$(?<bare>[A-Z_][A-Z0-9_]*)$`;

/** Reads one server's variables, in every client's spelling. */
export class Variables {
  /** Each environment variable that was asked for, and how the client's own file would ask for it. */
  readonly used = new Map<string, string>();
  readonly unset = new Set<string>();
  readonly #server: ListedServer;
  readonly #environment: NodeJS.ProcessEnv;

  constructor(server: ListedServer, environment: NodeJS.ProcessEnv) {
    this.#server = server;
    this.#environment = environment;
  }

  /** For a command, an argument or a URL, where `$NAME` may be meant for a shell. */
  inWord(text: string): string {
    return this.#expand(text, this.#server.bareVariables ? [BRACED, ANYWHERE] : [BRACED]);
  }

  /** For a value in `env` or `headers`, where a closing `$NAME` is a variable in any file. */
  inValue(text: string): string {
    return this.#expand(text, [BRACED, this.#server.bareVariables ? ANYWHERE : LAST_WORD]);
  }

  #expand(text: string, forms: string[]): string {
    return text.replace(new RegExp(forms.join("|"), "g"), (written: string, ...rest: unknown[]) => {
      const { kind, braced, bare, percent, fallback } = rest.at(-1) as Record<string, string | undefined>;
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
