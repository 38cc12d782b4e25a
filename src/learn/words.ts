// What the name of an argument says about its values. These words are the same for every business.
import { wordsOf } from "../util/near-miss.js";

/** Tests whether a word is one of these, or its plural. */
export function anyOf(words: string): (word: string | undefined) => boolean {
  const known = new Set(words.trim().split(/\s+/));
  return (word = "") => known.has(word) || known.has(word.replace(/s$/, "")) || known.has(word.replace(/es$/, ""));
}

const isAmountWord = anyOf("amount total price cost fee sum value cent quantity qty count discount rate percent tip");
const isCategoryWord = anyOf(`status type kind category categories reason currency currencies method mode priority level
  class tier plan unit format action operation environment country countries language region severity role visibility`);
const isIdentifierWord = anyOf(`id uuid number no ref reference key code sku path file url email account iban to
  recipient user customer vendor order invoice ticket`);
const isPersonalWord = anyOf(`name username login owner author assignee member contact person phone mobile address zip
  postcode card cvv cvc ssn passport dob birthday age salary lat latitude lon lng longitude`);
const isSecretWord = anyOf("password passphrase secret token credential pin otp apikey auth authorization signature");
const isTimeWord = anyOf("time timestamp date year epoch at since until version");
const isContainerWord = anyOf("item line entry entries row data option detail payment max min");

const lastWordOf = (name: string): string | undefined => wordsOf(name).at(-1);

export function namesAmount(name: string): boolean {
  return isAmountWord(lastWordOf(name));
}

export function namesCategory(name: string): boolean {
  return isCategoryWord(lastWordOf(name));
}

export function namesIdentifier(name: string): boolean {
  return isIdentifierWord(lastWordOf(name));
}

export function namesSecret(name: string): boolean {
  return wordsOf(name).some(isSecretWord);
}

/** Its values tell who, which or when. They are never copied, and a number among them is no amount. */
export function namesParticular(name: string): boolean {
  return [isIdentifierWord, isPersonalWord, isTimeWord].some((test) => test(lastWordOf(name)));
}

/** Whether a key is surely a programmer's word. Any other may be data, as in `{ shares: { alice: 5 } }`. */
export function isCommonKey(key: string): boolean {
  return wordsOf(key).every((word) => isAmountWord(word) || isCategoryWord(word) || isContainerWord(word));
}

/** Whether it can stand in a comment or between quotes as it is, and can be seen. It is no address or long number. */
export function isPlain(text: string): boolean {
  return /^[\p{L}_][\p{L}\p{N}_ -]{0,47}$/u.test(text) && !/\p{N}.*\p{N}.*\p{N}/u.test(text) && !isInvisible(text);
}

export function isInvisible(text: string): boolean {
  return /\p{Default_Ignorable_Code_Point}/u.test(text);
}

/** Spelt as programs spell a constant, such as `in_stock`, `IN_STOCK` or `EUR`, and not as people spell a name. */
export function isConstant(text: string): boolean {
  return text.length <= 24 && /^([a-z]+([_-][a-z]+){0,2}|[A-Z]+(_[A-Z]+){1,2}|[A-Z]{2,4})([_-]\d)?$/.test(text);
}
