import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { CountersignError } from "../../util/errors.js";
import { fileIdentity } from "../../util/files/paths.js";
import { valueAt } from "../config/client-file.js";
import { readServerFile } from "../config/server-list.js";
import { settingsFilesFor } from "../config/switches.js";

/** A client starts one server of each name. Once that one is moved, it would start another file's, outside the gate. */
export async function refuseNamesakes(clientFile: string, project: string, names: string[]): Promise<void> {
  for (const file of serverFilesFor(resolve(clientFile), project)) {
    if (fileIdentity(file) === fileIdentity(clientFile)) continue;
    // A file that is absent, broken or without servers starts none.
    const { servers } = await readServerFile(file, project).catch(() => ({ servers: [] }));
    const namesake = servers.find(({ name, entry }) => names.includes(name) && isStartable(entry));
    if (!namesake) continue;
    throw new CountersignError(
      "invalid_file",
      `${file} also has a server named "${namesake.name}", which the client would start outside the gate. Remove ` +
        `that entry, or move it to ${clientFile} under another name.`,
    );
  }
}

/** In Codex and opencode, an entry may only adjust another file's server. */
function isStartable(entry: unknown): boolean {
  return ["command", "url", "httpUrl", "serverUrl"].some((key) => valueAt(entry, [key]));
}

/** Where the same client lists servers, for this user and this project. */
function serverFilesFor(clientFile: string, project: string): string[] {
  const home = homedir();
  const [parent, name] = [basename(dirname(clientFile)), basename(clientFile)];
  if ([".mcp.json", ".claude.json"].includes(name)) return [join(home, ".claude.json"), join(project, ".mcp.json")];
  if (parent === ".vscode") return [join(vsCodeFolder(), "mcp.json")];
  if (parent === ".roo")
    return [join(vsCodeFolder(), "globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json")];
  const inBoth = /\.(cursor|codex|kiro[\\/]settings)[\\/][^\\/]+$/.exec(clientFile)?.[0];
  return inBoth ? [join(home, inBoth), join(project, inBoth)] : settingsFilesFor(clientFile, project);
}

function vsCodeFolder(): string {
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support/Code/User");
  return join(process.env.APPDATA || process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "Code/User");
}
