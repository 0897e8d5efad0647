import { findFirstIndex, getOrInsert, type JsonObject, setOwn } from '../common/collections.js';
import { memoizeByText } from '../common/text-cache.js';
import { SCHEMA_WORDS } from '../generated/facts.js';
import { hasManyClassTransitions, mayBeRandom } from './heuristics.js';
import { addJsonSecrets } from './json-text.js';
import type { KnownValues } from './known-values.js';
import { hasLongWord } from './long-words.js';
import { findPublicPrefix, fitMaskToJson, formatMask } from './masks.js';
import { addValuesNearNames } from './nearby.js';
import { runUserPattern } from './pattern.js';
import { addPaymentSecrets, getPaymentKind } from './payment.js';
import { RecentTexts } from './recent-texts.js';
import {
  detectSecretNames,
  isSecretField,
  RULE_GROUPS,
  resolveMemberName,
  type SecretRule,
  SHAPE_HINT,
  SHAPE_RULES,
} from './rules.js';
import { mergeOverlappingSecrets, NAMED_SECRET_KIND, type Secret } from './secret.js';
import { addVendorKeys } from './vendors.js';

export type { Secret };

/** Called for each secret in a value, with the key path to it. */
export type OnSecret = (kind: string, keys: string[]) => void;

/** The minimum length of a match of any built-in rule. */
const MIN_MATCH_LENGTH = 6;
/** Every vendor's key matches this, and plain prose does not. */
const KEY_PREFILTER = /[-_./A-Z\d][\w.+/=:-]{15}/;
/**
 * Nearly all ids are UUIDs or plain hexadecimal. Without a secret's name, such a text is not a credential and is not
 * searched.
 */
export const PLAIN_ID = /^[\da-f]{8}(?:(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]*)$/;
const SIGNED_BLOB_NAMES = 'signature|encrypted_content|thought_?[sS]ignature';
const SIGNED_BLOB_NAME = new RegExp(`^(?:${SIGNED_BLOB_NAMES})$`);
const SIGNED_BLOB_FIELD = new RegExp(String.raw`"(?:${SIGNED_BLOB_NAMES})\\*":\s*\\*"([\w+/=-]{100,})`, 'g');
const FORMAT_WORDS = new Set(SCHEMA_WORDS);
/** A smaller number under a name such as "secret" is a count or a flag. */
const MIN_PIN_VALUE = 1000;
const NAME_CACHE_LIMITS = { maxEntries: 4096, maxLength: 64 };

/** What to mask, as plain data that can cross threads. */
export interface SecretSettings {
  /** Disables masking. */
  show?: boolean;
  /** Additional patterns to mask. */
  patterns?: RegExp[];
  /** Exact values that are not credentials. Use only for a search that outputs no content. */
  allow?: string[];
  /** Keeps the public prefix of a key in its mask, as a baseline must. */
  prefixes?: boolean;
}

/**
 * Creates a cache of the built-in rules' results for recent long texts. The results are independent of the settings.
 */
export const createRecentTexts = (): RecentTexts => new RecentTexts(findBuiltInSecrets);

export class Masker {
  static readonly DEFAULT = new Masker();
  /** A masker that changes nothing. */
  static readonly OFF = new Masker([], false);

  static from({ show, patterns = [], allow = [], prefixes }: SecretSettings = {}): Masker {
    if (allow.length > 0) return new Masker(patterns, true, { allowed: new Set(allow) });
    if (show) return Masker.OFF;
    return patterns.length === 0 && !prefixes ? Masker.DEFAULT : new Masker(patterns, true, { prefixes });
  }

  private readonly customRules: SecretRule[];
  private readonly cleanNames = new Set<string>();

  constructor(
    private readonly patterns: RegExp[] = [],
    readonly enabled = true,
    private readonly values: {
      allowed?: Set<string>;
      known?: KnownValues;
      collected?: KnownValues;
      numbers?: Map<string, number>;
      recent?: RecentTexts;
      skipsRules?: boolean;
      prefixes?: boolean;
    } = {},
  ) {
    this.customRules = patterns.map(({ source, flags }) => ({
      kind: 'custom',
      pattern: new RegExp(source, `${flags.replace('g', '')}g`),
    }));
  }

  /** Returns a copy that adds the distinctive values that it finds to `collected`. */
  withCollector(collected: KnownValues, recent = createRecentTexts()): Masker {
    return new Masker(this.patterns, this.enabled, { ...this.values, collected, recent });
  }

  /** Returns a copy that also masks every occurrence of the `known` values. */
  withKnownSecrets(known: KnownValues): Masker {
    return new Masker(this.patterns, this.enabled, { ...this.values, known, recent: createRecentTexts() });
  }

  /** For values in which the built-in rules have already found nothing: masks only known values and the user's patterns. */
  withoutBuiltInRules(): Masker {
    const hasWork = this.enabled && (this.customRules.length > 0 || Boolean(this.values.known?.size));
    return hasWork ? new Masker(this.patterns, true, { ...this.values, skipsRules: true }) : Masker.OFF;
  }

