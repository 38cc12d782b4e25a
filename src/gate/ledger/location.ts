import { homedir } from "node:os";
import { join } from "node:path";
import { type LoadedPolicy, loadPolicy } from "../../policy/load.js";
import { DATA_FOLDER, findProject, holds, NO_PROJECT, PACKAGE_FILE, type Project } from "../../policy/project.js";
import { isAbsent } from "../../store/open.js";
import { connect, loadDriver } from "../../store/sqlite/driver.js";
import { readMove } from "../../store/sqlite/moved.js";
import { maskUrls } from "../../store/url.js";
import { CountersignError } from "../../util/errors.js";
import { fileIdentity, isWithin, resolveFrom } from "../../util/files/paths.js";
import { isFileStore, variableIn, withVariables } from "../../util/location.js";
import { isBundled } from "../../util/package.js";

const NAME_IT = "with the store option, or with --store on the command line";

/** The data folder beside a policy file. With no file, the project's. */
export function dataFolderOf({ file, folder }: LoadedPolicy): string {
  return join((file === undefined && findProject()?.folder) || folder, DATA_FOLDER);
}

/** A path from the caller starts at the working directory, and one from the policy at the policy's folder. */
export function storeLocation(loaded: LoadedPolicy, store?: string): string {
  const written = store ?? loaded.policy.data.store;
  if (written === undefined) return join(dataFolderOf(loaded), "ledger.db");
  const location = withVariables(written, process.env);
  // Opening refuses an unset variable. Commands such as `check` never open the ledger, and need none.
  if (!isFileStore(location) || variableIn(location) !== undefined) return location;
  return resolveFrom(store === undefined ? loaded.folder : "", location);
}

/** The ledger that a gate or a command means, which may not exist. It throws where two could be meant. */
export async function chooseLedger(loaded: LoadedPolicy, store?: string): Promise<string> {
  const project = dependsOnProject(loaded, store) ? findProject() : undefined;
  if (!project) return storeLocation(loaded, store);
  // A policy that is given as data replaces the project's rules, and still shares its ledger.
  const deciding = loaded.file === undefined && project.policyFile ? await loadPolicy(project.policyFile) : loaded;
  const location = storeLocation(deciding);
  refuseHomeLedger(project, location);
  await refuseOtherLedger(project, location);
  return location;
}

/** The same for a gate that may create the ledger, or run its actions. */
export async function chooseLedgerToUse(loaded: LoadedPolicy, store?: string): Promise<string> {
  if (store !== undefined) return storeLocation(loaded, store);
  if (process.env.NODE_ENV === "test" && !setsTestLedger(loaded)) {
    throw refusal(
      "NODE_ENV is test, so the default ledger is not opened: a test's tools could run its real actions. " +
        `Name a ledger, such as ":memory:", ${NAME_IT}.`,
    );
  }
  if (loaded.policy.data.store === undefined && isBundled()) {
    throw refusal(
      "This code is bundled, so the default ledger is not opened: the next build could delete it, and what it " +
        "recorded would run again. Give createGate a store: a postgres:// URL, or a path outside the build's output.",
    );
  }
  if (dependsOnProject(loaded) && !findProject()) {
    throw refusal(
      `There is no project to keep a ledger in. ${NO_PROJECT} Run countersign init, or name a ledger ${NAME_IT}.`,
    );
  }
  return chooseLedger(loaded);
}

/** A policy file that was named has its own ledger, wherever the program starts. */
function dependsOnProject({ file, isFound, policy }: LoadedPolicy, store?: string): boolean {
  return store === undefined && (file === undefined ? policy.data.store === undefined : isFound === true);
}

/** The `store` in a file of the project's is the real ledger. One in code, or in a file elsewhere, is the test's choice. */
function setsTestLedger({ file, policy: { data } }: LoadedPolicy): boolean {
  if (data.store === undefined) return false;
  const project = findProject();
  return data.store === ":memory:" || file === undefined || !project || !isWithin(project.folder, file);
}

/** A data folder at home would otherwise give all of a person's packages one ledger, and each other's actions. */
function refuseHomeLedger({ folder, policyFile, way }: Project, location: string): void {
  const nearest = way.find((each) => holds(each, PACKAGE_FILE));
  if (policyFile || !nearest || holds(folder, PACKAGE_FILE) || fileIdentity(folder) !== fileIdentity(homedir())) return;
  throw refusal(
    `The nearest ledger, ${location}, is your home folder's, and ${nearest} is a package of its own. ` +
      `To give it its own ledger, create the folder ${join(nearest, DATA_FOLDER)}. To share, name the ledger ${NAME_IT}.`,
  );
}

/** A ledger in a folder that the search for the project passed knows of payments, limits and pauses that the project's does not. */
async function refuseOtherLedger({ way }: Project, location: string): Promise<void> {
  for (const folder of way) {
    const other = join(folder, DATA_FOLDER, "ledger.db");
    if (other === location || (await isAbsent(other))) continue;
    if (fileIdentity(other) === fileIdentity(location) || (await wasMigrated(other))) continue;
    throw refusal(
      `The project's ledger is ${maskUrls(location)}, but there is another at ${other}, and neither knows what the other ran. ` +
        `Name the one you mean ${NAME_IT}. To end this, decide what ${other} still holds, then move its folder ` +
        "away, or put it in the other's place.",
    );
  }
}

async function wasMigrated(path: string): Promise<boolean> {
  await loadDriver();
  try {
    const database = connect(path, { readonly: true });
    try {
      return readMove(database) !== undefined;
    } finally {
      database.close();
    }
  } catch {
    return false;
  }
}

function refusal(message: string): CountersignError {
  return new CountersignError("store_unavailable", message);
}
