import { join } from "node:path";
import { dataFolderOf, type Gate } from "../gate/index.js";
import type { LoadedPolicy } from "../policy/load.js";
import { ignoreInGit } from "../policy/project.js";
import { createFirstToken, listTokens, revokeToken } from "../server/auth/tokens.js";
import { messageOf } from "../util/errors.js";
import { writeNewFile } from "./new-file.js";

/** It is empty unless this is the ledger's first start. */
export interface FirstToken {
  adminToken?: string;
  adminTokenFile?: string;
  /** Whether someone was given an approver's token before that start. */
  hasApprovers?: boolean;
}

/** Only a terminal is shown the secret: any other stdout may be a log, which is kept and read by many. */
export async function handOverFirstToken(
  gate: Gate,
  loaded: LoadedPolicy,
  warn: (message: string) => void,
): Promise<FirstToken> {
  const hasApprovers = (await listTokens(gate)).some(({ kind }) => kind === "approver");
  const made = await createFirstToken(gate);
  if (!made) return {};
  if (process.stdout.isTTY) return { adminToken: made.token, hasApprovers };
  const folder = dataFolderOf(loaded);
  // Two ledgers can share a data folder, so the file is named after the token.
  const adminTokenFile = join(folder, `admin-${made.handle}`);
  try {
    ignoreInGit(folder);
    await writeNewFile(adminTokenFile, `${made.token}\n`, 0o600);
    return { adminTokenFile, hasApprovers };
  } catch (error) {
    await revokeToken(gate, made.handle);
    warn(`There is no admin token. ${messageOf(error)} Make one with: countersign token create --id NAME --kind admin`);
    return {};
  }
}
