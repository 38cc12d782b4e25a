import type { Tier } from "../core/action.js";
import type { JsonObject } from "../util/json.js";
import { wordsOf } from "../util/near-miss.js";
import { anyOf } from "./words.js";

export interface Guess {
  tier: Tier;
  /** Ends the sentence "Guessed from…". */
  grounds: string;
}

const fetches = anyOf(`get list find search lookup look read fetch retrieve describe show view browse inspect count
  grep glob ls`);
const computes = anyOf("calculate compute estimate think");
const joins = anyOf("and or then");
const destroys = anyOf("delete destroy drop purge erase wipe truncate terminate remove");
/** The arguments of such a tool are a program, so no bound on them says what it does. */
const runsCode = anyOf("bash shell powershell exec execute eval run sql query command script computer patch");
const changes =
  anyOf(`add append apply approve assign book buy cancel charge close create deploy edit insert invite mark
  merge modify move pay post publish put refund rename reply reset save send set submit transfer update upload write`);

/** The words of a tool's own name, without its server or namespace. */
function ownWordsOf(name: string): string[] {
  return wordsOf(name.split(/__|[./:]/).at(-1) ?? "");
}

/** The higher of what its name and its MCP annotations suggest. With neither, it is taken for a write. */
export function guessTier(name: string, annotations: JsonObject = {}): Guess {
  const [byName, byHints] = [guessFromName(name), guessFromHints(annotations)];
  if (byName && (!byHints || byName.tier > byHints.tier)) return byName;
  return byHints ?? { tier: 3, grounds: "its name, which does not say that it only reads" };
}

/** Whether a tool that writes nothing also learns nothing from the outside. */
export function onlyComputes(name: string): boolean {
  return computes(ownWordsOf(name)[0]);
}

function guessFromName(name: string): Guess | undefined {
  const words = ownWordsOf(name);
  const [first] = words;
  const from = (tier: Tier, word: string | undefined): Guess | undefined =>
    word === undefined ? undefined : { tier, grounds: `"${word}" in its name` };
  // After a verb that reads, the other words are nouns, as in `get_refund`. Not so in `get_or_create`.
  if ((fetches(first) || computes(first)) && !words.some(joins)) return from(1, first);
  const riskiest = words.find((word) => destroys(word) || runsCode(word));
  const lateVerb = words.some(joins) ? undefined : words.find((word) => /^(get|search|fetch|lookup)$/.test(word));
  return from(4, riskiest) ?? from(3, words.find(changes)) ?? from(1, lateVerb);
}

function guessFromHints({ readOnlyHint, destructiveHint, openWorldHint }: JsonObject): Guess | undefined {
  const grounds = "its server's hints";
  if (readOnlyHint === true) return { tier: 1, grounds };
  if (destructiveHint === true) return { tier: 4, grounds };
  if (destructiveHint === false && openWorldHint === false) return { tier: 2, grounds };
  return readOnlyHint === false ? { tier: 3, grounds } : undefined;
}
