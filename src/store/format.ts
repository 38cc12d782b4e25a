import { CountersignError } from "../util/errors.js";

export function tooNew(name: string, format: number, newestKnown: number): CountersignError {
  return new CountersignError(
    "ledger_too_new",
    `The ledger ${name} is from a newer version of Countersign: it has format ${format}, and this version ` +
      `reads up to ${newestKnown}. It was left untouched. Upgrade Countersign.`,
  );
}
