// "é" may be one character or two, and CEL takes those for different texts. So that neither form gets round a rule, a
// condition that meets text which is not in NFC is read twice: as it stands, and with all text in NFC.

/** Text below U+0300 is always in NFC. */
const MAY_COMPOSE = /[^\0-\u02ff]/;
const MAY_DECOMPOSE = /[^\0-\u00bf]/;
/** Normalising a run of accents costs its length squared, so a long one is cut by a joiner, as Unicode advises. */
const LONG_RUN = /\p{M}{30}(?=\p{M})/gu;

// Evaluation is synchronous, so variables hold the reading in force.
let isComposing = false;
let otherFormsMet = 0;

/** The condition's answer, or `cautious` if its two readings differ. */
export function inBothReadings(cautious: boolean, condition: () => boolean): boolean {
  const before = otherFormsMet;
  const answer = condition();
  if (answer === cautious || otherFormsMet === before) return answer;
  isComposing = true;
  try {
    return condition();
  } finally {
    isComposing = false;
  }
}

/** Works a value out once for each reading. */
export function onceEachReading(compute: () => unknown): () => unknown {
  const known: { value: unknown; met: number }[] = [];
  return () => {
    const before = otherFormsMet;
    const found = known[Number(isComposing)] ?? { value: compute(), met: otherFormsMet - before };
    known[Number(isComposing)] = found;
    otherFormsMet = before + Math.sign(found.met);
    return found.value;
  };
}

/** An operand as the reading in force takes it. The caller pays for a pass over it. */
export function asRead<Value>(value: Value): Value {
  if (typeof value !== "string" || !MAY_COMPOSE.test(value)) return value;
  const composed = normalised(value, "NFC");
  if (composed === value) return value;
  otherFormsMet += 1;
  return isComposing ? (composed as Value) : value;
}

/** Whether two texts that differ could be forms of one. No form is over four times as long as another. */
export function mayBeOneText(left: string, right: string): boolean {
  const areAlikeInLength = left.length <= 4 * right.length && right.length <= 4 * left.length;
  return areAlikeInLength && (MAY_COMPOSE.test(left) || MAY_COMPOSE.test(right));
}

/** For a key that a map lacks: what the second reading finds under another form of it. */
export function underOtherForm(key: unknown, get: (key: string) => unknown): unknown {
  if (typeof key !== "string" || !MAY_DECOMPOSE.test(key)) return undefined;
  const forms = [normalised(key, "NFC"), normalised(key, "NFD")].filter((form) => form !== key);
  const value = forms.map(get).find((each) => each !== undefined);
  if (value !== undefined) otherFormsMet += 1;
  return isComposing ? value : undefined;
}

function normalised(text: string, form: "NFC" | "NFD"): string {
  return text.replace(LONG_RUN, "$&\u034f").normalize(form);
}
