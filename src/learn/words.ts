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

const isConstantWord =
  anyOf(`accepted active admin all api approved archived auto automatic back bank basic billing blocked
  bug business buy by cancel canceled cancelled card cash changed check closed complete completed create credit critical csv
  custom customer daily damaged debit declined default defective delete delivered dev development disabled done draft duplicate
  economy editor email enabled enterprise error expired express external failed fast feature first fraud fraudulent free full
  get gift guest held high html import in inactive info internal invoice item json late level live longer lost low manual medium
  member missing monthly needed new no none normal not of off on one open order other out overdue owner paid partial patch pdf
  pending personal phone post premium private pro processing prod production public put read received refund refunded rejected
  requested resolved return returned round sandbox sell shipped slow sms staging standard stock support team test text transfer
  trial trip unknown unpaid update urgent user viewer voucher wallet warning way web weekly wire write wrong yearly yes`);
const isPlaceWord = anyOf("country countries language region");
const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));

/**
 * Whether a value of this argument is surely nobody's name. Spelling cannot tell `mary_jones` from `in_stock`, so it
 * must be a currency, the code of a country or language, or made of words that programs commonly use.
 */
export function isConstant(name: string, text: string): boolean {
  if (/^[A-Za-z]{2}$/.test(text) && isPlaceWord(lastWordOf(name))) return true;
  if (!/^([a-z]+([_-][a-z]+){0,2}|[A-Z]+(_[A-Z]+){0,2})([_-]\d)?$/.test(text)) return false;
  const words = text.toLowerCase().match(/[a-z]+/g) ?? [];
  return CURRENCIES.has(text.toUpperCase()) || words.every((word) => isConstantWord(word));
}
