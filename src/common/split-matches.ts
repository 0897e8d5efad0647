function findMatchFrom(pattern: RegExp, text: string, start: number): RegExpExecArray | null {
  pattern.lastIndex = start;
  return pattern.exec(text);
}

/**
 * As `text.split` with one captured alternation of the global `patterns`, none of which may match an empty string. The
 * caller can omit a pattern that cannot match, which saves compiling and running it.
 */
export function splitAtMatches(text: string, patterns: RegExp[]): string[] {
  const matches = patterns.map((pattern) => findMatchFrom(pattern, text, 0));
  const pieces: string[] = [];
  for (let start = 0; ; ) {
    let first: RegExpExecArray | undefined;
    for (let index = 0; index < matches.length; index++) {
      if ((matches[index]?.index ?? start) < start)
        matches[index] = findMatchFrom(patterns[index] as RegExp, text, start);
      const match = matches[index];
      if (match && match.index < (first?.index ?? Infinity)) first = match;
    }
    pieces.push(text.slice(start, first?.index));
    if (!first) return pieces;
    pieces.push(first[0]);
    start = first.index + first[0].length;
  }
}
