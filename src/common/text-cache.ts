/** V8 hashes a longer string by its length alone, so a Map would compare it with every key of that length. */
const MAX_TEXT_LENGTH = 16_383;
const MAX_GENERATION_CHARACTERS = 2 ** 22;
/** The approximate size of an entry without its text. */
const ENTRY_CHARACTERS = 64;

const FINGERPRINT_SAMPLE_COUNT = 8;
const FINGERPRINT_TABLE_BITS = 15;

/** Hashes the length and a few characters of `text`, in constant time. */
function computeFingerprint(text: string): number {
  const step = Math.ceil(text.length / FINGERPRINT_SAMPLE_COUNT);
  let hash = text.length;
  for (let index = text.length - 1; index >= 0; index -= step)
    hash = Math.imul(((hash << 5) | (hash >>> 27)) ^ text.charCodeAt(index), 0x9e3779b1);
  return hash;
}

/** Returns an equal string that does not keep alive a longer one that `text` was sliced from. */
export const copyText = (text: string): string => ` ${text}`.slice(1);

/**
 * Caches the results of the pure function `compute` for recently used texts. The runs of a suite repeat their system
 * prompts and tool results, and a lookup is many times faster than a search with regular expressions. Callers must not
 * modify a result. A text is cached only once its fingerprint recurs, because hashing, copying and retaining a text that
 * never repeats costs about as much as searching it.
 */
export function memoizeByText<R extends object>(compute: (text: string) => R): (text: string) => R {
  let current = new Map<string, R>();
  let previous = current;
  let characterCount = 0;
  const fingerprints = new Int32Array(2 ** FINGERPRINT_TABLE_BITS);
  return (text) => {
    if (text.length > MAX_TEXT_LENGTH) return compute(text);
    const fingerprint = computeFingerprint(text);
    const slot = fingerprint >>> (32 - FINGERPRINT_TABLE_BITS);
    if (fingerprints[slot] !== fingerprint) {
      fingerprints[slot] = fingerprint;
      return compute(text);
    }
    let result = current.get(text);
    if (result !== undefined) return result;
    const key = copyText(text);
    result = previous.get(text) ?? compute(key);
    characterCount += text.length + ENTRY_CHARACTERS;
    if (characterCount > MAX_GENERATION_CHARACTERS) [previous, current, characterCount] = [current, new Map(), 0];
    current.set(key, result);
    return result;
  };
}
