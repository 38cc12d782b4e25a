import type { Seal } from "../../audit/seal.js";
import { SEAL_NEEDS_KEY, type Verification } from "../../audit/verify.js";
import { CountersignError } from "../../util/errors.js";
import { count } from "../../util/text.js";
import { type Context, withContext } from "../context.js";
import { EXIT } from "../exit.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { note, print, printJson } from "../output/print.js";
import { readKeyFile, readSealFile } from "../seal-files.js";

const NO_SEAL = "Without --seal, this cannot notice a removed tail, a removed session or a rewritten chain.";

interface VerifyFlags {
  seal?: string;
  key?: string;
}

export function addVerify(program: Program): void {
  program
    .command("verify")
    .description("check the log's hash chains, and that each action is what its events make")
    .option("--seal <file>", "with --key: also check that the ledger still holds all that this seal covers")
    .option("--key <file>", "the public key that must have signed the seal")
    .notes(
      "It lists the first hundred problems, and exits 1 if there are any. --json prints `{ ok, problems, " +
        "problemCount, events, actions }`.",
    )
    .action(withContext(verify));
}

async function verify(context: Context, flags: VerifyFlags): Promise<void> {
  if (flags.key !== undefined && flags.seal === undefined) {
    throw new CountersignError("invalid_usage", "--key checks a seal. Name one with --seal.");
  }
  if (flags.seal !== undefined && flags.key === undefined) {
    throw new CountersignError(
      "invalid_usage",
      `--seal needs --key, with your own copy of the public key. ${SEAL_NEEDS_KEY}`,
    );
  }
  const seal = flags.seal === undefined ? undefined : await readSealFile(flags.seal);
  const publicKey = flags.key === undefined ? undefined : await readKeyFile(flags.key, "public");
  const verification = await withExistingLedger(context, "read", (gate) => gate.verify({ seal, publicKey }));

  if (!verification.ok) process.exitCode = EXIT.failed;
  await (context.json ? printJson(verification) : print(describeVerification(verification, seal)));
  if (verification.ok && !seal) note(NO_SEAL);
}

function describeVerification({ ok, problems, problemCount, events, actions }: Verification, seal?: Seal): string[] {
  const size = `${count(events, "event")} and ${count(actions, "action")}`;
  if (ok) return [`The ledger verifies: ${size}.${seal ? ` It holds all that was sealed at ${seal.at}.` : ""}`];
  const unlisted = problemCount > problems.length ? ` The first ${problems.length} are listed.` : "";
  return [
    ...problems.map(({ message }) => message),
    `The ledger does not verify: ${count(problemCount, "problem")} in ${size}.${unlisted}`,
  ];
}