  /** Returns a copy whose masks have the public prefix and a number that identifies the credential. */
  withNumberedMasks(): Masker {
    return new Masker(this.patterns, this.enabled, { ...this.values, numbers: new Map(), prefixes: true });
  }

  private readonly formatMarker = (kind: string, secret: string): string => {
    const { numbers, prefixes } = this.values;
    const prefix = prefixes ? findPublicPrefix(kind, secret) : undefined;
    return formatMask(kind, prefix, numbers && getOrInsert(numbers, secret, () => numbers.size + 1));
  };

  /** Returns the secrets in `text`, sorted and with overlaps merged. */
  find(text: string): Secret[] {
    // A broad user pattern must not invalidate the file by masking the format's keywords.
    if (this.customRules.length > 0 && FORMAT_WORDS.has(text)) return [];
    const { known, collected, recent, skipsRules } = this.values;
    const builtIn =
      this.enabled && !skipsRules ? this.dropAllowed(recent?.find(text) ?? findBuiltInSecrets(text), text) : [];
    if (collected) for (const { kind, start, end } of builtIn) collected.addSecret(text.slice(start, end), kind);
    const found = known?.size ? builtIn.concat(known.find(text)) : builtIn.slice();
    for (const rule of this.customRules) runUserPattern(rule.pattern, text, () => addMatches(found, [rule], text));
    return this.dropAllowed(mergeOverlappingSecrets(found), text);
  }

  private dropAllowed(secrets: Secret[], text: string): Secret[] {
    const { allowed } = this.values;
    return allowed ? secrets.filter(({ start, end }) => !allowed.has(text.slice(start, end))) : secrets;
  }

  /** A mask preserves the line breaks that it covers, so line numbers do not change. */
  maskText(text: string, onSecret?: (kind: string) => void): string {
    return applyMasks(text, this.find(text), this.formatMarker, onSecret);
  }

  /**
   * Masks any JSON value, including its keys. `name` is the key that `value` is stored under. Unchanged values are not
   * copied.
   */
  maskValue<T>(value: T, name = '', onSecret?: OnSecret, keys: string[] = []): T {
    if (!this.enabled) return value;
    const isNumber = typeof value === 'number' || typeof value === 'bigint';
    if (typeof value === 'string' || (isNumber && (value >= MIN_PIN_VALUE || getPaymentKind(name, String(value)))))
      return this.maskScalar(value, name, onSecret, keys) as T;
    if (typeof value !== 'object' || value === null) return value;
    return (
      Array.isArray(value)
        ? this.maskArray(value, name, onSecret, keys)
        : this.maskObject(value as JsonObject, name, onSecret, keys)
    ) as T;
  }

  private maskArray(items: unknown[], name: string, onSecret: OnSecret | undefined, keys: string[]): unknown[] {
    const isLines = items.length > 1 && items.every((item) => typeof item === 'string');
    // Private keys are masked first, because a mask within the first line would hide the start of the block.
    const hasBlock = isLines && items.some((line) => line.includes('-----BEGIN'));
    const masked = (hasBlock ? this.maskAcrossLines(items, onSecret, keys, true) : items).map((item, index) => {
      if (onSecret) keys.push(String(index));
      const result = this.maskValue(item, resolveMemberName(items, index, name), onSecret, keys);
      if (onSecret) keys.pop();
      return result;
    });
    const whole =
      masked.length > 1 && masked.every((item) => typeof item === 'string')
        ? this.maskAcrossLines(masked, onSecret, keys)
        : masked;
    return whole.every((item, index) => item === items[index]) ? items : whole;
  }

  private maskObject(object: JsonObject, name: string, onSecret: OnSecret | undefined, keys: string[]): JsonObject {
    let entries: [string, unknown][] | undefined;
    Object.keys(object).forEach((key, index) => {
      const maskedKey = this.maskName(key, onSecret && ((kind) => onSecret(kind, keys)));
      keys.push(maskedKey);
      const item = this.maskValue(object[key], resolveMemberName(object, key, name), onSecret, keys);
      keys.pop();
      if (maskedKey === key && item === object[key]) return;
      entries ??= Object.entries(object);
      entries[index] = [maskedKey, item];
    });
    return entries ? buildObjectWithUniqueKeys(entries) : object;
  }

  /** Like `maskText`, for a key or a name. The result is cached, because the same few names occur in every event. */
  maskName(name: string, onSecret?: (kind: string) => void): string {
    if (this.cleanNames.has(name)) return name;
    const masked = this.maskText(name, onSecret);
    if (
      masked === name &&
      name.length <= NAME_CACHE_LIMITS.maxLength &&
      this.cleanNames.size < NAME_CACHE_LIMITS.maxEntries
    )
      this.cleanNames.add(name);
    return masked;
  }

