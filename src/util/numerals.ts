/**
 * A short number, such as a PIN, also turns up by chance in amounts. To mask it there would spoil the amount, and
 * would tell the secret to anyone who knows the amount.
 */
export function isShortNumeral(text: string): boolean {
  return /^\d[\d.,]*$/.test(text) && digitsOf(text).length < 8;
}

/** Digits, with whatever groups them. */
export const NUMERALS = /\d+(?:[.,'’\u00a0\u202f]\d+)*/g;

/** One number as people write it, and not a list of numbers or a long code. */
export function isAmount(numeral: string): boolean {
  const shape = /^(?:\d+|\d{1,3}(?:\D\d{3})+)(?:\.\d+|,\d\d)?$/;
  return digitsOf(numeral).length <= 15 && shape.test(numeral);
}

export function digitsOf(numeral: string): string {
  return numeral.replace(/\D/g, "");
}

/** How an amount may be written: as it is, with cents, and in thousands. */
export function spellingsOf(amount: number): string[] {
  const size = Math.abs(amount);
  const plain = Number(size.toFixed(2)) === size ? [String(size), size.toFixed(2)] : [String(size)];
  const grouped = plain.map((text) => text.replace(/^\d{4,15}\b/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ",")));
  return [...plain, ...grouped];
}

/** The digits that an amount has in any unit, such as dollars or cents. */
export function significantDigits(amount: string | number): string {
  return digitsOf(String(amount))
    .replace(/^0+/, "")
    .replace(/(?<!0)0+$/, "");
}
