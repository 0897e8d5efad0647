const HASHES_PER_WORD = 2;

/** A set of hashes with false positives but no false negatives. Each hash sets three bits of one word. */
class BloomFilter {
  private readonly words: Int32Array;

  constructor(count: number) {
    this.words = new Int32Array(2 ** Math.ceil(Math.log2(1 + count / HASHES_PER_WORD)));
  }

  /** Returns the `hashes` that may be in the set. If `adding` is true, also inserts all of them. */
  matches(hashes: Float64Array, adding: boolean): number[] {
    const { words } = this;
    const found: number[] = [];
    for (let index = 0; index < hashes.length; index++) {
      const hash = hashes[index] as number;
      const word = hash & (words.length - 1);
      const high = (hash / 2 ** 32) | 0;
      const bits = (1 << high) | (1 << (high >> 5)) | (1 << (high >> 10));
      if (((words[word] as number) & bits) === bits) found.push(hash);
      else if (adding) (words[word] as number) |= bits;
    }
    return found;
  }

  clear(): void {
    this.words.fill(0);
  }
}

/**
 * Returns the hashes that occur more than once. A Set of all hashes would cost more than parsing the file, so a Bloom
 * filter first excludes about 99% of them.
 */
export function findDuplicateHashes(batches: Float64Array[], count: number): Set<number> {
  const filter = new BloomFilter(count);
  const candidates = batches.flatMap((batch) => filter.matches(batch, true));
  const repeated = new Set<number>();
  if (candidates.length === 0) return repeated;
  // The filter did not match the first occurrence of a duplicate, so a second pass collects all that match a candidate.
  filter.clear();
  filter.matches(new Float64Array(candidates), true);
  const seen = new Set<number>();
  for (const batch of batches)
    for (const hash of filter.matches(batch, false)) (seen.has(hash) ? repeated : seen).add(hash);
  return repeated;
}
