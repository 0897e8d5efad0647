const normalizeSpelling = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');

/** Returns the edit distance between `a` and `b`. A transposition of adjacent characters counts as one edit. */
export function computeEditDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? older[j - 2] : undefined;
      const replaced = (previous[j - 1] as number) + Number(a[i - 1] !== b[j - 1]);
      row[j] = Math.min(replaced, (previous[j] as number) + 1, (row[j - 1] as number) + 1, (swapped ?? Infinity) + 1);
    }
    older = previous;
    previous = row;
  }
  return previous[b.length] as number;
}

/** The known name that `name` is most likely a typo for, if any is close. */
export function findNearestName(name: string, known: readonly string[]): string | undefined {
  const normalizedName = normalizeSpelling(name.slice(0, 64));
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.floor(normalizedName.length / 4)) + 1;
  for (const candidate of known) {
    const distance = computeEditDistance(normalizedName, normalizeSpelling(candidate));
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

export function formatSuggestion(name: string, known: readonly string[]): string {
  const suggestion = findNearestName(name, known);
  return suggestion === undefined ? '' : `; did you mean "${suggestion}"?`;
}
