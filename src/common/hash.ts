// Non-cryptographic 53-bit hashes of content that a command compares but does not retain.

const MAX_SHORT_TEXT_LENGTH = 96;
const CHUNK_CODE_UNITS = 16 * 1024;
const STRIPE_BYTES = 16;
const chunkBuffer = Buffer.allocUnsafeSlow(2 * CHUNK_CODE_UNITS + STRIPE_BYTES);
const chunkWords = new Int32Array(chunkBuffer.buffer);

const combineHighBits = (state: number, word: number): number => {
  const mixed = Math.imul(state ^ word, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
};
const combineLowBits = (state: number, word: number): number => {
  const mixed = Math.imul(state + word, 0x85ebca77);
  return (mixed << 13) | (mixed >>> 19);
};

/** Inlined by hand: it runs for every hash, usually before V8 has optimised its callers. */
function finalizeHash(high: number, low: number): number {
  let first = Math.imul(high ^ low, 0x9e3779b1);
  first ^= first >>> 15;
  let second = Math.imul(low + first, 0x85ebca77);
  second ^= second >>> 13;
  return (Math.imul(first ^ second, 0x9e3779b1) >>> 11) * 2 ** 32 + (second >>> 0);
}

/** Hashes a copy of `text` in four independent lanes, which is many times faster than charCodeAt. */
function hashLongText(text: string): number {
  let a = text.length;
  let b = 0x27d4eb2f;
  let c = 0x165667b1;
  let d = 0x61c8864f;
  for (let start = 0; start < text.length; start += CHUNK_CODE_UNITS) {
    const written = chunkBuffer.write(text.slice(start, start + CHUNK_CODE_UNITS), 'utf16le');
    for (let index = written; index % STRIPE_BYTES > 0; index++) chunkBuffer[index] = 0;
    for (let index = 0, end = (written + 3) >> 2; index < end; index += 4) {
      a = combineLowBits(a, Math.imul(chunkWords[index] as number, 0x9e3779b1));
      b = combineLowBits(b, Math.imul(chunkWords[index + 1] as number, 0x9e3779b1));
      c = combineLowBits(c, Math.imul(chunkWords[index + 2] as number, 0x9e3779b1));
      d = combineLowBits(d, Math.imul(chunkWords[index + 3] as number, 0x9e3779b1));
    }
  }
  return combineHashPair(finalizeHash(a, b), finalizeHash(c, d));
}

export function hashText(text: string): number {
  const { length } = text;
  if (length > MAX_SHORT_TEXT_LENGTH) return hashLongText(text);
  let high = length;
  let low = 0x27d4eb2f;
  let index = 0;
  for (; index + 4 <= length; index += 4) {
    const mixed = combineHighBits(high, text.charCodeAt(index) | (text.charCodeAt(index + 1) << 16));
    low = combineLowBits(low, text.charCodeAt(index + 2) | (text.charCodeAt(index + 3) << 16)) ^ mixed;
    high = (mixed + (low << 7)) | 0;
  }
  for (; index < length; index++) {
    high = combineHighBits(high, text.charCodeAt(index));
    low = combineLowBits(low, high);
  }
  return finalizeHash(high, low);
}

/** Hashes the bytes in [start, end). The result differs from `hashText` of the same characters. */
export function hashBytes(view: DataView, start: number, end: number): number {
  let high = end - start;
  let low = 0x27d4eb2f;
  let index = start;
  for (; index + 4 <= end; index += 4) {
    high = combineHighBits(high, view.getInt32(index, true));
    low = combineLowBits(low, high);
  }
  for (; index < end; index++) {
    high = combineHighBits(high, view.getUint8(index));
    low = combineLowBits(low, high);
  }
  return finalizeHash(high, low);
}

const chunkView = new DataView(chunkBuffer.buffer);

/** Equals `hashBytes` of an ASCII `id`, so that an id has the same hash whether or not it was parsed. */
export function hashId(id: string): number {
  return hashBytes(chunkView, 0, id === '' ? 0 : chunkBuffer.write(id));
}

/** Order matters: combine(a, b) differs from combine(b, a). */
export function combineHashPair(a: number, b: number): number {
  const high = combineHighBits(a / 2 ** 32, a);
  return finalizeHash((high + ((b / 2 ** 32) | 0)) | 0, combineLowBits(a | 0, high) ^ b);
}

export function combineHashes(hashes: readonly number[]): number {
  let all = 1;
  for (let index = 0; index < hashes.length; index++) all = combineHashPair(all, hashes[index] as number);
  return all;
}

const floatBuffer = new Float64Array(1);
const floatWords = new Int32Array(floatBuffer.buffer);

/** Hashes the bits of `value`, which is faster than formatting its digits. Adding 0 normalizes -0 to 0. */
function hashNumber(value: number): number {
  floatBuffer[0] = value + 0;
  return finalizeHash(combineHighBits(5, floatWords[1] as number), floatWords[0] as number);
}

const NULL_HASH = combineHashPair(6, 0);
const UNDEFINED_HASH = combineHashPair(7, 0);

/** Equal for equal JSON values, whatever the order of their keys. */
export function hashJsonValue(value: unknown): number {
  if (typeof value === 'string') return hashText(value);
  // A large integer may be a number or a bigint, depending on its notation, so its digits are hashed.
  if (typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return hashNumber(value);
  if (value === null || value === undefined) return value === null ? NULL_HASH : UNDEFINED_HASH;
  if (typeof value !== 'object') return combineHashPair(2, hashText(String(value)));
  let hash = 3;
  if (Array.isArray(value)) {
    for (const item of value) hash = combineHashPair(hash, hashJsonValue(item));
    return hash;
  }
  for (const key in value) {
    // A sum ignores order. Each term is halved so that the sum stays exact.
    const entry = combineHashPair(hashText(key), hashJsonValue((value as Record<string, unknown>)[key]));
    hash += Math.floor(entry / 2);
    if (hash >= 2 ** 52) hash -= 2 ** 52;
  }
  return combineHashPair(4, hash);
}
