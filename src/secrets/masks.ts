// The text that replaces a secret: `[masked:KIND]`, with `--PREFIX` in a baseline or a comparison and `#NUMBER` in a comparison.
import { findVariablePrefix } from './vendors.js';

export interface Mask {
  kind: string;
  /** The public prefix, such as `sk_test_`. Undefined if the secret has none, or if it was not stored. */
  prefix: string | undefined;
  /** Equal for equal secrets. Undefined if the mask was already in the file. */
  number: string | undefined;
}

/** A pattern without capture groups. */
export const MASK_PATTERN = String.raw`\[masked:[\w-]+(?:#\d+)?\]`;

/** An environment at the start of a key, as in `acme_live_…`. Only these fixed words are kept from an unknown key. */
const ENVIRONMENT =
  /^(?:[A-Za-z]{1,16}[-_]){0,2}?(test|live|prod|production|sandbox|dev|development|staging)[-_][\w-]{12}/i;

export const formatMask = (kind: string, prefix?: string, number?: number): string =>
  `[masked:${kind}${prefix ? `--${prefix}` : ''}${number ? `#${number}` : ''}]`;

const JSON_KEY_END = /(\\*"):\s*$/;
const JSON_NUMBER = /^\d+([}\],]*)$/;
const MAX_KEY_END_LENGTH = 32;

/**
 * Returns the replacement of the secret `text[start, end)`. If that is a number in JSON text, `mask` is quoted, and
 * escaped like the key before it, so that the text stays valid JSON.
 */
export function fitMaskToJson(mask: string, text: string, start: number, end: number): string {
  // A rule for unquoted values includes the brackets after the number.
  const brackets = JSON_NUMBER.exec(text.slice(start, end))?.[1];
  if (brackets === undefined || !(brackets || /^(?:\s|\\+[nrt])*[,}]/.test(text.slice(end, end + MAX_KEY_END_LENGTH))))
    return mask;
  const quote = JSON_KEY_END.exec(text.slice(Math.max(0, start - MAX_KEY_END_LENGTH), start))?.[1];
  return quote ? quote + mask + quote + brackets : mask;
}

export function parseMask(word: string): Mask | undefined {
  const [, kind, prefix, number] = /^\[masked:([\w-]{1,64}?)(?:--([\w-]+))?(?:#(\d+))?\]$/.exec(word) ?? [];
  return kind ? { kind, prefix, number } : undefined;
}

export const stripMaskPrefixes = (text: string): string => text.replace(/(\[masked:[\w-]{1,64}?)--[\w-]+/g, '$1');

/** Returns the part of `secret` that tells its type or environment apart from others of its `kind`. */
export function findPublicPrefix(kind: string, secret: string): string | undefined {
  const key = secret.replace(/^(?:Bearer|Token|ApiKey|Key) /i, '');
  return findVariablePrefix(kind, key)?.replace(/[^\w-]/g, '-') ?? ENVIRONMENT.exec(key)?.[1]?.toLowerCase();
}

/** Whether two masks may stand for the same key before and after its rotation. An unknown prefix matches any. */
export function isSameKeyType(a: Mask, b: Mask): boolean {
  const hasUnknownPrefix = [a, b].some(({ prefix, number }) => prefix === undefined && number === undefined);
  return a.kind === b.kind && (a.prefix === b.prefix || hasUnknownPrefix);
}
