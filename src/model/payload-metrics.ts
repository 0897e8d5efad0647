// Inexpensive metrics of a tool call's arguments and result, which analyses use to select the calls whose content they
// read.
import { isObject } from '../common/collections.js';
import { hasBigInteger } from '../common/exact-json.js';
import { hashJsonValue, hashText } from '../common/hash.js';
import { hasLongWord } from '../secrets/long-words.js';
import { isCallIdName } from './call-id-arguments.js';
import type { LoadProfile } from './load-profile.js';
import { isPlaceholder } from './placeholders.js';
import type { ToolCall } from './steps.js';

function countDigits(whole: number): number {
  let digits = 1;
  for (let limit = 10; limit <= whole; limit *= 10) digits++;
  return digits;
}

/** About the length of a value as JSON, without writing it. */
export function estimateJsonLength(value: unknown): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value === 'number' && value === (value | 0) && value >= 0) return countDigits(value);
  if (typeof value !== 'object' || value === null) return String(value).length;
  let length = 1;
  if (Array.isArray(value)) for (const item of value) length += estimateJsonLength(item) + 1;
  else for (const key in value) length += key.length + 4 + estimateJsonLength((value as Record<string, unknown>)[key]);
  return length;
}

const MAX_SHAPE_CHARACTERS = 200;
/** Any word that could be, or be part of, a time or an id: it has a digit or an inner capital, or is very long. */
const VOLATILE_WORD = /(?<![\w-])(?=[\w-]*\d|[\w-]+[A-Z]|[\w-]{20})[\w-]+/g;

function hashTextShape(text: string): number {
  // Plain words are several times as quick to rule out.
  return hashText(/[\dA-Z]/.test(text) || hasLongWord(text) ? text.replace(VOLATILE_WORD, '0') : text);
}

function hashValueShape(value: unknown): number {
  if (typeof value === 'string') return hashTextShape(value.slice(0, MAX_SHAPE_CHARACTERS));
  if (typeof value === 'number') return Math.abs(value) < 1e9 ? hashJsonValue(value) % 2 ** 31 : 0;
  if (typeof value !== 'object' || value === null) return Number(value);
  let shape = 0;
  for (const item of Object.values(value)) shape = (shape + (hashValueShape(item) % 2 ** 31)) % 2 ** 31;
  return shape;
}

const CLOCK_TOLERANCE_MS = 60_000;
/** Hashing every longer result would be slow. The few whose lengths suggest a repeat are read again instead. */
const MAX_HASHED_CHARACTERS = 256;

function isCurrentTimestamp(value: unknown, now: number): boolean {
  const isNow = (time: number): boolean => Math.abs(time - now) <= CLOCK_TOLERANCE_MS;
  if (typeof value === 'number') return isNow(value) || isNow(value * 1000);
  return typeof value === 'string' && /^\d{4}-\d\d-\d\dT/.test(value) && isNow(Date.parse(value));
}

/** The hash of the arguments without those that only stamp the call. Undefined if none does, or all do. */
function hashWithoutStamps(input: unknown, now: number): number | undefined {
  if (!isObject(input)) return undefined;
  const all = Object.keys(input);
  const kept = all.filter((name) => !isCallIdName(name) && !isCurrentTimestamp(input[name], now));
  if (kept.length === 0 || kept.length === all.length) return undefined;
  return hashJsonValue(Object.fromEntries(kept.map((name) => [name, input[name]])));
}

/** A placeholder matches only itself, and a rounded integer may hide a difference. */
export function computeArgumentHashes(
  input: unknown,
  now: number,
): Pick<ToolCall, 'inputHash' | 'inputShape' | 'unstampedHash'> {
  if (input === undefined) return {};
  if (hasBigInteger(input)) return { inputShape: hashValueShape(input) };
  const inputHash = hashJsonValue(input);
  const inputShape = isPlaceholder(input) ? inputHash : hashValueShape(input);
  return { inputHash, inputShape, unstampedHash: hashWithoutStamps(input, now) };
}

export function hashShortResult(output: unknown, characters = 0): number | undefined {
  return characters <= MAX_HASHED_CHARACTERS ? hashJsonValue(output) : undefined;
}

/** The length and the hashes of a payload. A long result is hashed only if the profile asks for `hashes`. */
export interface PayloadMetrics extends ReturnType<typeof computeArgumentHashes> {
  hash: number | undefined;
  characters: number;
}

export function measurePayload(value: unknown, { hashes }: LoadProfile): PayloadMetrics | undefined {
  if (value === undefined) return undefined;
  const characters = estimateJsonLength(value);
  return { hash: hashes ? hashJsonValue(value) : hashShortResult(value, characters), characters };
}

export function measureArguments(value: unknown, now: number): PayloadMetrics | undefined {
  if (value === undefined) return undefined;
  const hashes = computeArgumentHashes(value, now);
  return { hash: hashes.inputHash ?? hashJsonValue(value), characters: estimateJsonLength(value), ...hashes };
}