  /**
   * A list of strings may be the lines of a file or the arguments of a command. `blocksOnly` skips secrets within a
   * single line.
   */
  private maskAcrossLines(
    lines: string[],
    onSecret: OnSecret | undefined,
    keys: string[],
    blocksOnly = false,
  ): string[] {
    const text = lines.join('\n');
    const secrets = this.dropAllowed(findBuiltInSecrets(text), text).filter(
      ({ start, end }) => !blocksOnly || text.slice(start, end).includes('\n'),
    );
    if (secrets.length === 0) return lines;
    let [next, offset] = [0, 0];
    return lines.map((line, index) => {
      const parts: Secret[] = [];
      for (let secret = secrets[next]; secret && secret.start < offset + line.length; secret = secrets[++next]) {
        const { kind, start, end } = secret;
        if (start >= offset) {
          onSecret?.(kind, [...keys, String(index)]);
          this.values.collected?.addSecret(text.slice(start, end), kind);
        }
        parts.push({ kind, start: Math.max(0, start - offset), end: end - offset });
        if (end > offset + line.length) break;
      }
      offset += line.length + 1;
      return applyMasks(line, parts, this.formatMarker);
    });
  }

  private maskScalar(
    value: string | number | bigint,
    name: string,
    onSecret: OnSecret | undefined,
    keys: string[],
  ): unknown {
    const text = String(value);
    if (this.values.allowed?.has(text.replace(/^(Bearer|Basic) /i, ''))) return value;
    if (SIGNED_BLOB_NAME.test(name) && /^[\w+/=-]{100,}$/.test(text) && findBuiltInSecrets(text)[0]?.start !== 0)
      return value;
    const paymentKind = getPaymentKind(name, text);
    if (!paymentKind && !isSecretField(name, text)) {
      // Only the user's patterns can match a number, and the format's own numbers must stay numbers.
      if (typeof value !== 'string' && (this.customRules.length === 0 || FORMAT_WORDS.has(name))) return value;
      const masked = this.maskText(text, onSecret && ((kind) => onSecret(kind, keys)));
      return masked === text ? value : masked;
    }
    const kind = paymentKind ?? this.find(text)[0]?.kind ?? NAMED_SECRET_KIND;
    this.values.collected?.addSecret(text, kind);
    onSecret?.(kind, keys);
    return this.formatMarker(kind, text);
  }
}

const searchWithCache = memoizeByText(searchWithBuiltInRules);

function findBuiltInSecrets(text: string): Secret[] {
  return text.length < MIN_MATCH_LENGTH || PLAIN_ID.test(text) ? [] : searchWithCache(text);
}

function searchWithBuiltInRules(text: string): Secret[] {
  const found: Secret[] = [];
  addPaymentSecrets(found, text);
  const isLong = hasLongWord(text);
  if (isLong && KEY_PREFILTER.test(text)) addVendorKeys(found, text);
  if (SHAPE_HINT.test(text)) addMatches(found, SHAPE_RULES, text);
  const { hasStem, takesPlainValue } = detectSecretNames(text);
  if (takesPlainValue)
    for (const { prefilter, rules } of RULE_GROUPS) if (prefilter.test(text)) addMatches(found, rules, text);
  if (
    hasStem &&
    (takesPlainValue || (isLong ? mayBeRandom(text) : hasManyClassTransitions(text)) || text.includes('\\u'))
  ) {
    addValuesNearNames(found, text);
    addJsonSecrets(found, text, findBuiltInSecrets);
  }
  return mergeOverlappingSecrets(found.length > 0 ? dropSecretsInSignedBlobs(found, text) : found);
}

/** A provider rejects a signed or encrypted reasoning blob that was altered, and a blob may contain a key's prefix by chance. */
function dropSecretsInSignedBlobs(secrets: Secret[], text: string): Secret[] {
  const blobs = Array.from(text.matchAll(SIGNED_BLOB_FIELD), (match) => ({
    start: match.index + match[0].length - (match[1] as string).length,
    end: match.index + match[0].length,
  }));
  return secrets.filter(({ start, end }) => {
    const blob = blobs[findFirstIndex(blobs.length, (index) => (blobs[index]?.end as number) >= end)];
    return !blob || start <= blob.start;
  });
}

function applyMasks(
  text: string,
  secrets: Secret[],
  formatMarker: (kind: string, secret: string) => string,
  onSecret?: (kind: string) => void,
): string {
  let masked = '';
  let from = 0;
  for (const { kind, start, end } of secrets) {
    onSecret?.(kind);
    masked +=
      text.slice(from, start) +
      fitMaskToJson(formatMarker(kind, text.slice(start, end)), text, start, end) +
      text.slice(start, end).replace(/[^\n]+/g, '');
    from = end;
  }
  return from === 0 ? text : masked + text.slice(from);
}

function addMatches(found: Secret[], rules: SecretRule[], text: string): void {
  for (const { kind, pattern, accepts } of rules) {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const end = pattern.lastIndex;
      const secret = match.length === 1 || kind === 'custom' ? match[0] : match.slice(1).find((group) => group);
      if (match[0] === '') pattern.lastIndex++;
      else if (secret && accepts?.(secret) !== false) found.push({ kind, start: end - secret.length, end });
    }
  }
}

/** Two keys may mask to the same text, and neither value may be lost. */
function buildObjectWithUniqueKeys(entries: [string, unknown][]): JsonObject {
  const object: JsonObject = {};
  entries.forEach(([key, item], index) => {
    setOwn(object, Object.hasOwn(object, key) ? `${key} ${index}` : key, item);
  });
  return object;
}
