import { dirname, resolve } from "node:path";
import { Option } from "commander";
import { CountersignError } from "../../util/errors.js";
import { toJson } from "../../util/escape.js";
import { count } from "../../util/text.js";
import { type Context, withContext } from "../context.js";
import { abandonWritesOnSignal } from "../exit.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { refuseExisting, writeNewFile } from "../new-file.js";
import { filePath } from "../options.js";
import { note, print, printJson } from "../output/print.js";
import { createKeyFiles, readKeyFile } from "../seal-files.js";

interface SealFlags {
  key?: string;
  out?: string;
  newKey?: string;
}

export function addSeal(program: Program): void {
  program
    .command("seal")
    .description("sign the end of every chain, so that verify --seal notices a removal or a rewrite")
    .option("--key <file>", "the private Ed25519 key to sign with", filePath)
    .option("--out <file>", "write the seal to this new file (default: stdout)", filePath)
    .addOption(
      new Option("--new-key <file>", "only create a private key in this new file, and its public key in FILE.pub")
        .argParser(filePath)
        .conflicts(["key", "out"]),
    )
    .notes(
      "A ledger that does not verify is not sealed. No key or seal file is ever replaced. Any unencrypted " +
        "Ed25519 key in PEM form works.",
    )
    .hook("preAction", abandonWritesOnSignal)
    .action(withContext(seal));
}

async function createKey({ json }: Context, path: string): Promise<void> {
  const publicPath = await createKeyFiles(path);
  if (json) return printJson({ privateKeyFile: resolve(path), publicKeyFile: resolve(publicPath) });
  await print(`Wrote ${path} and ${publicPath}. Keep both away from whoever can write to the ledger.`);
}

async function seal(context: Context, { key, out, newKey }: SealFlags): Promise<void> {
  if (newKey !== undefined) return createKey(context, newKey);
  if (key === undefined) {
    const hint = "To create one: countersign seal --new-key FILE";
    throw new CountersignError("invalid_usage", `Name a private key with --key. ${hint}`);
  }
  if (out !== undefined) refuseExisting(out);
  const privateKey = await readKeyFile(key, "private");
  const signed = await withExistingLedger(context, "read", (gate, { location }) => {
    if (dirname(resolve(key)) === dirname(location)) {
      note("Warning: the key is in the ledger's folder. Whoever can read it there can seal a rewritten ledger.");
    }
    return gate.seal({ privateKey });
  });

  if (out === undefined) return printJson(signed, "line");
  await writeNewFile(out, `${toJson(signed)}\n`);
  const chains = signed.heads.length;
  const events = signed.heads.reduce((sum, [, , length]) => sum + length, 0);
  if (context.json) return printJson({ file: resolve(out), at: signed.at, chains, events });
  await print(`Sealed ${count(events, "event")} in ${count(chains, "chain")}. Wrote ${out}.`);
}
