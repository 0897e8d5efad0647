// Payment credentials: card numbers, card verification values (CVVs) and PINs.
import type { Secret } from './secret.js';

/** Visa, Mastercard, Discover, JCB and UnionPay with 16 digits, American Express with 15, Diners Club with 14. */
const ISSUER_NUMBER = /^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$/;
/** Excludes digits that are part of a decimal fraction, an identifier or a URL path. */
const CARD_CANDIDATE =
  /(?<![\w./+-](?<!\\[nrt]))[2-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})(?![\w/]|[.-]\d)/g;
const ID_NAME = /(?:(?:\b|_)(?:ids?|IDS?)|[a-z]I[dD]s?)$/;
const ID_ASSIGNMENT = /(?:(?:\b|_)(?:id|ID)|[a-z]I[dD])\\*["']?\s?[:=]\s?\\*["']?$/;

/** For each kind, the pattern that ends its field's name and the pattern of its value. */
const FIELDS = [
  ['card-number', '(?:card|cc)[-_ ]?(?:number|num|no)|credit[-_ ]?card', String.raw`\d(?:[ -]?\d){12,18}`],
  ['cvv', '(?:cvv|cvc)2?(?:[-_ ]?(?:code|number))?|security[-_ ]?code', String.raw`\d{3,4}`],
  ['pin', 'pin(?:[-_ ]?number)?', String.raw`\d{4,8}`],
  // A "PIN code" of 6 digits is an Indian postal code.
  ['pin', 'pin[-_ ]?code', String.raw`\d{4}`],
].map(([kind = '', name, value]) => ({
  kind,
  namePattern: new RegExp(`(?:^|[^a-z])(?:${name})(?: field)?$`, 'i'),
  valuePattern: new RegExp(`^(?:${value})$`),
  textPattern: new RegExp(
    String.raw`(?:${name})(?: is|\\{0,3}["']|\*\*)?[ \t:=>#*]{1,8}(?:\\{0,3}["'])?(${value})(?!\w|[.-]\d)`,
    'gi',
  ),
}));

/** Matches every field name in `FIELDS`. */
export const PAYMENT_NAME_HINT = /card|cc[-_ ]?n[ou]|cv[vc]|security[-_ ]?code|pin(?!g)/i;

function passesLuhnCheck(digits: string): boolean {
  let checksum = 0;
  for (let index = 0; index < digits.length; index++) {
    const product = Number(digits[digits.length - 1 - index]) * (1 + (index % 2));
    checksum += product > 9 ? product - 9 : product;
  }
  return checksum % 10 === 0;
}

function isCardNumber(text: string): boolean {
  const digits = text.replace(/[ -]/g, '');
  return ISSUER_NUMBER.test(digits) && passesLuhnCheck(digits);
}

/** The kind of payment credential that `value` is when it is stored under `name`, if any. */
export function getPaymentKind(name: string, value: string): string | undefined {
  if (value.length > 37 || !/^\d[\d -]+$/.test(value)) return undefined;
  if (isCardNumber(value) && !ID_NAME.test(name)) return 'card-number';
  if (!PAYMENT_NAME_HINT.test(name)) return undefined;
  const words = name.replace(/([a-z])([A-Z])/g, '$1 $2');
  return FIELDS.find(({ namePattern, valuePattern }) => namePattern.test(words) && valuePattern.test(value))?.kind;
}

/** Appends the payment credentials in `text` to `found`. */
export function addPaymentSecrets(found: Secret[], text: string): void {
  if (!/\d\d\d/.test(text)) return;
  for (const { 0: digits, index } of text.matchAll(CARD_CANDIDATE))
    if (isCardNumber(digits) && !ID_ASSIGNMENT.test(text.slice(Math.max(0, index - 12), index)))
      found.push({ kind: 'card-number', start: index, end: index + digits.length });
  if (!PAYMENT_NAME_HINT.test(text)) return;
  for (const { kind, textPattern } of FIELDS)
    for (const { 0: match, 1: value = '', index } of text.matchAll(textPattern)) {
      // The name must start a word: "spin" is not "pin", but "cardPin" is.
      const isWordSuffix = /^[a-z]/.test(match) && /(?<!\\)[A-Za-z]$/.test(text.slice(Math.max(0, index - 2), index));
      const end = index + match.length;
      if (!isWordSuffix) found.push({ kind, start: end - value.length, end });
    }
}
